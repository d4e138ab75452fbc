"""The welded part, and the path of sound through it. Sound is folded here and nowhere else.

Depths are from the scanned surface. Distances across the weld are measured along that surface.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.errors import check_ranges


@dataclass(frozen=True)
class Curvature:
    """What makes a part a pipe."""

    outer_radius_mm: float
    is_long_seam: bool = False
    """The weld runs along the pipe, so a beam that is aimed at it travels round the curve."""
    from_inside: bool = False

    def __post_init__(self) -> None:
        check_ranges(self, outer_radius_mm=(0.1, 1e6))


class BeamPlaces(NamedTuple):
    """Where a beam's axis is, at each of some sound paths."""

    ahead_mm: np.ndarray
    """From the point where the beam entered."""
    depth_mm: np.ndarray
    leg: np.ndarray
    """1 until the beam is first reflected, then 2, and so on."""


@dataclass(frozen=True)
class Plate:
    thickness_mm: float
    bevel: Bevel | None = None

    @property
    def is_flat_across_weld(self) -> bool:
        return True

    def crossing_mm(self, angle_deg: float) -> float:
        """The sound path from the scanned surface to the deepest point that the beam reaches."""
        return self.thickness_mm / math.cos(math.radians(angle_deg))

    def trace(self, angle_deg: float, path_mm: np.ndarray | float) -> BeamPlaces:
        """Follow a beam that enters at `angle_deg` from the normal, for each sound path."""
        crossing = self.crossing_mm(angle_deg)
        crossings, rest = np.divmod(path_mm, crossing)
        # The way back up is the way down in a mirror.
        is_rising = crossings % 2 == 1
        ahead, depth = self._on_way_down(angle_deg, np.where(is_rising, crossing - rest, rest))
        each_ahead = self._on_way_down(angle_deg, np.asarray(crossing))[0]
        ahead = crossings * each_ahead + np.where(is_rising, each_ahead - ahead, ahead)
        legs = crossings if self._reaches_far_surface(angle_deg) else crossings // 2
        return BeamPlaces(ahead, depth, legs.astype(int) + 1)

    def mirrored_depth_mm(self, depth_mm: np.ndarray, leg: int) -> np.ndarray:
        """How deep a point would be if the beam ran straight on to meet it on this leg."""
        if leg % 2:
            return (leg - 1) * self.thickness_mm + depth_mm
        return leg * self.thickness_mm - depth_mm

    def _on_way_down(self, angle_deg: float, path_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle = math.radians(angle_deg)
        return path_mm * math.sin(angle), path_mm * math.cos(angle)

    def _reaches_far_surface(self, angle_deg: float) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Pipe(Plate):
    """Across a girth weld a pipe is as flat as a plate. Across a long seam it is curved."""

    curvature: Curvature

    @property
    def is_flat_across_weld(self) -> bool:
        return not self.curvature.is_long_seam

    @property
    def _radii_mm(self) -> tuple[float, float]:
        """Of the scanned surface, and of the other."""
        outer = self.curvature.outer_radius_mm
        bore = max(outer - self.thickness_mm, 0)
        return (bore, outer) if self.curvature.from_inside else (outer, bore)

    def crossing_mm(self, angle_deg: float) -> float:
        if self.is_flat_across_weld:
            return super().crossing_mm(angle_deg)
        (scanned, far), angle = self._radii_mm, math.radians(angle_deg)
        # Both ends are measured from the point of the beam's line that is nearest the pipe's axis.
        far_end = math.sqrt(max(far**2 - (scanned * math.sin(angle)) ** 2, 0))
        return abs(scanned * math.cos(angle) - far_end)

    def _on_way_down(self, angle_deg: float, path_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sideways, inwards = super()._on_way_down(angle_deg, path_mm)
        if self.is_flat_across_weld:
            return sideways, inwards
        scanned = self._radii_mm[0]
        height = scanned + inwards if self.curvature.from_inside else scanned - inwards
        return scanned * np.arctan2(sideways, height), np.abs(np.hypot(sideways, height) - scanned)

    def _reaches_far_surface(self, angle_deg: float) -> bool:
        scanned, far = self._radii_mm
        return self.is_flat_across_weld or scanned * math.sin(math.radians(angle_deg)) < far


def plate_or_pipe(
    thickness_mm: float | None, bevel: Bevel | None, curvature: Curvature | None
) -> Plate | None:
    """None if the wall is not known."""
    if not thickness_mm:
        return None
    if curvature:
        return Pipe(thickness_mm, bevel, curvature=curvature)
    return Plate(thickness_mm, bevel)
