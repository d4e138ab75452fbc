"""Each call of any kind of model, in the one form that explainers take."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Indication, box_corners
from weldlens.core.scan import Scan
from weldlens.detect.classifier import TileClassifier, Window
from weldlens.detect.film.model import FilmModel
from weldlens.detect.film.strip import Straightened
from weldlens.detect.film.weld_maps import FLAW_CELL, strip_of
from weldlens.detect.model import Model
from weldlens.detect.preprocess import tile_source
from weldlens.detect.resampling import rescaled, rescaled_box
from weldlens.detect.segmenter import Segmenter
from weldlens.detect.tiling import ALIGNMENT
from weldlens.detect.tofd.model import TofdModel
from weldlens.detect.window import COLUMNS, ROWS, WindowClassifier, pooled
from weldlens.physics.ascan import signal

_CONTEXT_PX = 48
_TOFD_SOUND_COLUMNS = 150


@dataclass(frozen=True)
class Case:
    """One call, and the network's input that led to it."""

    name: str
    score: float
    box: tuple[int, int, int, int]
    """The part of the scan that `picture` shows; it may reach past the scan's edges."""
    picture: np.ndarray
    predict: Callable[[np.ndarray], np.ndarray]
    """From a stack of such pictures to the call's probability in each."""
    own_map: Callable[[], np.ndarray]
    """What the graph itself outputs: a classifier's Grad-CAM, a segmenter's probability."""
    focus: tuple[int, int, int, int] | None = None
    """The indication's box, if the call is one."""


def cases_of(model: Model, scan: Scan, listed: list[Indication]) -> Iterator[Case]:
    """Of the indications that `inspect` lists. A scan that is one tile gives its class, even `sound`."""
    if not isinstance(model, TileClassifier):
        return cases_at(model, scan, listed)
    learnt = model.as_learnt(scan)
    return _restored(_tile_cases(model, learnt), learnt, scan)


def cases_at(model: Model, scan: Scan, calls: list[Indication]) -> Iterator[Case]:
    """For indications that are already known."""
    learnt = model.as_learnt(scan)
    return _restored(
        _cases_at(model, learnt, [rescaled(call, scan.shape, learnt.shape) for call in calls]),
        learnt,
        scan,
    )


def _restored(cases: Iterator[Case], learnt: Scan, scan: Scan) -> Iterator[Case]:
    for case in cases:
        focus = case.focus and rescaled_box(case.focus, learnt.shape, scan.shape)
        yield replace(case, box=rescaled_box(case.box, learnt.shape, scan.shape), focus=focus)


def _tile_cases(model: TileClassifier, scan: Scan) -> Iterator[Case]:
    """A call covers several tiles, and the one that scored best explains it."""
    if model.is_one_tile(scan):
        whole = slice(0, scan.shape[0]), slice(0, scan.shape[1])
        yield tile_case(model, model.input_of(scan, whole), whole)
        return
    for found, (best, *_) in model.slide(scan):
        if found.score >= model.threshold:
            yield tile_case(model, model.input_of(scan, best), best, found.name, found.box)


def _cases_at(model: Model, scan: Scan, calls: list[Indication]) -> Iterator[Case]:
    if isinstance(model, TileClassifier):
        for found in calls:
            window = model.window_at(scan, found)
            name = found.name if found.name in model.classes else None
            yield tile_case(model, model.input_of(scan, window), window, name, found.box)
    elif isinstance(model, FilmModel):
        yield from (_film_case(model, scan, found) for found in calls)
    elif isinstance(model, TofdModel):
        yield from (_tofd_case(model, scan, found) for found in calls)
    elif isinstance(model, Segmenter):
        source = tile_source(scan, model.card)
        yield from (_segment_case(model, source.tile, found) for found in calls)
    else:
        assert isinstance(model, WindowClassifier) and model.card.gate
        level = pooled(scan, model.card.gate)
        yield from (_window_case(model, level, found) for found in calls)


def tile_case(
    model: TileClassifier,
    picture: np.ndarray,
    window: Window,
    name: str | None = None,
    focus: tuple[int, int, int, int] | None = None,
) -> Case:
    """Of the class `name`, or else of the likeliest."""
    picture = picture.astype(np.float32)
    (probabilities,), (maps,) = model.network(picture[None])
    index = model.classes.index(name) if name else int(probabilities.argmax())
    rows, columns = window
    return Case(
        model.classes[index],
        float(probabilities[index]),
        (columns.start, rows.start, columns.stop, rows.stop),
        picture,
        lambda pictures: model.probabilities(pictures)[:, index],
        lambda: cv2.resize(maps[index], picture.shape[::-1]),
        focus,
    )


def _segment_case(model: Segmenter, tile: Callable[..., np.ndarray], found: Indication) -> Case:
    tiling = model.card.tiling
    assert tiling is not None
    largest, (x0, y0, x1, y1) = np.array([tiling.rows, tiling.columns]), found.box
    # On the grid that the whole scan was read on, so that the network sees the flaw as it did.
    low = (np.array([y0, x0]) - _CONTEXT_PX).clip(0) // ALIGNMENT * ALIGNMENT
    size = -((np.array([y1, x1]) + _CONTEXT_PX - low) // -ALIGNMENT) * ALIGNMENT
    if tiling.fixed or (size > largest).any():
        ys, xs = np.nonzero(found.mask)
        middle = np.array([y0 + ys[len(ys) // 2], x0 + xs[len(xs) // 2]])
        size = largest if tiling.fixed else np.minimum(size, largest)
        low = (middle - size // 2 + ALIGNMENT // 2).clip(0) // ALIGNMENT * ALIGNMENT
    (top, left), (rows, columns) = low.tolist(), size.tolist()
    picture = tile(top, left, rows, columns)
    shift = np.array([[1.0, 0, x0 - left], [0, 1, y0 - top]])
    inside = cv2.warpAffine(found.mask.astype(np.uint8), shift, (columns, rows)) > 0

    def flaw(picture: np.ndarray) -> np.ndarray:
        return model.network(picture[None])[0][0, 0]

    def predict(pictures: np.ndarray) -> np.ndarray:
        return np.array([flaw(changed)[inside].mean() for changed in pictures])

    box = left, top, left + columns, top + rows
    return Case(found.name, found.score, box, picture, predict, lambda: flaw(picture), found.box)


def _film_case(model: FilmModel, scan: Scan, found: Indication) -> Case:
    """The picture is the film round the call. The network reads it laid straight, as it did."""
    layout, (x0, y0, x1, y1) = model.layout(scan), found.box
    corners = box_corners(found.box)
    whole = strip_of(scan, layout.weld_at(corners), model.reading)
    along = whole.from_picture(corners)[:, 0]
    first = max(int(along.min() - 2 * _CONTEXT_PX) // ALIGNMENT * ALIGNMENT, 0)
    last = along.max() + 2 * _CONTEXT_PX
    strip = whole.part(first, max(math.ceil((last - first) / ALIGNMENT), 1) * ALIGNMENT)
    original = Straightened.of(scan.data, strip, layout.sign)

    reach = round(_CONTEXT_PX * strip.step)
    left, top = max(x0 - reach, 0), max(y0 - reach, 0)
    right, bottom = min(x1 + reach, scan.shape[1]), min(y1 + reach, scan.shape[0])
    size = [max(round(side / strip.step), 1) for side in (right - left, bottom - top)]

    def shrunk(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_AREA)

    def laid_straight(values: np.ndarray, cell: int = 1) -> np.ndarray:
        x, y = strip.grid(cell)
        return cv2.remap(
            values,
            (x - left) * (size[0] / (right - left)) - 0.5,
            (y - top) * (size[1] / (bottom - top)) - 0.5,
            cv2.INTER_LINEAR,
        )

    picture = shrunk(scan.data[top:bottom, left:right]) * layout.sign
    mask = np.pad(found.mask, ((y0 - top, bottom - y1), (x0 - left, right - x1)))
    inside = laid_straight(shrunk(mask), FLAW_CELL) + 1e-9

    def flaw(changed: np.ndarray) -> np.ndarray:
        straightened = replace(original, pixels=original.pixels + laid_straight(changed - picture))
        # Hiding a part smooths its grain, which must not pass for a less noisy film.
        return model.flaw_network(*straightened.network_input(original.noise))[0]

    def predict(pictures: np.ndarray) -> np.ndarray:
        return np.array([np.average(flaw(changed), weights=inside) for changed in pictures])

    def probability() -> np.ndarray:
        rows, columns = np.indices(picture.shape).reshape(2, -1) + 0.5
        points = np.c_[
            columns * (right - left) / size[0] + left, rows * (bottom - top) / size[1] + top
        ]
        places = (strip.from_picture(points) / FLAW_CELL - 0.5).astype(np.float32)
        return cv2.remap(flaw(picture), places.reshape(*picture.shape, 2), None, cv2.INTER_LINEAR)

    return Case(
        found.name,
        found.score,
        (left, top, right, bottom),
        picture,
        predict,
        probability,
        found.box,
    )


def _tofd_case(model: TofdModel, scan: Scan, found: Indication) -> Case:
    """The picture is every row of the call's columns, since its shadow on a landmark counts too."""
    x0, _, x1, _ = found.box
    left, right = max(x0 - _CONTEXT_PX, 0), min(x1 + _CONTEXT_PX, scan.shape[1])
    # The sound metal on each side tells the network what is usual.
    read = slice(max(left - _TOFD_SOUND_COLUMNS, 0), right + _TOFD_SOUND_COLUMNS)
    values, shown = signal(scan)[:, read], slice(left - read.start, right - read.start)

    def flaw(changed: np.ndarray) -> np.ndarray:
        data = values.copy()
        data[:, shown] = changed
        part = replace(scan, data=data, amplitude=None, valid=scan.valid_columns[read])
        return model.flaw_map(part).flaw[:, shown] / np.float32(255)

    def predict(pictures: np.ndarray) -> np.ndarray:
        inside = found.window[0], slice(x0 - left, x1 - left)
        return np.array([flaw(changed)[inside][found.mask].mean() for changed in pictures])

    picture, box = values[:, shown].copy(), (left, 0, right, scan.shape[0])
    return Case(found.name, found.score, box, picture, predict, lambda: flaw(picture), found.box)


def _window_case(model: WindowClassifier, level: np.ndarray, found: Indication) -> Case:
    """Over every window of the call. A window's Grad-CAM is drawn at its centre column."""
    gate, half, (x0, _, x1, _) = model.card.gate, COLUMNS // 2, found.box
    assert gate is not None
    picture = np.ascontiguousarray(level[:, x0 : x1 + COLUMNS - 1])

    def predict(pictures: np.ndarray) -> np.ndarray:
        return np.array([model.network(changed[None])[0].mean() for changed in pictures])

    def gradcam() -> np.ndarray:
        _, _, *maps = model.network(picture[None])
        if not maps:
            raise WeldlensError(
                "This model's graph has no Grad-CAM output. Use --method lime, or train it again."
            )
        return np.pad(cv2.resize(maps[0][0, 0], (x1 - x0, ROWS)), ((0, 0), (half, half - 1)))

    box = x0 - half, gate.start, x1 + half - 1, gate.start + ROWS * gate.pool
    return Case(found.name, found.score, box, picture, predict, gradcam, found.box)
