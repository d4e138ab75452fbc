"""A shot's results as its review leaves them, and what that makes of its weld."""

from collections.abc import Iterable
from itertools import count

from msgspec import Struct, structs

from weldlens.core.results import IndicationResult, ProposedDisposition, ScanResult, Span
from weldlens.core.serialising import extended
from weldlens.inspection.acceptance.verdicts import REJECT, UNDECIDED, WITHIN, WORST_FIRST
from weldlens.inspection.coverage import joined, shown_by, without
from weldlens.inspection.evidence import restated, wire_read
from weldlens.inspection.pipeline import with_indications
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Change, Reader
from weldlens.workspace.rows import Mark, Shot, ShotHeader, ShotSummary, Weld, WeldSummary


class ListedShot(ShotHeader, frozen=True, kw_only=True):
    active: bool
    """False for one that was withdrawn or shot again."""


class SideCoverage(Struct, frozen=True):
    """The lengths of one side of a weld that its shots show, and those that they do not."""

    side: str
    shown: list[Span]
    gaps: list[Span]


def marks_of(reader: Reader, shot: ShotHeader) -> list[Mark]:
    """In the order of their numbers, of which no two are the same.

    Earlier versions numbered each beam's marks from 1. Their repeats get the lowest free numbers,
    which stay the same, since a new mark is numbered after all of these.
    """
    marks = sorted(reader.where(Mark, shot=shot.id), key=lambda mark: (mark.number, mark.scan))
    stored = {mark.number for mark in marks}
    free = (number for number in count(1) if number not in stored)
    numbered: dict[int, Mark] = {}
    for mark in marks:
        number = next(free) if mark.number in numbered else mark.number
        numbered[number] = structs.replace(mark, number=number)
    return [numbered[number] for number in sorted(numbered)]


def shots_of(reader: Reader, weld: str) -> list[ListedShot]:
    shots = reader.where(ShotHeader, weld=weld)
    replaced = {shot.replaces for shot in shots if not shot.withdrawn}
    return [
        extended(shot, ListedShot, active=not shot.withdrawn and shot.id not in replaced)
        for shot in shots
    ]


def reviewed(shot: Shot, marks: list[Mark], setup: Setup) -> list[ScanResult]:
    """Results like `inspect`'s, without what was rejected, and with the rules applied afresh."""
    scans = [_with_wire(scan, shot.iqi_wire) for scan in shot.scans or []]
    standing: list[list[IndicationResult]] = [[] for _ in scans]
    for mark in marks:
        if mark.stands:
            standing[mark.scan].append(mark.measurement)
    return with_indications(scans, standing, setup.rules)


def _with_wire(scan: ScanResult, wire: str | None) -> ScanResult:
    """The wire that the inspector has read shows a film's sensitivity."""
    if not (wire and scan.technique.is_radiography):
        return scan
    return structs.replace(scan, evidence=restated(scan.evidence, wire_read(wire)))


def shot_summary(shot: Shot, marks: list[Mark], scans: list[ScanResult]) -> ShotSummary:
    """`scans` are the shot's, as reviewed."""
    flaws = [mark for mark in marks if mark.is_flaw]
    rows, columns = scans[0].shape if scans else (0, 0)
    # A film may lie either way; its markers are placed along its longer side.
    is_upright = rows > columns and scans[0].technique.is_radiography
    boxes = [gap.box for scan in scans for gap in scan.uninspected if not gap.dead_zone]
    return ShotSummary(
        modality=scans[0].modality if scans else None,
        assessed=bool(scans) and not shot.error and all(scan.assessed for scan in scans),
        flaws=len(flaws),
        undecided=sum(mark.state == "proposed" for mark in flaws),
        score=max(map(_certainty, flaws), default=0),
        proposal=_worst(scan.proposal.disposition for scan in scans if scan.proposal),
        extent_px=rows if is_upright else columns,
        gaps_px=joined((y0, y1) if is_upright else (x0, x1) for x0, y0, x1, y1 in boxes),
        detectors=sorted({scan.model for scan in scans}),
    )


def _certainty(mark: Mark) -> float:
    return 1 if mark.state == "confirmed" else mark.measurement.score or 0


def _worst(proposals: Iterable[ProposedDisposition]) -> ProposedDisposition | None:
    return min(proposals, key=WORST_FIRST.index, default=None)


def sum_up(change: Change, weld: Weld, **changes: object) -> Weld:
    """Write these changes to the weld, with the summary and the place in the queue that follow."""
    changed = structs.replace(weld, **changes)
    active = [shot for shot in shots_of(change, weld.id) if shot.active]
    ready = [shot.summary for shot in active if shot.summary and shot.state != "waiting"]
    proposal = _worst(shot.proposal for shot in ready if shot.proposal)
    if proposal == WITHIN and has_flaws_in_several(ready):
        proposal = UNDECIDED
    summary = WeldSummary(
        shots=len(active),
        flaws=sum(shot.flaws for shot in ready),
        undecided=sum(shot.undecided for shot in ready),
        unassessed=sum(not shot.assessed for shot in ready),
        proposal=proposal,
        models=sorted({key for shot in active for key in shot.models}),
    )
    unsigned_status = "inspecting" if len(ready) < len(active) else "review"
    # Within one rank, the weld with the surest flaw comes first.
    severity = _rank(changed, summary) + 0.9 * max((shot.score for shot in ready), default=0)
    derived = {
        "summary": summary,
        "open": not changed.signature or bool(changed.flag),
        "severity": severity,
    }
    return change.set(
        weld,
        **changes,
        status="signed" if changed.signature else unsigned_status,
        **{name: value for name, value in derived.items() if value != getattr(weld, name)},
    )


def has_flaws_in_several(shots: Iterable[ShotSummary]) -> bool:
    """Rules are applied shot by shot, and flaws that pass in each may fail together."""
    return sum(shot.flaws > 0 for shot in shots) > 1


def _rank(weld: Weld, summary: WeldSummary) -> int:
    if weld.flag:
        return 5
    if summary.proposal == REJECT:
        return 4
    if summary.unassessed:
        return 3
    if summary.flaws:
        return 2
    return 1 if summary.proposal == UNDECIDED else 0


def revise(change: Change, weld: Weld, **changes: object) -> Weld:
    """As `sum_up`, under a new version, so that an edit made to the old one is refused."""
    return sum_up(change, weld, version=weld.version + 1, **changes)


def coverage(weld: Weld, shots: list[ListedShot]) -> list[SideCoverage]:
    """What the weld's placed and assessed shots show of each side. It needs the weld's length."""
    if not weld.length_mm:
        return []
    sides: dict[str, list[Span]] = {}
    for shot in shots:
        if not (shot.active and shot.place):
            continue
        shown = sides.setdefault(shot.place.side, [])
        if shot.state == "ready" and shot.summary and shot.summary.assessed:
            markers_px = shot.place.px or (0, shot.summary.extent_px)
            shown += shown_by(shot.place.mm, markers_px, shot.summary.gaps_px, weld.length_mm)
    return [
        SideCoverage(side, joined(shown), without((0, weld.length_mm), shown))
        for side, shown in sorted((sides or {"": []}).items())
    ]
