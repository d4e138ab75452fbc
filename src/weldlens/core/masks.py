"""A flaw's pixels. A box is a weak label: it says where a flaw ends, and not its shape."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from weldlens.core.dataset import Label

_NARROWEST_PX = 64
"""A box says too little for a target any narrower, unless that is a fifth of its size."""
_CHANCE_TILT = 0.3


def pixel_box(label: Label) -> tuple[int, int, int, int]:
    assert label.box is not None
    x0, y0, x1, y1 = (math.floor(edge + 0.5) for edge in label.box)
    return x0, y0, x1, y1


def covered(labels: Iterable[Label], box: tuple[int, int, int, int]) -> np.ndarray:
    """Which pixels of `box` lie in any of the labels. One without a mask fills its own box."""
    left, top, right, bottom = box
    pixels = np.zeros((bottom - top, right - left), bool)
    for label in labels:
        x, y, x1, y1 = pixel_box(label)
        x0, y0, x1, y1 = max(x, left), max(y, top), min(x1, right), min(y1, bottom)
        if x0 < x1 and y0 < y1:
            own = True if label.mask is None else label.mask[y0 - y : y1 - y, x0 - x : x1 - x]
            pixels[y0 - top : y1 - top, x0 - left : x1 - left] |= own
    return pixels


def pieces(name: str, mask: np.ndarray, x: int = 0, y: int = 0) -> list[Label]:
    """A label for each connected region of a mask whose top left is (x, y)."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    _, regions, stats, _ = cv2.connectedComponentsWithStats(pixels)
    return [
        Label.of_mask(
            name, regions[top : top + height, left : left + width] == index, x + left, y + top
        )
        for index, (left, top, width, height, _) in enumerate(stats[1:].tolist(), start=1)
    ]


def flaw_mask(label: Label, data: np.ndarray) -> np.ndarray:
    """The label's own mask, or the ellipse that touches all sides of its box along the flaw."""
    if label.mask is not None:
        return label.mask
    x0, y0, x1, y1 = pixel_box(label)
    return tilted_ellipse(y1 - y0, x1 - x0, _tilt(data[y0:y1, x0:x1].astype(np.float32)))


def tilted_ellipse(height: int, width: int, tilt: float) -> np.ndarray:
    """Upright at tilt 0; towards ±1 it narrows onto one of the box's diagonals."""
    v, u = (np.linspace(-1, 1, side) * (1 - 1 / side) for side in (height, width))
    u, v = u[None], v[:, None]
    return u * u - 2 * tilt * u * v + v * v <= 1 - tilt * tilt


def _tilt(patch: np.ndarray) -> float:
    """A blob's x and y correlate as much as its gradients do, with the opposite sign."""
    if min(patch.shape) < 24:
        return 0.0
    small = cv2.resize(patch, (24, 24), interpolation=cv2.INTER_AREA)
    down, along = np.gradient(cv2.GaussianBlur(small, (0, 0), 1.0))
    down, along = down - down.mean(), along - along.mean()
    tilt = -float((down * along).sum() / (np.linalg.norm(down) * np.linalg.norm(along) or 1))
    most = 1 - min(0.2, _NARROWEST_PX / min(patch.shape)) ** 2
    return float(np.clip(tilt, -most, most)) if abs(tilt) > _CHANCE_TILT else 0.0


def sound_columns(labels: tuple[Label, ...], valid: np.ndarray, fringe: int) -> tuple[int, int]:
    """The longest run of columns that hold data and are `fringe` or more from every flaw."""
    clear = valid.copy()
    for x0, _, x1, _ in map(pixel_box, labels):
        clear[max(x0 - fringe, 0) : x1 + fringe] = False
    edges = runs(clear)
    start, stop = max(edges, key=lambda run: run[1] - run[0], default=(0, 0))
    return start, stop


def bidirectional(count: int, places: np.ndarray) -> np.ndarray:
    """Indices into `count` columns, as if the probe went back and forth over them."""
    return np.r_[0:count, count - 2 : 0 : -1].take(places, mode="wrap")


def filled_between(mask: np.ndarray) -> np.ndarray:
    """Each column filled from its first marked row to its last."""
    return np.maximum.accumulate(mask) & np.maximum.accumulate(mask[::-1])[::-1]


def one_piece(mask: np.ndarray) -> np.ndarray:
    """The mask, or its hull if it is in pieces, which a mask file would make several flaws."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    if cv2.connectedComponents(pixels)[0] <= 2:
        return mask
    return cv2.fillConvexPoly(np.zeros_like(pixels), cv2.convexHull(cv2.findNonZero(pixels)), 1) > 0


def runs(flags: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
