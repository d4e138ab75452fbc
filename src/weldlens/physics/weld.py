"""Where the weld is in a radiograph, and whether it is the bright band or the dark one.

On a thumbnail turned four ways, the weld is the path along which the picture most steadily
differs from the plate on both sides. Lettering has more contrast, but not all the way along.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.scan import Scan, per_scan
from weldlens.physics.centreline import Centreline
from weldlens.physics.noise import scan_noise

_THUMBNAIL_CELLS = 16_000
_WIDEST_PX = 800
_PLAINLY = 2.0
_FAINTEST = 0.5
"""The least height of a band, in units of noise."""
_LONG_FILM = 4
_STRIDE = 2
"""A path moves at most one cell across for this many along."""


@dataclass(frozen=True)
class Weld:
    """Masks hold one value per `cell` × `cell` pixels."""

    mask: np.ndarray
    """The bead and its toes."""
    lead: np.ndarray
    """Letters and markers, which hide whatever is under them."""
    cell: int
    sign: int
    """1 where more metal is brighter, as on film; −1 where it is darker."""
    film: tuple[slice, slice]
    """The pixels inside the film's borders."""
    width_px: float


@dataclass(frozen=True)
class _Path:
    merit: float
    height: float
    sign: int
    width: float
    to_picture: np.ndarray
    """The 2 × 3 map from the turned canvas to the thumbnail."""
    rows: np.ndarray
    """The canvas row of the path at each canvas column."""


@dataclass(frozen=True)
class _Thumbnail:
    picture: np.ndarray
    """The film inside its borders, in units of noise."""
    cells: tuple[slice, ...]
    pixels: tuple[slice, slice]
    """Where that lies, in cells and in pixels."""
    cell: int
    widths: list[float]
    """Of the bands to look for, in cells."""


def _thumbnail(data: np.ndarray, noise: float, count: int) -> _Thumbnail | None:
    cell = max(2, 2 * round(math.sqrt(data.size / count) / 2))
    cell = min(cell, max(2, min(data.shape) // 32 * 2))
    if min(data.shape) < 12 * cell:
        return None
    down, across = (_inside_borders(view, cell, noise) for view in (data.T, data))
    cells = tuple(slice(-(part.start // -cell), part.stop // cell) for part in (down, across))
    film = data[tuple(slice(part.start * cell, part.stop * cell) for part in cells)]
    picture = cv2.resize(film, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    short = min(picture.shape)
    widest = min(0.7 * short, max(_WIDEST_PX / cell, 0.3 * short))
    widths = [w for step in range(6) if (w := widest / 1.5**step) >= max(3, 0.05 * short)]
    return (
        _Thumbnail(picture / np.float32(noise), cells, (down, across), cell, widths)
        if widths
        else None
    )


@per_scan
def centreline(scan: Scan) -> Centreline | None:
    """A quick look, on a coarse thumbnail; None if no band runs along the film."""
    if (small := _thumbnail(scan.data, scan_noise(scan), _THUMBNAIL_CELLS // 5)) is None:
        return None
    free = np.ones(small.picture.shape, np.float32)
    bright, dark = (_best_path(small.picture, (k,), small.widths, free) for k in (1, -1))
    path, other = sorted((bright, dark), key=lambda k: -k.merit)
    rows = _smooth_rows(path)
    points = (path.to_picture @ [np.arange(len(rows)), rows, np.ones(len(rows))]).T
    inside = ((points > -0.5) & (points < np.array(free.shape[::-1]) - 0.5)).all(axis=1)
    if inside.sum() < 2 or path.height < _FAINTEST:
        return None
    corner = [part.start + 0.5 for part in small.cells[::-1]]
    points = (points[inside] + corner) * small.cell
    # From left to right, or else from top to bottom.
    run = points[-1] - points[0]
    points = points[:: 1 if run[int(abs(run[1]) > 1.2 * abs(run[0]))] > 0 else -1]
    sign = path.sign * (path.merit > _PLAINLY * other.merit)
    return Centreline(points, path.width * small.cell, sign, small.pixels)


def weld_sign(scan: Scan) -> int:
    """1 if the weld is plainly a bright band, −1 if plainly a dark one, and otherwise 0."""
    return line.sign if (line := centreline(scan)) else 0


def _smooth_rows(path: _Path) -> np.ndarray:
    sigma = path.width / _STRIDE / 2
    pad = math.ceil(4 * sigma)
    rows = np.pad(path.rows.astype(np.float32), pad, "reflect", reflect_type="odd")
    return cv2.GaussianBlur(rows[None], (0, 0), sigma)[0, pad:-pad]


def find_weld(data: np.ndarray, noise: float) -> Weld | None:
    if (small := _thumbnail(data, noise, _THUMBNAIL_CELLS)) is None:
        return None
    picture, cell, widths = small.picture, small.cell, small.widths
    path = _best_path(picture, (1, -1), widths, np.ones(picture.shape, np.float32))
    band, lead, width, contrast = _bead(picture, path)
    if contrast < 0.7:
        return None
    # A pipe shot through both walls shows its weld twice, as the two arcs of an ellipse.
    taken = cv2.dilate(band.view(np.uint8), _disc(0.3 * width))
    second = _best_path(picture, (path.sign,), [path.width], 1 - taken.astype(np.float32))
    if second.merit > 0.6 * path.merit:
        other_band, other_lead, _, other_contrast = _bead(picture, second)
        other_band &= 0.5 < other_contrast / contrast < 2  # Or it is a row of markers.
        band, lead = band | other_band, np.where(other_band & ~band, other_lead, lead)
    masks = np.zeros((2, *(side // cell for side in data.shape)), bool)
    masks[0][small.cells], masks[1][small.cells] = band, lead
    return Weld(masks[0], masks[1], cell, path.sign, small.pixels, width * cell)


def _inside_borders(data: np.ndarray, reach: int, noise: float) -> slice:
    """The columns between film edges or collimators: sharp steps, right across, near a side."""
    some = np.sort(data[:: len(data) // 24 + 1].T.astype(np.float32, order="C"), axis=1)
    profile = some[:, some.shape[1] // 2]
    size, margin = len(profile), len(profile) // 10
    steps = np.abs(profile[reach:] - profile[:-reach])
    sharp = np.flatnonzero(steps > max(6 * noise, 0.25 * np.ptp(profile[margin : size - margin])))
    first = max(sharp[sharp < margin] + reach, default=0)
    return slice(int(first), int(min(sharp[sharp > size - margin - reach], default=size)))


def _disc(diameter: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(diameter) | 1,) * 2)


def _best_path(
    picture: np.ndarray, signs: tuple[int, ...], widths: list[float], free: np.ndarray
) -> _Path:
    height, length = picture.shape
    paths = []
    # A weld runs along a long film, whose turned canvas would be vast.
    angles = (
        [0]
        if length > _LONG_FILM * height
        else [90]
        if height > _LONG_FILM * length
        else [0, 45, 90, 135]
    )
    for angle in np.radians(angles):
        cos, sin = math.cos(angle), math.sin(angle)
        linear = np.array([[_STRIDE * cos, -sin], [_STRIDE * sin, cos]])
        along = math.ceil((abs(cos) * length + abs(sin) * height) / _STRIDE)
        size = along, math.ceil(abs(sin) * length + abs(cos) * height)
        middle = np.array([length - 1, height - 1]) / 2
        matrix = np.c_[linear, middle - linear @ (np.array(size) - 1) / 2]
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        canvas = cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        inside = cv2.warpAffine(free, matrix, size, flags=flags).clip(min=0)
        kinds = [(sign, width) for sign in signs for width in widths]
        ridges = np.stack([_ridge(sign * canvas, width) * inside for sign, width in kinds])
        for (sign, width), ridge, rows in zip(kinds, ridges, _trace(ridges), strict=True):
            on = inside[rows, np.arange(along)] > 0.5
            heights = ridge[rows, np.arange(along)][on]
            # The weaker part decides, and of two widths that span the bead the narrower fits.
            steady = np.sort(heights)[: 2 * len(heights) // 3 + 1]
            merit = np.sqrt(steady).sum() / width**0.15
            paths.append(
                _Path(
                    float(merit), float(steady[-1]) if len(steady) else 0, sign, width, matrix, rows
                )
            )
    return max(paths, key=lambda path: path.merit)


def _ridge(canvas: np.ndarray, width: float) -> np.ndarray:
    """How far a band of this width stands above both of its sides; a step or slope does not."""
    reach = round(0.6 * width)
    core = cv2.blur(canvas, (1, round(0.4 * width) | 1), borderType=cv2.BORDER_REPLICATE)
    # The lowest nearby value, since lettering beside the weld would raise a mean.
    low = cv2.erode(canvas, np.ones((round(0.25 * width) | 1, 1), np.uint8))
    padded = cv2.copyMakeBorder((low + canvas) / 2, reach, reach, 0, 0, cv2.BORDER_REPLICATE)
    above, below = padded[: -2 * reach], padded[2 * reach :]
    return np.maximum(core - np.maximum(above, below), 0)


def _trace(ridges: np.ndarray) -> np.ndarray:
    """For each (rows, columns) map of a stack, the row per column of its strongest path."""
    gains = np.sqrt(ridges).transpose(2, 0, 1)
    count, stack, rows = gains.shape
    turn = 0.05 * np.sort(gains.max(axis=2), axis=0)[2 * count // 3][:, None] + 1e-6
    totals = np.full((count, stack, rows + 2), -np.inf, np.float32)
    totals[0, :, 1:-1] = gains[0]
    for column in range(1, count):
        last = totals[column - 1]
        best = np.maximum(np.maximum(last[:, :-2], last[:, 2:]) - turn, last[:, 1:-1])
        totals[column, :, 1:-1] = best + gains[column]
    path = np.empty((count, stack), int)
    path[-1] = totals[-1].argmax(axis=1)
    moves, each = np.array([0, -1, 1]), np.arange(stack)[:, None]
    for column in range(count - 2, -1, -1):
        options = totals[column][each, path[column + 1][:, None] + moves] - turn * abs(moves)
        path[column] = path[column + 1] + moves[options.argmax(axis=1)]
    return path.T - 1


def _bead(picture: np.ndarray, path: _Path) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The bead's mask, the lead near it, and its width and contrast, from its usual profile."""
    centre = _smooth_rows(path)
    y, x = np.indices(picture.shape)
    along, across = np.tensordot(cv2.invertAffineTransform(path.to_picture), [x, y, 1 + 0 * x], 1)
    offsets = np.rint(across - np.interp(along, np.arange(len(centre)), centre)).astype(int)
    values = path.sign * picture
    reach = round(1.1 * path.width)
    places = np.array([k for k in range(-reach, reach + 1) if (offsets == k).any()])
    if len(places) < 5:
        return np.zeros(picture.shape, bool), np.zeros(picture.shape, bool), 0, 0
    # Exposure changes along the weld, so each cross-section is first levelled at its crown.
    steps = np.rint(along).astype(int).clip(0, len(centre) - 1)
    crown = np.abs(offsets) <= max(1, 0.15 * path.width)
    counts = np.bincount(steps[crown], minlength=len(centre))
    seen = np.flatnonzero(counts)
    level = np.bincount(steps[crown], values[crown], len(centre))[seen] / counts[seen]
    window = round(2 * path.width / _STRIDE)
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(level, window, "edge"), 2 * window + 1)
    values = values - np.interp(steps, seen, np.median(nearby, axis=1))
    profile = np.array([np.median(values[offsets == k]) for k in places])
    middle = int(np.abs(places).argmin())
    (first, fall_before), (last, fall_after) = _toe(profile[middle::-1]), _toe(profile[middle:])
    first, last = places[middle - first], places[middle + last]
    margin = max(1, 0.06 * (last - first))
    band = (offsets >= first - margin) & (offsets <= last + margin)
    contrast = (fall_before + fall_after) / 2
    # Lead stops far more radiation than the bead does.
    strokes = values - np.interp(offsets, places, profile) > max(0.8 * contrast, 8)
    words = cv2.morphologyEx(strokes.view(np.uint8), cv2.MORPH_CLOSE, _disc(0.5 * (last - first)))
    lead = (cv2.dilate(words, np.ones((3, 3), np.uint8)) > 0) & (np.abs(offsets) <= reach)
    return band, lead, float(last - first), contrast if min(fall_before, fall_after) > 0 else 0


def _toe(profile: np.ndarray) -> tuple[int, float]:
    """Going out from the crown: the knee where the bead meets the plate, and the fall to it."""
    peak = int(profile[: len(profile) // 2 + 1].argmax())
    tail = profile[peak:]
    sag = np.linspace(tail[0], tail[-1], len(tail)) - tail
    knee = int(sag.argmax()) if sag.max() > 0.05 * np.ptp(tail) else len(tail) - 1
    return peak + knee, float(tail[0] - tail[knee])
