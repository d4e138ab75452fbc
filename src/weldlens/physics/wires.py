"""The wires of an image quality indicator: faint, straight, evenly spaced lines across the weld."""

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.scan import Scan

_ROWS = 48
_MOST_LEAN = 0.25
_THRESHOLD = 3.5
"""In standard deviations, on each side of the centreline."""
_PITCH_TOLERANCE = 0.12
_WIDEST_PX = 15


def find_wires(scan: Scan, layout: FilmLayout) -> np.ndarray:
    """Where each wire of the longest evenly spaced run crosses the weld, in pixels along it."""
    weld = layout.welds[0]
    if weld.length_px < 8 * _WIDEST_PX:
        return np.empty(0)
    along = np.arange(weld.start_px, weld.end_px)
    across = np.linspace(-0.7, 0.7, _ROWS) * weld.width_px * (1 if weld.has_bead else 0.35)
    strip, on_film = weld.sample(scan.data, along, across)
    values = strip * np.float32(layout.sign)
    rise = (cv2.blur(values, (3, 1)) - cv2.blur(values, (2 * _WIDEST_PX + 1, 1))) * on_film
    # Clipped, so that a letter's strokes count for no more than a wire.
    limit = 2.5 * float(np.median(np.abs(rise[:, ::3]))) or 1.0
    reach = int(_MOST_LEAN * across[-1])
    rise = np.pad(rise.clip(-limit, limit), ((0, 0), (reach, reach)))
    windows = np.lib.stride_tricks.sliding_window_view(rise, len(along), axis=1)
    best = np.zeros(len(along), np.float32)
    for lean in range(-reach, reach + 1, max(3, reach // 16)):
        sheared = windows[np.arange(_ROWS), reach + np.rint(lean * across / across[-1]).astype(int)]
        halves = sheared.reshape(2, _ROWS // 2, -1).sum(axis=1)
        np.maximum(best, halves.min(axis=0), out=best)
    spread = float(rise.std()) * np.sqrt(_ROWS / 2)
    highest = cv2.dilate(best[None], np.ones((1, 2 * _WIDEST_PX + 1), np.uint8))[0]
    # The step at a film's border looks like a line to the filter above.
    best[: reach + _WIDEST_PX] = best[-reach - _WIDEST_PX :] = 0
    peaks = np.flatnonzero((best >= highest) & (best > _THRESHOLD * spread))
    peaks = peaks[np.diff(peaks, prepend=-np.inf) > _WIDEST_PX]
    return along[_even_run(peaks, weld.width_px)]


def _even_run(places: np.ndarray, widest_pitch: float) -> list[int]:
    """Three at least, since any two lines are evenly spaced."""
    best: list[int] = []
    for index, first in enumerate(places):
        for second in places[index + 1 : index + 4]:
            run = [int(first), int(second)]
            while (pitch := (run[-1] - run[0]) / (len(run) - 1)) < 1.5 * widest_pitch:
                nearest = int(places[np.abs(places - run[-1] - pitch).argmin()])
                if abs(nearest - run[-1] - pitch) > _PITCH_TOLERANCE * pitch:
                    break
                run.append(nearest)
            best = max(best, run, key=len)
    return best if len(best) > 2 else []
