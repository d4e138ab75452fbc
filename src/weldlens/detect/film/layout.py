"""The first look at a radiograph: from the scene network's maps to its layout."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.masks import runs
from weldlens.core.weld_axis import WeldAxis, is_in_picture
from weldlens.detect.film.thumbnail import scene_input, thumbnail
from weldlens.detect.film.tracing import trace_welds

SceneNetwork = Callable[[np.ndarray], np.ndarray]
"""From a stack of inputs to their logits of weld, marker, outside and "more metal is brighter"."""
_PLAIN_LOGIT = 1.5
_MARKER_RIM = 0.2
_WIDEST_BORDER = 0.12
"""As a share of the picture's side."""
_LARGEST_HIDDEN_FLAW = 0.9
"""In widths of the bead. See `_without_inclusions`."""
_SURE_STEPS = 16
"""In quarters of the thumbnail's pixels. So long a bead beyond a "border" is no accident."""


def read_layout(data: np.ndarray, network: SceneNetwork) -> FilmLayout:
    """The same answer comes from the picture's negative, and from its transpose."""
    is_turned = _needs_turning(data)
    data = data.T if is_turned else data
    small = thumbnail(data)
    inputs = scene_input(small)
    logits, negative = network(np.stack([inputs, -inputs]))
    weld, hidden, outside = 1 / (1 + np.exp(-((logits[:3] + negative[:3]) / 2).clip(-20, 20)))
    brighter = float(np.average((logits[3] - negative[3]) / 2, weights=weld + 3 * hidden + 0.02))
    shape = data.shape[0], data.shape[1]
    sign = 1 if brighter >= 0 else -1
    outside = _without_unexposed(outside > 0.5, sign * inputs[0, ::2, ::2])
    layout = FilmLayout(
        shape,
        trace_welds(weld, outside, shape),
        sign=sign,
        sign_is_plain=abs(brighter) > _PLAIN_LOGIT,
        hidden=_markers(hidden),
        outside=outside,
        thumbnail=small,
    )
    welds = [_while_bead_shows(weld, layout) for weld in layout.welds]
    layout = replace(layout, welds=welds, hidden=_without_inclusions(layout))
    return layout.transposed() if is_turned else layout


def _needs_turning(data: np.ndarray) -> bool:
    """Whether to transpose the picture, so that it lies with its long side along the rows."""
    rows, columns = data.shape
    if rows != columns:
        return rows > columns
    some = data[:: rows // 64 + 1, :: rows // 64 + 1].astype(np.float32)
    return bool(np.abs(np.diff(some, axis=1)).sum() > np.abs(np.diff(some, axis=0)).sum())


def _markers(probability: np.ndarray) -> np.ndarray:
    """Each marker with its doubtful rim, and with its holes, which would pass for pores."""
    _, labels = cv2.connectedComponents((probability > _MARKER_RIM).view(np.uint8))
    markers = np.isin(labels, labels[probability > 0.5])
    return cv2.morphologyEx(markers.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)) > 0


def _without_unexposed(outside: np.ndarray, metal: np.ndarray) -> np.ndarray:
    """A broad zone that no radiation reached is no border: the weld may go on under it, unseen."""
    broad = np.ones([int(_WIDEST_BORDER * side) | 1 for side in outside.shape], np.uint8)
    unexposed = (outside & (metal > 0)).view(np.uint8)
    return outside & (cv2.morphologyEx(unexposed, cv2.MORPH_OPEN, broad, borderValue=0) == 0)


def _while_bead_shows(weld: WeldAxis, layout: FilmLayout) -> WeldAxis:
    """The weld, carried on into a "border" for as long as its bead shows there.

    A step in the film's density near its end looks like a border, but a border hides the bead.
    """
    if not weld.has_bead:
        return weld
    metal = layout.sign * layout.thumbnail

    def heights(along: np.ndarray) -> np.ndarray:
        x, y = weld.grid(along, np.array([-0.75, -0.2, 0.2, 0.75]) * weld.width_px)
        levels = layout.at(metal, x, y)
        inside = is_in_picture(x[1], y[1], layout.shape)
        return (levels[1:3].mean(axis=0) - levels[[0, 3]].mean(axis=0)) * inside

    usual = float(np.median(heights(weld.distances)))
    step = layout.shape[1] / metal.shape[1] / 4
    ends = []
    for end, way in ((weld.start_px, -1), (weld.end_px, 1)):
        beyond = heights(end + way * step * np.arange(1, metal.shape[1]))
        shows = (beyond > 0.6 * usual) & (beyond < 1.6 * usual)
        # A burnt-out band looks like a border too, unless the bead shows again beyond it.
        count = max(
            (stop for start, stop in runs(shows) if stop - start > (_SURE_STEPS if start else 4)),
            default=0,
        )
        ends.append(end + way * step * count)
    along = np.linspace(max(ends[0], 0), ends[1], len(weld.points))
    return replace(
        weld, points=weld.to_picture(along, np.zeros_like(along)), start_px=float(along[0])
    )


def _without_inclusions(layout: FilmLayout) -> np.ndarray:
    """A small "marker" that lies wholly on a bead is left to the flaw network.

    Nobody puts a marker there, and tungsten or a burn-through looks like one in a thumbnail.
    """
    count, labels = cv2.connectedComponents(layout.hidden.view(np.uint8))
    hidden = layout.hidden.copy()
    cell = np.divide(layout.shape, hidden.shape)[::-1]
    for label in range(1, count if layout.has_bead else 0):
        points = (np.argwhere(labels == label)[:, ::-1] + 0.5) * cell
        weld = layout.weld_at(points[:: len(points) // 16 + 1])
        if np.ptp(points, axis=0).max() < _LARGEST_HIDDEN_FLAW * weld.width_px:
            across = weld.locate(points)[1]
            if np.abs(across).max() < 0.45 * weld.width_px:
                hidden[labels == label] = False
    return hidden
