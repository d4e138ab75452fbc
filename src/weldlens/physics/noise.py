"""The noise that a flaw must stand out from."""

import numpy as np

from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import zero_level

_PATCH = 16


@per_scan
def scan_noise(scan: Scan) -> float:
    return (
        film_noise(scan.data)
        if scan.technique.is_radiography
        else echo_noise(scan, zero_level(scan))
    )


def film_noise(data: np.ndarray, *, grid: int = 16) -> float:
    """A radiograph's grain: the median over patches, leaving out burnt-out and masked ones."""
    rows, columns = (np.linspace(0, max(side - _PATCH, 0), grid).astype(int) for side in data.shape)
    height, width = (min(side, _PATCH) for side in data.shape)
    windows = np.lib.stride_tricks.sliding_window_view(data, (height, width))
    patches = windows[rows[:, None], columns].reshape(-1, height, width).astype(np.float32)
    # Taking out row and column means removes any slope, and most of an edge.
    patches -= patches.mean(axis=1, keepdims=True)
    patches -= patches.mean(axis=2, keepdims=True)
    spreads = patches.std(axis=(1, 2))
    live = spreads[spreads > 0.2 * np.percentile(spreads, 90)]
    return float(np.median(live)) if len(live) else float(np.ptp(data)) / 100 or 1.0


def echo_noise(scan: Scan, zero: float) -> float:
    """The level between echoes; at least 1 % of the strongest, for noise-free simulations."""
    columns = np.flatnonzero(scan.valid_columns)
    if not len(columns):
        return 1.0
    sizes = np.abs(scan.data[:, columns[:: len(columns) // 512 + 1]] - np.float32(zero)).ravel()
    quiet = np.partition(sizes, 3 * len(sizes) // 4)[: 3 * len(sizes) // 4 + 1]
    # The quietest three quarters of Gaussian noise average 0.52 of its standard deviation.
    return max(float(quiet.mean()) / 0.52, float(sizes.max()) / 100) or 1.0
