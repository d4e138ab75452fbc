"""From a flaw's trace on a strip to its pixels in the picture, refined at full resolution."""

import cv2
import numpy as np

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.film.joining import box_gaps, nearest_points
from weldlens.detect.film.strip import Strip
from weldlens.detect.film.traces import Trace

_SUBPIXEL_BITS = 4
_PICTURE_EDGE = 8
"""In a strip's pixels: 0.6 mm at 80 µm."""
_EDGE_GRAINS = 1.75
"""A spot's edge is where it sinks into the grain, as an inspector would measure it."""
_FAINTEST_EDGE = 0.35
"""If that is above this share of its depth, the network outlines it better."""
_SPOTS = {"pore": (-1, 0.06), "metallic-inclusion": (1, 0.35)}
"""The kinds that are refined: whether each is more metal or less, and the least share of its depth
at which its edge is drawn. A bubble thins out to its rim, and a chip of tungsten does not."""


def indication_of(
    trace: Trace, strip: Strip, scan: Scan, sign: int, *, classes: tuple[str, ...], refine: bool
) -> Indication | None:
    """None if it is outside the picture, or is only the line along its very edge."""
    ends = np.cumsum([len(piece) for piece in trace.pieces])[:-1]
    points = strip.to_picture(trace.points) - 0.5
    pieces = np.split(points, ends)
    spot = _SPOTS.get(trace.kind or "") if refine else None
    rim = int(0.6 * np.ptp(points, axis=0).max() + 3 * strip.step + 2) if spot else 0
    left, top = np.maximum(np.floor(points.min(axis=0)).astype(int) - rim, 0).tolist()
    right, bottom = np.minimum(
        np.ceil(points.max(axis=0)).astype(int) + rim + 1, scan.shape[::-1]
    ).tolist()
    edge = _PICTURE_EDGE * strip.step
    is_on_edge = (points.max(axis=0) < edge) | (
        points.min(axis=0) > np.subtract(scan.shape[::-1], edge)
    )
    if left >= right or top >= bottom or is_on_edge.any():
        return None

    def fixed(places: np.ndarray) -> np.ndarray:
        return np.rint((places - (left, top)) * 2**_SUBPIXEL_BITS).astype(np.int32)

    mask = np.zeros((bottom - top, right - left), np.uint8)
    for piece in pieces:
        cv2.fillPoly(mask, [fixed(piece)], 1, shift=_SUBPIXEL_BITS)
    # A thread between the pieces makes one outline of them, and adds next to nothing to the area.
    cv2.polylines(
        mask, [fixed(thread) for thread in _threads(pieces)], False, 1, shift=_SUBPIXEL_BITS
    )
    if spot:
        mask = _refined(
            mask, scan.data[top:bottom, left:right], sign * spot[0], least_share=spot[1]
        )
    x, y, columns, rows = cv2.boundingRect(mask)
    if not columns:
        return None
    return Indication(
        trace.name,
        trace.score,
        left + x,
        top + y,
        mask[y : y + rows, x : x + columns] > 0,
        note=trace.note,
        class_probability=trace.share_of_votes(classes),
    )


def _threads(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """Short lines that connect all the pieces: each is tied to the nearest one already tied."""
    if len(pieces) == 1:
        return []
    boxes = np.array([np.r_[piece.min(axis=0), piece.max(axis=0)] for piece in pieces])
    distances, nearest = np.full(len(pieces), np.inf), np.zeros(len(pieces), int)
    is_loose, last, threads = np.arange(len(pieces)) > 0, 0, []
    while is_loose.any():
        gaps = np.hypot(*box_gaps(boxes[last], boxes).T)
        nearest[gaps < distances] = last
        distances = np.minimum(distances, gaps)
        last = int(np.where(is_loose, distances, np.inf).argmin())
        is_loose[last] = False
        threads.append(np.array(nearest_points(pieces[nearest[last]], pieces[last])))
    return threads


def _refined(mask: np.ndarray, pixels: np.ndarray, sign: int, *, least_share: float) -> np.ndarray:
    """The spot's own edge against the metal round it, where it is clear enough to have one."""
    radius = np.sqrt(np.count_nonzero(mask) / np.pi)
    distance = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    is_near = distance <= 0.6 * radius + 1
    around = ~is_near & (distance <= 1.1 * radius + 4)
    if np.count_nonzero(around) < 20 or not mask.any():
        return mask
    values = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.4 + 0.05 * radius) * sign
    y, x = (np.indices(mask.shape, np.float32) - np.float32(len(mask) / 2)) / np.float32(len(mask))
    # A bead is curved, so the metal round the spot is fitted by a quadratic surface.
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    known = terms[around]
    fit = np.linalg.solve(
        known.T @ known + 1e-4 * np.eye(6), known.T @ (values[around] - values[around][0])
    )
    depth = values - values[around][0] - terms @ fit
    inside = np.sort(depth[mask > 0])
    peak = float(inside[9 * len(inside) // 10])
    edge = max(_EDGE_GRAINS * float(depth[around].std()), least_share * peak)
    if edge > _FAINTEST_EDGE * peak:
        return mask
    # The opening cuts off the grains that happen to touch its rim.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(0.7 * radius) | 1,) * 2)
    _, labels = cv2.connectedComponents(
        cv2.morphologyEx(((depth > edge) & is_near).view(np.uint8), cv2.MORPH_OPEN, disc)
    )
    spot = labels == np.bincount(labels[mask > 0], minlength=2)[1:].argmax() + 1
    is_whole = np.count_nonzero(spot) > 0.35 * np.count_nonzero(mask)
    return spot.view(np.uint8) if is_whole else mask
