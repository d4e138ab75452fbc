"""The parts of a simulated ultrasonic scan: pulses placed in time, and grain noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.masks import filled_between, one_piece
from weldlens.core.scan import AmplitudeScale, Axis

FULL_SCALE = 32767
PERCENT = AmplitudeScale(0.0, 100 / FULL_SCALE)


@dataclass(frozen=True)
class Recorder:
    """Builds analytic A-scans: one row per sample of `time`, one column per probe position."""

    time: Axis
    samples: int
    frequency_mhz: float
    cycles: float

    def echo(self, arrival_us: np.ndarray, amplitude: np.ndarray) -> np.ndarray:
        """Hanning pulses, summed over any leading axis of scatterers; the last axis is position."""
        arrival, gain = np.broadcast_arrays(np.atleast_2d(arrival_us), np.atleast_2d(amplitude))
        columns = arrival.shape[1]
        half_rows = self.cycles / self.frequency_mhz / 2 / self.time.step
        reach = int(half_rows) + 1
        rows = (arrival - self.time.start) / self.time.step + reach
        is_heard = np.abs(gain) > 1e-4 * np.abs(gain).max()
        point, column = np.nonzero(is_heard & (rows >= 0) & (rows < self.samples + 2 * reach - 1))
        # Each scatterer is a spike with its exact phase. The pulse's shape is given to all at once.
        cycles_per_row = self.frequency_mhz * self.time.step
        rows = rows[point, column]
        spikes = gain[point, column] * np.exp(-2j * np.pi * cycles_per_row * rows)
        above, share = rows.astype(int) * columns + column, rows % 1
        places, spikes = np.r_[above, above + columns], np.r_[spikes * (1 - share), spikes * share]
        shape = np.cos(np.pi / 2 * np.clip(np.arange(-reach, reach + 1) / half_rows, -1, 1)) ** 2
        size = (self.samples + 2 * reach) * columns
        real, imaginary = (
            cv2.filter2D(
                np.bincount(places, part, size).astype("f").reshape(-1, columns), -1, shape[:, None]
            )
            for part in (spikes.real, spikes.imag)
        )
        carrier = np.exp(2j * np.pi * cycles_per_row * (reach + np.arange(self.samples)))
        return (real + 1j * imaginary)[reach:-reach] * carrier[:, None].astype(np.complex64)

    def grain(self, rng: np.random.Generator, columns: int, beam_columns: float) -> np.ndarray:
        """Scatter from the grain: in the pulse's band, alike across the beam, median envelope 1."""
        white = rng.standard_normal((self.samples, columns), np.float32)
        alike = cv2.GaussianBlur(white, (0, 1), max(beam_columns / 2.5, 0.3))
        frequency = np.fft.fftfreq(self.samples, self.time.step) / self.frequency_mhz
        band = np.exp(-((self.cycles * (frequency - 1)) ** 2) / 1.2) * (frequency > 0)
        noise = np.fft.ifft(np.fft.fft(alike, axis=0) * band[:, None], axis=0)
        return (noise / np.median(np.abs(noise))).astype(np.complex64)


def wander(rng: np.random.Generator, columns: int, scale: float) -> np.ndarray:
    """A slow random drift along the scan, of unit spread."""
    knots = rng.standard_normal((1, int(columns / scale) + 3))
    return cv2.resize(knots, (columns, 1), interpolation=cv2.INTER_CUBIC)[0]


def echo_label(name: str, echo: np.ndarray, floor: float) -> Label:
    """A flaw's echoes down to 12 dB below their peak, or to the noise; its tips are one label."""
    level = np.abs(echo)
    mask = level >= min(max(level.max() / 4, floor), level.max() / 2)
    return Label.of_mask(name, one_piece(filled_between(mask)))


def to_counts(percent: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(percent, -100, 100) / PERCENT.percent_per_count).astype(np.int16)
