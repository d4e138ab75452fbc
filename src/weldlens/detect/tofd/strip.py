"""A TOFD scan as its network takes it: straightened, in cycles and grains, with its landmarks known."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.card import TofdReading
from weldlens.core.scan import Scan
from weldlens.physics.ascan import at_rows, median_trace
from weldlens.physics.landmarks import Landmarks, grain_columns
from weldlens.physics.tofd import diffracted, held

CHANNELS = 13
SIDE_MULTIPLE = 16
_BEFORE_CYCLES, _AFTER_CYCLES = 2.5, 3.0
"""How much is read before the lateral wave, and after the back wall."""
_NEAR_CYCLES = 3.0
"""The network is told how far it is from each landmark, up to this."""
_QUIETEST = 0.002
"""Of the strongest echo. A drawn scan may have no noise at all."""


@dataclass(frozen=True)
class TofdStrip:
    """Where a strip's samples lie in the scan."""

    first_row: float
    row_step: float
    shape: tuple[int, int]
    lag: np.ndarray
    """For each column of the scan, how many rows later the strip lies there."""

    @classmethod
    def of(cls, scan: Scan, marks: Landmarks, reading: TofdReading) -> "TofdStrip":
        first = marks.lateral.row - _BEFORE_CYCLES * marks.period
        wall = marks.back_wall.row if marks.back_wall else scan.shape[0]
        last = min(wall + _AFTER_CYCLES * marks.period, scan.shape[0])
        row_step = marks.period / reading.rows_per_cycle
        some = np.flatnonzero(scan.valid_columns)[:1024]
        grain = grain_columns(marks.wave[round(marks.lateral.row) : round(wall), some])
        columns = round(scan.shape[1] / max(grain / reading.columns_per_grain, 1))
        shape = math.ceil((last - first) / row_step), max(columns, 1)
        return cls(first, row_step, shape, marks.couplant_lag.astype(np.float32))

    @property
    def rows(self) -> np.ndarray:
        """Of the scan, for each of the strip's."""
        return (
            np.float32(self.first_row) + np.arange(self.shape[0], dtype=np.float32) * self.row_step
        )

    def sample(self, values: np.ndarray) -> np.ndarray:
        """A real or complex array of the scan's shape, on the strip."""
        if np.iscomplexobj(values):
            return self.sample(values.real) + 1j * self.sample(values.imag)
        rows = self.rows[:, None] + self.lag
        top = max(int(rows.min()), 0)
        band = np.array(values[top : int(rows.max()) + 2], np.float32)
        smooth = cv2.GaussianBlur(band, (1, 0), 1, sigmaY=0.35 * self.row_step)
        return self.narrowed(_zero_beyond(smooth, rows - top))

    def narrowed(self, values: np.ndarray) -> np.ndarray:
        """From the scan's columns to the strip's."""
        values = np.atleast_2d(values).astype(np.float32)
        return cv2.resize(values, (self.shape[1], len(values)), interpolation=cv2.INTER_AREA)

    def on_scan(self, values: np.ndarray, rows: np.ndarray, columns: slice) -> np.ndarray:
        """A map of the strip, of any fineness, at these rows and columns of the scan."""
        wide = cv2.resize(values, (len(self.lag), self.shape[0]))[:, columns]
        return _zero_beyond(
            wide, (rows[:, None] - self.lag[columns] - self.first_row) / self.row_step
        )


def _zero_beyond(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each column at its own fractional rows, and zero beyond its ends."""
    return at_rows(np.pad(values, ((1, 1), (0, 0))), rows + 1)


def network_input(scan: Scan, marks: Landmarks, strip: TofdStrip) -> np.ndarray:
    """`CHANNELS` maps of the strip. Gain, bit depth and the probes' wiring do not change them."""
    wave, (rest, leaks) = strip.sample(marks.wave), diffracted(scan)
    is_valid = strip.narrowed(scan.valid_columns)[0] > 0.5
    some = np.flatnonzero(is_valid)[:: int(is_valid.sum()) // 256 + 1] if is_valid.any() else [0]
    usual = median_trace(wave[:, some])[:, None]
    after_lateral = (strip.rows - marks.lateral.row)[:, None] / marks.period
    wall_row = marks.back_wall.row if marks.back_wall else math.inf
    after_wall = (strip.rows - wall_row)[:, None] / marks.period
    tips = np.abs(strip.sample(rest))
    between = tips[((after_lateral > 0) & (after_wall < 0))[:, 0]][:, some]
    noise = max(float(np.median(between)), _QUIETEST * float(np.abs(usual).max()), 1e-12)
    # The lateral wave is turned to one phase, against which a tip's phase tells upper from lower.
    turn = np.exp(-1j * np.angle(usual[np.abs(after_lateral).argmin(), 0])) / noise
    wave, change = (_compressed(part * turn) for part in (wave, wave - usual))
    maps = [
        *(wave.real, wave.imag, np.abs(wave), change.real, change.imag, np.abs(change)),
        _compressed(tips / np.hypot(noise, strip.sample(leaks))),
        *(strip.narrowed(sign) for sign in _landmark_signs(scan, marks)),
        *((after / _NEAR_CYCLES).clip(-1, 1) for after in (after_lateral, after_wall)),
    ]
    return np.stack(np.broadcast_arrays(*maps), dtype=np.float32) * is_valid


def _landmark_signs(scan: Scan, marks: Landmarks) -> list[np.ndarray]:
    """For each column: the change in each landmark's size, and how late each is against the other."""
    lateral, wall = marks.lateral, marks.back_wall or marks.lateral
    apart = (held(lateral, marks).lag - held(wall, marks).lag) / marks.period
    # A flaw only ever delays a landmark, so the earliest that it comes is that of sound metal.
    least, most = np.percentile(apart[scan.valid_columns], [10, 90])
    changes = lateral.gain - 1, wall.gain - 1, 3 * (apart - least), 3 * (most - apart)
    return [np.arcsinh(8 * change) / 2 for change in changes]


def _compressed(values: np.ndarray) -> np.ndarray:
    """Linear near the noise and logarithmic far above it, with the phase kept."""
    size = np.abs(values) + 1e-6
    return values * (np.arcsinh(size / 3) / size)
