"""The parts of a simulated ultrasonic scan: pulses placed in time, and grain noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.masks import one_piece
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
        half_us = self.cycles / self.frequency_mhz / 2
        reach = int(half_us / self.time.step) + 1
        point, column = np.nonzero(np.abs(gain) > 1e-4 * np.abs(gain).max())
        centre = arrival[point, column][:, None]
        rows = np.rint((centre - self.time.start) / self.time.step).astype(int)
        rows = rows + np.arange(-reach, reach + 1)
        late = (self.time.start + rows * self.time.step - centre).astype(np.float32)
        pulse = np.cos(np.pi / 2 * np.clip(late / half_us, -1, 1)) ** 2
        pulse = (
            pulse * np.exp(2j * np.pi * self.frequency_mhz * late) * gain[point, column][:, None]
        )
        kept = (rows >= 0) & (rows < self.samples)
        places, size = (rows * columns + column[:, None])[kept], self.samples * columns
        real, imaginary = (
            np.bincount(places, part[kept], size) for part in (pulse.real, pulse.imag)
        )
        return (real + 1j * imaginary).reshape(self.samples, columns).astype(np.complex64)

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
    between = np.maximum.accumulate(mask) & np.maximum.accumulate(mask[::-1])[::-1]
    return Label.of_mask(name, one_piece(between))


def to_counts(percent: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(percent, -100, 100) / PERCENT.percent_per_count).astype(np.int16)
