"""Trials of a detector: which flaws it hit, and what else it called."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec import Struct
from scipy import special

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Indication, box_gap
from weldlens.core.masks import pixel_box
from weldlens.formats.truth import SIZES
from weldlens.qualification.matching import Outcome
from weldlens.qualification.options import CurveOptions
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.hitmiss import false_call_rate, hit_miss
from weldlens.qualification.pod.summary import FalseCallRate

LABEL_SIZE = "label_px"
"""The size of a flaw that has no true one: the longer side of its label."""


@dataclass(frozen=True)
class Trial:
    sample: Sample
    label: Label
    flaw: str
    size: float
    score: float
    """The best score of any candidate on the flaw; 0 if there is none."""
    assessed: bool
    hit: bool


class FalseCalls(Struct, frozen=True):
    """Calls that touch no flaw and lie in no region to ignore, with one-sided 95 % Poisson bounds."""

    calls: int
    scans: int
    per_scan: float
    per_scan_upper_95: float
    metres: float | None
    per_metre: float | None
    per_metre_upper_95: float | None


class SeamControl(Struct, frozen=True):
    """Whether moving sound patches raises calls. If it does, hits on virtual flaws prove nothing."""

    control: FalseCallRate
    untouched: FalseCallRate
    p_value: float
    seams_raise_calls: bool


def touches(call: Indication, label: Label, tolerance_px: int) -> bool:
    """Whether the call's outline comes within the tolerance of the label's mask, or else its box."""
    if label.box is None or any(box_gap(view.box, label.box) < 0 for view in call.views):
        return True
    if box_gap(call.box, label.box) >= tolerance_px + 1:
        return False
    x0, y0, x1, y1 = pixel_box(label)
    own = np.ones((y1 - y0, x1 - x0), bool) if label.mask is None else label.mask
    reach = np.ones((2 * tolerance_px + 1,) * 2, np.uint8)
    near = cv2.dilate(np.pad(own, tolerance_px).view(np.uint8), reach)
    rows, columns = np.nonzero(near)
    rows, columns = rows + y0 - tolerance_px - call.y, columns + x0 - tolerance_px - call.x
    inside = (rows >= 0) & (columns >= 0) & (rows < len(call.mask)) & (columns < call.mask.shape[1])
    return bool(call.mask[rows[inside], columns[inside]].any())


def size_of(label: Label, column: str) -> float:
    if column == LABEL_SIZE and column not in label.truth and label.box:
        x0, y0, x1, y1 = label.box
        return float(max(x1 - x0, y1 - y0))
    return float(label.truth.get(column, math.nan))


def size_column(samples: list[Sample], wanted: str | None) -> str:
    """The column asked for, or the best that any flaw has. Every flaw must have it."""
    flaws = [(sample, label) for sample in samples for label in sample.labels]
    if not flaws:
        raise WeldlensError("These scans hold no labelled flaw, so there is nothing to detect.")
    given = {column for _, label in flaws for column in label.truth}
    column = wanted or next((column for column in SIZES if column in given), LABEL_SIZE)
    for sample, label in flaws:
        if not 0 < size_of(label, column) < math.inf:
            raise WeldlensError(
                f'{sample.path.name}: its {label.name} has no "{column}" above 0. '
                "Give it a row in flaws.csv, or in the --sizes table."
            )
    return column


def trials_of(
    outcomes: list[Outcome], threshold: float, tolerance_px: int, column: str
) -> list[Trial]:
    """One for each labelled flaw. A flaw in a scan that was not assessed is never a hit."""
    trials = []
    for outcome in outcomes:
        for label in outcome.sample.labels:
            on_flaw = [call for call in outcome.candidates if touches(call, label, tolerance_px)]
            score = max((call.score for call in on_flaw), default=0.0)
            trials.append(
                Trial(
                    outcome.sample,
                    label,
                    flaw=label.flaw or outcome.sample.group,
                    size=size_of(label, column),
                    score=score,
                    assessed=outcome.assessed,
                    hit=outcome.assessed and score >= threshold,
                )
            )
    return trials


def study_of(trials: list[Trial], curve: CurveOptions) -> Study:
    return hit_miss(
        np.array([trial.size for trial in trials]),
        np.array([trial.hit for trial in trials]),
        flaws=np.array([trial.flaw for trial in trials]),
        copies=True,
        link=curve.link,
        log=curve.is_log,
    )


def false_calls(outcomes: list[Outcome], threshold: float, tolerance_px: int) -> FalseCalls:
    """In the scans that were assessed, if any were. A blank scan would lower the rate."""
    outcomes = [outcome for outcome in outcomes if outcome.assessed] or outcomes
    count = sum(
        not any(touches(call, label, tolerance_px) for label in outcome.sample.labels)
        for outcome in outcomes
        for call in outcome.calls(threshold)
        if not outcome.ignores(call)
    )
    bound = float(special.gammaincinv(count + 1, 0.95))
    has_lengths = all(outcome.length_mm is not None for outcome in outcomes if outcome.assessed)
    metres = sum(outcome.length_mm or 0 for outcome in outcomes) / 1000 if has_lengths else None
    return FalseCalls(
        calls=count,
        scans=len(outcomes),
        per_scan=count / len(outcomes),
        per_scan_upper_95=bound / len(outcomes),
        metres=metres or None,
        per_metre=count / metres if metres else None,
        per_metre_upper_95=bound / metres if metres else None,
    )


def seam_control(outcomes: list[Outcome], threshold: float) -> SeamControl | None:
    """None unless there are both scans with a moved sound patch and scans without."""
    moved, still = (
        [bool(outcome.calls(threshold)) for outcome in outcomes if outcome.sample.kind == kind]
        for kind in ("control", "cleaned")
    )
    if not (moved and still):
        return None
    # Fisher's exact test, one-sided.
    called = sum(moved) + sum(still)
    ways = sum(
        math.comb(len(moved), count) * math.comb(len(still), called - count)
        for count in range(sum(moved), called + 1)
    )
    p_value = ways / math.comb(len(moved) + len(still), called)
    return SeamControl(
        control=false_call_rate(sum(moved), len(moved)),
        untouched=false_call_rate(sum(still), len(still)),
        p_value=p_value,
        seams_raise_calls=p_value < 0.05,
    )
