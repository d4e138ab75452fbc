"""The two echoes that every TOFD scan has: the lateral wave and the back wall."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from weldlens.core.scan import Scan
from weldlens.physics.ascan import analytic, median_trace, period_samples, shift_columns, signal
from weldlens.physics.paths import tofd_depth_mm, tofd_time_us

# A measured wall is looked for within this share of the nominal one.
_WALL_TOLERANCE = 0.25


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


# Detection, measurement and the result all ask about the same scan in turn.
@lru_cache(maxsize=1)
def find_landmarks(scan: Scan) -> Landmarks | None:
    """None if no echo runs along the scan: there is no coupling, or it is not TOFD."""
    valid = scan.valid_columns
    if not valid.any():
        return None
    rf = signal(scan)
    period, wave = period_samples(rf[:, valid]), analytic(rf)
    profile = np.median(np.abs(wave[:, valid]), axis=1)
    rows = _echo_rows(profile, period)
    if not rows:
        return None
    lateral = _follow(wave, rows[0], period, valid)
    wall = _back_wall_row(scan, profile, rows, period)
    return Landmarks(
        wave, period, lateral, None if wall is None else _follow(wave, wall, period, valid)
    )


def calibrate(scan: Scan) -> Landmarks | None:
    """The landmarks of a TOFD scan whose time axis and probes are known, so that they give depths."""
    return (
        find_landmarks(scan) if scan.modality == "tofd" and depth_mm(scan, 0) is not None else None
    )


def depth_mm(scan: Scan, rows_after_lateral: float) -> float | None:
    beam = scan.beam
    if not (scan.rows and beam.separation_mm and beam.velocity_mm_us):
        return None
    return tofd_depth_mm(
        rows_after_lateral * scan.rows.step,
        separation_mm=beam.separation_mm,
        velocity_mm_us=beam.velocity_mm_us,
    )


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
