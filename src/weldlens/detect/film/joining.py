"""Traces that are one flaw: the pieces of a broken line, and the pores of a cluster."""

import numpy as np

from weldlens.core.flaw_kinds import PLANAR, kind_of
from weldlens.detect.film.traces import Trace

_SAME_LINE = (
    ("crack", "lack-of-fusion", "lack-of-penetration", "slag"),
    ("undercut",),
    ("root-concavity", "lack-of-penetration"),
)
"""The network may name the pieces of one line differently within each of these families."""
_SHORTEST_GAP, _LONGEST_GAP = 20, 150
"""In a strip's pixels, so 1.6 and 12 mm at 80 µm. Between them, a line bridges its own length."""
_FEWEST_IN_CLUSTER = 5
_CLUSTER_GAP_DIAMETERS = 2.2


def _merged(traces: list[Trace], name: str) -> Trace:
    return Trace(
        [piece for trace in traces for piece in trace.pieces],
        np.sum([trace.votes for trace in traces], axis=0),
        max(trace.score for trace in traces),
        name,
        next((trace.note for trace in traces if trace.note), None),
    )


def _one_line(pieces: list[Trace], classes: tuple[str, ...], threshold: float) -> Trace:
    """Named by all its pieces. A planar flaw that is called never becomes a milder kind by joining one."""
    if len(pieces) == 1:
        return pieces[0]
    votes = np.sum([piece.votes for piece in pieces], axis=0)
    if any(piece.kind in PLANAR and piece.score >= threshold for piece in pieces):
        votes = votes * [kind_of(name) in PLANAR for name in classes]
    return _merged(pieces, classes[int(votes.argmax())] if votes.any() else pieces[0].name)


def _groups(count: int, pairs: list[tuple[int, int]]) -> list[list[int]]:
    """The sets of numbers below `count` that `pairs` connect."""
    group_of = np.arange(count)
    for one, other in pairs:
        group_of[group_of == group_of[other]] = group_of[one]
    return [np.flatnonzero(group_of == group).tolist() for group in np.unique(group_of)]


def box_gaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The clear distance in x and in y from one box to each of `boxes`."""
    return np.maximum(np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]), 0)


def _is_line(trace: Trace, threshold: float) -> bool:
    return trace.score > 0.6 * threshold and any(trace.kind in family for family in _SAME_LINE)


def joined_lines(traces: list[Trace], classes: tuple[str, ...], threshold: float) -> list[Trace]:
    """A doubtful piece counts where it continues a line that is called, and not by itself."""
    lines = [trace for trace in traces if _is_line(trace, threshold)]
    others = [trace for trace in traces if not _is_line(trace, threshold)]
    boxes = np.array([line.box for line in lines]).reshape(-1, 4)
    pairs = [
        (one, other)
        for one in range(len(lines))
        for other in np.flatnonzero(box_gaps(boxes[one], boxes).max(axis=1) < _LONGEST_GAP).tolist()
        if other > one and _continues(lines[one], lines[other])
    ]
    groups = _groups(len(lines), pairs)
    return others + [
        _one_line([lines[index] for index in group], classes, threshold) for group in groups
    ]


def _continues(one: Trace, other: Trace) -> bool:
    """Whether the shorter trace lies where the longer one was heading."""
    if not any(one.kind in family and other.kind in family for family in _SAME_LINE):
        return False
    if one.ridge and one.ridge == other.ridge and one.kind in PLANAR and other.kind in PLANAR:
        return True
    shorter, longer = sorted((one, other), key=lambda trace: trace.length)
    extent = longer.box[2:] - longer.box[:2]
    start, end = nearest_points(longer.points, shorter.points)
    gap = float(np.hypot(*(end - start)))
    if gap < 5:
        return True
    if longer.kind == "slag" or gap > np.clip(longer.length, _SHORTEST_GAP, _LONGEST_GAP):
        return False
    near = longer.points[np.hypot(*(longer.points - start).T) < 100]
    ahead = np.linalg.eigh(np.cov(near.T))[1][:, 1] if len(near) > 2 else np.array([1.0, 0])
    if extent[0] > 4 * extent[1]:
        ahead = np.array([1.0, 0])
    aside = np.array([-ahead[1], ahead[0]])
    is_lengthways = np.ptp(shorter.points @ ahead) > np.ptp(shorter.points @ aside)
    # A crack steps sideways between its strands; a machined edge does not.
    leeway = 4 + 0.04 * gap + (0.25 * min(gap, 20) if longer.kind == "crack" else 0)
    return is_lengthways and abs((end - start) @ aside) < leeway


def nearest_points(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point of each outline, as near to each other as a few steps to and fro can find."""
    start = one[np.square(one - other.mean(axis=0)).sum(axis=1).argmin()]
    for _ in range(2):
        end = other[np.square(other - start).sum(axis=1).argmin()]
        start = one[np.square(one - end).sum(axis=1).argmin()]
    return start, end


def clustered_pores(traces: list[Trace], threshold: float) -> list[Trace]:
    """A pore far larger than its neighbours stays apart, since rules limit the largest pore."""
    pores = [trace for trace in traces if trace.kind == "pore" and trace.score >= threshold]
    kept = [trace for trace in traces if trace.kind != "pore" or trace.score < threshold]
    boxes = np.array([pore.box for pore in pores]).reshape(-1, 4)
    diameters = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    pairs = []
    for one, diameter in enumerate(diameters):
        larger, smaller = np.maximum(diameters, diameter), np.minimum(diameters, diameter)
        is_near = np.hypot(*box_gaps(boxes[one], boxes).T) < _CLUSTER_GAP_DIAMETERS * larger
        pairs += [
            (one, other)
            for other in np.flatnonzero(is_near & (larger < 3 * smaller)).tolist()
            if other > one
        ]
    for group in _groups(len(pores), pairs):
        members = [pores[index] for index in group]
        kept += [_merged(members, "cluster")] if len(members) >= _FEWEST_IN_CLUSTER else members
    return kept
