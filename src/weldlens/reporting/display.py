"""A scan as an 8-bit picture for the eye. Nothing is measured on these."""

import cv2
import numpy as np

from weldlens.core.scan import Scan
from weldlens.physics.ascan import is_rectified, signal


def display(scan: Scan, size: tuple[int, int]) -> np.ndarray:
    """Grey levels at `size` (width, height). Ultrasound is compressed so that weak echoes show."""
    if scan.technique.is_radiography:
        return windowed(resized(scan.data, size))
    values = signal(scan)
    values /= np.percentile(np.abs(values[:, :: values.shape[1] // 512 + 1]), 99.8) or 1
    # In place, since a long scan's copies would be most of a run's memory.
    strength = np.abs(values.clip(-1, 1, out=values))
    strength **= 0.6
    shown = resized(np.copysign(strength, values, out=strength), size)
    grey = shown * 255 if is_rectified(scan) else 127.5 + 127.5 * shown
    return grey.clip(0, 255).astype(np.uint8)


def resized(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Averaged where it shrinks and interpolated where it grows, each axis on its own."""
    whole = round(min(values.shape[1] / size[0], len(values) / size[1]) - 0.45)
    if whole > 1:
        values = cv2.resize(values, None, fx=1 / whole, fy=1 / whole, interpolation=cv2.INTER_AREA)
    rows, columns = values.shape
    smaller = min(size[0], columns), min(size[1], rows)
    return cv2.resize(cv2.resize(values, smaller, interpolation=cv2.INTER_AREA), size)


def windowed(values: np.ndarray) -> np.ndarray:
    low, high = np.percentile(
        values[:: len(values) // 128 + 1, :: values.shape[1] // 256 + 1], [0.2, 99.8]
    )
    gain = float(255 / (high - low or 1))
    return cv2.addWeighted(values, gain, values, 0, -float(low) * gain, dtype=cv2.CV_8U)
