"""Detection figures, with intervals that resample groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from weldlens.core.dataset import Label
from weldlens.core.indication import Indication
from weldlens.core.masks import covered
from weldlens.core.results import Span
from weldlens.qualification.matching import Outcome, match

_RESAMPLES = 1000


class DetectionFigures(Struct, frozen=True):
    """Hits, false calls and misses, and the rates that follow. A rate of nothing is None."""

    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None
    accuracy: float | None
    """Hits over all flaws and false calls."""
    ap: float | None
    dice: float | None
    false_calls_per_scan: float | None


class Intervals(Struct, frozen=True):
    """The 95 % interval of each rate."""

    precision: Span | None = None
    recall: Span | None = None
    f1: Span | None = None
    accuracy: Span | None = None
    ap: Span | None = None
    dice: Span | None = None
    false_calls_per_scan: Span | None = None


@dataclass(frozen=True)
class Tally:
    """Every candidate, best first, and each group's totals: all that any figure needs."""

    scores: np.ndarray
    hits: np.ndarray
    groups: np.ndarray
    """The group of each candidate, as an index into the arrays below."""
    flaws: np.ndarray
    scans: np.ndarray
    pixels: np.ndarray
    """Per group: twice the shared pixels, and called plus labelled pixels."""

    @classmethod
    def of_scores(cls, scores: np.ndarray, flawed: np.ndarray) -> "Tally":
        """Of tiles, each of which is one candidate."""
        order, totals = np.lexsort((flawed, -scores)), np.array([[flawed.sum()], [len(flawed)]])
        return cls(scores[order], flawed[order], 0 * order, totals[0], totals[1], np.zeros((1, 2)))


def tally(
    outcomes: Sequence[Outcome], *, iou: float, threshold: float | None = None, name: str = ""
) -> Tally:
    """Of one class if `name` is given, else ignoring class. Pixels need a `threshold`."""
    groups = sorted({outcome.sample.group for outcome in outcomes})
    numbers = {group: number for number, group in enumerate(groups)}
    flaws, scans = np.zeros((2, len(numbers)))
    pixels = np.zeros((len(numbers), 2))
    rows = []
    for outcome in outcomes:
        group = numbers[outcome.sample.group]
        labels = [label for label in outcome.sample.labels if _is(label.name, name)]
        candidates = [call for call in outcome.candidates if _is(call.name, name)]
        for call, hit in zip(candidates, match(candidates, labels, iou=iou) >= 0, strict=True):
            # Two calls are neither hits nor false: one on a flaw in a scan that was not assessed,
            # and one on no flaw in a region to ignore.
            is_counted = outcome.assessed if hit else not outcome.ignores(call, iou)
            if is_counted:
                rows.append((call.score, hit, group))
        flaws[group] += len(labels)
        scans[group] += 1
        if threshold is not None:
            calls = [call for call in candidates if call.score >= threshold and outcome.assessed]
            boxes_only = any(label.mask is None for label in outcome.sample.labels)
            pixels[group] += _pixel_overlap(calls, labels, outcome, boxes_only)
    # Among equal scores false calls go first, so that file order cannot flatter the AP.
    table = np.array(sorted(rows, key=lambda row: (-row[0], row[1]))).reshape(-1, 3)
    return Tally(table[:, 0], table[:, 1] > 0, table[:, 2].astype(int), flaws, scans, pixels)


def _is(name: str, wanted: str) -> bool:
    return not wanted or name.casefold() == wanted.casefold()


def _pixel_overlap(
    calls: list[Indication], labels: list[Label], outcome: Outcome, boxes_only: bool
) -> tuple[int, int]:
    """Outlines against masks; where the labels are boxes, filled boxes on both sides."""
    if not (calls or labels) or any(label.box is None for label in labels):
        return 0, 0
    whole = (0, 0, outcome.shape[1], outcome.shape[0])
    called, labelled = np.zeros(outcome.shape, bool), covered(labels, whole)
    for call in calls:
        called[call.window] |= True if boxes_only else call.mask
    if outcome.sample.ignored:
        called &= labelled | ~covered(outcome.sample.ignored, whole)
    sizes = np.count_nonzero(called) + np.count_nonzero(labelled)
    return 2 * int(np.count_nonzero(called & labelled)), int(sizes)


def figures(counts: Tally, threshold: float, weights: np.ndarray | None = None) -> DetectionFigures:
    """The figures at `threshold`, with each group counted `weights` times."""
    weights = np.ones(len(counts.flaws)) if weights is None else weights
    each = weights[counts.groups]
    called = counts.scores >= threshold
    flaws = int(weights @ counts.flaws)
    tp, fp = int(each[called & counts.hits].sum()), int(each[called & ~counts.hits].sum())
    gains = each * counts.hits
    precisions = np.cumsum(gains) / np.maximum(np.cumsum(each), 1)
    return DetectionFigures(
        tp=tp,
        fp=fp,
        fn=flaws - tp,
        precision=_ratio(tp, tp + fp),
        recall=_ratio(tp, flaws),
        f1=_ratio(2 * tp, tp + fp + flaws),
        accuracy=_ratio(tp, fp + flaws),
        ap=_ratio(gains @ precisions, flaws),
        dice=_ratio(*(weights @ counts.pixels)),
        false_calls_per_scan=_ratio(fp, weights @ counts.scans),
    )


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def intervals(counts: Tally, threshold: float) -> Intervals:
    """95 % percentile bootstrap over groups; None where fewer than two groups hold flaws."""
    groups = len(counts.flaws)
    if np.count_nonzero(counts.flaws) < 2:
        return Intervals()
    draws = np.random.default_rng(0).multinomial(groups, np.ones(groups) / groups, _RESAMPLES)
    resampled = [figures(counts, threshold, weights) for weights in draws]
    spans = {}
    for rate in Intervals.__struct_fields__:
        values = [value for row in resampled if (value := getattr(row, rate)) is not None]
        if values:
            low, high = np.percentile(values, [2.5, 97.5]).tolist()
            spans[rate] = low, high
    return Intervals(**spans)


def precision_recall(counts: Tally) -> tuple[np.ndarray, np.ndarray]:
    found = np.cumsum(counts.hits)
    return found / np.arange(1, len(found) + 1), found / max(counts.flaws.sum(), 1)


def best_threshold(counts: Tally) -> float:
    """The middle of the thresholds whose F1 is within 0.02 of the best.

    A few validation groups place the very best one by chance; the middle carries over better.
    """
    levels = np.arange(0.15, 0.985, 0.01)
    scores = np.array([figures(counts, level).f1 or 0 for level in levels])
    good = levels[scores >= scores.max() - 0.02]
    return round(float(good[(len(good) - 1) // 2]), 2)
