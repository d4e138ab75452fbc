"""The one pipeline: detect, check validity, measure, explain geometry, merge beams, apply rules.

Inspection, the workstation, evaluation, qualification and training's validation all call `examine`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import cv2
from msgspec import structs

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Detector, Findings, Indication
from weldlens.core.results import (
    RESULT_FORMAT,
    AlsoSeen,
    Axes,
    Evidence,
    IndicationResult,
    ScanResult,
)
from weldlens.core.scan import Acquisition, Scan
from weldlens.detect.appearance import unlike
from weldlens.detect.film.shipped import film_layout
from weldlens.detect.resampling import resampled
from weldlens.inspection.evidence import with_evidence
from weldlens.inspection.examination import Examination
from weldlens.inspection.fitness import classifier_doubt, detector_evidence
from weldlens.inspection.gaps import gaps, unusable
from weldlens.inspection.measure.echo import is_steady
from weldlens.inspection.merge import merge
from weldlens.inspection.results import (
    cross_section,
    found_welds,
    indication_result,
    rounded,
    rounded_axis,
    uninspected,
)
from weldlens.inspection.sensitivity import is_recorded, with_gain_checked
from weldlens.inspection.settings import Settings
from weldlens.inspection.sightings import Sighting
from weldlens.inspection.steps import measure, steps_for
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.inspection.weld_coverage import with_coverage
from weldlens.physics.section import Ray

if TYPE_CHECKING:
    from weldlens.inspection.acceptance.rules import RuleSet

NO_BEAD = "No weld bead shows, as on a ground weld, so the whole part was inspected."


@dataclass(frozen=True)
class ExaminedScan:
    result: ScanResult
    listed: list[Indication] = field(default_factory=list)
    """The result's indications, in its order, with their pixels."""
    doubtful: list[Indication] = field(default_factory=list)
    """Candidates below the threshold, which are never listed. Precision-recall curves need them."""


def examine(
    scans: Iterable[Scan],
    examination: Examination,
    *,
    file: str = "",
    sha256: str = "",
    keep_doubtful: bool = False,
) -> list[ExaminedScan]:
    """Inspect the scans of one file, holding one in memory at a time.

    The examination's settings must have been applied to them. `file` and `sha256` go into the
    results as they are.
    """
    examined: list[ExaminedScan] = []
    settled: list[tuple[int, Indication]] = []
    sightings: list[Sighting] = []
    rays: dict[int, Ray] = {}
    for index, scan in enumerate(scans):
        _refuse_without_rules(scan, examination)
        detector = examination.detector.for_modality(scan.technique.name)
        findings, validity = _search(scan, detector, examination.settings)
        calls = [found for found in findings.indications if found.score >= detector.threshold]
        doubtful = []
        if keep_doubtful:
            weak = [found for found in findings.indications if found.score < detector.threshold]
            doubtful = _interpreted(scan, weak, findings.layout)
        if findings.layout and not calls:
            _doubt_bare_part(findings.layout, validity, examination.settings.limits)
        calls = steps_for(scan).sift(scan, _interpreted(scan, calls, findings.layout), validity)
        result = _scan_result(scan, findings, validity, detector)
        result = with_evidence(result, validity, examination.settings.limits)
        result = structs.replace(
            result, file=file, sha256=sha256, classifier=examination.classifier
        )
        examined.append(ExaminedScan(result, doubtful=doubtful))
        if ray := Ray.of(scan):
            rays[index] = ray
        for call in calls:
            if ray and call.path_mm is not None:
                sightings.append(Sighting(index, ray, call, is_steady(scan, call)))
            else:
                settled.append((index, call))

    results = with_gain_checked([scan.result for scan in examined], examination.settings.limits)
    (results,) = with_coverage([results])
    recorded = [
        (index, call)
        for index, call in settled + merge(sightings, rays)
        if is_recorded(call, results[index])
    ]
    # The numbers run through the file: group by group, and within a group along the weld.
    groups = beam_groups(results)
    rank = {index: place for place, group in enumerate(groups) for index in group.indices}
    listed = sorted(recorded, key=lambda pair: (rank[pair[0]], pair[1].box))
    indications: list[list[IndicationResult]] = [[] for _ in examined]
    for number, (index, call) in enumerate(listed, start=1):
        examined[index].listed.append(call)
        indications[index].append(indication_result(call, number))
    results = with_indications(results, indications, examination.rules)
    return [replace(scan, result=result) for scan, result in zip(examined, results, strict=True)]


def with_indications(
    scans: list[ScanResult], indications: list[list[IndicationResult]], rules: "dict[str, RuleSet]"
) -> list[ScanResult]:
    """One file's scans with these indications, their other views marked, and the rules applied."""
    also_seen: dict[int, list[AlsoSeen]] = defaultdict(list)
    for index, own in enumerate(indications):
        for found in own:
            for view in found.views:
                also_seen[view.scan].append(AlsoSeen(index, found.number, found.name, view.box))
    results = [
        structs.replace(scan, indications=own, also_seen=also_seen[index])
        for index, (scan, own) in enumerate(zip(scans, indications, strict=True))
    ]
    for group in beam_groups(results):
        if group.first.modality in rules:
            # Imported here, so that an inspection with no rules never waits for their schema.
            from weldlens.inspection.acceptance.proposals import with_proposals

            judged = with_proposals(group.scans, rules[group.first.modality])
            for index, scan in zip(group.indices, judged, strict=True):
                results[index] = scan
    return results


def as_one_weld(
    files: list[list[ScanResult]], rules: "dict[str, RuleSet]"
) -> list[list[ScanResult]]:
    """The results of the files of one weld, judged again with the coverage that they give together."""
    return [
        with_indications(scans, [scan.indications for scan in scans], rules)
        for scans in with_coverage(files)
    ]


def _refuse_without_rules(scan: Scan, examination: Examination) -> None:
    if examination.rules and scan.technique.name not in examination.rules:
        covered = " and ".join(examination.rules)
        raise WeldlensError(f"is a {scan.modality} scan, but the rules are for {covered}.")


def _search(scan: Scan, detector: Detector, settings: Settings) -> tuple[Findings, Validity]:
    """What the detector finds, and whether its finding nothing would mean anything."""
    if reason := unusable(scan):
        return Findings(), Validity(reasons=[reason], gaps=gaps(scan))
    findings = detector.find(scan)
    if scan.technique.is_radiography and findings.layout is None:
        findings = replace(findings, layout=film_layout(scan))
    unfamiliar = _unfamiliar(scan, settings)
    doubts = [findings.unassessed, unfamiliar]
    validity = Validity(reasons=list(filter(None, doubts)), gaps=gaps(scan) + findings.gaps)
    steps_for(scan).check(scan, findings.layout, validity, settings.limits)
    _doubt_places(scan, validity)
    fitness = detector_evidence(scan, findings.layout, detector.card, settings.limits)
    doubt = unfamiliar or classifier_doubt(
        getattr(detector, "classifier_card", None), settings.limits
    )
    validity.evidence.append(Evidence("detector", False, doubt) if doubt else fitness)
    return findings, validity


def _doubt_places(scan: Scan, validity: Validity) -> None:
    if scan.why_unplaced:
        doubt = f"Echoes cannot be placed, and get no depth: {scan.why_unplaced}."
        validity.notes.append(doubt)
        validity.evidence.append(Evidence("weld", False, doubt))
    elif (ray := Ray.of(scan)) and ray.angle_deg and ray.part is None:
        validity.notes.append(
            "The wall is not known, so depths allow for no reflection of the beam."
        )


def _doubt_bare_part(layout: FilmLayout, validity: Validity, limits: ValidityLimits) -> None:
    """For a radiograph with no indication. A ground weld would at least have been shot with an IQI."""
    is_weld = layout.has_bead or limits.ground_flush or validity.figures.iqi_wires
    if not (is_weld or validity.reasons):
        validity.reasons.append("Nothing shows a weld: there is no bead, no flaw and no IQI.")


def _unfamiliar(scan: Scan, settings: Settings) -> str | None:
    card = settings.card
    # A classifier's ranges are those of whole scans, so they say nothing of a single tile.
    if card is None or (card.tile and max(scan.shape) <= 2 * max(card.tile.shape)):
        return None
    return unlike(resampled(scan, card), card.appearance)


def _interpreted(
    scan: Scan, calls: list[Indication], layout: FilmLayout | None
) -> list[Indication]:
    if not calls:
        return []
    steps = steps_for(scan)
    return steps.explain(scan, measure(scan, steps.join(scan, calls), layout))


def _scan_result(
    scan: Scan, findings: Findings, validity: Validity, detector: Detector
) -> ScanResult:
    """All that the scan itself decides. Its indications wait until every beam is in."""
    return ScanResult(
        format_version=RESULT_FORMAT,
        file="",
        sha256="",
        classifier=None,
        model=detector.name,
        model_classes=detector.card.classes if detector.card else [],
        name=scan.name,
        modality=scan.technique.name,
        shape=scan.shape,
        assessed=not validity.reasons,
        reasons=validity.reasons,
        validity=validity.figures,
        axes=Axes(rounded_axis(scan.rows), rounded_axis(scan.columns)),
        scale_source=scan.scale_source,
        thickness_mm=rounded(scan.thickness_mm),
        calibration=steps_for(scan).calibration(scan),
        section=cross_section(scan),
        weld_axes=found_welds(scan, findings),
        notes=[
            *scan.notes,
            *([NO_BEAD] if findings.layout and not findings.layout.has_bead else []),
        ],
        uninspected=[uninspected(scan, gap) for gap in validity.gaps],
    )


@dataclass(frozen=True)
class ExaminedFile:
    """A file that fails part of the way has both results and errors."""

    scans: list[ScanResult]
    errors: list[str]


def examine_file(
    acquisition: Acquisition,
    examination: Examination,
    *,
    draw: Callable[[list[ScanResult], Iterator[Scan]], list[ScanResult]] | None = None,
) -> ExaminedFile:
    """Read and inspect a file. Whatever goes wrong is among the errors, which name the file.

    `draw` is given the finished results with their scans, and returns the results to keep.
    """
    path, errors = acquisition.path, []
    latest: list[Scan] = []

    def scans() -> Iterator[Scan]:
        try:
            for stored in acquisition.scans():
                latest[:] = [examination.settings.apply(stored, path)]
                yield latest[0]
        except WeldlensError as error:
            errors.append(str(error))

    try:
        examined = examine(scans(), examination, file=str(path), sha256=acquisition.sha256)
        results = [scan.result for scan in examined]
        if draw and results:
            # A flaw is settled only once every beam is in, so a file of many scans is read again.
            results = draw(results, iter(latest) if len(results) == 1 else scans())
    except WeldlensError as error:
        results, errors = [], [str(error)]
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError, cv2.error) as error:
        # One strange scan must not cost a night's batch.
        results, errors = [], [f"could not be inspected ({error!r:.200}). Please report this."]
    named = (error if error.startswith(path.name) else f"{path.name}: {error}" for error in errors)
    return ExaminedFile(results, list(dict.fromkeys(named)))
