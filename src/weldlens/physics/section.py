"""An angle beam in the weld's cross-section, and what it could meet at each sound path."""

import math
from dataclasses import dataclass

import numpy as np

from weldlens.core.bevel import bead_arc
from weldlens.core.parts import Plate
from weldlens.core.results import Span
from weldlens.core.scan import Scan

_USUAL_DIAMETER_MM = 10.0
_USUAL_MHZ = 4.0
_FRINGE = 2.4
"""The half-width at which a strong reflector is still seen, in 6 dB half-widths."""


@dataclass(frozen=True)
class Ray:
    angle_deg: float
    wavelength_mm: float
    diameter_mm: float
    exit_mm: float | None
    towards: int
    part: Plate | None

    @classmethod
    def of(cls, scan: Scan) -> "Ray | None":
        """None unless the scan is of one beam whose angle, velocity and timing are known."""
        beam = scan.beam
        is_timed = scan.rows and scan.technique.follows_one_beam
        if not is_timed or beam.angle_deg is None or not beam.velocity_mm_us:
            return None
        return cls(
            angle_deg=abs(beam.angle_deg),
            wavelength_mm=beam.velocity_mm_us / (beam.frequency_mhz or _USUAL_MHZ),
            diameter_mm=beam.diameter_mm or _USUAL_DIAMETER_MM,
            exit_mm=None if beam.crosses_weld else beam.exit_mm,
            towards=-beam.towards if beam.angle_deg < 0 else beam.towards,
            part=scan.part,
        )

    @property
    def thickness_mm(self) -> float | None:
        return self.part.thickness_mm if self.part else None

    @property
    def knows_weld_shape(self) -> bool:
        """Whether the sound paths to the beads and the fusion faces can be worked out."""
        if self.part is None or self.exit_mm is None:
            return False
        return self.part.bevel is not None and self.part.is_flat_across_weld

    def depth(self, path_mm: float) -> tuple[float, int | None]:
        """The depth on the beam's axis, and the leg. A straight beam's repeats are not folded."""
        if self.part is None or self.angle_deg == 0:
            return path_mm * math.cos(math.radians(self.angle_deg)), None
        place = self.part.trace(self.angle_deg, path_mm)
        return float(place.depth_mm), int(place.leg)

    def tip_depth_mm(self, path_mm: float, tip_path_mm: float) -> float:
        """A tip heard beside an echo on the axis is off it: straight above or below, for an upright flaw."""
        cosine = max(math.cos(math.radians(self.angle_deg)), 0.3)
        return self.depth(max(path_mm + (tip_path_mm - path_mm) / cosine**2, 0))[0]

    def offset_mm(self, path_mm: float) -> float | None:
        """From the weld's centreline."""
        if self.exit_mm is None:
            return None
        if self.part is None:
            return self.exit_mm + self.towards * path_mm * math.sin(math.radians(self.angle_deg))
        return self.exit_mm + self.towards * float(
            self.part.trace(self.angle_deg, path_mm).ahead_mm
        )

    def half_width_mm(self, path_mm: np.ndarray | float) -> np.ndarray:
        """To 6 dB: a share of the crystal near the probe, and its spread further out."""
        spread = 0.5 * self.wavelength_mm / self.diameter_mm
        return np.maximum(0.3 * self.diameter_mm, np.multiply(path_mm, spread))

    def span(self, offsets: np.ndarray, depths: np.ndarray, leg: int, widths: float) -> Span | None:
        """The least and greatest sound path to the points within `widths` half-widths of this leg."""
        assert self.exit_mm is not None and self.part
        angle = math.radians(self.angle_deg)
        ahead = (offsets - self.exit_mm) * self.towards
        down = self.part.mirrored_depth_mm(depths, leg)
        paths = np.hypot(ahead, down)
        aside = ahead * math.cos(angle) - down * math.sin(angle)
        seen = paths[np.abs(aside) <= widths * self.half_width_mm(paths)]
        return (float(seen.min()), float(seen.max())) if len(seen) else None


def path_mm(scan: Scan, row: float) -> float:
    assert scan.rows and scan.beam.velocity_mm_us
    return max(scan.rows.at(row), 0) * scan.beam.velocity_mm_us / 2


def bead_spans(ray: Ray, legs: int = 4) -> list[tuple[str, Span]]:
    """The root bead and the cap, on each leg that reaches them. Their far sides face the beam."""
    assert ray.part and ray.part.bevel
    wall, bevel, found = ray.part.thickness_mm, ray.part.bevel, []
    for leg in range(1, legs + 1):
        name, bead = ("root", bevel.root) if leg % 2 else ("cap", bevel.cap)
        width, height, middle = bead(wall)
        offsets, proud = bead_arc(width, height, middle)
        depths = wall + proud if leg % 2 else -proud
        far = (offsets - middle) * ray.towards >= 0.2 * width
        if span := ray.span(offsets[far], depths[far], leg, _FRINGE):
            found.append((name, span))
    return found


def face_spans(ray: Ray) -> list[Span]:
    """The fusion faces in the beam's core: the near one on two legs, the far one on the first."""
    assert ray.part and ray.part.bevel
    wall, bevel = ray.part.thickness_mm, ray.part.bevel
    depths = np.linspace(0, wall, 60)
    near, far = (bevel.face_mm(depths, side * ray.towards, wall) for side in (-1, 1))
    above_root = depths < wall - 2
    faces = (near, depths, 1), (near, depths, 2), (far[above_root], depths[above_root], 1)
    return [span for face in faces if (span := ray.span(*face, widths=1.0))]


def outside_weld_mm(ray: Ray, path: float) -> float:
    """How far the axis is clear of the weld and its HAZ: negative before it, positive beyond, else 0."""
    offset = ray.offset_mm(path)
    assert offset is not None and ray.part and ray.part.bevel
    wall, bevel = ray.part.thickness_mm, ray.part.bevel
    depth, ahead = min(ray.depth(path)[0], wall), offset * ray.towards
    near, far = (
        float(bevel.face_mm(depth, side * ray.towards, wall)) * ray.towards for side in (-1, 1)
    )
    return ahead - float(np.clip(ahead, near - bevel.haz_mm, far + bevel.haz_mm))


def paths_in_weld(ray: Ray) -> np.ndarray:
    """Evenly spaced sound paths at which the axis is in the weld or its HAZ, on the first two legs."""
    if not (ray.knows_weld_shape and ray.thickness_mm):
        return np.empty(0)
    # A straight beam's second leg only repeats its first.
    legs = 2 if ray.angle_deg else 1
    longest = legs * ray.thickness_mm / max(math.cos(math.radians(ray.angle_deg)), 0.05)
    paths = np.linspace(0, longest, 40)
    return paths[[outside_weld_mm(ray, path) == 0 for path in paths]]
