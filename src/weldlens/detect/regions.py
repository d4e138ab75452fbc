"""Connected regions of a map, worked out to the pixel only where there is something."""

from collections.abc import Iterator

import cv2
import numpy as np

from weldlens.core.masks import runs

Region = tuple[int, int, np.ndarray]
"""x and y of the top left corner, and the boolean mask from there."""


def components(mask: np.ndarray) -> Iterator[Region]:
    """Each 8-connected region of a boolean or uint8 mask, with its holes filled."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    for contour in cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        filled = np.zeros((height, width), np.uint8)
        cv2.drawContours(filled, [contour], -1, 1, cv2.FILLED, offset=(-x, -y))
        yield x, y, filled.view(bool)


def _above(values: np.ndarray, floor: float) -> Iterator[Region]:
    """A stretch of occupied columns at a time, since a whole film's mask would be copied twice."""
    for start, stop in runs(values.max(axis=0) > floor):
        for x, y, mask in components(values[:, start:stop] > floor):
            yield start + x, y, mask


def peaks(
    values: np.ndarray, *, floor: float, share_of_peak: float, min_area_px: float = 0
) -> Iterator[tuple[Region, float]]:
    """Regions above `floor`, each cut at a share of its own peak, with that peak.

    Cutting at a share keeps a faint flaw its true size, where a fixed level would shrink it.
    """
    for x, y, outer in _above(values, floor):
        inside = values[y : y + outer.shape[0], x : x + outer.shape[1]] * outer
        core = inside > max(floor, share_of_peak * float(inside.max()))
        for dx, dy, mask in components(core):
            if np.count_nonzero(mask) >= min_area_px:
                peak = inside[dy : dy + mask.shape[0], dx : dx + mask.shape[1]][mask].max()
                yield (x + dx, y + dy, mask), float(peak)


def outline(mask: np.ndarray, x: int = 0, y: int = 0) -> np.ndarray:
    """The (x, y) pixel-edge corners of a polygon round the region, or round all of its parts."""
    padded = cv2.copyMakeBorder(mask.astype(np.uint8), 0, 1, 0, 1, cv2.BORDER_CONSTANT)
    # On the grid of corners, a pixel is the four that surround it.
    corners = cv2.dilate(padded, np.ones((2, 2), np.uint8))
    parts = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    points = parts[0] if len(parts) == 1 else cv2.convexHull(np.concatenate(parts))
    return points[:, 0] + (x, y)


def score_of(ratio: float) -> float:
    """A signal's ratio to its threshold as a score: 0.5 at the threshold, and below 1 always."""
    return ratio / (1 + ratio)
