"""The S-scan or E-scan: a sweep's A-scans at one position, laid along their beams."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.indication import Box
from weldlens.physics.echoes import Raster
from weldlens.physics.sweeps import Sweep
from weldlens.physics.tracks import Track

_MOST_CELLS, _LONGEST_SIDE = 200_000, 1200
"""A usual fan then has cells of 0.2 mm, and is laid out and sent in a few milliseconds."""
_STEP_CELLS = 0.65
"""Points on a square lattice of this pitch fall in every cell, at any angle."""


@dataclass(frozen=True, eq=False)
class Sector:
    """Which samples each cell of the picture shows. Cells are square, in offset and unfolded depth.

    A cell blends the two beams that are nearest to it. No beam shows outside its own width, so
    metal that lies between two distant beams stays blank.
    """

    box: Box
    shape: tuple[int, int]
    cells: np.ndarray
    """Those that a beam reaches, counted row by row."""
    samples: np.ndarray
    """For each of them, its sample of the nearest beam and of the next, counted beam by beam."""
    share: np.ndarray
    """The weight of the second of those."""
    rows_per_cell: int

    @classmethod
    def of(cls, sweep: Sweep) -> "Sector":
        left, top, right, bottom = sweep.box
        width, height = right - left, bottom - top
        cell_mm = max(math.sqrt(width * height / _MOST_CELLS), max(width, height) / _LONGEST_SIDE)
        shape = math.ceil(height / cell_mm), math.ceil(width / cell_mm)
        samples = np.zeros((2, math.prod(shape)), np.intp)
        distances = np.full(samples.shape, np.inf, np.float32)
        row_count = sweep.tracks[0].rows[-1] + 1
        for beam, track in enumerate(sweep.tracks):
            beside = sweep.tracks[max(beam - 1, 0) : beam] + sweep.tracks[beam + 1 : beam + 2]
            cells, rows, distance = _reached(track, beside, (left, top), cell_mm, shape)
            _keep_nearest_two(samples, distances, cells, beam * row_count + rows, distance)
        cells = np.flatnonzero(np.isfinite(distances[0]))
        nearest, second = distances[:, cells]
        samples = np.where(np.isfinite(second), samples[:, cells], samples[0, cells])
        row_mm = min(_row_mm(track) for track in sweep.tracks)
        return cls(
            box=(left, top, left + shape[1] * cell_mm, top + shape[0] * cell_mm),
            shape=shape,
            cells=cells,
            samples=samples,
            share=nearest / np.maximum(nearest + second, 1e-6),
            # Cells that touch at a corner are 1.4 cells apart.
            rows_per_cell=min(math.ceil(1.4 * cell_mm / row_mm), row_count) | 1,
        )

    def picture(self, a_scans: np.ndarray) -> Raster:
        """`a_scans` are amplitudes, beams × rows. One that holds no data is NaN throughout."""
        kernel = np.ones((1, self.rows_per_cell), np.uint8)
        peaks = cv2.dilate(np.nan_to_num(np.abs(a_scans)), kernel)
        peaks[np.isnan(a_scans[:, 0])] = np.nan
        nearest, second = peaks.take(self.samples)
        values = np.full(self.shape, np.nan, np.float32)
        values.ravel()[self.cells] = nearest + self.share * np.nan_to_num(second - nearest)
        return Raster(values, self.box)


def _row_mm(track: Track) -> float:
    """How far apart in the picture two rows are, at most."""
    steps = np.abs(np.diff(_points(track, np.array(track.rows)))) / np.diff(track.rows)
    return float(steps.max(initial=0)) or 1.0


def _points(track: Track, rows: np.ndarray) -> np.ndarray:
    """Offsets and unfolded depths as complex numbers, which turn and project in one step."""
    return track.at(rows, track.offset_mm) + 1j * track.at(rows, track.unfolded_mm)


def _reached(
    track: Track,
    beside: list[Track],
    corner: tuple[float, float],
    cell_mm: float,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells that a beam shows in, with the row of each and its distance from the axis."""
    last_row, row_mm = track.rows[-1], _row_mm(track)
    rows = np.linspace(0, last_row, math.ceil(last_row * row_mm / cell_mm / _STEP_CELLS) + 2)
    axis = _points(track, rows)
    ahead = np.gradient(axis)
    # Samples from before the sound entered the part all lie at one point.
    is_moving = np.abs(ahead) > 0
    rows, axis, ahead = rows[is_moving], axis[is_moving], ahead[is_moving]
    ahead /= np.abs(ahead)
    reach = track.at(rows, track.half_width_mm)
    if beside:
        gaps = [np.abs(((_points(other, rows) - axis) / ahead).imag) for other in beside]
        reach = np.minimum(reach, np.max(gaps, axis=0).clip(min=cell_mm))
    across = np.linspace(-1, 1, math.ceil(2 * reach.max(initial=0) / cell_mm / _STEP_CELLS) + 1)
    points = ((axis + 1j * ahead * reach * across[:, None]) - complex(*corner)) / cell_mm
    x, y = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    is_inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    cells, first = np.unique((y * shape[1] + x)[is_inside], return_index=True)
    source = np.nonzero(is_inside)[1][first]
    centres = complex(*corner) + (cells % shape[1] + 0.5 + 1j * (cells // shape[1] + 0.5)) * cell_mm
    from_axis = (centres - axis[source]) / ahead[source]
    own_rows = np.rint(rows[source] + from_axis.real / row_mm).clip(0, last_row).astype(np.intp)
    return cells, own_rows, np.abs(from_axis.imag)


def _keep_nearest_two(
    samples: np.ndarray,
    distances: np.ndarray,
    cells: np.ndarray,
    new_samples: np.ndarray,
    new_distances: np.ndarray,
) -> None:
    is_nearest = new_distances < distances[0, cells]
    is_second = new_distances < distances[1, cells]
    for kept, new in ((samples, new_samples), (distances, new_distances)):
        nearest, second = kept[:, cells]
        kept[1, cells] = np.where(is_nearest, nearest, np.where(is_second, new, second))
        kept[0, cells] = np.where(is_nearest, new, nearest)
