"""The two echoes that every TOFD scan has: the lateral wave and the back wall."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.masks import runs
from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import analytic, median_trace, period_samples, shift_columns, signal
from weldlens.physics.paths import ProbePair

_WALL_TOLERANCE = 0.25
"""A measured wall is looked for within this share of the nominal one."""
_ECHO_OVER_NOISE = 3.0
_FAINTEST_ECHO = 0.02
"""Of the strongest."""
_LEAST_SWAY_CYCLES, _MOST_SWAY_CYCLES = 0.6, 5
_SWAY_COLUMNS = 96
_CONVERSION_DELAYS = (0.75, 5.0)
"""From the back wall to the mode-converted echo, over the time from the lateral wave to the back
wall. In steel it is 0.8 for probes of 45°, 2.1 for 70°, and more on a thin wall."""
_TRAIN_PULSES = 2.2
"""Clipping widens one pulse by less than this."""
_LONG_SCAN_GRAINS = 40
"""A scan that is this many grains long is taken to be longer than any one flaw."""
_FAINTEST_WALL, _PLAIN_WALL = 0.3, 2.0
"""Of the lateral wave. A root bead scatters much of the back wall; a tip is seldom the stronger."""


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
    sway: np.ndarray
    """Per column, roughly how many samples late the whole A-scan is, as when the probes lift."""
    converted_row: int | None = None
    """Of a stronger, later echo that was passed over as mode-converted, with no wall to go by."""

    @cached_property
    def couplant_lag(self) -> np.ndarray:
        """Per column, the delay that both echoes share. A flaw delays only one of them."""
        if self.back_wall is None:
            return self.lateral.lag
        return np.median(np.stack([self.lateral.lag, self.back_wall.lag, self.sway]), axis=0)


@per_scan
def find_landmarks(scan: Scan) -> Landmarks | None:
    """None if no echo runs along the scan: there is no coupling, or it is not TOFD."""
    valid = scan.valid_columns
    if not valid.any():
        return None
    rf = signal(scan)
    if scan.amplitude is None:
        _erase_frame(rf, valid)
    period, wave = period_samples(rf[:, valid]), analytic(rf)
    sway, profile = _sway_and_profile(wave, period, valid)
    peaks = _peak_rows(profile, period)
    first = next((row for row in peaks if _stands_out(profile[row], profile[row:])), None)
    if scan.beam.lateral_row is not None:
        first = _near(profile, scan.beam.lateral_row, period)
    if first is None:
        return None
    later = [row for row in peaks if row > first + 2 * period]
    later, converted = [row for row in later if _stands_out(profile[row], profile[first:row])], None
    if scan.beam.wall_row is not None:
        wall: int | None = _near(profile, scan.beam.wall_row, period)
    elif delays := _wall_delays(scan):
        timely = [row for row in later if delays[0] <= row - first <= delays[1]]
        wall = _leading(timely, profile, period) if timely else None
    else:
        wall, converted = _untimed_wall(wave[:, valid], profile, first, later, period)
    lateral = _follow(wave, first, sway, period, valid)
    if wall is None or wall <= first + period:
        return Landmarks(wave, period, lateral, None, sway)
    if (start := _first_of_train(profile, wall, first, period)) is None:
        back_wall = _follow(wave, wall, sway, period, valid)
    else:
        back_wall = replace(_follow(wave, round(start), sway, period, valid), row=start)
    return Landmarks(wave, period, lateral, back_wall, sway, converted)


def grain_columns(wave: np.ndarray) -> float:
    """Over how many columns the scatter stays alike. It follows from the beam's width and the step."""
    rest = wave - median_trace(wave)[:, None]
    # By phase alone, so that a flaw's strong echo counts no more than the grain beside it.
    phases = rest / (np.abs(rest) + 1e-9)
    count = phases.shape[1]
    spectrum = np.fft.fft(phases[:: len(phases) // 48 + 1], 2 * count, axis=1)
    likeness = np.fft.ifft((np.abs(spectrum) ** 2).sum(axis=0)).real[:count]
    if count < 3 or likeness[1] <= 0:
        return 1.0
    # Electronic noise is alike in no two columns, so the likeness of neighbours is the start.
    return max(float(np.argmax(likeness[1:] < 0.5 * likeness[1])), 1.0)


def _erase_frame(rf: np.ndarray, valid: np.ndarray) -> None:
    """In place. A saved picture may have a line or a margin of one grey above it and below it."""
    some = np.flatnonzero(valid)[:: int(valid.sum()) // 64 + 1]
    low, usual, high = np.percentile(rf[:, some], [25, 50, 75], axis=1)
    for way in (1, -1):
        levels = np.abs(usual[::way])
        is_drawn = (levels > 0.1 * levels.max()) & ((high - low)[::way] < 0.25 * levels)
        # Its edge may be blurred into the next row. A pulse that the edge cut off would swing on.
        rows = int(is_drawn.argmin()) + 1
        if rows > 1 and (levels[rows : rows + 4] < 0.15 * levels[:rows].max()).all():
            rf[::way][:rows] = 0


def _sway_and_profile(
    wave: np.ndarray, period: float, valid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's delay, where that is plain; and the envelope that the columns then share.

    The delay is one on which the first arrival and the whole envelope agree. A flaw moves only one.
    """
    some = np.flatnonzero(valid)[:: int(valid.sum()) // _SWAY_COLUMNS + 1]
    level = np.abs(wave[:, some])
    profile = np.median(level, axis=1)
    first = (
        level > max(_ECHO_OVER_NOISE * np.median(profile), _FAINTEST_ECHO * profile.max())
    ).argmax(axis=0)
    reach = max(len(some) // 10, 2)
    by_first = _running_median(first - np.median(first), reach)
    if np.ptp(by_first) < _LEAST_SWAY_CYCLES * period:
        return np.zeros(len(valid), np.float32), profile
    # The root keeps the strongest echo from deciding alone.
    shapes = np.sqrt(level) - np.sqrt(level).mean(axis=0)
    most = min(round(_MOST_SWAY_CYCLES * period), len(level) // 4)
    size, steps = cv2.getOptimalDFTSize(len(level) + most), np.arange(-most, most + 1)
    usual = np.fft.rfft(np.median(shift_columns(shapes, by_first), axis=1), size)
    fits = np.fft.irfft(np.fft.rfft(shapes, size, axis=0) * usual.conj()[:, None], size, axis=0)
    by_shape = steps[fits[steps].argmax(axis=0)]
    by_shape = _running_median(by_shape - np.median(by_shape), reach)
    lags = np.median([by_first, by_shape, np.zeros(len(some))], axis=0).astype(np.float32)
    sway = np.interp(np.arange(len(valid)), some, lags).astype(np.float32)
    return sway, np.median(shift_columns(level, lags), axis=1)


def _running_median(values: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(values, reach, "edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)


def _near(profile: np.ndarray, row: float, period: float) -> int:
    """The echo's peak within a cycle of where the user pointed."""
    if not 0 <= row < len(profile):
        raise WeldlensError(
            f"The calibration names row {row:g}, but the scan has {len(profile)} rows."
        )
    first = max(round(row - period), 0)
    return first + int(profile[first : round(row + period) + 1].argmax())


def _peak_rows(profile: np.ndarray, period: float) -> list[int]:
    reach = np.ones((2 * round(period) + 1, 1), np.uint8)
    highest = cv2.dilate(profile.astype(np.float32)[:, None], reach)[:, 0]
    is_peak = profile.astype(np.float32) >= highest
    return np.flatnonzero(is_peak & (profile > _FAINTEST_ECHO * profile.max())).tolist()


def _stands_out(level: float, beside: np.ndarray) -> bool:
    """Echoes may fill most of a short range, so the noise is taken from its quietest rows."""
    return bool(level > _ECHO_OVER_NOISE * np.percentile(beside, 15))


def _wall_delays(scan: Scan) -> tuple[float, float] | None:
    """The fewest and the most rows after the lateral wave at which the given wall can lie."""
    beam, wall_mm = scan.beam, scan.thickness_mm
    if not (wall_mm and scan.rows and beam.separation_mm and beam.velocity_mm_us):
        return None
    pair, mm_per_row = (
        ProbePair.on(scan.part, beam.separation_mm),
        beam.velocity_mm_us * scan.rows.step,
    )
    return (
        pair.extra_path_mm(wall_mm * (1 - _WALL_TOLERANCE)) / mm_per_row,
        pair.extra_path_mm(wall_mm * (1 + _WALL_TOLERANCE)) / mm_per_row,
    )


def _untimed_wall(
    wave: np.ndarray, profile: np.ndarray, lateral: int, later: list[int], period: float
) -> tuple[int | None, int | None]:
    """The rows of the back wall and of its mode conversion, which is often the stronger.

    An echo before the strongest one is either the back wall, or a flaw as long as the scan.
    """
    if not later:
        return None, None
    strongest = max(later, key=lambda row: profile[row])
    least, most = _CONVERSION_DELAYS
    earlier = [row for row in later if least <= (strongest - row) / (row - lateral) <= most]
    if not earlier:
        return _leading(later, profile, period), None
    wall = _leading(earlier, profile, period)
    is_long = wave.shape[1] > _LONG_SCAN_GRAINS * grain_columns(wave[lateral:strongest])
    if profile[wall] < profile[lateral] * (_FAINTEST_WALL if is_long else _PLAIN_WALL):
        return _leading(later, profile, period), None
    return wall, strongest


def _leading(rows: list[int], profile: np.ndarray, period: float) -> int:
    """The start of the strongest echo. Off a root bead, it may ring on more strongly than it began."""
    peak = max(rows, key=lambda row: profile[row])
    return next(
        row for row in rows if row > peak - 3 * period and profile[row] > 0.6 * profile[peak]
    )


def _first_of_train(profile: np.ndarray, wall: int, lateral: int, period: float) -> float | None:
    """The row of the first pulse, if the back wall is a train of them, as off a root bead."""
    (start, stop), (lateral_start, lateral_stop) = (_width(profile, row) for row in (wall, lateral))
    pulse = max(lateral_stop - lateral_start, period)
    is_train = stop - start > _TRAIN_PULSES * pulse and start > lateral + period
    return min(start + 0.6 * pulse, wall) if is_train else None


def _width(profile: np.ndarray, row: int) -> list[int]:
    """The rows between which the echo at `row` keeps half of its height."""
    return next(run for run in runs(profile >= profile[row] / 2) if run[0] <= row < run[1])


def _follow(wave: np.ndarray, row: int, sway: np.ndarray, period: float, valid: np.ndarray) -> Echo:
    """Match each column to the usual pulse: by envelope to the nearest cycle, then by phase."""
    half, reach = round(period), round(1.5 * period)
    columns, guide = np.arange(wave.shape[1]), np.rint(sway).astype(int)
    rows = row + guide + np.arange(-half - reach, half + reach + 1)[:, None]
    band = wave[rows.clip(0, len(wave) - 1), columns] * ((rows >= 0) & (rows < len(wave)))
    windows = np.lib.stride_tricks.sliding_window_view(band, 2 * half + 1, axis=0)
    # The first pulse is that of a column of usual strength, since any one place may hold a flaw.
    strengths = np.abs(band[reach + half, valid])
    pulse = windows[reach, columns[valid][strengths.argsort()[2 * len(strengths) // 3]]]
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
    return Echo(centre, (lag + guide).astype(np.float32), np.abs(fit))
