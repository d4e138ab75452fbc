"""One file, from its scans to its records: detect, measure, explain geometry, merge, judge."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2

from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Detector, Findings, Indication
from weldlens.core.parts import parts_of
from weldlens.core.scan import Acquisition, Modality, Scan
from weldlens.core.version import __version__
from weldlens.detect.appearance import unlike
from weldlens.detect.film.shipped import film_layout, shipped_card_hash
from weldlens.detect.resampling import resampled
from weldlens.inspection.demands import Demands, Validity
from weldlens.inspection.gaps import gaps, unusable
from weldlens.inspection.geometry import explain_geometry
from weldlens.inspection.measure import measure
from weldlens.inspection.measure.echo import is_steady
from weldlens.inspection.measure.tofd import join_tips
from weldlens.inspection.merge import Sighting, merge
from weldlens.inspection.records import Record, indication_record, scan_record
from weldlens.inspection.settings import Settings, load_detector
from weldlens.inspection.validity import check_validity
from weldlens.physics import tofd
from weldlens.physics.section import Ray

if TYPE_CHECKING:
    from weldlens.formats.procedure import Procedure
    from weldlens.inspection.acceptance.rules import RuleSet


@dataclass(frozen=True)
class Examination:
    detector: Detector
    settings: Settings = field(default_factory=Settings)
    rules: "dict[str, RuleSet]" = field(default_factory=dict)
    """By modality."""

    @classmethod
    def of(
        cls,
        *,
        model: str | Path | None = None,
        classifier: str | Path | None = None,
        modality: str | None = None,
        pixel_size: float | None = None,
        thickness: float | None = None,
        procedure: str | Path | None = None,
        rules: str | Path | Sequence[str | Path] | None = None,
        device: str = "cpu",
    ) -> "Examination":
        detector, card = load_detector(model, classifier, device)
        written, rule_sets = read_procedure(procedure, rules)
        settings = Settings.of(
            modality, pixel_size=pixel_size, thickness=thickness, card=card, procedure=written
        )
        return cls(detector, settings, by_modality(rule_sets))

    @cached_property
    def key(self) -> str:
        """Of all but the file that can change a result."""
        settings = replace(self.settings, card=None)
        parts = (
            __version__,
            shipped_card_hash(),
            self.detector.name,
            self.classifier,
            settings,
            self.rules,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def classifier(self) -> str | None:
        return getattr(self.detector, "classifier_name", None)

    def records(self, scans: Iterable[Scan]) -> list[Record]:
        """Of one file's scans, to which the settings have been applied. One is in memory at a time."""
        records: list[Record] = []
        kept: list[tuple[int, Indication]] = []
        sightings, rays = [], {}
        for number, scan in enumerate(scans):
            self.rules_for(str(scan.modality))
            detector = self.detector.for_modality(cast(Modality, scan.modality))
            findings, validity = self._look(scan, detector)
            records.append({"model": detector.name} | scan_record(scan, validity, findings))
            if ray := Ray.of(scan):
                rays[number] = ray
            for found in findings.indications:
                if ray and found.path_mm is not None:
                    sightings.append(Sighting(number, ray, found, is_steady(scan, found)))
                else:
                    kept.append((number, found))
        for number, found in sorted(kept + merge(sightings, rays), key=lambda pair: pair[1].box):
            own = records[number]["indications"]
            own.append(indication_record(found, len(own) + 1))
            for view in found.views:
                listed = {"scan": number, "number": len(own), "class": found.name}
                records[view.scan]["also_seen"].append(listed | {"box": list(view.box)})
        self.judge(records)
        return records

    def judge(self, records: list[Record]) -> None:
        for part in parts_of(records):
            if rules := self.rules_for(part[0]["modality"]):
                from weldlens.inspection.acceptance.proposals import propose

                propose(part, rules)

    def rules_for(self, modality: str) -> "RuleSet | None":
        if self.rules and modality not in self.rules:
            raise WeldlensError(
                f"is a {modality} scan, but the rules are for {' and '.join(self.rules)}."
            )
        return self.rules.get(modality)

    def _look(self, scan: Scan, detector: Detector) -> tuple[Findings, Validity]:
        if reason := unusable(scan):
            return Findings(), Validity(reasons=[reason], gaps=gaps(scan))
        findings, card, procedure = (
            detector.find(scan),
            self.settings.card,
            self.settings.procedure,
        )
        demands = (
            Demands(**procedure.validity.model_dump(exclude_none=True)) if procedure else Demands()
        )
        layout = (findings.layout or film_layout(scan)) if scan.modality == "rt" else None
        validity = check_validity(scan, gaps(scan) + findings.gaps, demands, layout)
        whole = card and not (card.tile and max(scan.shape) <= 2 * max(card.tile.shape))
        doubts = [
            findings.unassessed,
            unlike(resampled(scan, card), card.appearance) if card and whole else None,
        ]
        validity.reasons[:0] = filter(None, doubts)
        calls = [k for k in findings.indications if k.score >= detector.threshold]
        if (calibration := tofd.calibrate(scan)) and (wall := calibration.marks.back_wall):
            calls = join_tips(calls, 0.6 * (wall.row - calibration.marks.lateral.row))
        calls = explain_geometry(scan, measure(scan, calls, layout))
        return replace(findings, indications=calls, layout=layout), validity


def inspect_scan(scan: Scan, detector: Detector) -> Record:
    """The record of a scan that is already in memory."""
    return Examination(detector).records([scan])[0]


def read_procedure(
    procedure: str | Path | None, rules: str | Path | Sequence[str | Path] | None
) -> "tuple[Procedure | None, list[RuleSet]]":
    """`rules` replace those that the procedure names."""
    if procedure is None and not rules:
        return None, []
    from weldlens.formats.procedure import Procedure
    from weldlens.formats.toml import read_toml
    from weldlens.inspection.acceptance.rules import load_rules

    written, beside = None, Path()
    if procedure is not None:
        written = read_toml(Path(procedure), Procedure)
        rules, beside = (rules, beside) if rules else (written.rules, Path(procedure).parent)
    names = [rules] if isinstance(rules, str | Path) else rules or []
    return written, [load_rules(name, beside) for name in names]


def by_modality(rule_sets: "list[RuleSet]") -> "dict[str, RuleSet]":
    keyed: dict[str, RuleSet] = {rules.modality: rules for rules in rule_sets}
    if len(keyed) < len(rule_sets):
        raise WeldlensError("Two of the rule sets are for the same modality. Give one for each.")
    return keyed


def examine(
    acquisition: Acquisition,
    examination: Examination,
    *,
    draw: Callable[[list[Record], Iterator[Scan]], None] | None = None,
    through: Callable[[Iterator[Scan]], Iterator[Scan]] = iter,
) -> tuple[list[Record], list[str]]:
    """Its records and its errors; a file that fails part of the way has both.

    `draw` is given the records and their scans, once the records are complete.
    """
    path, errors = acquisition.path, []
    last: list[Scan] = []

    def scans() -> Iterator[Scan]:
        try:
            for stored in through(acquisition.scans()):
                last[:] = [examination.settings.apply(stored, path)]
                yield last[0]
        except WeldlensError as error:
            errors.append(str(error))

    head = {
        "file": str(path),
        "sha256": acquisition.sha256,
        "classifier": examination.classifier,
    }
    try:
        records = [head | record for record in examination.records(scans())]
        if draw and records:
            # A flaw is settled only once every beam is in, so a file of many scans is read again.
            draw(records, iter(last) if len(records) == 1 else scans())
    except WeldlensError as error:
        records, errors = [], [str(error)]
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError, cv2.error) as error:
        # One strange scan must not cost a night's batch.
        records, errors = [], [f"could not be inspected ({error!r:.200}). Please report this."]
    return records, [
        k if k.startswith(path.name) else f"{path.name}: {k}" for k in dict.fromkeys(errors)
    ]
