"""Simulated elongated flaws in a user's own radiographs.

A few dozen films hold one or two cracks, and a network learns those very cracks: it then passes
over a plain line of another width. Simulated voids teach it what all such flaws share.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.learn.examples import UNNAMED, Example, Target
from weldlens.physics.weld import Weld, find_weld
from weldlens.synth.film_canvas import turning
from weldlens.synth.voids import VOIDS

_KINDS = ("slag", "crack", "lack-of-fusion", "lack-of-penetration", "lack-of-penetration")
_CONTRAST = (5.5, 25)
"""In units of noise. Anything fainter is for the user's labels to decide."""
_BOX_SLACK_PX = 4


@dataclass(frozen=True)
class Stamp:
    """A void, in units of the scan's noise, over the same pixels as its target."""

    values: np.ndarray
    target: Target

    def add_to(self, window: np.ndarray, y: int, x: int) -> None:
        """`window` is the part of the scan from (x, y)."""
        shift = np.array([[1, 0, self.target.x - x], [0, 1, self.target.y - y]], float)
        window += cv2.warpAffine(self.values, shift, window.shape[::-1]) * (window != 0)


class Voids:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._welds: dict[int, Weld | None] = {}

    def stamp(self, example: Example) -> Stamp | None:
        """Along the weld and inside it, of the sign that missing metal has there."""
        rng = self._rng
        if id(example) not in self._welds:
            self._welds[id(example)] = find_weld(example.scan.data, example.source.noise)
        if (weld := self._welds[id(example)]) is None:
            return None
        cells = np.argwhere(weld.mask & ~weld.lead)[:, ::-1] * float(weld.cell)
        if len(cells) < 20:
            return None
        near = cells[np.linalg.norm(cells - rng.choice(cells), axis=1) < 2 * weld.width_px]
        across, along = np.linalg.eigh(np.cov(near.T))[1].T
        void = VOIDS[rng.choice(_KINDS)](rng, weld.width_px)
        middle = near.mean(axis=0) + weld.cell / 2 + across * void.across * weld.width_px / 2
        stretch = rng.uniform(1, 2.5) if len(void.depth) > void.depth.shape[1] / 5 else 1
        depth = np.pad(cv2.resize(void.depth, None, fx=stretch, fy=stretch**0.5), 3 * _BOX_SLACK_PX)
        turn, size = turning(depth.shape, math.atan2(along[1], along[0]))
        depth = cv2.GaussianBlur(cv2.warpAffine(depth, turn, size), (0, 0), rng.uniform(0.6, 2.5))
        mask = (depth > 0.3 * depth.max()).view(np.uint8)
        if any(label.mask is None for label in example.sample.labels):
            # People draw boxes a little wide, and the outline should agree with theirs.
            mask = cv2.dilate(
                mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _BOX_SLACK_PX + 1,) * 2)
            )
        contrast = math.exp(rng.uniform(*np.log(_CONTRAST)))
        x, y = (middle - np.array(size) / 2).astype(int).tolist()
        return Stamp(
            depth * np.float32(-weld.sign * contrast / depth.max()), Target(UNNAMED, x, y, mask)
        )
