"""From a weld's maps to its flaws: each region is outlined, scored and named."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from weldlens.core.card import FilmReading, Outlining
from weldlens.core.flaw_kinds import PLANAR, kind_of
from weldlens.detect.film.strip import CELL
from weldlens.detect.film.thinning import SHARP_LINE
from weldlens.detect.film.weld_maps import CLASS_CELL, FLAW_CELL, WeldMaps
from weldlens.detect.regions import components, peaks

_SHORTEST_LINE, _SHORTEST_CRACK, _SMALLEST_SWELLING = 20, 17, 5
"""In a strip's pixels. A crack across the weld is often shorter than any line along it."""
_MOST_VOTERS = 500
"""Of a region's pixels, so many are enough to name it."""
_LOWEST_SCORE = 0.3
_THIN_SCORE = 0.9
_THIN_NOTE = "The metal is plainly thinner here than round about."


@dataclass(frozen=True, eq=False)
class Trace:
    """One flaw on a strip, in one piece or several."""

    pieces: list[np.ndarray]
    """The (x, y) outline of each, in the strip's pixels."""
    votes: np.ndarray
    """For each class, its probability summed over the flaw's area."""
    score: float
    name: str
    note: str | None = None
    ridge: int = 0
    """Traces with the same number are linked by pixels that the network takes for a faint flaw."""

    @cached_property
    def kind(self) -> str | None:
        return kind_of(self.name)

    @cached_property
    def points(self) -> np.ndarray:
        return np.concatenate(self.pieces)

    @cached_property
    def box(self) -> np.ndarray:
        return np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.box[2:] - self.box[:2])))

    def share_of_votes(self, classes: tuple[str, ...]) -> float | None:
        """The probability of its name. A cluster has that of its pores."""
        if not self.votes.any():
            return None
        own = self.votes[classes.index(self.name)] if self.name in classes else self.votes.max()
        return float(own / self.votes.sum())


def traces_of(
    maps: WeldMaps,
    classes: tuple[str, ...],
    outlining: Outlining,
    reading: FilmReading,
    threshold: float,
) -> list[Trace]:
    """Every candidate, down to a low score."""
    thin = _thin_parts(maps, classes, threshold)
    regions = _regions(maps, classes, outlining, threshold)
    regions = [own for own in regions if not any(_is_part_of(own, part) for part in thin)]
    traces = [_as_spot(trace, classes) for trace in regions + thin]
    # Flaws come in families, so a faint line is likelier to be one in a weld that has a plain flaw.
    wary = [_favoured(trace, reading, most_odds=reading.lone_odds) for trace in traces]
    if all(trace.score < threshold for trace in wary):
        return wary
    return [_favoured(trace, reading) for trace in traces]


def _is_part_of(trace: Trace, whole: Trace) -> bool:
    is_inside = (trace.box[:2] >= whole.box[:2] - CELL) & (trace.box[2:] <= whole.box[2:] + CELL)
    return trace.kind == whole.kind and bool(is_inside.all())


def _trace(
    maps: WeldMaps, classes: tuple[str, ...], x: int, y: int, mask: np.ndarray, score: float
) -> Trace:
    """Of the pixels of `mask`, whose top left is at (x, y) of the strip."""
    rows, columns = np.nonzero(mask)
    area, some = len(rows), slice(None, None, len(rows) // _MOST_VOTERS + 1)
    rows, columns = rows[some], columns[some]
    logits = maps.classes[:, (rows + y) // CLASS_CELL, (columns + x) // CLASS_CELL]
    odds = np.exp(logits - logits.max(axis=0))
    votes = (odds / odds.sum(axis=0)).mean(axis=1) * area
    # On a grid twice as fine, the outline runs within a quarter of a pixel of the mask's edge.
    fine = cv2.resize(mask.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [(contour[:, 0] + 0.5) / 2 + (x, y) for contour in contours]
    return Trace(pieces, votes, score, classes[int(votes.argmax())])


def _regions(
    maps: WeldMaps, classes: tuple[str, ...], outlining: Outlining, threshold: float
) -> list[Trace]:
    flaw = cv2.resize(maps.flaw, None, fx=FLAW_CELL, fy=FLAW_CELL)
    regions = peaks(
        flaw,
        floor=int(255 * outlining.floor),
        share_of_peak=outlining.share_of_peak,
        min_area_px=outlining.min_area_px,
    )
    _, ridges = cv2.connectedComponents((maps.flaw > 255 * outlining.floor).view(np.uint8))
    traces = []
    for (x, y, mask), _ in regions:
        inside = flaw[y : y + mask.shape[0], x : x + mask.shape[1]][mask]
        # The mean of its surer half: the peak is high for doubtful regions too, and a rim is low.
        score = float(np.partition(inside, len(inside) // 2)[len(inside) // 2 :].mean()) / 255
        if score >= min(_LOWEST_SCORE, threshold):
            row, column = (np.argwhere(mask)[inside.argmax()] + np.array([y, x])) // FLAW_CELL
            trace = replace(
                _trace(maps, classes, x, y, mask, score), ridge=int(ridges[row, column])
            )
            traces += [trace, *_pores_on_line(trace, maps, classes, x, y, mask)]
    return traces


def _pores_on_line(
    line: Trace, maps: WeldMaps, classes: tuple[str, ...], x: int, y: int, mask: np.ndarray
) -> list[Trace]:
    """Round swellings of a line that the network names pores. Rules limit them too, so they are listed."""
    if line.kind not in PLANAR or min(mask.shape) < 2 * _SMALLEST_SWELLING:
        return []
    inwards = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    usual = float(np.median(inwards.max(axis=int(mask.shape[0] > mask.shape[1]))))
    radius = round(max(1.6 * usual, _SMALLEST_SWELLING))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    swellings = cv2.dilate((inwards > radius).view(np.uint8), disc)
    found = [
        _trace(maps, classes, x + left, y + top, own, line.score)
        for left, top, own in components(swellings)
    ]
    return [trace for trace in found if trace.kind == "pore"]


def _thin_parts(maps: WeldMaps, classes: tuple[str, ...], threshold: float) -> list[Trace]:
    """Those that the network has not called for the most part."""
    if not maps.thin.any():
        return []
    is_flaw = (maps.flaw > 255 * threshold).astype(np.float32)
    share = cv2.resize(is_flaw, maps.thin.shape[::-1], interpolation=cv2.INTER_AREA)
    called = cv2.dilate((share > 0.25).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    traces = []
    for x, y, mask in components(maps.thin):
        window = np.s_[y : y + mask.shape[0], x : x + mask.shape[1]]
        if called[window][mask].mean() < 0.5:
            pixels = cv2.resize(mask.astype(np.float32), None, fx=CELL, fy=CELL) > 0.5
            trace = _trace(maps, classes, CELL * x, CELL * y, pixels, max(_THIN_SCORE, threshold))
            is_sharp = (maps.thin[window][mask] == SHARP_LINE).mean() > 0.5
            kind = "crack" if is_sharp else _kind_of_thin_part(trace, maps)
            name = next((name for name in classes if kind_of(name) == kind), kind)
            traces.append(replace(trace, name=name, votes=np.zeros(len(classes)), note=_THIN_NOTE))
    return traces


def _kind_of_thin_part(trace: Trace, maps: WeldMaps) -> str:
    """By its place and shape, since the network has no opinion of what it did not see."""
    left, top, right, bottom = trace.box
    from_centre = abs(top + bottom - maps.strip.rows) / 2 / maps.strip.half_width
    if bottom - top > 2.5 * (right - left):
        return "crack"
    if maps.strip.axis.has_bead and from_centre > 0.5:
        return "crack" if from_centre > 1.1 else "undercut"
    if right - left > 8 * (bottom - top) and bottom - top < 0.5 * maps.strip.half_width:
        return "lack-of-penetration"
    return "root-concavity" if right - left > 2 * (bottom - top) else "burn-through"


def _favoured(trace: Trace, reading: FilmReading, most_odds: float = math.inf) -> Trace:
    """The more dangerous a kind of flaw is, the less evidence it is called on."""
    if trace.kind == "crack" and trace.length >= _SHORTEST_CRACK:
        odds = reading.crack_odds
    elif trace.kind in PLANAR and trace.length >= _SHORTEST_LINE:
        odds = reading.planar_odds
    else:
        return trace
    odds = min(odds, most_odds)
    return replace(trace, score=odds * trace.score / (odds * trace.score + 1 - trace.score))


def _as_spot(trace: Trace, classes: tuple[str, ...]) -> Trace:
    """A speck that is as wide as it is long shows no plane, so it gets its next likeliest name."""
    if trace.kind not in PLANAR or trace.length >= _SHORTEST_LINE:
        return trace
    shorter, longer = sorted(cv2.minAreaRect(trace.points.astype(np.float32))[1])
    if longer > 2 * shorter:
        return trace
    others = trace.votes * [kind_of(name) not in PLANAR for name in classes]
    return replace(trace, name=classes[int(others.argmax())]) if others.any() else trace
