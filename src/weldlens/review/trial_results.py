"""What a blind trial shows: each inspector's hits, false calls and POD, beside the model's."""

from collections import Counter

import numpy as np
from msgspec import Struct, field

from weldlens.core.indication import Box, box_gap
from weldlens.core.serialising import extended
from weldlens.formats.trials import FLAW_ID
from weldlens.qualification.options import USUAL_TOLERANCE_PX
from weldlens.qualification.pod.hitmiss import hit_miss
from weldlens.workspace.rows import Answer, Audit, AuditCase, AuditKind

MODEL = "(the model)"
_LARGEST_CALL, _LEAST_SIDE_PX = 6, 40
"""A box more than six times a flaw's longer side, or 40 pixels, does not point at it."""


class Sitter(Struct, frozen=True):
    name: str
    level: str | None
    answered: int


class ResultsHeader(Struct, frozen=True):
    """What the results of an audit and of a trial both begin with."""

    id: str
    kind: AuditKind
    title: str
    model: str
    seed: int
    closed: bool
    explainers: list[str]
    size: int
    model_name: str
    experts: list[Sitter]


class TrialRow(Struct, frozen=True):
    """One flaw and one inspector. A scan with no flaw is a row of size 0, hit if it was called."""

    inspector: str
    case: int
    flaw: str = field(name=FLAW_ID)
    name: str = field(name="class")
    size: float | None
    unit: str
    hit: int


class TrialScore(Struct, frozen=True):
    inspector: str
    flaws: int
    hits: int
    false_calls: int
    a90: float | None = None
    a90_95: float | None = None
    withheld: str | None = None


class TrialResults(ResultsHeader, frozen=True):
    rows: list[TrialRow]
    """The table for CSV."""
    inspectors: list[TrialScore]
    unit: str | None
    notes: list[str]


def trial_results(
    header: ResultsHeader, audit: Audit, answers: list[Answer], names: dict[str, str]
) -> TrialResults:
    """`names` are the experts', by their keys."""
    sittings = [(MODEL, number, case.calls) for number, case in enumerate(audit.cases)]
    sittings += [(names[own.account], own.case, own.answer.boxes or []) for own in answers]
    rows: list[TrialRow] = []
    false_calls: Counter[str] = Counter()
    for inspector, number, boxes in sittings:
        case = audit.cases[number]
        rows += _rows(inspector, number + 1, case, boxes)
        false_calls[inspector] += sum(
            not any(_points_at(box, flaw.box) for flaw in case.truth) for box in boxes
        )
    units = {row.unit for row in rows if row.size}
    scores = [
        _score(inspector, rows, count, fits_curve=len(units) == 1)
        for inspector, count in false_calls.items()
    ]
    notes = []
    if not audit.cases[0].specimen:
        notes.append(
            "The flaws and their sizes are from signed reviews that began from the model's calls, "
            "which flatters the model."
        )
    if len(units) > 1:
        notes.append("The sizes are in different units, so no curve is fitted.")
    unit = min(units, default=None)
    return extended(header, TrialResults, rows=rows, inspectors=scores, unit=unit, notes=notes)


def _points_at(box: Box, flaw: Box) -> bool:
    call_side, flaw_side = (max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (box, flaw))
    is_near = box_gap(box, flaw) <= USUAL_TOLERANCE_PX
    return is_near and call_side <= _LARGEST_CALL * max(flaw_side, _LEAST_SIDE_PX)


def _rows(inspector: str, number: int, case: AuditCase, boxes: list[Box]) -> list[TrialRow]:
    if not case.truth:
        return [TrialRow(inspector, number, f"sound {number}", "", 0, "", int(bool(boxes)))]
    rows = []
    for flaw in case.truth:
        is_hit = any(_points_at(box, flaw.box) for box in boxes)
        rows.append(
            TrialRow(inspector, number, flaw.flaw, flaw.name, flaw.size, flaw.unit, int(is_hit))
        )
    return rows


def _score(
    inspector: str, rows: list[TrialRow], false_calls: int, *, fits_curve: bool
) -> TrialScore:
    own = [row for row in rows if row.inspector == inspector and row.size != 0]
    counts = inspector, len(own), sum(row.hit for row in own), false_calls
    sized = [row for row in own if row.size]
    if not (sized and fits_curve):
        return TrialScore(*counts)
    pod = hit_miss(
        np.array([row.size for row in sized], float),
        np.array([row.hit for row in sized]),
        flaws=np.array([row.flaw for row in sized]),
        copies=True,
    ).summary()
    return TrialScore(*counts, pod.a90, pod.a90_95, pod.withheld)
