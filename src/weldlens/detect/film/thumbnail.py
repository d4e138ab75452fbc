"""What the scene network sees of a radiograph. Training and inference both call this."""

import math

import cv2
import numpy as np

THUMBNAIL_PIXELS = 40_000
SIDE_MULTIPLE = 16
"""The network halves a picture four times."""
_SHORTEST_SIDE = 64
_LONGEST_SIDE = 8192


def thumbnail(data: np.ndarray) -> np.ndarray:
    """The whole picture at about `THUMBNAIL_PIXELS`; a long, narrow film gets more."""
    cell = min(math.sqrt(data.size / THUMBNAIL_PIXELS), min(data.shape) / _SHORTEST_SIDE)
    rows, columns = (
        min(round(side / cell / SIDE_MULTIPLE) * SIDE_MULTIPLE, _LONGEST_SIDE)
        for side in data.shape
    )
    # Sixteen of a cell's pixels average the grain away well enough, and far sooner than all do.
    if cell > 4:
        for axis, count in enumerate((4 * rows, 4 * columns)):
            places = ((np.arange(count) + 0.5) * (data.shape[axis] / count)).astype(int)
            data = data[:, places] if axis else data[places]
    how = cv2.INTER_AREA if cell > 1 else cv2.INTER_LINEAR
    return cv2.resize(np.ascontiguousarray(data, np.float32), (columns, rows), interpolation=how)


def scene_input(small: np.ndarray) -> np.ndarray:
    """Three channels: the levels, and coarse and fine detail. A negative gives their negative."""
    low, middle, high = np.percentile(small[::2, ::2], [3, 50, 97]).tolist()
    levels = (small - middle) / (max(high - low, 0.02 * float(np.ptp(small))) or 1)
    fine = levels - cv2.GaussianBlur(levels, (0, 0), 1.5)
    coarse = levels - cv2.blur(cv2.blur(levels, (21, 21)), (21, 21))
    grain = 3 * float(np.percentile(np.abs(fine[::2, ::2]), 60)) + 0.002
    channels = (
        np.arcsinh(3 * levels),
        0.5 * np.arcsinh(coarse / (2 * grain)),
        0.7 * np.arcsinh(fine / grain),
    )
    return np.stack(channels).astype(np.float32)
