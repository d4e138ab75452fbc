"""Simulated elongated flaws in a user's own radiographs.

A few dozen films hold one or two cracks, and a network learns those very cracks: it then passes
over a plain line of another width. Simulated voids teach it what all such flaws share.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.detect.film.shipped import film_layout
from weldlens.learn.examples import UNNAMED, Example, Target
from weldlens.synth.films.fields import log_uniform, turned
from weldlens.synth.films.flaws import SHAPES, Site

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

    def stamp(self, example: Example) -> Stamp | None:
        """Along the weld and inside it, of the sign that missing metal has there."""
        rng, layout = self._rng, film_layout(example.scan)
        if not layout.has_bead:
            return None
        weld = layout.welds[rng.integers(len(layout.welds))]
        site = Site(
            weld.width_px,
            bead_height=0,
            longest=4 * weld.width_px,
            zoom=max(weld.width_px / 130, 1),
        )
        shape = SHAPES[rng.choice(_KINDS)](rng, site)
        (point,), (ahead,), (aside,) = weld.frame(rng.uniform(weld.start_px, weld.end_px, 1))
        middle = point + aside * shape.across * weld.width_px / 2
        depth = turned(
            np.pad(shape.loss, 3 * _BOX_SLACK_PX), -math.degrees(math.atan2(ahead[1], ahead[0]))
        )
        depth = cv2.GaussianBlur(depth, (0, 0), rng.uniform(0.6, 2.5))
        mask = (depth > 0.3 * depth.max()).view(np.uint8)
        if any(label.mask is None for label in example.sample.labels):
            # People draw boxes a little wide, and the outline should agree with theirs.
            mask = cv2.dilate(
                mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _BOX_SLACK_PX + 1,) * 2)
            )
        x, y = (middle - np.array(depth.shape[::-1]) / 2).astype(int).tolist()
        values = depth * np.float32(-layout.sign * log_uniform(rng, *_CONTRAST) / depth.max())
        return Stamp(values, Target(UNNAMED, x, y, mask))
