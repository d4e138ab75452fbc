"""A-scans: the zero-centred signal, its envelope, and shifts in time."""

import cv2
import numpy as np

from weldlens.core.scan import Scan, per_scan


@per_scan
def is_rectified(scan: Scan) -> bool:
    """As the file says; otherwise RF is told by swinging equally far to both sides."""
    if scan.beam.rectified is not None:
        return scan.beam.rectified
    if scan.technique.has_lateral_wave:
        return False
    low, middle, high = np.percentile(_some_columns(scan), [0.2, 50, 99.8])
    return bool(middle - low < 0.5 * (high - middle))


def zero_level(scan: Scan) -> float:
    """The stored value that means no signal."""
    if scan.amplitude is not None:
        return scan.amplitude.zero
    some = _some_columns(scan)
    return float(some.min() if is_rectified(scan) else np.median(some))


def _some_columns(scan: Scan) -> np.ndarray:
    columns = np.flatnonzero(scan.valid_columns)
    return scan.data[:, columns[:: len(columns) // 256 + 1]] if len(columns) else scan.data[:, :1]


def signal(scan: Scan) -> np.ndarray:
    """Float counts about zero, and zero where there is no data."""
    values = scan.data - np.float32(zero_level(scan))
    values[:, ~scan.valid_columns] = 0
    return values


def analytic(rf: np.ndarray) -> np.ndarray:
    """The analytic signal of each column; its magnitude is the envelope."""
    rows = len(rf)
    # Padded, so that a strong echo at the end does not wrap round to the start.
    size = cv2.getOptimalDFTSize(rows + min(rows, 64))
    spectrum = np.fft.rfft(rf, size, axis=0)
    spectrum[0] = 0
    return 2 * np.fft.ifft(spectrum, size, axis=0)[:rows]


def usual_trace(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Each row's median over the valid columns, of which a few hundred are enough."""
    columns = np.flatnonzero(valid)
    return np.median(values.take(columns[:: len(columns) // 512 + 1], axis=1), axis=1)


def median_trace(wave: np.ndarray) -> np.ndarray:
    """The analytic A-scan that most columns share."""
    return np.median(wave.real, axis=1) + 1j * np.median(wave.imag, axis=1)


def period_samples(rf: np.ndarray) -> float:
    """The length of one cycle of the dominant frequency."""
    some = rf[:, :: rf.shape[1] // 64 + 1]
    size = 4 * len(rf)
    power = (np.abs(np.fft.rfft(some - some.mean(axis=0), size, axis=0)) ** 2).mean(axis=1)
    strong = np.where(power > 0.25 * power.max(), power, 0)
    frequency = float(strong @ np.arange(len(power)) / (strong.sum() or 1)) / size
    return float(np.clip(1 / max(frequency, 1e-6), 2, max(2, len(rf) / 6)))


def shift_columns(values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Row r of the result is row r + shift of `values`; `shifts` is per column or per sample."""
    return at_rows(values, np.arange(len(values), dtype=np.float32)[:, None] + shifts)


def at_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each column at its own fractional rows. Beyond its ends it keeps its last value."""
    rows = np.clip(rows, 0, len(values) - 1)
    below = rows.astype(np.intp)
    low = np.take_along_axis(values, below, axis=0)
    high = np.take_along_axis(values, np.minimum(below + 1, len(values) - 1), axis=0)
    return low + (high - low) * (rows - below).astype(np.float32)


@per_scan
def envelope(scan: Scan) -> np.ndarray:
    """Echo strength in counts, from RF or rectified data."""
    values = signal(scan)
    return np.abs(values if is_rectified(scan) else analytic(values), out=values)


@per_scan
def pulse_samples(scan: Scan) -> float:
    """The length of an echo: three cycles of the probe, or else what the envelope shows."""
    if scan.beam.frequency_mhz and scan.rows:
        return float(
            np.clip(3 / scan.beam.frequency_mhz / scan.rows.step, 3, max(3, scan.shape[0]))
        )
    level = envelope(scan)
    some = level[:, :: level.shape[1] // 64 + 1]
    power = np.abs(np.fft.rfft(some - some.mean(axis=0), 2 * len(some), axis=0)) ** 2
    likeness = np.fft.irfft(power.mean(axis=1))[: len(some)]
    return float(np.clip(3 * np.argmax(likeness < 0.5 * likeness[0]), 3, max(3, len(some) / 12)))
