"""Training targets from labels. A box is a weak label: it says where a flaw ends, not its shape."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.detect.preprocess import Normalised

_MAX_TILT = 0.96
_CHANCE_TILT = 0.3


@dataclass(frozen=True)
class Target:
    """One flaw's pixels, with the top left one at (x, y)."""

    class_index: int
    x: int
    y: int
    mask: np.ndarray


def make_target(label: Label, class_index: int, source: Normalised) -> Target:
    """The label's own mask, or the ellipse that touches all sides of its box along the flaw."""
    assert label.box is not None
    x0, y0, x1, y1 = (math.floor(edge + 0.5) for edge in label.box)
    mask = label.mask
    if mask is None:
        mask = tilted_ellipse(y1 - y0, x1 - x0, _tilt(source.window(y0, x0, y1 - y0, x1 - x0)))
    return Target(class_index, x0, y0, mask.astype(np.uint8))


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
    return float(np.clip(tilt, -_MAX_TILT, _MAX_TILT)) if abs(tilt) > _CHANCE_TILT else 0.0
