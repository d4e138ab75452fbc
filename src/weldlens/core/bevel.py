"""A butt weld's cross-section. Offsets are from the centreline, and depths from the scanned surface."""

import math
from dataclasses import dataclass, replace

import numpy as np

from weldlens.core.errors import WeldlensError, check_ranges

_OVERLAP_MM = 1.5
"""How far a bead of unstated width is taken to reach past each edge of the groove."""
_FACETS = 5
"""The straight pieces that stand for the curve of a U or J. They stray from it by 1 % of its radius."""


@dataclass(frozen=True)
class Bevel:
    layers: tuple[tuple[float, float], ...]
    """From the root up: each layer's height in mm and its angle from the vertical, which is
    negative where the groove narrows upwards. The last reaches the surface."""
    half_gap_mm: float
    """At the narrowest."""
    cap_width_mm: float | None = None
    cap_height_mm: float = 2.0
    root_width_mm: float | None = None
    root_height_mm: float = 1.5
    haz_mm: float = 3.0
    straight_side: int = 0
    """−1 or 1 for the square side of a single-bevel weld."""

    def __post_init__(self) -> None:
        sizes = (
            "half_gap_mm",
            "cap_width_mm",
            "cap_height_mm",
            "root_width_mm",
            "root_height_mm",
            "haz_mm",
        )
        check_ranges(self, **dict.fromkeys(sizes, (0, 1e4)))
        needed = (self.half_gap_mm, self.cap_height_mm, self.root_height_mm, self.haz_mm)
        if None in needed or not all(
            0 <= height <= 1e4 and abs(angle) < 89 for height, angle in self.layers
        ):
            raise WeldlensError(
                "gives a bevel that lacks a size, or has an impossible height or angle."
            )

    @classmethod
    def single_v(
        cls, thickness_mm: float, angle_deg: float, *, gap_mm: float, land_mm: float
    ) -> "Bevel":
        return cls(((land_mm, 0.0), (thickness_mm - land_mm, angle_deg)), gap_mm / 2)

    def turned_over(self, thickness_mm: float) -> "Bevel":
        """The same weld from its other surface, still looking along it, so left and right change too."""
        levels, angles = self._levels(thickness_mm)
        layers = zip(np.diff(levels)[::-1].tolist(), (-angles[::-1]).tolist(), strict=True)
        return replace(
            self,
            layers=tuple(layers),
            cap_width_mm=self.root_width_mm,
            cap_height_mm=self.root_height_mm,
            root_width_mm=self.cap_width_mm,
            root_height_mm=self.cap_height_mm,
            straight_side=-self.straight_side,
        )

    def _levels(self, thickness_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """The heights above the root at which the layers meet, and the layers' angles."""
        heights, angles = np.array(
            [layer for layer in self.layers if layer[0] > 0] or [(thickness_mm, 0)], float
        ).T
        return np.r_[0, np.minimum(np.cumsum(heights), thickness_mm)[:-1], thickness_mm], angles

    def corners(self, side: int, thickness_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and depths of one fusion face's corners, from the surface down."""
        levels, angles = self._levels(thickness_mm)
        slopes = np.tan(np.radians(angles)) * (side != self.straight_side)
        widths = np.r_[0, np.cumsum(np.diff(levels) * slopes)]
        return side * (widths - widths.min() + self.half_gap_mm)[::-1], thickness_mm - levels[::-1]

    def face_mm(self, depth_mm: np.ndarray | float, side: int, thickness_mm: float) -> np.ndarray:
        offsets, depths = self.corners(side, thickness_mm)
        return np.asarray(np.interp(depth_mm, depths, offsets))

    def cap(self, thickness_mm: float) -> tuple[float, float, float]:
        """Its width, its height and the offset of its middle."""
        return self._bead(0, self.cap_width_mm, self.cap_height_mm, thickness_mm)

    def root(self, thickness_mm: float) -> tuple[float, float, float]:
        return self._bead(thickness_mm, self.root_width_mm, self.root_height_mm, thickness_mm)

    def _bead(
        self, depth: float, width: float | None, height: float, thickness: float
    ) -> tuple[float, float, float]:
        left, right = (float(self.face_mm(depth, side, thickness)) for side in (-1, 1))
        return width or right - left + 2 * _OVERLAP_MM, height, (left + right) / 2


def curved_layers(
    height_mm: float, first_deg: float, last_deg: float
) -> tuple[tuple[float, float], ...]:
    """Layers that follow a circle, whose angle from the vertical turns from the first to the last."""
    angles = first_deg + (last_deg - first_deg) * (np.arange(_FACETS) + 0.5) / _FACETS
    rises = np.cos(np.radians(angles))
    return tuple(zip((height_mm * rises / rises.sum()).tolist(), angles.tolist(), strict=True))


def bead_arc(width: float, height: float, middle: float) -> tuple[np.ndarray, np.ndarray]:
    """Offsets across a bead, and how far it stands proud at each."""
    across = np.sin(np.linspace(-math.pi / 2, math.pi / 2, 25))
    return middle + across * width / 2, height * (1 - across**2)
