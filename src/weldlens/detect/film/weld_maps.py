"""The second look at a radiograph: the flaw network's maps of one weld, laid straight."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.card import FilmReading
from weldlens.core.film_layout import FilmLayout
from weldlens.core.scan import Scan
from weldlens.core.weld_axis import WeldAxis
from weldlens.detect.film.strip import CELL, SIDE_MULTIPLE, Straightened, Strip
from weldlens.detect.film.thinning import thin_cells

FlawNetwork = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
"""From a strip's detail and context to its flaw probability and its class logits."""
FLAW_CELL, CLASS_CELL = 2, 8
"""The pixels of a strip to each cell of the network's two maps."""
_PIECE_PIXELS = 2_000_000
_LONGEST_PIECE = 4096
_EDGE_CELLS = 7
"""About 1 mm at 80 µm."""
_RIM = 96
"""Columns at each end of a piece that are read for context, and whose answers are dropped."""
_FINENESS_POWER = 0.42
"""With no scale, a wider bead is partly a larger weld and partly a finer picture. This share of it
is taken for the latter, which suited both the development films and the radioscopy frames."""
_NARROWEST_BEAD, _WIDEST_BEAD = 36, 520
"""In a strip's pixels: the range that the network learnt."""


@dataclass(frozen=True)
class WeldMaps:
    strip: Strip
    flaw: np.ndarray
    """The probability of any flaw, from 0 to 255. It is 0 wherever the weld is not in view."""
    classes: np.ndarray
    """Logits of which kind it would be."""
    thin: np.ndarray
    """By `CELL`, what is plainly thinner than the metal round it, as `thin_cells` codes it."""


def strip_of(scan: Scan, weld: WeldAxis, reading: FilmReading) -> Strip:
    """The bead and the heat-affected margin beside it, at the resolution that suits the network."""
    pixel_mm = math.sqrt(math.prod(scan.pixel_mm)) if scan.pixel_mm else None
    if pixel_mm:
        step = max(reading.pixel_mm / pixel_mm, 1)
    elif weld.has_bead:
        step = max(weld.width_px / reading.usual_width_px, 1) ** _FINENESS_POWER
    else:
        step = max(math.sqrt(weld.width_px * weld.length_px / 1.5e6), 1)
    if not weld.has_bead:
        return Strip.along(
            weld, step=min(step, max(weld.width_px / 64, 1)), half_height_px=weld.width_px / 2
        )
    step = min(max(step, weld.width_px / _WIDEST_BEAD), max(weld.width_px / _NARROWEST_BEAD, 0.5))
    margin_px = reading.margin_mm / pixel_mm if pixel_mm else 0.4 * weld.width_px
    margin_px = min(max(margin_px, 16 * step), 1.5 * weld.width_px)
    return Strip.along(
        weld,
        step=step,
        half_height_px=weld.width_px / 2 + margin_px,
        ends_px=weld.reach(scan.shape),
    )


def read_weld(scan: Scan, layout: FilmLayout, strip: Strip, network: FlawNetwork) -> WeldMaps:
    """A long weld is read in overlapping pieces, so that memory does not grow with it."""
    most = min(max(_PIECE_PIXELS // strip.rows, 4 * _RIM), _LONGEST_PIECE) - 2 * _RIM
    count = math.ceil(strip.columns / most)
    each = math.ceil(strip.columns / count / SIDE_MULTIPLE) * SIDE_MULTIPLE
    flaws, classes, thins = [], [], []
    for start in range(0, strip.columns, each):
        stop = min(start + each, strip.columns)
        first, last = max(start - _RIM, 0), min(stop + _RIM, strip.columns)
        piece = strip.part(first, last - first)
        straightened = Straightened.of(scan.data, piece, layout.sign)
        flaw, logits = network(*straightened.network_input())
        in_view = straightened.inside & _in_view(scan, layout, piece)
        flaw = cv2.convertScaleAbs(flaw, alpha=255)
        flaw *= cv2.resize(
            in_view.view(np.uint8), flaw.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        kept = np.array([start, stop]) - first
        flaws.append(flaw[:, slice(*kept // FLAW_CELL)])
        classes.append(logits[:, :, slice(*kept // CLASS_CELL)])
        thins.append(thin_cells(straightened, in_view)[:, slice(*kept // CELL)])
    return WeldMaps(
        strip,
        _without_film_edges(np.hstack(flaws), strip),
        np.concatenate(classes, axis=2),
        np.hstack(thins),
    )


def _without_film_edges(flaw: np.ndarray, strip: Strip) -> np.ndarray:
    """A scanner leaves a dark line at each end of a film, too thin to show in a thumbnail."""
    for end in (strip.axis.start_px, strip.axis.end_px):
        column = round((end - strip.first_px) / strip.step / FLAW_CELL)
        near = flaw[:, max(column - _EDGE_CELLS, 0) : column + _EDGE_CELLS]
        is_marked = near > 50
        # A flaw that runs out of the picture reaches further in than the edge's line does.
        goes_on = is_marked[:, :1] if end > strip.axis.start_px else is_marked[:, -1:]
        near *= goes_on
    return flaw


def _in_view(scan: Scan, layout: FilmLayout, strip: Strip) -> np.ndarray:
    """The cells that show this weld: not a marker or a border, nor another weld's bead."""
    x, y = strip.grid(CELL)
    from_centre = np.abs(np.arange(CELL / 2, strip.rows, CELL) - strip.rows / 2)
    # The axis already ends at the borders. Between its ends the bead is read whatever it looks like.
    is_off_bead = (from_centre > 0.7 * strip.half_width) | (not strip.axis.has_bead)
    in_view = ~layout.at(layout.hidden, x, y) & ~(
        layout.at(layout.outside, x, y) & is_off_bead[:, None]
    )
    # The mask of a marker is coarse, so off the bead its fringe is left out too.
    fringe = (
        cv2.dilate(np.ascontiguousarray(layout.hidden).view(np.uint8), np.ones((3, 3), np.uint8))
        > 0
    )
    is_beyond_toe = (from_centre > strip.half_width) | (not strip.axis.has_bead)
    in_view &= ~(layout.at(fringe, x, y) & is_beyond_toe[:, None])
    last_px = strip.axis.reach(scan.shape)[1]
    in_view[:, math.ceil((last_px - strip.first_px) / strip.step / CELL) :] = False
    if scan.missing is not None:
        in_view &= ~layout.at(scan.missing, x, y)
    others = np.zeros(in_view.shape, np.uint8)
    for other in layout.welds:
        if other is not strip.axis:
            band = other.band(other.start_px, other.end_px, 0.6 * other.width_px)
            cv2.fillPoly(others, [np.rint(strip.from_picture(band) / CELL).astype(np.int32)], 1)
    others[from_centre < 1.2 * strip.half_width] = 0
    return in_view & (others == 0)
