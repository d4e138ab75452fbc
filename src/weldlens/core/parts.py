"""The welded part, and the path of sound through it. Sound is folded here and nowhere else.

Depths are from the scanned surface. Distances across and along the weld are measured on that surface.
A beam's skew is its bearing from the weld's direction, so that 90° is square to the weld.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.errors import check_ranges

SQUARE_DEG = 90.0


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
    """Where a beam's axis is, at each of some sound paths, from the point where it entered."""

    ahead_mm: np.ndarray
    """Across the weld."""
    depth_mm: np.ndarray
    leg: np.ndarray
    """1 until the beam is first reflected, then 2, and so on."""
    along_mm: np.ndarray


def heading(angle_deg: float, skew_deg: float) -> tuple[float, float, float]:
    """How far a beam goes across the weld, along it and inwards, in its first millimetre."""
    angle, off_square = math.radians(angle_deg), math.radians(SQUARE_DEG - skew_deg)
    sideways = math.sin(angle)
    return sideways * math.cos(off_square), sideways * math.sin(off_square), math.cos(angle)


@dataclass(frozen=True)
class Plate:
    thickness_mm: float
    bevel: Bevel | None = None
    """As it lies under the scanned surface, so its cap is the bead on that surface."""

    @property
    def is_flat_across_weld(self) -> bool:
        return True

    def crossing_mm(self, angle_deg: float, skew_deg: float = SQUARE_DEG) -> float:
        """The sound path from the scanned surface to the deepest point that the beam reaches."""
        return self.thickness_mm / math.cos(math.radians(angle_deg))

    def leg_mm(self, angle_deg: float, skew_deg: float = SQUARE_DEG) -> float:
        """The sound path from one reflection to the next."""
        crossings = 1 if self.reaches_far_surface(angle_deg, skew_deg) else 2
        return crossings * self.crossing_mm(angle_deg, skew_deg)

    def reaches_far_surface(self, angle_deg: float, skew_deg: float = SQUARE_DEG) -> bool:
        return True

    def trace(
        self, angle_deg: float, path_mm: np.ndarray | float, skew_deg: float = SQUARE_DEG
    ) -> BeamPlaces:
        """Follow a beam that enters at `angle_deg` from the normal, for each sound path."""
        crossing = self.crossing_mm(angle_deg, skew_deg)
        crossings, rest = np.divmod(path_mm, crossing)
        # The way back up is the way down in a mirror.
        is_rising = crossings % 2 == 1
        falling = np.where(is_rising, crossing - rest, rest)
        across, along, depth = self._on_way_down(angle_deg, skew_deg, falling)
        each_across, each_along, _ = self._on_way_down(angle_deg, skew_deg, np.asarray(crossing))
        across = crossings * each_across + np.where(is_rising, each_across - across, across)
        along = crossings * each_along + np.where(is_rising, each_along - along, along)
        legs = crossings if self.reaches_far_surface(angle_deg, skew_deg) else crossings // 2
        return BeamPlaces(across, depth, legs.astype(int) + 1, along)

    def mirrored_depth_mm(self, depth_mm: np.ndarray, leg: int) -> np.ndarray:
        """How deep a point would be if the beam ran straight on to meet it on this leg."""
        if leg % 2:
            return (leg - 1) * self.thickness_mm + depth_mm
        return leg * self.thickness_mm - depth_mm

    def in_space(self, offset_mm: np.ndarray | float, depth_mm: np.ndarray | float) -> np.ndarray:
        """Points of the cross-section as x + iy, in which sound travels straight."""
        return np.asarray(offset_mm) + 1j * np.asarray(depth_mm)

    def widening(self, depth_mm: np.ndarray | float) -> np.ndarray:
        """The offset on the scanned surface that one millimetre across the weld takes at this depth."""
        return np.ones_like(depth_mm, float)

    def face(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and depths of one fusion face's corners, from the scanned surface down."""
        assert self.bevel
        offsets, depths = self.bevel.corners(side, self.thickness_mm)
        return offsets * self.widening(depths), depths

    def beads(self) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
        """The width, height and middle of the bead on the scanned surface, and of the other."""
        assert self.bevel
        width, height, middle = self.bevel.root(self.thickness_mm)
        widening = float(self.widening(self.thickness_mm))
        return self.bevel.cap(self.thickness_mm), (width * widening, height, middle * widening)

    def _on_way_down(
        self, angle_deg: float, skew_deg: float, path_mm: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        across, along, inwards = heading(angle_deg, skew_deg)
        return path_mm * across, path_mm * along, path_mm * inwards


@dataclass(frozen=True, kw_only=True)
class Pipe(Plate):
    """A beam keeps its pace along the pipe's axis, and seen from the pipe's end it crosses a ring.

    That is the same as following it through the ellipse which its own plane cuts from the pipe.
    """

    curvature: Curvature

    @property
    def is_flat_across_weld(self) -> bool:
        return not self.curvature.is_long_seam

    @property
    def _radii_mm(self) -> tuple[float, float]:
        """Of the scanned surface, and of the other."""
        outer = self.curvature.outer_radius_mm
        bore = max(outer - self.thickness_mm, 1e-3 * outer)
        return (bore, outer) if self.curvature.from_inside else (outer, bore)

    def _radius_mm(self, depth_mm: np.ndarray | float) -> np.ndarray:
        outwards = 1 if self.curvature.from_inside else -1
        return self._radii_mm[0] + outwards * np.asarray(depth_mm)

    def _from_the_end(self, angle_deg: float, skew_deg: float) -> tuple[float, float]:
        """The beam's angle in radians, and the share of its length that shows."""
        across, along, inwards = heading(angle_deg, skew_deg)
        round_pipe = across if self.curvature.is_long_seam else along
        return math.atan2(abs(round_pipe), inwards), math.hypot(round_pipe, inwards)

    def crossing_mm(self, angle_deg: float, skew_deg: float = SQUARE_DEG) -> float:
        (scanned, far), (angle, shown) = self._radii_mm, self._from_the_end(angle_deg, skew_deg)
        # Both ends are measured from the point of the beam's line that is nearest the pipe's axis.
        far_end = math.sqrt(max(far**2 - (scanned * math.sin(angle)) ** 2, 0))
        return abs(scanned * math.cos(angle) - far_end) / shown

    def reaches_far_surface(self, angle_deg: float, skew_deg: float = SQUARE_DEG) -> bool:
        scanned, far = self._radii_mm
        return scanned * math.sin(self._from_the_end(angle_deg, skew_deg)[0]) < far

    def in_space(self, offset_mm: np.ndarray | float, depth_mm: np.ndarray | float) -> np.ndarray:
        if self.is_flat_across_weld:
            return super().in_space(offset_mm, depth_mm)
        scanned, radius = self._radii_mm[0], self._radius_mm(depth_mm)
        turn = np.asarray(offset_mm) / scanned
        outwards = 1 if self.curvature.from_inside else -1
        return radius * np.sin(turn) + 1j * outwards * (radius * np.cos(turn) - scanned)

    def widening(self, depth_mm: np.ndarray | float) -> np.ndarray:
        if self.is_flat_across_weld:
            return super().widening(depth_mm)
        return self._radii_mm[0] / np.maximum(self._radius_mm(depth_mm), min(self._radii_mm))

    def _on_way_down(
        self, angle_deg: float, skew_deg: float, path_mm: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        across, along, inwards = super()._on_way_down(angle_deg, skew_deg, path_mm)
        sideways = across if self.curvature.is_long_seam else along
        scanned, height = self._radii_mm[0], self._radius_mm(inwards)
        arc = scanned * np.arctan2(sideways, height)
        depth = np.abs(np.hypot(sideways, height) - scanned)
        return (arc, along, depth) if self.curvature.is_long_seam else (across, arc, depth)


def plate_or_pipe(
    thickness_mm: float | None, bevel: Bevel | None, curvature: Curvature | None
) -> Plate | None:
    """None if the wall is not known."""
    if not thickness_mm:
        return None
    if curvature:
        return Pipe(thickness_mm, bevel, curvature=curvature)
    return Plate(thickness_mm, bevel)
