"""The two echoes that every TOFD scan has: the lateral wave and the back wall."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import analytic, median_trace, period_samples, shift_columns, signal
from weldlens.physics.paths import tofd_depth_mm, tofd_time_us

# A measured wall is looked for within this share of the nominal one.
_WALL_TOLERANCE = 0.25
UPPER_DEAD_CYCLES, LOWER_DEAD_CYCLES = 0.8, 1.3
"""An echo is lost this long after the lateral wave, and this long before the back wall."""


@dataclass(frozen=True)
class Echo:
    """An echo followed along the scan."""

    row: float
    lag: np.ndarray
    """Per column, how many samples later than `row` it comes."""
    gain: np.ndarray
    """Per column, its size against the usual one."""


@dataclass(frozen=True)
class Landmarks:
    wave: np.ndarray
    """The analytic signal, zero where there is no data."""
    period: float
    lateral: Echo
    back_wall: Echo | None

    @cached_property
    def couplant_lag(self) -> np.ndarray:
        """Per column, the delay that both echoes share. A flaw delays only one of them."""
        if self.back_wall is None:
            return self.lateral.lag
        lags = np.stack([self.lateral.lag, self.back_wall.lag, 0 * self.lateral.lag])
        return np.median(lags, axis=0)


@dataclass(frozen=True)
class Calibration:
    """What turns a TOFD scan's rows into depths. Time zero is the lateral wave."""

    marks: Landmarks
    separation_mm: float
    mm_per_row: float
    """How far sound travels in one sample."""
    derived: str | None = None
    """What was solved from the back wall and the known thickness, for want of a value."""

    def depth_mm(self, row: float) -> float:
        return tofd_depth_mm(
            row - self.marks.lateral.row,
            separation_mm=self.separation_mm,
            velocity_mm_us=self.mm_per_row,
        )

    @property
    def wall_mm(self) -> float | None:
        return self.depth_mm(self.marks.back_wall.row) if self.marks.back_wall else None


@per_scan
def find_landmarks(scan: Scan) -> Landmarks | None:
    """None if no echo runs along the scan: there is no coupling, or it is not TOFD."""
    valid = scan.valid_columns
    if not valid.any():
        return None
    rf = signal(scan)
    period, wave = period_samples(rf[:, valid]), analytic(rf)
    profile = np.median(np.abs(wave[:, valid]), axis=1)
    rows = _echo_rows(profile, period)
    if scan.beam.lateral_row is not None:
        first = _near(profile, scan.beam.lateral_row, period)
        rows = [first, *(row for row in rows if row > first)]
    if not rows:
        return None
    lateral = _follow(wave, rows[0], period, valid)
    wall = _back_wall_row(scan, profile, rows, period)
    if scan.beam.wall_row is not None:
        wall = _near(profile, scan.beam.wall_row, period)
    if wall is not None and wall <= rows[0] + period:
        wall = None
    return Landmarks(
        wave, period, lateral, None if wall is None else _follow(wave, wall, period, valid)
    )


@per_scan
def calibrate(scan: Scan) -> Calibration | None:
    """Any two of probe separation, velocity with the time axis, and thickness give depths."""
    beam, thickness = scan.beam, scan.thickness_mm
    per_row = beam.velocity_mm_us * scan.rows.step if scan.rows and beam.velocity_mm_us else None
    known = [beam.separation_mm, per_row, thickness]
    if (
        not scan.technique.has_lateral_wave
        or known.count(None) > 1
        or not (marks := find_landmarks(scan))
    ):
        return None
    if beam.separation_mm and per_row:
        return Calibration(marks, beam.separation_mm, per_row)
    if not (marks.back_wall and thickness):
        return None
    rows = marks.back_wall.row - marks.lateral.row
    if beam.separation_mm:
        extra_mm = math.hypot(beam.separation_mm, 2 * thickness) - beam.separation_mm
        return Calibration(marks, beam.separation_mm, extra_mm / rows, "velocity")
    assert per_row
    separation = (4 * thickness**2 - (per_row * rows) ** 2) / (2 * per_row * rows)
    return Calibration(marks, separation, per_row, "probe separation") if separation > 0 else None


def _near(profile: np.ndarray, row: float, period: float) -> int:
    """The echo's peak within a cycle of where the user pointed."""
    if not 0 <= row < len(profile):
        raise WeldlensError(
            f"The calibration names row {row:g}, but the scan has {len(profile)} rows."
        )
    first = max(round(row - period), 0)
    return first + int(profile[first : round(row + period) + 1].argmax())


def _echo_rows(profile: np.ndarray, period: float) -> list[int]:
    reach = np.ones((2 * round(period) + 1, 1), np.uint8)
    highest = cv2.dilate(profile.astype(np.float32)[:, None], reach)[:, 0]
    floor = max(2.5 * np.median(profile), 0.02 * profile.max())
    return np.flatnonzero((profile.astype(np.float32) >= highest) & (profile > floor)).tolist()


def _back_wall_row(scan: Scan, profile: np.ndarray, rows: list[int], period: float) -> int | None:
    """The strongest echo is often the later, mode-converted one, so the wall's time decides."""
    later = [row for row in rows if row > rows[0] + 2 * period]
    beam = scan.beam
    if scan.thickness_mm and scan.rows and beam.separation_mm and beam.velocity_mm_us:
        pair = {"separation_mm": beam.separation_mm, "velocity_mm_us": beam.velocity_mm_us}
        first, last = (
            (tofd_time_us(scan.thickness_mm * share, **pair) - tofd_time_us(0, **pair))
            / scan.rows.step
            for share in (1 - _WALL_TOLERANCE, 1 + _WALL_TOLERANCE)
        )
        later = [row for row in later if first <= row - rows[0] <= last]
    return max(later, key=lambda row: profile[row], default=None)


def _follow(wave: np.ndarray, row: int, period: float, valid: np.ndarray) -> Echo:
    """Match each column to the usual pulse: by envelope to the nearest cycle, then by phase."""
    half, reach = round(period), round(1.5 * period)
    margin = half + reach
    band = np.pad(wave, ((margin, margin), (0, 0)))[row : row + 2 * margin + 1]
    windows = np.lib.stride_tricks.sliding_window_view(band, 2 * half + 1, axis=0)
    columns = np.arange(wave.shape[1])
    pulse = windows[reach, np.flatnonzero(valid)[valid.sum() // 2]]
    for _ in range(2):
        fits = windows @ pulse.conj() / (np.vdot(pulse, pulse).real or 1)
        best = (np.abs(fits) + fits.real).argmax(axis=0)
        fit = fits[best, columns]
        lag = best - reach - np.angle(fit) / (2 * np.pi) * period
        lag = np.where(valid, lag - np.median(lag[valid]), 0).astype(np.float32)
        aligned = shift_columns(band, lag)[reach : reach + 2 * half + 1, valid]
        pulse = median_trace(aligned)
    # The centre of energy holds still when the echo clips, which its peak does not.
    energy = np.maximum(np.abs(pulse) - 0.5 * np.abs(pulse).max(), 0) ** 2
    centre = row + float(energy @ np.arange(-half, half + 1) / (energy.sum() or 1))
    return Echo(centre, lag, np.abs(fit))
