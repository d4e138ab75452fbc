"""An angle beam in the weld's cross-section, and what it could meet at each sound path.

The plate is unfolded at each surface, so that the beam is one straight line.
"""

import math
from dataclasses import dataclass

import numpy as np

from weldlens.core.bevel import Bevel, bead_arc
from weldlens.core.scan import Scan
from weldlens.physics.paths import pulse_echo_depth_mm

_USUAL_DIAMETER_MM = 10.0
_USUAL_MHZ = 4.0
_FRINGE = 2.4
"""The half-width at which a strong reflector is still seen, in 6 dB half-widths."""

Span = tuple[float, float]
"""The shortest and the longest of some sound paths."""


@dataclass(frozen=True)
class Ray:
    angle_deg: float
    wavelength_mm: float
    diameter_mm: float
    exit_mm: float | None
    towards: int
    thickness_mm: float | None

    @classmethod
    def of(cls, scan: Scan) -> "Ray | None":
        beam = scan.beam
        if (
            scan.modality != "pulse-echo"
            or beam.angle_deg is None
            or not (scan.rows and beam.velocity_mm_us)
        ):
            return None
        wavelength = beam.velocity_mm_us / (beam.frequency_mhz or _USUAL_MHZ)
        exit_mm = None if beam.crosses_weld else beam.exit_mm
        towards = beam.towards * (-1 if beam.angle_deg < 0 else 1)
        return cls(
            abs(beam.angle_deg),
            wavelength,
            beam.diameter_mm or _USUAL_DIAMETER_MM,
            exit_mm,
            towards,
            scan.thickness_mm,
        )

    def depth(self, path_mm: float) -> tuple[float, int | None]:
        """The depth on the beam's axis, and the leg."""
        return pulse_echo_depth_mm(
            2 * path_mm, velocity_mm_us=1, angle_deg=self.angle_deg, thickness_mm=self.thickness_mm
        )

    def tip_depth_mm(self, path_mm: float, tip_path_mm: float) -> float:
        """A tip heard beside an echo on the axis is off it: straight above or below, for an upright flaw."""
        cosine = max(math.cos(math.radians(self.angle_deg)), 0.3)
        return self.depth(max(path_mm + (tip_path_mm - path_mm) / cosine**2, 0))[0]

    def offset_mm(self, path_mm: float) -> float | None:
        if self.exit_mm is None:
            return None
        return self.exit_mm + self.towards * path_mm * math.sin(math.radians(self.angle_deg))

    def half_width_mm(self, path_mm: np.ndarray | float) -> np.ndarray:
        """To 6 dB: a share of the crystal near the probe, and its spread further out."""
        spread = 0.5 * self.wavelength_mm / self.diameter_mm
        return np.maximum(0.3 * self.diameter_mm, np.multiply(path_mm, spread))

    def span(self, offsets: np.ndarray, unfolded: np.ndarray, widths: float) -> Span | None:
        """The sound paths to those of the points that lie within `widths` half-widths of the axis."""
        assert self.exit_mm is not None
        ahead, angle = (offsets - self.exit_mm) * self.towards, math.radians(self.angle_deg)
        paths, aside = (
            np.hypot(ahead, unfolded),
            ahead * math.cos(angle) - unfolded * math.sin(angle),
        )
        seen = paths[np.abs(aside) <= widths * self.half_width_mm(paths)]
        return (float(seen.min()), float(seen.max())) if len(seen) else None


def path_mm(scan: Scan, row: float) -> float:
    assert scan.rows and scan.beam.velocity_mm_us
    return max(scan.rows.at(row), 0) * scan.beam.velocity_mm_us / 2


def bead_spans(ray: Ray, bevel: Bevel, legs: int = 4) -> list[tuple[str, Span]]:
    """The root bead and the cap, at each skip that reaches them. Their far sides face the beam."""
    assert ray.thickness_mm
    found = []
    for skip in range(1, legs + 1):
        name, bead = ("root", bevel.root) if skip % 2 else ("cap", bevel.cap)
        width, height, middle = bead(ray.thickness_mm)
        offsets, proud = bead_arc(width, height, middle)
        far = (offsets - middle) * ray.towards >= 0.2 * width
        if span := ray.span(offsets[far], skip * ray.thickness_mm + proud[far], _FRINGE):
            found.append((name, span))
    return found


def face_spans(ray: Ray, bevel: Bevel) -> list[Span]:
    """The fusion faces in the beam's core: the near one on two legs, the far one on the first."""
    wall = ray.thickness_mm
    assert wall
    depths = np.linspace(0, wall, 60)
    near, far = (bevel.face_mm(depths, side * ray.towards, wall) for side in (-1, 1))
    above_root = depths < wall - 2
    faces = (near, depths), (near, 2 * wall - depths), (far[above_root], depths[above_root])
    return [span for face in faces if (span := ray.span(*face, 1.0))]


def outside_weld_mm(ray: Ray, bevel: Bevel, path: float) -> float:
    """How far the axis is clear of the weld and its HAZ: negative before it, positive beyond, else 0."""
    offset, wall = ray.offset_mm(path), ray.thickness_mm
    assert offset is not None and wall
    depth, ahead = min(ray.depth(path)[0], wall), offset * ray.towards
    near, far = (
        float(bevel.face_mm(depth, side * ray.towards, wall)) * ray.towards for side in (-1, 1)
    )
    return ahead - float(np.clip(ahead, near - bevel.haz_mm, far + bevel.haz_mm))
