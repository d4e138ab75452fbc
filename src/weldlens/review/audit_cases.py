"""Choosing the cases of a DDIA audit or of a blind trial."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from weldlens.core.indication import GEOMETRY
from weldlens.review.findings import marks_of, shots_of
from weldlens.workspace.ledger import Reader
from weldlens.workspace.rows import AuditCase, Mark, Shot, ShotHeader, TrueFlaw, Weld

NO_FLAW = "no flaw"


def _inspected_by(reader: Reader, model: str) -> Iterator[Shot]:
    shots = reader.where(ShotHeader, state="ready", withdrawn=False)
    return (reader.get(Shot, shot.id) for shot in shots if model in shot.models)


def marks_to_audit(reader: Reader, model: str) -> list[AuditCase]:
    """What the model called, and the flaws that a reviewer had to draw because it did not."""
    cases = []
    for shot in _inspected_by(reader, model):
        for mark in marks_of(reader, shot):
            name = mark.called.name if mark.called else mark.name
            is_listed = name != GEOMETRY and mark.state != "removed"
            if (
                is_listed
                and shot.scans
                and model in (shot.scans[mark.scan].model, shot.settings.classifier)
            ):
                cases.append(
                    AuditCase(
                        weld=shot.weld,
                        shot=shot.id,
                        scan=mark.scan,
                        name=name,
                        quality=shot.scans[mark.scan].validity.quality or "clear",
                        order=f"{shot.file} {mark.scan} {list(mark.measurement.box)}",
                        mark=mark.id,
                        called=mark.called is not None,
                    )
                )
    return cases


def scans_to_try(reader: Reader, model: str) -> list[AuditCase]:
    """Specimens, whose flaws are known; failing those, welds as they were signed."""
    cases: list[AuditCase] = []
    for shot in _inspected_by(reader, model):
        weld = reader.get(Weld, shot.weld)
        is_active = any(own.active for own in shots_of(reader, weld.id) if own.id == shot.id)
        if is_active and (weld.specimen or weld.signature):
            cases += _scans_of(weld, shot, marks_of(reader, shot))
    return [case for case in cases if case.specimen] or cases


def _scans_of(weld: Weld, shot: Shot, marks: list[Mark]) -> Iterator[AuditCase]:
    """Of a file with several scans, only those that hold a flaw."""
    scans = shot.scans or []
    flaws = shot.truth if weld.specimen else [_as_signed(mark) for mark in marks if mark.is_flaw]
    for index, scan in enumerate(scans):
        truth = [flaw for flaw in flaws or [] if flaw.scan == index]
        calls = [mark.called for mark in marks if mark.scan == index and mark.state != "removed"]
        if truth or len(scans) == 1:
            yield AuditCase(
                weld=weld.id,
                shot=shot.id,
                scan=index,
                name=truth[0].name if truth else NO_FLAW,
                quality=scan.validity.quality or "clear",
                order=f"{shot.file} {index}",
                truth=truth,
                calls=[call.box for call in calls if call and call.is_flaw],
                shape=scan.shape,
                specimen=weld.specimen,
            )


def _as_signed(mark: Mark) -> TrueFlaw:
    sizes = mark.measurement
    unit = "length_mm" if sizes.length_mm else "length_px"
    return TrueFlaw(
        mark.scan, mark.name, sizes.box, sizes.length_mm or sizes.length_px, unit, mark.id
    )


def draw_cases(cases: list[AuditCase], size: int, seed: int) -> list[AuditCase]:
    """The strata of class and image quality take turns, so that a rare one is not passed over."""
    rng, strata = np.random.default_rng(seed), defaultdict(list)
    ordered = sorted(cases, key=lambda case: case.order)
    for index in rng.permutation(len(ordered)):
        case = ordered[index]
        strata[case.name, case.quality].append(case)
    chosen = [case for turn in zip_longest(*strata.values()) for case in turn if case][:size]
    return [chosen[index] for index in rng.permutation(len(chosen))]
