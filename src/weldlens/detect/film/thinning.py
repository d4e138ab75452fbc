"""The check that needs no learning: weld that is plainly thinner than the parent metal."""

import cv2
import numpy as np

from weldlens.detect.film.strip import Straightened

_PLAINLY_GRAINS = 4.0
_PLAINLY_SHARE = 0.12
"""Of the bead's own height. A loss must exceed both this and `_PLAINLY_GRAINS`."""
_WITHIN_TOES = 0.8
"""In half-widths of the bead, since the toes are not known more closely than this."""
_CLEARANCE_CELLS = 6
_SMALLEST_CELLS = 20
"""About 2 mm² at 80 µm."""


def thin_cells(straightened: Straightened, in_view: np.ndarray) -> np.ndarray:
    """The mask of the cells, among those `in_view`, that belong to a sizeable thin part."""
    levels = cv2.blur(straightened.levels, (3, 3))
    # Markers and borders are known only coarsely, and the parent metal's level is wrong beside them.
    reach = np.ones((2 * _CLEARANCE_CELLS + 1,) * 2, np.uint8)
    in_view = cv2.erode(in_view.view(np.uint8), reach) > 0
    in_view[:, :_CLEARANCE_CELLS] = in_view[:, -_CLEARANCE_CELLS:] = False
    if straightened.strip.axis.has_bead:
        # Against the thinner side, so that a step in the wall is not a loss.
        loss = straightened.parent_sides.min(axis=0) - levels
        on_bead = np.abs(straightened.from_centre) < _WITHIN_TOES
        height = -np.percentile(loss[on_bead][:, ::4], 15) if on_bead.any() else 0
        in_view = in_view & on_bead[:, None]
    else:
        loss, height = _surroundings(levels) - levels, 0
    thin = in_view & (
        loss > np.maximum(_PLAINLY_GRAINS * straightened.noise, _PLAINLY_SHARE * height)
    )
    thin = cv2.morphologyEx(thin.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(thin)
    return np.take(stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_CELLS, labels.astype(np.intp)) & (
        labels > 0
    )


def _surroundings(levels: np.ndarray) -> np.ndarray:
    """The level of a part with no bead: a median over about 13 mm at 80 µm."""
    coarse = cv2.resize(levels, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.medianBlur(coarse, 5), levels.shape[::-1])
