"""One beam's A-scans, reduced for a picture in such a way that no peak is lost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from weldlens.core.indication import Box
from weldlens.core.results import Span
from weldlens.core.scan import Scan
from weldlens.physics.ascan import zero_level

LEVEL_STEP = 4
"""Each level holds the peaks of this many positions of the one before. All add a third to the size."""
_SEARCHED_AT_ONCE = 256
"""A search for a peak looks at this many runs of positions, and then within the strongest run."""


class Raster(NamedTuple):
    """A picture of amplitudes. It is NaN where there is no data."""

    values: np.ndarray
    box: Box
    """Its left, top, right and bottom edges, in the units of its view."""


class Peak(NamedTuple):
    amplitude: float
    column: int
    row: int


class ByPosition(Protocol):
    """A-scans, of which a slice gives an array of positions × samples. They may be on disk."""

    def __getitem__(self, positions: slice, /) -> np.ndarray: ...


def extremes(values: np.ndarray, step: int, zero: float = 0.0) -> np.ndarray:
    """Of each `step` rows, the values that are furthest from `zero`. The last run may be shorter."""
    if step == 1:
        return values
    whole = len(values) // step * step
    runs = [values[:whole].reshape(-1, step, values.shape[1])]
    if whole < len(values):
        runs.append(values[None, whole:])
    highest = np.concatenate([run.max(axis=1) for run in runs])
    if values.min() >= zero:
        return highest
    lowest = np.concatenate([run.min(axis=1) for run in runs])
    return np.where(np.add(highest, lowest, dtype=np.float32) >= 2 * zero, highest, lowest)


def _transposed(values: np.ndarray) -> np.ndarray:
    """OpenCV is several times quicker at it, unless the samples already lie in that order."""
    return cv2.transpose(values) if values.strides[1] == values.itemsize else values.T


def runs_over(span: Span, count: int, most: int) -> range:
    """Where each of about `most` equal runs starts, that together cover `span` of `count` samples.

    A run's length is a power of two, and it starts at a multiple of that. A picture therefore
    keeps its cells while it is panned, and can be read from a level that is already reduced.
    """
    first = min(max(math.floor(span[0]), 0), count - 1)
    last = min(max(math.ceil(span[1]), first + 1), count)
    step = 1 << (math.ceil((last - first) / most) - 1).bit_length()
    return range(first // step * step, min(math.ceil(last / step) * step, count), step)


def span_of(runs: range) -> Span:
    """From the start of the first run to where the last would end if it were whole."""
    return runs.start, runs.start + len(runs) * runs.step


@dataclass(frozen=True, eq=False)
class Echoes:
    """Amplitudes are in per cent of screen height if the scan has that scale, and else as stored."""

    levels: Sequence[ByPosition]
    """The stored samples, and then as many levels of their peaks as were kept."""
    shape: tuple[int, int]
    zero: float
    per_count: float
    valid: np.ndarray

    @classmethod
    def of(cls, scan: Scan, levels: Sequence[ByPosition] = ()) -> "Echoes":
        """Given `levels`, it does not hold on to the scan's own samples."""
        per_count = scan.amplitude.percent_per_count if scan.amplitude else 1.0
        return cls(
            levels or [scan.data.T], scan.shape, zero_level(scan), per_count, scan.valid_columns
        )

    def pooled(self, columns: range, rows: slice = slice(None)) -> np.ndarray:
        """The stored values, positions × samples, that are furthest from zero in each run of columns."""
        level = 0
        while level + 1 < len(self.levels) and columns.step % LEVEL_STEP ** (level + 1) == 0:
            level += 1
        reduced = LEVEL_STEP**level
        positions = slice(columns.start // reduced, math.ceil(columns.stop / reduced))
        values = self.levels[level][positions][:, rows]
        if level == 0 and not (valid := self.valid[positions]).all():
            values = np.where(valid[:, None], values, np.asarray(self.zero).astype(values.dtype))
        return extremes(values, columns.step // reduced, self.zero)

    def window(self, columns: range, rows: range | None = None) -> np.ndarray:
        """Signed amplitudes, rows × columns: the strongest sample of each run of both."""
        rows = rows or range(self.shape[0])
        stored = self.pooled(columns, slice(rows.start, rows.stop))
        stored = extremes(_transposed(stored), rows.step, self.zero)
        values = np.subtract(stored, self.zero, dtype=np.float32)
        values *= self.per_count
        valid = self.valid[columns.start : columns.stop, None]
        values[:, ~extremes(valid, columns.step)[:, 0]] = np.nan
        return values

    def a_scan(self, column: int) -> np.ndarray:
        return self.window(range(column, column + 1))[:, 0]

    def b_scan(self, box: Box, size: tuple[int, int]) -> Raster:
        """Signed amplitudes in a box of the scan's pixels, in about `size` (width, height) cells."""
        left, top, right, bottom = box
        columns = runs_over((left, right), self.shape[1], size[0])
        rows = runs_over((top, bottom), self.shape[0], size[1])
        (left, right), (top, bottom) = span_of(columns), span_of(rows)
        return Raster(self.window(columns, rows), (left, top, right, bottom))

    def peak(self, columns: Span, rows: np.ndarray) -> Peak:
        """The strongest sample in these columns, and in these rows, which are in rising order."""
        whole = runs_over(columns, self.shape[1], self.shape[1])
        runs = range(whole.start, whole.stop, math.ceil(len(whole) / _SEARCHED_AT_ONCE))
        # Runs that start anywhere cannot be read from the reduced levels.
        samples = Echoes(self.levels[:1], self.shape, self.zero, self.per_count, self.valid)
        band = samples.window(runs, range(rows[0], rows[-1] + 1))[rows - rows[0]]
        strength = np.nan_to_num(np.abs(band), nan=-1)
        row, run = np.unravel_index(strength.argmax(), strength.shape)
        if runs.step > 1:
            return self.peak((runs[run], min(runs[run] + runs.step, runs.stop)), rows)
        return Peak(float(strength[row, run]), runs[run], int(rows[row]))

    def peak_in(self, box: Box) -> Peak:
        left, top, right, bottom = box
        rows = runs_over((top, bottom), self.shape[0], self.shape[0])
        return self.peak((left, right), np.array(rows))
