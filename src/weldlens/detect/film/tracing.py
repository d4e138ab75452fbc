"""From a map of where weld metal is, to the centreline and the width of each weld."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.weld_axis import WeldAxis, is_in_picture

_MOST_WELDS = 8
_SURE = 0.7
"""The least mean probability of a bead. Without one so sure, the whole part is inspected."""
_SHORTEST_SHARE = 0.2
"""A bead is at least this share of the picture's shorter side long."""
_COVERED_WIDTHS = 0.72
"""Weld metal within this many widths of a traced centreline belongs to that weld."""
_STATIONS = 96
"""How many cross-sections of a bead are measured."""
_POINTS = 65


@dataclass(frozen=True)
class _Sections:
    """Each stretch of weld metal that some lines across the picture meet, in the map's cells."""

    station: np.ndarray
    along: np.ndarray
    first: np.ndarray
    last: np.ndarray
    is_cut: np.ndarray
    """It ends at the picture's edge or a border, so its middle may not be the bead's."""

    @property
    def width(self) -> np.ndarray:
        return self.last - self.first

    @property
    def middle(self) -> np.ndarray:
        return (self.first + self.last) / 2


def trace_welds(weld: np.ndarray, outside: np.ndarray, shape: tuple[int, int]) -> list[WeldAxis]:
    """The welds in a picture of `shape`, from coarse maps of it: a probability and a mask.

    One weld after another is traced, until no sizeable piece of weld metal is left over.
    """
    cell = math.sqrt(shape[0] * shape[1] / weld.size) / 2
    size = max(round(shape[1] / cell), 2), max(round(shape[0] / cell), 2)
    left = cv2.resize(weld, size)
    on_part = cv2.resize(outside.astype(np.float32), size) < 0.5
    taken = np.zeros(left.shape, np.uint8)
    welds: list[WeldAxis] = []
    for _ in range(2 * _MOST_WELDS):
        piece = _largest_piece(left)
        if piece is None or len(welds) == _MOST_WELDS:
            break
        axis = _trace(left, piece, on_part, taken) if left[piece].mean() > _SURE else None
        if axis is None or (welds and _is_stray(axis, left, taken, welds[0].width_px / cell)):
            left[piece] = 0
            continue
        band = axis.band(*axis.reach(left.shape), _COVERED_WIDTHS * axis.width_px)
        cv2.fillPoly(taken, [np.rint(band - 0.5).astype(np.int32)], 1)
        left[taken > 0] = 0
        zoom = np.divide(shape[::-1], size)
        welds.append(WeldAxis(axis.points * zoom, axis.width_px * cell, axis.start_px * cell))
    return welds or [_whole_part(on_part, shape)]


def _is_stray(axis: WeldAxis, weld: np.ndarray, taken: np.ndarray, first_width: float) -> bool:
    """A further weld must show over much of its length, and be more than a sliver beside another."""
    along = np.linspace(axis.start_px, axis.end_px, _POINTS)
    shows = axis.sample(weld, along, np.zeros(1))[0] > 0.5
    beside = axis.sample(
        taken, along, np.array([-1, 1]) * (0.5 * axis.width_px + 0.15 * first_width)
    )[0]
    is_sliver = axis.width_px < 0.45 * first_width and beside.any(axis=0).mean() > 0.4
    return bool(is_sliver or shows.mean() < 0.4)


def _largest_piece(weld: np.ndarray) -> np.ndarray | None:
    # The opening takes away the slivers that a traced bead leaves along its toes.
    metal = cv2.morphologyEx((weld > 0.5).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(metal)
    lengths = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    areas = stats[:, cv2.CC_STAT_AREA] * (lengths > _SHORTEST_SHARE * min(weld.shape))
    areas[0] = 0
    return labels == areas.argmax() if areas.any() else None


def _direction(piece: np.ndarray) -> np.ndarray:
    """The unit vector along which most of the piece's edges run: rightwards, or else downwards."""
    down, along = np.gradient(cv2.GaussianBlur(piece.astype(np.float32), (0, 0), 2))
    strength = np.hypot(down, along)
    edge = strength > 0.05
    degrees = np.rint(np.degrees(np.arctan2(-along[edge], down[edge]))).astype(int) % 180
    votes = np.bincount(degrees, strength[edge], 180)
    # A bead that fills its picture has no edges, and is taken to run along the longer side.
    votes[0] += 0.1 * piece.shape[1]
    apart = np.radians(np.arange(180)[:, None] - np.arange(180))
    angle = math.radians(int((np.exp(6 * np.cos(2 * apart)) @ votes).argmax()))
    ahead = np.array([math.cos(angle), math.sin(angle)])
    leading = int(abs(ahead[1]) > 1.2 * abs(ahead[0]))
    return ahead * np.sign(ahead[leading])


def _trace(
    weld: np.ndarray, piece: np.ndarray, on_part: np.ndarray, taken: np.ndarray
) -> WeldAxis | None:
    """The weld that runs through `piece`, in cells. It goes on across gaps in the bead."""
    ahead = _direction(piece)
    middle = np.array(weld.shape[::-1]) / 2
    ruler = WeldAxis(np.array([middle, middle + ahead]), 0)
    half_length, half_height = np.abs([ahead, ahead[::-1]]) @ middle
    sections = _sections(ruler, weld > 0.5, on_part, half_length, half_height)
    in_piece = _lookup(piece, ruler.to_picture(sections.along, sections.middle))
    if in_piece.sum() < 3:
        return None
    uncut = in_piece & ~sections.is_cut
    usual = float(
        np.median(sections.width[uncut if 3 * uncut.sum() > in_piece.sum() else in_piece])
    )
    followed = _follow(sections, in_piece, usual)
    widths = sections.width[followed]
    plain = followed[(widths > 0.6 * usual) & (widths < 1.45 * usual)]
    if 3 * (~sections.is_cut[plain]).sum() > len(plain):
        plain = plain[~sections.is_cut[plain]]
    if len(plain) < 3:
        return None
    width = float(np.percentile(sections.width[plain], 60))
    if np.ptp(sections.along[followed]) < min(1.5 * width, 0.7 * min(weld.shape)):
        return None

    along = np.arange(-half_length, half_length, 0.25)
    points = ruler.to_picture(
        along, _centreline(sections.along[plain], sections.middle[plain], width, along)
    )
    seen = np.searchsorted(along, [sections.along[plain].min(), sections.along[plain].max()])
    first, last = _extent(_lookup(on_part & (taken == 0), points), *seen)
    # The weld's zero is where its centreline meets the picture's edge, whatever lies there.
    edge = _extent(_lookup(np.ones_like(on_part), points), *seen)[0]
    start = float(np.hypot(*np.diff(points[min(edge, first) : first + 1], axis=0).T).sum())
    kept = np.unique(np.rint(np.linspace(first, last, _POINTS)).astype(int))
    return WeldAxis(points[kept], width, start)


def _lookup(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The mask at each point, and false beyond its edges."""
    columns, rows = np.floor(points).astype(int).T
    inside = is_in_picture(columns, rows, mask.shape)
    return inside & mask[rows * inside, columns * inside]


def _sections(
    ruler: WeldAxis, metal: np.ndarray, on_part: np.ndarray, half_length: float, half_height: float
) -> _Sections:
    stations = int(max(_STATIONS, half_length / 8))
    along = (np.arange(stations) + 0.5) * (2 * half_length / stations) - half_length
    across = np.arange(-half_height - 2, half_height + 3)
    shown, inside = ruler.sample(metal, along, across)
    beyond = ~(inside & ruler.sample(on_part, along, across)[0])
    changes = np.diff((shown & inside).T, axis=1)
    station, row = np.nonzero(changes)
    station, first, last = station[::2], row[::2], row[1::2]
    is_cut = beyond[first - 1, station] | beyond[(last + 2).clip(max=len(across) - 1), station]
    return _Sections(station, along[station], across[first] + 0.5, across[last] + 0.5, is_cut)


def _follow(sections: _Sections, in_piece: np.ndarray, usual: float) -> np.ndarray:
    """The sections of one bead, found by walking both ways from an ordinary one near its middle."""
    from_middle = np.abs(sections.along - np.median(sections.along[in_piece]))
    oddness = from_middle + 8 * np.abs(sections.width - usual)
    seed = int(np.where(in_piece, oddness, np.inf).argmin())
    followed = [seed]
    own = int(sections.station[seed])
    for stations in (range(own + 1, sections.station.max() + 1), range(own - 1, -1, -1)):
        centre = sections.middle[seed]
        for station in stations:
            start, stop = np.searchsorted(sections.station, [station, station + 1])
            firsts, lasts = sections.first[start:stop], sections.last[start:stop]
            shared = np.minimum(lasts, centre + usual / 2) - np.maximum(firsts, centre - usual / 2)
            if len(shared) and shared.max() > 0:
                best = int(shared.argmax())
                followed.append(start + best)
                # At a junction the section is wide, and the bead keeps its course within it.
                half = min(usual, lasts[best] - firsts[best]) / 2
                centre = min(max(centre, firsts[best] + half), lasts[best] - half)
    return np.sort(followed)


def _centreline(
    along: np.ndarray, middle: np.ndarray, width: float, places: np.ndarray
) -> np.ndarray:
    """A smooth curve through the sections' middles, which goes straight on beyond them."""
    widths_long = np.ptp(along) / width
    degree = int(min(1 + widths_long / 2.5, 4 + widths_long / 25, len(along) / 4, 10)) or 1
    curve = np.polynomial.Chebyshev.fit(along, middle, degree)
    for _ in range(2):
        weights = 1 / (1 + ((middle - curve(along)) / (0.05 * width + 0.7)) ** 2)
        curve = np.polynomial.Chebyshev.fit(along, middle, degree, w=np.sqrt(weights))
    inner = places.clip(along.min(), along.max())
    # The chord of the last stretch is a steadier guide than a polynomial's slope at its end.
    back = np.sign(places - inner) * 0.15 * np.ptp(along)
    return curve(inner) + (curve(inner) - curve(inner - back)) * np.abs(places - inner) / (
        0.15 * np.ptp(along)
    )


def _extent(is_open: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """From `first` and `last` outwards, as far as `is_open` holds."""
    closed = np.flatnonzero(~is_open)
    before, after = closed[closed < first], closed[closed > last]
    return int(before[-1]) + 1 if len(before) else 0, int(after[0]) - 1 if len(after) else len(
        is_open
    ) - 1


def _whole_part(on_part: np.ndarray, shape: tuple[int, int]) -> WeldAxis:
    """An axis along the picture's longer side, as wide as the picture."""
    columns = np.flatnonzero(on_part.mean(axis=0) > 0.1)
    shares = (columns[[0, -1]] + (0, 1)) / on_part.shape[1] if len(columns) else np.array([0, 1])
    first, last = (shares * shape[1]).tolist()
    return WeldAxis(
        np.array([[first, shape[0] / 2], [last, shape[0] / 2]]), shape[0], first, has_bead=False
    )
