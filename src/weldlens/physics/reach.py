"""Which points of a weld's cross-section a beam or a TOFD pair reaches, and from where."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weldlens.core.coverage import Span
from weldlens.core.parts import Plate
from weldlens.physics.section import LEGS, Ray, is_corner, off_normal_deg

FROM_LEFT, FROM_RIGHT, REACHED, FACE_MET = 1, 2, 4, 8
"""The bits in which a point's coverage is given."""
_STEP_MM = 0.01
"""Over which the direction of a face or of a surface is taken."""
_TOFD_WIDTH_SHARE = 0.25
"""Of the separation, to each side of the centreline. Further out, a point leaves one probe's beam."""


class Targets(NamedTuple):
    """Points of a cross-section. The last of them lie on the fusion faces."""

    offset_mm: np.ndarray
    depth_mm: np.ndarray
    face_slopes: np.ndarray
    """For each of those, how much the face's offset grows for a millimetre of depth."""

    def turned_over(self, own: Plate, other: Plate) -> "Targets":
        """The same points in the terms of `other`, which is the same part from its other surface."""
        depth_mm = other.thickness_mm - self.depth_mm
        scale = other.widening(depth_mm) / own.widening(self.depth_mm)
        slopes = self.face_slopes * scale[len(scale) - len(self.face_slopes) :]
        return Targets(-self.offset_mm * scale, depth_mm, slopes)


@dataclass(frozen=True)
class RecordedBeam:
    """A beam, over the sound paths at which its echoes were recorded and could be judged."""

    ray: Ray
    paths_mm: Span
    beads_mm: tuple[Span | None, Span | None]
    """The offsets that the beads take on the scanned surface and on the other; None if flush."""

    @property
    def part(self) -> Plate:
        assert self.ray.part
        return self.ray.part

    def reach(self, targets: Targets, tolerance_deg: float) -> np.ndarray:
        """The bits of each target. A point is reached if it is within the beam's 6 dB width."""
        ray, first_face = self.ray, len(targets.offset_mm) - len(targets.face_slopes)
        points = self.part.in_space(targets.offset_mm, targets.depth_mm)
        offsets, depths = targets.offset_mm[first_face:], targets.depth_mm[first_face:]
        down_face = self.part.in_space(offsets + _STEP_MM * targets.face_slopes, depths + _STEP_MM)
        down_face -= points[first_face:]
        in_corner = is_corner(self.part, depths, targets.face_slopes) & bool(ray.angle_deg)
        side = (FROM_LEFT if ray.towards > 0 else FROM_RIGHT) if ray.angle_deg else 0

        bits = np.zeros(len(points), np.uint8)
        for leg in range(1, self._legs() + 1):
            sight = ray.sight(points, leg)
            is_reached = (sight.widths <= 1) & (sight.path_mm >= self.paths_mm[0])
            is_reached &= sight.path_mm <= self.paths_mm[1]
            if leg > 1:
                is_reached &= ~self._comes_off_bead(points, leg, sight.direction)
            bits[is_reached] |= REACHED | side
            is_met = in_corner | (off_normal_deg(down_face, sight) <= tolerance_deg + 1e-3)
            bits[first_face:][is_met & is_reached[first_face:]] |= FACE_MET
        return bits

    def _comes_off_bead(self, points: np.ndarray, leg: int, direction: complex) -> np.ndarray:
        """Whether the part of the beam that meets each point was last reflected at a bead."""
        _, offset, depth = (values[leg - 1] for values in self.ray.reflections)
        low, high = self._bead_at(depth) or (0, 0)
        start, beside = self.part.in_space(offset + np.array([0, _STEP_MM]), depth)
        surface = (beside - start) / _STEP_MM
        reflected_at = offset + ((points - start) / direction).imag / (surface / direction).imag
        return (reflected_at > low) & (reflected_at < high)

    def _bead_at(self, depth_mm: float) -> Span | None:
        return self.beads_mm[int(depth_mm > self.part.thickness_mm / 2)]

    def _legs(self) -> int:
        """A bead is no mirror, so a beam is followed only until it meets one."""
        if not self.ray.angle_deg:
            return 1
        ends = zip(*(values[1:] for values in self.ray.reflections), strict=True)
        for leg, (path, offset, depth) in enumerate(ends, start=1):
            bead = self._bead_at(depth)
            if path > self.paths_mm[1] or (bead and bead[0] < offset < bead[1]):
                return leg
        return LEGS


@dataclass(frozen=True)
class TofdPair:
    """Two probes that lie evenly about the centreline."""

    part: Plate
    separation_mm: float
    dead_zones_mm: tuple[Span, ...]
    """Depths on the centreline."""

    def reach(self, targets: Targets, tolerance_deg: float) -> np.ndarray:
        """The bits of each target. A tip diffracts whichever way its face leans."""
        paths = self._paths_mm(targets.offset_mm, targets.depth_mm)
        # Off the centreline, the back wall's echo hides more.
        is_reached = paths <= self._paths_mm(0, self.part.thickness_mm)
        is_reached &= np.abs(targets.offset_mm) <= _TOFD_WIDTH_SHARE * self.separation_mm
        for top, bottom in self.dead_zones_mm:
            is_reached &= (paths < self._paths_mm(0, top)) | (paths > self._paths_mm(0, bottom))
            is_reached &= (targets.depth_mm < top) | (targets.depth_mm > bottom)
        return (is_reached * (REACHED | FACE_MET)).astype(np.uint8)

    def _paths_mm(self, offset_mm: np.ndarray | float, depth_mm: np.ndarray | float) -> np.ndarray:
        points = self.part.in_space(offset_mm, depth_mm)
        left, right = self.part.in_space(np.array([-0.5, 0.5]) * self.separation_mm, 0)
        return np.abs(points - left) + np.abs(points - right)
