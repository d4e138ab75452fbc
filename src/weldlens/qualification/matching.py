"""Pair a scan's indications with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.indication import GEOMETRY, Box, Indication

ANY_OVERLAP = 1e-9
"""As an IoU: for calls that mark a stretch of the scan and have no outline."""


@dataclass(frozen=True)
class Outcome:
    """One labelled scan and everything that a detector found in it, best score first."""

    sample: Sample
    shape: tuple[int, int]
    candidates: list[Indication]
    length_mm: float | None = None
    """Of the scan's columns that hold data."""

    @classmethod
    def of(cls, sample: Sample, shape: tuple[int, int], found: Sequence[Indication]) -> "Outcome":
        flaws = sorted((k for k in found if k.name != GEOMETRY), key=lambda k: -k.score)
        if any(label.box is None for label in sample.labels):
            # The label says only that the scan holds a flaw, so further calls cannot be judged.
            flaws = flaws[: len(sample.labels)]
        return cls(sample, shape, flaws)

    def calls(self, threshold: float) -> list[Indication]:
        return [k for k in self.candidates if k.score >= threshold]


def box_iou(first: Sequence[Box], second: Sequence[Box]) -> np.ndarray:
    """Intersection over union of every pair."""
    a = np.array(first, float).reshape(-1, 1, 4)
    b = np.array(second, float).reshape(1, -1, 4)
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(axis=2)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=2) for boxes in (a, b)]
    return shared / (areas[0] + areas[1] - shared)


def match(candidates: Sequence[Indication], labels: Sequence[Label], *, iou: float) -> np.ndarray:
    """For each candidate, the index of the label that it hits, or −1.

    Candidates choose in order and each label is hit once, so dropping the last ones (raising
    the threshold) never changes the matches of the others.
    """
    hits = np.full(len(candidates), -1)
    if not labels:
        return hits
    overlaps = box_iou([k.box for k in candidates], [k.box or (0, 0, 1, 1) for k in labels])
    overlaps[:, [label.box is None for label in labels]] = 1
    for index in np.flatnonzero(overlaps.max(axis=1) >= iou):
        best = overlaps[index].argmax()
        if overlaps[index, best] >= iou:
            hits[index] = best
            overlaps[:, best] = -1
    return hits
