"""Boxes, outlines and run-length masks as `Label`s, cut to the scan that they describe."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.errors import WeldlensError
from weldlens.core.masks import covered, pixel_box

_ROUNDING_SHARE = 0.02
"""Of the picture's side: how far any labelling tool may let a shape run over the edge."""
_SAME_BOX_PX = 2
"""Tools round a box and its outline differently, by a pixel at each end."""
_ELLIPSE_POINTS = 64


def box_label(
    name: str, corners: Sequence[float], shape: tuple[int, int], *, may_overhang: bool = False
) -> Label:
    """From two opposite corners (x, y, x, y) in any order.

    A box that runs well over the edge suggests a resized picture, and is refused unless it
    `may_overhang`. One that is wholly outside is always refused.
    """
    spans = []
    for axis, ends, size in (("x", corners[0::2], shape[1]), ("y", corners[1::2], shape[0])):
        low, high = sorted(ends)
        slack = max(shape) if may_overhang else 1 + _ROUNDING_SHARE * size
        if not (-slack <= low <= high <= size + slack and low < size and high > 0):
            raise WeldlensError(
                f'"{name}" runs from {axis}={low:g} to {high:g}, outside the image '
                f"({shape[1]} × {shape[0]}). Was the image resized after labelling?"
            )
        low = min(max(low, 0), size - 1)
        spans.append((low, min(max(high, low + 1), size)))
    (x0, x1), (y0, y1) = spans
    return Label(name, (x0, y0, x1, y1))


def polygon_label(
    name: str,
    polygons: Sequence[np.ndarray],
    shape: tuple[int, int],
    *,
    closed: bool = True,
    may_overhang: bool = False,
) -> Label:
    """From outlines of (x, y) points in pixel-edge coordinates; open ones are drawn as lines."""
    points = np.concatenate(polygons)
    low, high = points.min(axis=0), points.max(axis=0)
    box = box_label(name, [*low, *high], shape, may_overhang=may_overhang).box
    assert box is not None
    x0, y0, x1, y1 = (math.floor(edge + 0.5) for edge in box)
    mask = np.zeros((y1 - y0, x1 - x0), np.uint8)
    # The whole outline is drawn, and the mask keeps the part that is on the scan.
    start = np.minimum(np.floor(low + 0.5), (x0, y0))
    size = np.maximum(np.floor(high + 0.5), (x1, y1)) - start
    for polygon in polygons:
        # OpenCV fills through pixel centres and includes both ends, hence one pixel less.
        centres = np.rint((polygon - start) * (size - 1) / size) + start - (x0, y0)
        if closed:
            cv2.fillPoly(mask, [centres.astype(np.int32)], 1)
        else:
            cv2.polylines(mask, [centres.astype(np.int32)], False, 1, thickness=2)
    if not mask.any():
        raise WeldlensError(f'"{name}" lies outside the image. Delete that label.')
    return Label.of_mask(name, mask, x0, y0)


def mask_label(name: str, mask: np.ndarray, x: int, y: int, shape: tuple[int, int]) -> Label:
    """From pixels whose top left is at (x, y), which may be off the scan."""
    on_scan = mask[max(-y, 0) : max(shape[0] - y, 0), max(-x, 0) : max(shape[1] - x, 0)]
    return Label.of_mask(name, on_scan, max(x, 0), max(y, 0))


def from_runs(name: str, runs: Sequence[int], count: int) -> np.ndarray:
    """`count` pixels, from the lengths of runs that lie outside and inside a flaw by turns."""
    if sum(runs) != count or min(runs) < 0:
        raise WeldlensError(
            f'the mask of "{name}" has {sum(runs)} pixels where {count} are expected. '
            "Was the image resized after labelling?"
        )
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def turned(points: np.ndarray, degrees: float, pivot: Sequence[float]) -> np.ndarray:
    """Clockwise as the picture is seen, which is how every tool here counts."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (points - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot


def ellipse_points(centre: Sequence[float], radii: Sequence[float]) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)] * radii + centre


def joined(parts: Sequence[Label]) -> Label:
    """One flaw that was drawn in several parts. A box round its outlines adds nothing to them."""
    if len(parts) == 1:
        return parts[0]
    if outlines := [part for part in parts if part.mask is not None]:
        extent = _extent(outlines)
        parts = outlines + [
            part
            for part in parts
            if part.mask is None
            and np.abs(np.subtract(_extent([part]), extent)).max() > _SAME_BOX_PX
        ]
    extent = _extent(parts)
    return Label(parts[0].name, extent, covered(parts, extent))


def _extent(parts: Sequence[Label]) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = zip(*map(pixel_box, parts), strict=True)
    return min(x0), min(y0), max(x1), max(y1)
