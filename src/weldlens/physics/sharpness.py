"""How sharp a radiograph is, from its grain and from the edges of its markers."""

import math

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout

_PATCH = 24
_PATCHES_ALONG = 20
_COARSE_GRAIN = 2.9
"""The change over four pixels, over that in one: 1 for white noise, 2.9 when blurred by 1.6."""
_FINE_BLUR, _COARSE_BLUR = 1.5, 5.0
_MOST_MARKERS = 3
_LARGEST_WINDOW = 256


def has_fine_grain(data: np.ndarray, layout: FilmLayout, binning: int) -> bool:
    """Whether the noise changes from one square of `binning` pixels to the next.

    A picture that was blurred, or enlarged from a coarse one, has lost such grain.
    """
    weld, side = layout.welds[0], min(_PATCH * binning, *data.shape)
    binning = min(binning, max(side // 8, 1))
    along = np.tile(np.linspace(weld.start_px, weld.end_px, _PATCHES_ALONG), 3)
    across = np.repeat([-0.65, 0, 0.65], _PATCHES_ALONG) * weld.width_px
    corners = (
        (weld.to_picture(along, across)[:, ::-1] - side / 2)
        .clip(0, np.subtract(data.shape, side))
        .astype(int)
    )
    patches = np.lib.stride_tricks.sliding_window_view(data, (side, side))[tuple(corners.T)].astype(
        np.float32
    )
    levels = np.diff(np.unique(patches[:, ::4]))
    if not len(levels):
        return False
    small = np.stack(
        [
            cv2.resize(patch, (side // binning,) * 2, interpolation=cv2.INTER_AREA)
            for patch in patches
        ]
    )
    small -= small.mean(axis=1, keepdims=True)
    small -= small.mean(axis=2, keepdims=True)
    near, far = (
        np.hypot(
            (small[:, lag:] - small[:, :-lag]).std(axis=(1, 2)),
            (small[:, :, lag:] - small[:, :, :-lag]).std(axis=(1, 2)),
        )
        for lag in (1, 4)
    )
    # Rounding to whole grey levels makes a fine pattern of its own, which is not grain.
    has_grain = near * binning > 0.8 * levels.min()
    return bool(np.mean(has_grain & (far < _COARSE_GRAIN * near)) > 0.1)


def edge_blur_px(pixels: np.ndarray, binning: int) -> float:
    """The spread of the Gaussian by which the strongest edges in `pixels` are blurred."""
    size = [max(side // binning, 1) for side in pixels.shape[::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    slopes = []
    for blur in (_FINE_BLUR, _COARSE_BLUR):
        smooth = cv2.GaussianBlur(small, (0, 0), blur)
        slope = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
        slopes.append(float(np.percentile(slope[::2, ::2], 99.5)))
    # A step's steepest slope falls in proportion to the blur on it, its own and ours together.
    ratio = (slopes[0] / slopes[1]) ** 2 if slopes[1] else 1
    if ratio <= 1:
        return math.inf
    return binning * math.sqrt(max((_COARSE_BLUR**2 - ratio * _FINE_BLUR**2) / (ratio - 1), 0))


def marker_blur_px(data: np.ndarray, layout: FilmLayout, binning: int) -> float | None:
    """The blur of the sharpest of the largest markers; None if there is no marker."""
    stats, centres = cv2.connectedComponentsWithStats(layout.hidden.view(np.uint8))[2:]
    cell = np.divide(layout.shape, layout.hidden.shape)[::-1]
    blurs = []
    for marker in np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_MARKERS] + 1:
        size = np.minimum((stats[marker, 2:4] + 2) * cell, _LARGEST_WINDOW * binning)
        left, top = ((centres[marker] + 0.5) * cell - size / 2).clip(0).astype(int)
        if stats[marker, cv2.CC_STAT_AREA] > 10:
            blurs.append(
                edge_blur_px(data[top : top + int(size[1]), left : left + int(size[0])], binning)
            )
    return min(blurs, default=None)
