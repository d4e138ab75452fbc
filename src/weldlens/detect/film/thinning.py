"""The check that needs no learning: weld that is plainly thinner than the metal round it."""

import cv2
import numpy as np

from weldlens.detect.film.strip import Straightened

SHARP_LINE = 2
"""The code of a cell that is on one. That of any other thin cell is 1."""
_PLAINLY_GRAINS = 4.0
_PLAINLY_SHARE = 0.12
"""Of the bead's own height. A loss must exceed both this and `_PLAINLY_GRAINS`."""
_GROOVE_SHARE = 0.55
"""A valley between two runs of a sound cap is shallower than this share of the bead."""
_WITHIN_TOES, _BEYOND_TOES = 0.8, 1.15
"""In half-widths of the bead, since the toes are not known more closely than this."""
_LINE_GRAINS, _LINE_CELLS = 5.0, 15
"""The least depth and length of a line in the margin: about 5 mm at 80 µm."""
_SHARP_LINE_GRAINS, _SHARP_LINE_PX = 9.0, 9
"""The least depth, and the greatest width. The sound valleys of the development films reach 6."""
_CROSS_GRAINS, _CROSS_CELLS = 6.0, 8
"""The least depth and length of a line across the weld: about 2.5 mm at 80 µm."""
_STREAK_SHARE = 0.9
"""A line across this much of the strip's height is the scanner's, since a crack ends."""
_TRENCH_SHARE = 0.35
"""Of the cross-section's relief. Uneven exposure beside a toe stays below it on real films, and on
nearly all simulated ones."""
_HOLLOW_GRAINS, _HOLLOW_CELLS, _WALL_CELLS = 14.0, 45, 2
"""A hollow's least depth, its greatest length (14 mm at 80 µm), and half of its walls' width."""
_WIRE_CELLS = 9
_OVER_ROUGHNESS = 12.0
"""At this, no hand weld of the development films gets a hollow."""
_CLEARANCE_CELLS = 6
_SMALLEST_CELLS = 20
"""About 2 mm² at 80 µm."""


def thin_cells(straightened: Straightened, in_view: np.ndarray) -> np.ndarray:
    """A code for each cell, which is 0 unless it is `in_view` and belongs to a sizeable thin part."""
    levels = cv2.blur(straightened.levels, (3, 3))
    # Markers and borders are known only coarsely, and the parent metal's level is wrong beside them.
    clearance = _CLEARANCE_CELLS * (1 if straightened.strip.axis.has_bead else 3)
    reach = np.ones((2 * clearance + 1,) * 2, np.uint8)
    in_view = cv2.erode(in_view.view(np.uint8), reach) > 0
    in_view[:, :clearance] = in_view[:, -clearance:] = False
    # From the lowest to the highest level of the usual cross-section.
    relief = float(np.ptp(np.median(straightened.levels[:, ::8], axis=1)))
    if straightened.strip.axis.has_bead:
        thin = _thin_in_bead(straightened, levels) | _lines_in_margin(straightened)
        thin = in_view & (
            thin | _trenches(straightened, levels, relief) | _hollows(straightened, levels)
        )
    else:
        thin = in_view & (_surroundings(levels) - levels > _PLAINLY_GRAINS * straightened.noise)
    thin = cv2.morphologyEx(thin.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(thin)
    is_sizeable = np.take(stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_CELLS, labels.astype(np.intp))
    is_thin = (is_sizeable & (labels > 0)) | (in_view & _lines_across(straightened, relief))
    return np.where(in_view & _sharp_lines(straightened), np.uint8(SHARP_LINE), is_thin)


def _thin_in_bead(straightened: Straightened, levels: np.ndarray) -> np.ndarray:
    """Below the parent metal, or in a groove that cuts most of the way down to it."""
    place, noise = straightened.from_centre, straightened.noise
    on_bead = np.abs(place) < _WITHIN_TOES
    # Against the thinner side, so that a step in the wall is not a loss.
    excess = levels - straightened.parent_sides.min(axis=0)
    height = np.percentile(excess[on_bead][:, ::4], 85) if on_bead.any() else 0
    # Near a toe, uneven exposure can make the parent metal look thicker than it is.
    caution = np.where(np.abs(place) > 0.5, 2.5, 1)[:, None]
    is_below = -excess > caution * np.maximum(_PLAINLY_GRAINS * noise, _PLAINLY_SHARE * height)
    bridge = np.ones((int(on_bead.sum() / 2) | 1, 1), np.uint8)
    filled = cv2.morphologyEx(excess, cv2.MORPH_CLOSE, bridge)
    groove = np.maximum(_GROOVE_SHARE * np.maximum(filled, height), 3 * _PLAINLY_GRAINS * noise)
    has_parent = straightened.inside[place < -1.1].any(axis=0) & straightened.inside[
        place > 1.1
    ].any(axis=0)
    return (is_below | (filled - excess > groove)) & on_bead[:, None] & has_parent


def _lines_in_margin(straightened: Straightened) -> np.ndarray:
    """Narrow, deep and long, beside the bead. The network takes the boldest of these for ink."""
    depth = cv2.morphologyEx(straightened.levels, cv2.MORPH_BLACKHAT, np.ones((5, 1), np.uint8))
    is_beside = np.abs(straightened.from_centre)[:, None] > _BEYOND_TOES
    is_deep = (depth > _LINE_GRAINS * straightened.noise) & is_beside
    lines = cv2.dilate(is_deep.view(np.uint8), np.ones((2, 1), np.uint8))
    return cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, _LINE_CELLS), np.uint8)) > 0


def _sharp_lines(straightened: Straightened) -> np.ndarray:
    """A few pixels wide, deep and long, anywhere. They are too fine to show well in the cells."""
    pixels = straightened.pixels
    rows, columns = straightened.levels.shape
    along = cv2.resize(pixels, (columns, len(pixels)), interpolation=cv2.INTER_AREA)
    depth = cv2.morphologyEx(along, cv2.MORPH_BLACKHAT, np.ones((_SHARP_LINE_PX, 1), np.uint8))
    is_deep = depth.reshape(rows, -1, columns).max(axis=1) > _SHARP_LINE_GRAINS * straightened.noise
    lines = cv2.dilate(is_deep.view(np.uint8), np.ones((3, 1), np.uint8))
    return cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, _LINE_CELLS), np.uint8)) > 0


def _trenches(straightened: Straightened, levels: np.ndarray, relief: float) -> np.ndarray:
    """Broad, long and far below the metal on both sides. Such a groove can be taken for the bead's toe."""
    depth = cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, np.ones((_LINE_CELLS, 1), np.uint8))
    below_parent = np.minimum(levels[1], levels[-2]) - levels
    least = np.maximum(3 * _PLAINLY_GRAINS * straightened.noise, _TRENCH_SHARE * relief)
    is_deep = (np.minimum(depth, below_parent) > least).view(np.uint8)
    return cv2.morphologyEx(is_deep, cv2.MORPH_OPEN, np.ones((1, _LINE_CELLS), np.uint8)) > 0


def _hollows(straightened: Straightened, levels: np.ndarray) -> np.ndarray:
    """Sunk into the bead, with a steep wall at each end. A restart or a film's edge has only one."""
    on_bead = np.abs(straightened.from_centre) < _WITHIN_TOES
    # With the wires left in, the metal between two of them would be a hollow.
    levels = cv2.morphologyEx(levels, cv2.MORPH_OPEN, np.ones((1, _WIRE_CELLS), np.uint8))
    rise = np.zeros_like(levels)
    rise[:, _WALL_CELLS:-_WALL_CELLS] = levels[:, 2 * _WALL_CELLS :] - levels[:, : -2 * _WALL_CELLS]
    # The root of a hand weld is all lumps and hollows, and there the network must judge.
    roughness = np.median(np.abs(rise[on_bead, ::3]), axis=1).max(initial=0)
    least = np.maximum(_HOLLOW_GRAINS * straightened.noise, _OVER_ROUGHNESS * roughness)
    span = np.ones((1, _HOLLOW_CELLS), np.uint8)
    after_fall = cv2.dilate((-rise > least).view(np.uint8), span, anchor=(_HOLLOW_CELLS - 1, 0))
    before_rise = cv2.dilate((rise > least).view(np.uint8), span, anchor=(0, 0))
    depth = cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, span)
    return (after_fall > 0) & (before_rise > 0) & (depth > least) & on_bead[:, None]


def _lines_across(straightened: Straightened, relief: float) -> np.ndarray:
    """Narrow, deep and across the weld. The network takes the straightest of these for a wire."""
    levels = straightened.levels
    depth = cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, np.ones((1, 3), np.uint8))
    is_deep = depth > np.maximum(_CROSS_GRAINS * straightened.noise, _PLAINLY_SHARE * relief)
    lines = cv2.dilate(is_deep.view(np.uint8), np.ones((1, 2), np.uint8))
    lines = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((_CROSS_CELLS, 1), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lines)
    on_bead = labels[np.abs(straightened.from_centre) < _WITHIN_TOES]
    is_crack = np.bincount(on_bead.ravel(), minlength=len(stats)) > 0
    is_crack &= stats[:, cv2.CC_STAT_HEIGHT] < _STREAK_SHARE * len(levels)
    is_crack[0] = False
    return is_crack[labels.astype(np.intp)]


def _surroundings(levels: np.ndarray) -> np.ndarray:
    """The level of a part with no bead: a median over about 13 mm at 80 µm."""
    coarse = cv2.resize(levels, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.medianBlur(coarse, 5), levels.shape[::-1])
