"""The tips of a flaw in a TOFD scan, timed to a small part of a cycle.

Tips closer than a pulse's length overlap, so their peaks mislead. Instead the lateral wave's own
pulse is fitted to them: reversed for an upper tip, and upright for a lower one.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.physics.ascan import median_trace
from weldlens.physics.landmarks import Landmarks
from weldlens.physics.tofd import UPPER_DEAD_CYCLES, Calibration

_STEPS_PER_CYCLE = 32
_MOST_STEPS = 400
_PULSE_CYCLES = 1.8
_PHASES = np.exp(1j * np.radians([-55, -40, -25, -10, 5]))
"""Of a tip against the lateral wave. The rest of a long tip is heard later than its nearest point."""
_RATIOS = (0.6, 1.0, 1.6)
"""Of the lower tip's echo to the upper one's."""


@dataclass(frozen=True)
class Tips:
    upper: float | None
    """The row in a straightened scan; None for a flaw open to the scanned surface."""
    lower: float | None
    """None for a flaw that reaches the back wall."""


def fit_tips(
    marks: Landmarks, rows: slice, core: np.ndarray, around: np.ndarray, *, seems_open: bool = False
) -> Tips:
    """Of the flaw whose echoes lie in `rows`. `core` are its strongest columns, `around` sound ones.

    A flaw that `seems_open` to the scanned surface is taken so if it reaches into the lateral wave.
    """
    lateral, wall, period = marks.lateral, marks.back_wall, marks.period
    pulses = _Pulses(marks, around)
    early = 0.0
    if wall:
        apart = (lateral.lag - wall.lag) / period
        early = float(np.median(apart[around]) - np.median(apart[core]))
    last = wall.row - 0.1 * period if wall else len(marks.wave) - 1
    drift = float(np.median(marks.couplant_lag[core]))
    first, stop = rows.start - drift - period, min(rows.stop - drift + period, last)
    is_open = seems_open and rows.start - drift < lateral.row + UPPER_DEAD_CYCLES * period
    if wall and (is_open or early < 0.06):
        # Straightened by the back wall, since the lateral wave may be the one that is disturbed.
        lag = wall.lag + np.median((lateral.lag - wall.lag)[around])
        # So shallow a tip is faint beside the lateral wave, and noise after its outline would outdo it.
        end = (
            max(stop - 1.7 * period, lateral.row + period / 2)
            if is_open
            else max(stop, lateral.row + period)
        )
        fit = _Fit(marks, pulses, lag, core, (lateral.row + 0.1 * period, end))
        row, _ = fit.single(1)
        if is_open or fit.lateral_left(row) < 0.6 * float(np.median(lateral.gain[around])):
            return Tips(None, row)
    first = min(max(first, lateral.row + 0.3 * period), stop - period / 2)
    fit = _Fit(marks, pulses, lateral.lag, core, (first, stop))
    (row, alone), (upper, lower, both) = fit.single(-1), fit.pair()
    if wall and (early > 0.06 or (alone > 0.9 * both and row > wall.row - 1.5 * period)):
        return Tips(row if alone > 0.7 * both else upper, None)
    return Tips(upper, lower)


class _Pulses:
    """The lateral wave of sound metal, moved to any row."""

    def __init__(self, marks: Landmarks, around: np.ndarray) -> None:
        some = around[:: len(around) // 64 + 1]
        self.usual = median_trace(_shifted(marks.wave[:, some], marks.lateral.lag[some]))
        self._row = marks.lateral.row
        cycles = np.abs(np.arange(len(self.usual)) - self._row) / marks.period
        self._pulse = self.usual * np.clip((_PULSE_CYCLES - cycles) / 0.5, 0, 1)

    def at(self, rows: np.ndarray) -> np.ndarray:
        return _shifted(self._pulse[:, None], self._row - rows)


def _shifted(wave: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """As `shift_columns`, but by Fourier's theorem, which does not blunt a coarsely sampled pulse."""
    spectra, ramps = _spectra_and_ramps(wave, lags)
    return np.fft.ifft(spectra * ramps)[:, : len(wave)].T.astype(complex)


def _spectra_and_ramps(wave: np.ndarray, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each column of `wave`, and for each lag the factors that shift by it."""
    size = cv2.getOptimalDFTSize(len(wave) + 64)
    phases = (2 * np.pi * lags[:, None] * np.fft.fftfreq(size)).astype(np.float32)
    # Several times quicker than the complex exponential.
    ramps = np.stack([np.cos(phases), np.sin(phases)], axis=-1).view(np.complex64)[..., 0]
    return np.fft.fft(wave.T.astype(np.complex64), size), ramps


class _Fit:
    """Least squares of tips at a grid of rows, beside a lateral wave and back wall of any size."""

    def __init__(
        self,
        marks: Landmarks,
        pulses: _Pulses,
        lag: np.ndarray,
        core: np.ndarray,
        span: tuple[float, float],
    ) -> None:
        period, wall = marks.period, marks.back_wall
        count = int(np.clip((span[1] - span[0]) / period * _STEPS_PER_CYCLE, 8, _MOST_STEPS))
        self.rows = np.linspace(*span, count)
        reach = _PULSE_CYCLES * period
        band = slice(max(int(span[0] - reach), 0), max(int(span[1] + reach), 0) + 2)
        some = core[:: len(core) // 64 + 1]
        trace = _shifted(marks.wave[:, some], lag[some]).mean(axis=1)[band]
        tips, steady = pulses.at(self.rows)[band], [pulses.at(np.array([marks.lateral.row]))[band]]
        self._raw = trace, tips, steady[0][:, 0]
        if wall:
            # Its own pulse, and a little of its slope, since the wall's thickness wanders.
            late = float(np.median((wall.lag - lag)[core]))
            own = pulses.usual * (np.abs(np.arange(len(pulses.usual)) - wall.row) < 2.5 * period)
            steady.append(_shifted(own[:, None], -late + np.array([-0.1, 0.1]) * period)[band])
        basis, sizes, _ = np.linalg.svd(np.hstack(steady), full_matrices=False)
        basis = basis[:, sizes > 0.01 * np.linalg.norm(pulses.at(self.rows[:1]))]
        trace, tips = (wave - basis @ (basis.conj().T @ wave) for wave in (trace, tips))
        self._energy = float(np.vdot(trace, trace).real)
        self._overlaps = (tips.conj().T @ tips).real
        self._matches = tips.conj().T @ trace
        self._freedoms = max(len(trace) / period, 2)

    def single(self, sign: int) -> tuple[float, float]:
        """The row of one tip, and the energy that it explains."""
        matches = (sign * self._matches / _PHASES[:, None]).real.clip(min=0)
        explained = matches**2 / (self._overlaps.diagonal() + 1e-9)
        weights = self._likelihood(explained).sum(axis=0)
        return _middle(self.rows, weights), float(explained.max())

    def pair(self) -> tuple[float, float, float]:
        own, (upper, lower) = self._overlaps.diagonal(), np.triu_indices(len(self.rows), 3)
        ratios = np.array(_RATIOS)[:, None]
        norms = own[upper] + ratios**2 * own[lower] - 2 * ratios * self._overlaps[upper, lower]
        matches = (self._matches / _PHASES[:, None]).real[:, None]
        explained = (ratios * matches[..., lower] - matches[..., upper]).clip(min=0) ** 2 / (
            norms + 1e-9
        )
        weights = self._likelihood(explained).sum(axis=(0, 1))
        top = _middle(self.rows[upper], weights)
        return (
            top,
            top + _middle(self.rows[lower] - self.rows[upper], weights),
            float(explained.max()),
        )

    def lateral_left(self, row: float) -> float:
        """The lateral wave's size beside a tip at `row`, against that of sound metal."""
        trace, tips, lateral = self._raw
        tip = tips[:, np.abs(self.rows - row).argmin()] * _PHASES[len(_PHASES) // 2]
        both = np.stack([lateral, tip], axis=1)
        return float(
            np.linalg.lstsq(np.vstack([both.real, both.imag]), np.r_[trace.real, trace.imag])[0][0]
        )

    def _likelihood(self, explained: np.ndarray) -> np.ndarray:
        """What the best fit leaves is taken as the noise."""
        noise = max(self._energy - explained.max(), 0.01 * self._energy) / self._freedoms
        return np.exp((explained - explained.max()) / (noise or 1))


def _middle(values: np.ndarray, weights: np.ndarray) -> float:
    order = values.argsort()
    sums = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(sums, sums[-1] / 2)])


def focused(calibration: Calibration, echoes: np.ndarray, row: float, step_mm: float) -> np.ndarray:
    """Each column's echo with the arcs at a flaw's ends summed back to their apexes (SAFT).

    The beam is several millimetres wide, which would otherwise be the least length ever measured.
    """
    marks = calibration.marks
    wavelength = marks.period * calibration.mm_per_row
    distance = np.hypot(calibration.separation_mm / 2, calibration.depth_mm(row))
    # Out to where the arc is a cycle late, or its phase outruns the encoder's step.
    reach = min(np.sqrt(wavelength * distance), wavelength * distance / (4 * step_mm))
    along = np.arange(-int(1.4 * reach / step_mm), int(1.4 * reach / step_mm) + 1) * step_mm
    late = along**2 / distance / calibration.mm_per_row
    padded = np.pad(echoes, ((0, 0), (len(along) // 2,) * 2), "edge")
    weights = np.exp(-((along / reach) ** 2) / 2)
    spectra, ramps = _spectra_and_ramps(padded, late)
    total = np.zeros_like(spectra[: echoes.shape[1]])
    for index, ramp in enumerate(ramps * weights[:, None].astype(np.float32)):
        total += ramp * spectra[index : index + len(total)]
    return np.abs(np.fft.ifft(total)[:, : len(echoes)].T)
