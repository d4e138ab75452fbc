"""Where each sample of a beam lies in the weld's cross-section.

The views draw each leg of the sound below the one before, in a mirror image of the wall, so that
a beam runs straight on where it is reflected. A depth in that picture is called *unfolded*.
"""

import numpy as np
from msgspec import Struct

from weldlens.core.parts import SQUARE_DEG
from weldlens.core.scan import Scan
from weldlens.physics.section import Ray, row_paths_mm

_MOST_EVEN_KNOTS = 129
"""They follow a 50 mm pipe's curve to 0.02 mm over 150 mm of sound path. A plate needs none."""
_MOST_SKEW_DEG = 60.0
"""From square. Beyond it a beam is under half its length in the cross-section, so it is shown in its own plane."""


class Track(Struct, frozen=True):
    """A beam's axis at some of its rows, the knots. Between two knots it is a straight line."""

    rows: list[int]
    path_mm: list[float]
    offset_mm: list[float]
    depth_mm: list[float]
    unfolded_mm: list[float]
    leg: list[int | None]
    along_mm: list[float]
    """How far a skewed beam is ahead of its probe, along the scan."""
    half_width_mm: list[float]
    is_from_centreline: bool
    """Otherwise offsets are from where the beam enters: that is not known, or it runs along the weld."""

    def at(self, rows: np.ndarray, values: list[float]) -> np.ndarray:
        """One of the track's own lists, at any rows."""
        return np.interp(rows, self.rows, values)

    def each_row(self, values: list[float]) -> np.ndarray:
        return self.at(np.arange(self.rows[-1] + 1), values)


def track_of(scan: Scan) -> Track | None:
    """None if the scan's echoes cannot be placed."""
    ray = Ray.of(scan)
    if ray is None:
        return None
    paths = row_paths_mm(scan)
    ahead, depths, legs, along = ray.places(paths)
    # A straight beam's repeats are not folded, here as in the results.
    part = ray.part if ray.angle_deg else None
    depths = depths if ray.angle_deg else paths
    unfolded = depths.copy()
    # Across a long seam a flat beam may miss the bore, and come back to the scanned surface.
    if part and part.reaches_far_surface(ray.angle_deg, ray.skew_deg):
        for leg in np.unique(legs).tolist():
            unfolded[legs == leg] = part.mirrored_depth_mm(depths[legs == leg], leg)
    runs_along = ray.is_skewed and abs(ray.skew_deg - SQUARE_DEG) > _MOST_SKEW_DEG
    exit_mm = None if runs_along else ray.exit_mm
    offsets = (exit_mm or 0) + ray.towards * (np.hypot(ahead, along) if runs_along else ahead)
    half_widths = ray.half_width_mm(paths)
    knots = _knots(np.stack([paths, offsets, depths, half_widths]), legs)
    return Track(
        rows=knots.tolist(),
        path_mm=paths[knots].tolist(),
        offset_mm=offsets[knots].tolist(),
        depth_mm=depths[knots].tolist(),
        unfolded_mm=unfolded[knots].tolist(),
        leg=legs[knots].tolist() if part else [None] * len(knots),
        along_mm=[0.0] * len(knots) if scan.beam.crosses_weld else along[knots].tolist(),
        half_width_mm=half_widths[knots].tolist(),
        is_from_centreline=exit_mm is not None,
    )


def _knots(lines: np.ndarray, legs: np.ndarray) -> np.ndarray:
    """The rows on each side of time zero and of each reflection, and enough to follow a curve."""
    turns = np.flatnonzero(np.diff(legs) | np.diff(lines[0] > 0))
    even = np.linspace(0, len(legs) - 1, _MOST_EVEN_KNOTS).astype(int)
    rows = np.unique(np.r_[even, turns, turns + 1])
    slopes = np.diff(lines[:, rows]) / np.diff(rows)
    is_bend = np.ones(len(rows), bool)
    is_bend[1:-1] = (np.abs(np.diff(slopes)) > 1e-9).any(axis=0)
    return np.union1d(rows[is_bend], np.r_[turns, turns + 1])
