"""Trials of a detector: which flaws it hit, and what else it called."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from scipy import special

from weldlens.core.dataset import Label, Sample
from weldlens.core.indication import Indication, box_gap
from weldlens.core.masks import pixel_box
from weldlens.qualification.matching import Outcome
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.hitmiss import false_call_rate, hit_miss


@dataclass(frozen=True)
class Trial:
    sample: Sample
    label: Label
    flaw: str
    size: float
    score: float
    """The best score of any candidate on the flaw; 0 if there is none."""
    hit: bool


def touches(call: Indication, label: Label, tolerance_px: int) -> bool:
    """Whether the call's outline comes within the tolerance of the label's mask, or else its box."""
    if label.box is None:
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
    if column == "label_px" and column not in label.truth and label.box:
        x0, y0, x1, y1 = label.box
        return float(max(x1 - x0, y1 - y0))
    return label.truth.get(column, math.nan)


def trials_of(
    outcomes: list[Outcome], threshold: float, tolerance_px: int, column: str
) -> list[Trial]:
    trials = []
    for outcome in outcomes:
        for label in outcome.sample.labels:
            scores = [k.score for k in outcome.candidates if touches(k, label, tolerance_px)]
            score, flaw = max(scores, default=0.0), label.flaw or outcome.sample.group
            trials.append(
                Trial(
                    outcome.sample, label, flaw, size_of(label, column), score, score >= threshold
                )
            )
    return trials


def study_of(trials: list[Trial], *, link: str = "logit", log: bool = True) -> Study:
    sizes, hits, flaws = (
        np.array([getattr(k, key) for k in trials]) for key in ("size", "hit", "flaw")
    )
    return hit_miss(sizes, hits, flaws=flaws, copies=True, link=link, log=log)


def false_calls(
    outcomes: list[Outcome], lengths_mm: list[float | None], threshold: float, tolerance_px: int
) -> dict[str, Any]:
    """Calls that touch no flaw, with one-sided 95 % Poisson bounds."""
    count = sum(
        not any(touches(call, label, tolerance_px) for label in outcome.sample.labels)
        for outcome in outcomes
        for call in outcome.calls(threshold)
    )
    bound = float(special.gammaincinv(count + 1, 0.95))
    metres = sum(filter(None, lengths_mm)) / 1000 if all(lengths_mm) else None
    return {
        "calls": count,
        "scans": len(outcomes),
        "per_scan": count / len(outcomes),
        "per_scan_upper_95": bound / len(outcomes),
        "metres": metres,
        "per_metre": metres and count / metres,
        "per_metre_upper_95": metres and bound / metres,
    }


def seam_control(outcomes: list[Outcome], threshold: float) -> dict[str, Any] | None:
    """Whether moving sound patches raises calls: if it does, hits on virtual flaws prove nothing."""
    called = {
        kind: [bool(o.calls(threshold)) for o in outcomes if o.sample.kind == kind]
        for kind in ("control", "cleaned")
    }
    if not all(called.values()):
        return None
    (moved, controls), (still, others) = ((sum(k), len(k)) for k in called.values())
    # Fisher's exact test, one-sided.
    ways = (
        math.comb(controls, k) * math.comb(others, moved + still - k)
        for k in range(moved, moved + still + 1)
    )
    p_value = sum(ways) / math.comb(controls + others, moved + still)
    return {
        "control": false_call_rate(moved, controls),
        "untouched": false_call_rate(still, others),
        "p_value": p_value,
        "seams_raise_calls": p_value < 0.05,
    }
