"""An angle beam in the weld's cross-section, and what it could meet at each sound path."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from weldlens.core.bevel import bead_arc
from weldlens.core.coverage import Span
from weldlens.core.parts import SQUARE_DEG, BeamPlaces, Plate, heading
from weldlens.core.scan import Beam, Scan

LEGS = 4
"""How many legs of a beam are followed to the beads and through the weld."""
RINGING_WAVELENGTHS = 5
"""How far from the probe the wedge's own echoes last; from Evident's angle-beam example."""
_USUAL_DIAMETER_MM = 10.0
_USUAL_MHZ = 4.0
_FRINGE = 2.4
"""The half-width at which a strong reflector is still seen, in 6 dB half-widths."""
_MOST_SKEW_DEG = 5.0
"""From square. A usual beam spreads 3°, so beyond this whatever lies along the weld reflects it away."""
_MIRROR_DEG = 13.0
"""From a face's normal: the 10° that scan plans allow, and the spread of a usual beam."""
_CORNER_MM, _CORNER_LEAN_DEG = 4.0, 15.0
"""The tallest usual root face, and a lean that still leaves a corner's echo in the beam."""
_ROOT_FACE_MM = 2.0
"""This much of the far face is at the same sound path as the root bead, and cannot be told from it."""


class Sight(NamedTuple):
    """Some points of the cross-section, as one leg of a beam meets them."""

    path_mm: np.ndarray
    widths: np.ndarray
    """How far each is from the axis, in the beam's half-widths there."""
    direction: complex
    """Of the leg, in the coordinates of `Plate.in_space`."""


@dataclass(frozen=True)
class Ray:
    angle_deg: float
    wavelength_mm: float
    diameter_mm: float
    exit_mm: float | None
    towards: int
    part: Plate | None
    skew_deg: float = SQUARE_DEG

    @classmethod
    def of(cls, scan: Scan) -> "Ray | None":
        """None unless the scan is of one beam whose echoes can be placed."""
        if scan.why_unplaced or not (scan.rows and scan.technique.follows_one_beam):
            return None
        return cls.of_beam(scan.beam, scan.part)

    @classmethod
    def of_beam(cls, beam: Beam, part: Plate | None) -> "Ray | None":
        """None unless the beam's angle and velocity are known."""
        if beam.angle_deg is None or not beam.velocity_mm_us:
            return None
        is_backwards = beam.angle_deg < 0
        return cls(
            angle_deg=abs(beam.angle_deg),
            wavelength_mm=beam.velocity_mm_us / (beam.frequency_mhz or _USUAL_MHZ),
            diameter_mm=beam.diameter_mm or _USUAL_DIAMETER_MM,
            exit_mm=None if beam.crosses_weld else beam.exit_mm,
            towards=-beam.towards if is_backwards else beam.towards,
            part=part,
            skew_deg=180 - beam.skew_deg if is_backwards else beam.skew_deg,
        )

    @property
    def thickness_mm(self) -> float | None:
        return self.part.thickness_mm if self.part else None

    @property
    def ringing_mm(self) -> float:
        """The sound path within which echoes are the wedge's own."""
        return RINGING_WAVELENGTHS * self.wavelength_mm

    @property
    def is_skewed(self) -> bool:
        return self.angle_deg > 0 and abs(self.skew_deg - SQUARE_DEG) > _MOST_SKEW_DEG

    @property
    def knows_weld_shape(self) -> bool:
        """Whether the sound paths to the beads and the fusion faces can be worked out."""
        if self.part is None or self.exit_mm is None:
            return False
        return self.part.bevel is not None and not self.is_skewed

    def places(self, path_mm: np.ndarray | float) -> BeamPlaces:
        """Where the axis is. With no wall known, the beam is taken never to be reflected."""
        if self.part:
            return self.part.trace(self.angle_deg, path_mm, self.skew_deg)
        across, along, inwards = np.multiply.outer(heading(self.angle_deg, self.skew_deg), path_mm)
        return BeamPlaces(across, inwards, np.ones_like(across, int), along)

    def depth(self, path_mm: float) -> tuple[float, int | None]:
        """The depth on the beam's axis, and the leg. A straight beam's repeats are not folded."""
        if self.angle_deg == 0:
            return path_mm, None
        place = self.places(path_mm)
        return float(place.depth_mm), int(place.leg) if self.part else None

    def tip_depth_mm(self, path_mm: float, tip_path_mm: float) -> float:
        """A tip heard beside an echo on the axis is off it: straight above or below, for an upright flaw."""
        cosine = max(math.cos(math.radians(self.angle_deg)), 0.3)
        if self.part and self.angle_deg:
            # In a pipe the beam's slope changes as it goes, so it is taken just before the echo.
            earlier = self.places(np.array([0.98, 0.99]) * path_mm)
            if path_mm and earlier.leg[0] == earlier.leg[1]:
                cosine = max(float(np.ptp(earlier.depth_mm)) / (0.01 * path_mm), 0.3)
        return self.depth(max(path_mm + (tip_path_mm - path_mm) / cosine**2, 0))[0]

    def offset_mm(self, path_mm: float) -> float | None:
        """From the weld's centreline."""
        if self.exit_mm is None:
            return None
        return self.exit_mm + self.towards * float(self.places(path_mm).ahead_mm)

    def half_width_mm(self, path_mm: np.ndarray | float) -> np.ndarray:
        """To 6 dB: a share of the crystal near the probe, and its spread further out."""
        spread = 0.5 * self.wavelength_mm / self.diameter_mm
        return np.maximum(0.3 * self.diameter_mm, np.multiply(path_mm, spread))

    @cached_property
    def reflections(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sound path, offset and depth at which the beam enters, and at which each leg ends."""
        assert self.part and self.exit_mm is not None
        paths = np.arange(LEGS + 1) * self.part.leg_mm(self.angle_deg, self.skew_deg)
        places = self.places(paths)
        return paths, self.exit_mm + self.towards * places.ahead_mm, places.depth_mm

    def sight(self, points: np.ndarray, leg: int) -> Sight:
        """`points` are from `Plate.in_space`. The leg's line runs a little past its ends, as to a bead."""
        assert self.part
        paths, offsets, depths = (values[leg - 1 : leg + 1] for values in self.reflections)
        start, stop = self.part.in_space(offsets, depths)
        direction = complex((stop - start) / abs(stop - start))
        seen = (points - start) / direction + paths[0]
        path = np.abs(seen)
        half_width = self.half_width_mm(path)
        # Much further, the line would cross a pipe's bore and come back into its wall.
        beyond = np.maximum(paths[0] - seen.real, seen.real - paths[1])
        is_beside = (seen.real > 0) & (beyond < np.maximum(np.ptp(paths) / 2, 4 * half_width))
        widths = np.where(is_beside, np.abs(seen.imag) / half_width, np.inf)
        return Sight(path, widths, direction)

    def span(self, offsets: np.ndarray, depths: np.ndarray, leg: int, widths: float) -> Span | None:
        """The least and greatest sound path to the points within `widths` half-widths of this leg."""
        assert self.part
        sight = self.sight(self.part.in_space(offsets, depths), leg)
        seen = sight.path_mm[sight.widths <= widths]
        return (float(seen.min()), float(seen.max())) if len(seen) else None


def path_mm(scan: Scan, row: float) -> float:
    assert scan.rows and scan.beam.velocity_mm_us
    return max(scan.rows.at(row), 0) * scan.beam.velocity_mm_us / 2


def row_paths_mm(scan: Scan) -> np.ndarray:
    """`path_mm` of every row."""
    assert scan.rows and scan.beam.velocity_mm_us
    return np.maximum(scan.rows.at(np.arange(scan.shape[0])), 0) * scan.beam.velocity_mm_us / 2


@lru_cache(maxsize=8)
def bead_spans(ray: Ray) -> list[tuple[bool, Span]]:
    """For each leg that ends at a bead: whether that is on the scanned surface, and the sound paths to it.

    It is a bead's far side that faces the beam.
    """
    assert ray.part
    wall, (near, far), found = ray.part.thickness_mm, ray.part.beads(), []
    for leg, end_depth in enumerate(ray.reflections[2][1:], start=1):
        is_near = bool(end_depth < wall / 2)
        width, height, middle = near if is_near else far
        offsets, proud = bead_arc(width, height, middle)
        depths = -proud if is_near else wall + proud
        facing = (offsets - middle) * ray.towards >= 0.2 * width
        if span := ray.span(offsets[facing], depths[facing], leg, _FRINGE):
            found.append((is_near, span))
    return found


@lru_cache(maxsize=8)
def face_spans(ray: Ray) -> list[tuple[bool, Span]]:
    """The fusion faces in the beam's core: the near one on two legs, and the far one on the first.

    Each span comes with whether a flaw there would mirror the beam back, or only scatter some of it.
    """
    assert ray.part
    wall, found = ray.part.thickness_mm, []
    depths = np.linspace(0, wall, 60)
    for side, leg in ((-1, 1), (-1, 2), (1, 1)):
        offsets = _face_mm(ray.part, depths, side * ray.towards)
        points = ray.part.in_space(offsets, depths)
        sight = ray.sight(points, leg)
        is_seen = sight.widths <= 1
        if side == 1:
            is_seen &= depths < wall - _ROOT_FACE_MM
        mirrors = off_normal_deg(np.gradient(points), sight) <= _MIRROR_DEG
        mirrors |= is_corner(ray.part, depths, np.gradient(offsets, depths))
        for kind in (True, False):
            if len(paths := sight.path_mm[is_seen & (mirrors == kind)]):
                found.append((kind, (float(paths.min()), float(paths.max()))))
    return found


def off_normal_deg(down_face: np.ndarray, sight: Sight) -> np.ndarray:
    """How far from square a leg meets a face, which runs in these directions of `Plate.in_space`."""
    along_face = np.abs((down_face / sight.direction).real) / np.abs(down_face)
    return np.degrees(np.arcsin(np.minimum(along_face, 1)))


def is_corner(part: Plate, depth_mm: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Where a face makes a corner with a surface. That returns any angle beam, which is how roots are tested.

    `slopes` are how much its offset grows for a millimetre of depth.
    """
    is_near_surface = np.minimum(depth_mm, part.thickness_mm - depth_mm) <= _CORNER_MM
    return is_near_surface & (np.abs(slopes) <= math.tan(math.radians(_CORNER_LEAN_DEG)))


def _face_mm(part: Plate, depth_mm: np.ndarray, side: int) -> np.ndarray:
    offsets, depths = part.face(side)
    return np.asarray(np.interp(depth_mm, depths, offsets))


def outside_weld_mm(ray: Ray, path: np.ndarray | float) -> np.ndarray:
    """How far the axis is clear of the weld and its HAZ: negative before it, positive beyond, else 0."""
    assert ray.exit_mm is not None and ray.part and ray.part.bevel
    place, haz_mm = ray.places(path), ray.part.bevel.haz_mm
    ahead = ray.exit_mm * ray.towards + place.ahead_mm
    near, far = (
        _face_mm(ray.part, place.depth_mm, side * ray.towards) * ray.towards for side in (-1, 1)
    )
    return ahead - np.clip(ahead, near - haz_mm, far + haz_mm)


def paths_in_weld(ray: Ray) -> np.ndarray:
    """Evenly spaced sound paths at which the axis is in the weld or its HAZ, on the first two legs."""
    if not ray.knows_weld_shape:
        return np.empty(0)
    # A straight beam's second leg only repeats its first.
    paths = np.linspace(0, ray.reflections[0][2 if ray.angle_deg else 1], 40)
    return paths[outside_weld_mm(ray, paths) == 0]
