"""Scans held in memory for training, and the batches drawn from them."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from weldlens.core.dataset import Sample
from weldlens.core.masks import flaw_mask, pixel_box
from weldlens.core.scan import Scan
from weldlens.detect.preprocess import Normalised

UNNAMED = 254
"""The class index of a flaw that is of none of the user's classes."""


@dataclass(frozen=True)
class Target:
    """One flaw's pixels, with the top left one at (x, y)."""

    class_index: int
    x: int
    y: int
    mask: np.ndarray


@dataclass(frozen=True)
class Example:
    scan: Scan
    sample: Sample
    source: Normalised
    targets: list[Target]
    soft: np.ndarray | None = None
    """A teacher's flaw probability at each pixel, as 0 to 255."""
    soft_share: float = 0.0
    """How much of the target is the teacher's rather than the labels'."""

    @classmethod
    def of(cls, scan: Scan, sample: Sample, classes: list[str]) -> "Example":
        targets = [
            Target(
                classes.index(label.name),
                *pixel_box(label)[:2],
                flaw_mask(label, scan.data).view(np.uint8),
            )
            for label in sample.labels
        ]
        return cls(scan, sample, Normalised(scan), targets)

    @property
    def ignored(self) -> list[Target]:
        """The regions whose pixels carry no loss, but for those of a flaw within them."""
        return [
            Target(
                UNNAMED, *pixel_box(region)[:2], flaw_mask(region, self.scan.data).view(np.uint8)
            )
            for region in self.sample.ignored
        ]


class TileBatch(NamedTuple):
    tiles: np.ndarray
    """(N, 1, H, W), as the network takes them."""
    flaw: np.ndarray
    """(N, H, W): the probability to learn."""
    classes: np.ndarray
    """(N, H, W): 0 for sound metal, else the class index plus one."""
    weights: np.ndarray
    """(N, H, W): lower inside large flaws, so that a pore counts beside a 400-pixel flaw.
    It is 0 in a region to ignore."""

    @classmethod
    def of(cls, items: list[tuple[np.ndarray, ...]]) -> "TileBatch":
        tiles, *maps = (np.stack(part) for part in zip(*items, strict=True))
        return cls(tiles[:, None], *maps)


class Sampler(Protocol):
    def batch(self, size: int) -> tuple[np.ndarray, ...]:
        """A `TileBatch`, or whatever else its design's loss takes."""
        ...
