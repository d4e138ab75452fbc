"""Pair a scan's indications with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.indication import GEOMETRY, Box, Indication
from weldlens.core.masks import covered
from weldlens.inspection.pipeline import ExaminedScan

ANY_OVERLAP = 1e-9
"""As an IoU: for calls that mark a stretch of the scan and have no outline."""
_SAME_ECHO_IOU = 0.1
_IGNORED_SHARE = 0.5
"""A call with this much of itself in regions to ignore lies in them, as in COCO's scoring."""


@dataclass(frozen=True)
class Outcome:
    """One labelled scan and the flaws that were found in it, best score first."""

    sample: Sample
    shape: tuple[int, int]
    candidates: list[Indication]
    """Those that reach the threshold are what `inspect` lists. Their views are of this scan alone."""
    length_mm: float | None = None
    """Of the weld that the scan usably shows."""
    reasons: list[str] = field(default_factory=list)
    """Why the scan was not assessed. If there are any, none of its flaws counts as found."""

    @classmethod
    def of(cls, sample: Sample, shape: tuple[int, int], found: Sequence[Indication]) -> "Outcome":
        flaws = sorted(
            (call for call in found if call.name != GEOMETRY), key=lambda call: -call.score
        )
        if any(label.box is None for label in sample.labels):
            # The label says only that the scan holds a flaw, so further calls cannot be judged.
            flaws = flaws[: len(sample.labels)]
        return cls(sample, shape, flaws)

    @classmethod
    def of_examined(cls, sample: Sample, examined: ExaminedScan, index: int = 0) -> "Outcome":
        """`index` is the scan's place among those that were examined together."""
        result = examined.result
        listed = [
            replace(call, views=tuple(view for view in call.views if view.scan == index))
            for call in examined.listed
        ]
        # A flaw that several beams show is listed once, so it is scored once, in that beam.
        elsewhere = [
            echo.box for echo in result.also_seen if echo.scan != index and echo.name != GEOMETRY
        ]
        labels = tuple(
            label
            for label in sample.labels
            if label.box is None or not (box_iou([label.box], elsewhere) >= _SAME_ECHO_IOU).any()
        )
        outcome = cls.of(replace(sample, labels=labels), result.shape, listed + examined.doubtful)
        return replace(outcome, length_mm=result.validity.usable_length_mm, reasons=result.reasons)

    @property
    def assessed(self) -> bool:
        return not self.reasons

    def calls(self, threshold: float) -> list[Indication]:
        return [call for call in self.candidates if call.score >= threshold]

    def ignores(self, call: Indication, iou: float = _IGNORED_SHARE) -> bool:
        """Whether the call lies in regions to ignore, so that it is not false if it hits no flaw.

        Where a hit needs an `iou` of less than a half, that much of the call is enough here too.
        """
        if not self.sample.ignored:
            return False
        rows, columns = call.mask.shape
        inside = covered(self.sample.ignored, (call.x, call.y, call.x + columns, call.y + rows))
        return bool(inside[call.mask > 0].mean() >= min(iou, _IGNORED_SHARE))


def box_iou(first: Sequence[Box], second: Sequence[Box]) -> np.ndarray:
    """Intersection over union of every pair."""
    rows = np.array(first, float).reshape(-1, 1, 4)
    columns = np.array(second, float).reshape(1, -1, 4)
    sides = np.minimum(rows[..., 2:], columns[..., 2:]) - np.maximum(
        rows[..., :2], columns[..., :2]
    )
    shared = sides.clip(min=0).prod(axis=2)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=2) for boxes in (rows, columns)]
    return shared / (areas[0] + areas[1] - shared)


def match(candidates: Sequence[Indication], labels: Sequence[Label], *, iou: float) -> np.ndarray:
    """For each candidate, the index of the label that it or one of its views hits, or −1.

    Candidates choose in order and each label is hit once, so dropping the last ones (raising
    the threshold) never changes the matches of the others.
    """
    hits = np.full(len(candidates), -1)
    if not labels:
        return hits
    boxes = [label.box or (0, 0, 1, 1) for label in labels]
    overlaps = box_iou([call.box for call in candidates], boxes)
    for row, call in zip(overlaps, candidates, strict=True):
        if call.views:
            np.maximum(row, box_iou([view.box for view in call.views], boxes).max(axis=0), out=row)
    overlaps[:, [label.box is None for label in labels]] = 1
    for index in np.flatnonzero(overlaps.max(axis=1) >= iou):
        best = overlaps[index].argmax()
        if overlaps[index, best] >= iou:
            hits[index] = best
            overlaps[:, best] = -1
    return hits
