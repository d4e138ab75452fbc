"""A TOFD scan as an operator reads it: straightened, without its lateral wave, and by depth."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weldlens.core.indication import Box
from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import at_rows, shift_columns, signal, usual_trace
from weldlens.physics.echoes import Echoes
from weldlens.physics.landmarks import Landmarks, find_landmarks
from weldlens.physics.tofd import Calibration, calibrate

_LATERAL_CYCLES, _FADE_CYCLES = 2.0, 1.0
"""The lateral wave is removed for this long from its centre, and fades back over the next cycle.
Any longer, and a shallow flaw that runs along most of the scan would be removed with it."""
_WHOLE_WAVE = 0.7
"""The lateral wave is undisturbed while it is within this factor, 3 dB, of its usual size."""
_MARGIN_CYCLES = 2.0
"""The picture of the wall reaches this far past the centre of an echo, to show the whole of it."""
_PAST_NOMINAL_WALL = 1.2
_FEWEST_WALL_ROWS = 400
_COLUMNS_AT_ONCE = 1024
_CURVE_POINTS = 81


@dataclass(frozen=True)
class TofdProcessing:
    straightened: bool = False
    without_lateral_wave: bool = False
    wall_only: bool = False
    """The wall fills the picture, straightened. Rows are even in depth if the scan is calibrated."""


@dataclass(frozen=True, eq=False)
class TofdViews:
    """Rows are counted as in a box: the centre of the first sample is at 0.5."""

    scan: Scan
    marks: Landmarks
    calibration: Calibration | None

    @property
    def depth_lag(self) -> np.ndarray:
        """The rows that each column is moved up by in the picture of the wall.

        Results measure depths without this same delay, so the picture agrees with them.
        """
        return self.marks.couplant_lag

    @cached_property
    def lateral_lag(self) -> np.ndarray:
        """The rows that each column is moved up by to make the lateral wave straight.

        Where a flaw breaks the wave or adds to it, this runs on from each side, so the flaw stays as it is.
        """
        lateral, valid = self.marks.lateral, self.scan.valid_columns
        sizes = lateral.gain / (np.median(lateral.gain[valid]) or 1)
        is_usual_size = (sizes > _WHOLE_WAVE) & (sizes < 1 / _WHOLE_WAVE)
        # Further off than this, it is a flaw's echo or another cycle that was followed.
        is_on_time = np.abs(lateral.lag - self.depth_lag) < self.marks.period / 2
        whole = np.flatnonzero(valid & is_usual_size & is_on_time)
        if not len(whole):
            return self.depth_lag
        return np.interp(np.arange(len(sizes)), whole, lateral.lag[whole]).astype(np.float32)

    @cached_property
    def wall_rows(self) -> np.ndarray:
        """The straightened row at each edge between the rows of the picture of the wall."""
        top, bottom = self.marks.lateral.row + 0.5, self._bottom_row()
        if self.calibration is None:
            top = max(top - _MARGIN_CYCLES * self.marks.period, 0)
            return np.linspace(top, bottom, max(math.ceil(bottom - top), _FEWEST_WALL_ROWS) + 1)
        # Depth grows fastest just after the lateral wave, so most of these are there.
        rows = top + (bottom - top) * np.linspace(0, 1, _FEWEST_WALL_ROWS) ** 2
        depths = self.depths_mm(rows)
        # Samples are closest together at the bottom, and none of them may be skipped.
        count = (depths[-1] * (rows[-1] - rows[-2])) / (depths[-1] - depths[-2])
        even = np.linspace(0, depths[-1], max(math.ceil(count), _FEWEST_WALL_ROWS) + 1)
        return np.interp(even, depths, rows)

    def _bottom_row(self) -> float:
        marks, last = self.marks, self.scan.shape[0]
        bottom = float(last)
        if marks.back_wall:
            bottom = marks.back_wall.row + _MARGIN_CYCLES * marks.period
        if self.calibration and self.scan.thickness_mm:
            # The whole nominal wall shows, even where an earlier echo was taken for the back wall.
            depths = self.depths_mm(np.arange(last))
            nominal = float(np.searchsorted(depths, _PAST_NOMINAL_WALL * self.scan.thickness_mm))
            bottom = max(bottom, nominal) if marks.back_wall else nominal
        return max(min(bottom, last), marks.lateral.row + 1.5)

    def depths_mm(self, rows: np.ndarray) -> np.ndarray:
        """Of straightened rows."""
        assert self.calibration
        return np.array([self.calibration.depth_mm(row - 0.5) for row in rows.tolist()])

    def wall_box(self, box: Box) -> Box:
        """A box of the scan, in the picture of the wall."""
        left, top, right, bottom = box
        lag = np.median(self.depth_lag[math.floor(left) : math.ceil(right)])
        edges = np.arange(len(self.wall_rows))
        top, bottom = np.interp([top - lag, bottom - lag], self.wall_rows, edges).tolist()
        return left, top, right, bottom

    def echoes(self, processing: TofdProcessing) -> Echoes:
        stored = Echoes.of(self.scan)
        if processing == TofdProcessing():
            return stored
        values, blocks = signal(self.scan), []
        for first in range(0, values.shape[1], _COLUMNS_AT_ONCE):
            columns = slice(first, first + _COLUMNS_AT_ONCE)
            blocks.append(self._processed(values[:, columns], columns, processing).T)
        by_position = np.concatenate(blocks, dtype=np.float32)
        rows, shape_columns = by_position.shape[::-1]
        return replace(stored, levels=[by_position], shape=(rows, shape_columns), zero=0.0)

    def _processed(
        self, values: np.ndarray, columns: slice, processing: TofdProcessing
    ) -> np.ndarray:
        if processing.without_lateral_wave:
            pulses = np.broadcast_to(self._lateral_pulse[:, None], values.shape)
            values = values - shift_columns(pulses, -self.lateral_lag[columns])
        if processing.straightened and not processing.wall_only:
            values = shift_columns(values, self.lateral_lag[columns])
        if processing.wall_only:
            values = shift_columns(values, self.depth_lag[columns])
            rows = ((self.wall_rows[:-1] + self.wall_rows[1:]) / 2 - 0.5).astype(np.float32)
            values = at_rows(values, rows[:, None])
        return values

    @cached_property
    def _lateral_pulse(self) -> np.ndarray:
        """As most columns have it. It is taken out at this size, so a break in the wave shows."""
        marks = self.marks
        cycles = np.abs(np.arange(self.scan.shape[0]) - marks.lateral.row) / marks.period
        fade = np.clip(1 - (cycles - _LATERAL_CYCLES) / _FADE_CYCLES, 0, 1).astype(np.float32)
        rows = np.flatnonzero(fade)[-1] + 1
        straight = shift_columns(signal(self.scan)[:rows], self.lateral_lag)
        fade[:rows] *= usual_trace(straight, self.scan.valid_columns)
        return fade

    def hyperbola(self, row: float) -> np.ndarray:
        """The arc that a point would draw, if its apex were at this straightened row.

        Each point of it is a number of columns from the apex and a row. There are none unless the
        scan has depths and positions in millimetres.
        """
        if not (self.calibration and self.scan.columns):
            return np.empty((0, 2))
        pair = self.calibration.pair
        half_mm, depth = (
            pair.half_chord_mm,
            self.calibration.depth_mm(row - 0.5) - pair.chord_depth_mm,
        )
        # Further from the apex than this, the point is outside any probe's beam.
        aside = np.linspace(-1, 1, _CURVE_POINTS) * 0.6 * math.hypot(half_mm, depth)
        if self.scan.beam.crosses_weld:
            path = np.hypot(half_mm - aside, depth) + np.hypot(half_mm + aside, depth)
        else:
            path = 2 * np.hypot(math.hypot(half_mm, depth), aside)
        later = (path - path.min()) / self.calibration.mm_per_row
        return np.c_[aside / self.scan.columns.step, row + later]


@per_scan
def tofd_views(scan: Scan) -> TofdViews | None:
    """None unless the scan is TOFD, and its lateral wave was found."""
    marks = find_landmarks(scan) if scan.technique.has_lateral_wave else None
    if marks is None:
        return None
    return TofdViews(scan, marks, calibrate(scan))
