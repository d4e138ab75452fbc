"""The threshold detector for radiographs: round and linear contrast against noise, in the weld.

A flaw must differ from the metal on *both* sides of it. That leaves out the weld's toes, film
edges and the flanks of IQI wires, which all fool a curvature filter.
"""

import math
from functools import cache

import cv2
import numpy as np

from weldlens.core.indication import Findings, Gap, Indication
from weldlens.core.scan import Scan
from weldlens.detect.regions import components, peaks, score_of
from weldlens.detect.tiling import spans
from weldlens.physics.noise import scan_noise
from weldlens.physics.weld import Weld, find_weld

# In robust standard deviations of each filter's own response within the weld.
_ROUND_THRESHOLD = 5.5
_LINEAR_THRESHOLD = 4.2
_CANDIDATE_SHARE = 0.7
_LEVELS = 3
"""Half, quarter and eighth resolution. Distances below are in a level's own pixels."""
_SIDE = 3
_HALF_LINE = 5
_ANGLES = np.linspace(0, np.pi, 12, endpoint=False)
_TILE, _OVERLAP = 640, 96
_MARGIN = 40
_SPOT_HALO_PX = 60
"""At the coarser levels, a strong spot alone answers as a line up to this long."""


def find_radiographic(scan: Scan) -> Findings:
    noise = scan_noise(scan)
    weld = find_weld(scan.data, noise)
    if weld is None:
        return Findings(
            unassessed="No weld band was found. The threshold detector needs plate on both sides "
            "of the weld; a trained model does not."
        )
    spots, lines = _ratio_maps(scan.data, weld, noise)
    y, x = (part.start for part in weld.film)
    return Findings(
        _without_repeats(
            _indications(lines, "linear", x, y, share_of_peak=0.2, min_length_px=30),
            _indications(spots, "round", x, y, share_of_peak=0.35, min_length_px=0),
        ),
        gaps=_under_lead(weld),
    )


def _under_lead(weld: Weld) -> list[Gap]:
    """Lead on the bead itself; the mask's rim is plate."""
    bead = cv2.erode(weld.mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    boxes = (
        np.array([x, y, x + k.shape[1], y + len(k)]) * weld.cell
        for x, y, k in components(bead & weld.lead)
    )
    return [Gap(tuple(box.tolist()), "under a lead marker") for box in boxes]


def _ratio_maps(data: np.ndarray, weld: Weld, noise: float) -> np.ndarray:
    """Round and linear contrast over their thresholds, on the film, at half resolution."""
    data = data[weld.film]
    y, x = (np.arange(part.start + 1, part.stop, 2) // weld.cell for part in weld.film)
    inside, lead = (
        mask.view(np.uint8).take(y, axis=0, mode="clip").take(x, axis=1, mode="clip")
        for mask in (weld.mask, weld.lead)
    )
    left, top, across, down = cv2.boundingRect(inside)
    ratios = np.zeros((2, *inside.shape), np.float16)
    for row in spans(down, size=_TILE, overlap=_OVERLAP):
        for column in spans(across, size=_TILE, overlap=_OVERLAP):
            y0, x0 = top + row.start, left + column.start
            y1, x1 = min(y0 + row.size, len(y)), min(x0 + column.size, len(x))
            if not inside[y0:y1, x0:x1].any():
                continue
            # With a margin, so that the filters see the real plate beside the weld.
            v, u = max(y0 - _MARGIN, 0), max(x0 - _MARGIN, 0)
            wide = np.s_[v : y1 + _MARGIN, u : x1 + _MARGIN]
            height, width = inside[wide].shape
            pixels = data[2 * v : 2 * (v + height), 2 * u : 2 * (u + width)]
            tile = _tile_ratios(pixels * np.float32(-weld.sign / noise), inside[wide], lead[wide])
            weights = np.outer(row.weights, column.weights)[: y1 - y0, : x1 - x0]
            ratios[:, y0:y1, x0:x1] += tile[:, y0 - v : y1 - v, x0 - u : x1 - u] * weights
    return ratios


def _tile_ratios(pixels: np.ndarray, inside: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """`pixels` is in units of noise with flaws positive; the masks are at half its resolution."""
    best = np.zeros((2, *inside.shape), np.float32)
    reach = np.ones((2 * _SIDE + 3,) * 2, np.uint8)
    for level in range(_LEVELS):
        if min(pixels.shape) < 8 * _SIDE:
            break
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if level:
            # At these sizes IQI wires are thin enough to close over. Left in, they would pass for
            # one side of a flaw, and raise the spread that real flaws are judged against.
            pixels = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        weld, hidden = (cv2.resize(mask, pixels.shape[::-1]) for mask in (inside, lead))
        # A filter whose side rests on lead, or off the film, sees a false contrast.
        region = weld > cv2.dilate(hidden, reach, borderType=cv2.BORDER_CONSTANT, borderValue=1)
        places = np.flatnonzero(region)
        if len(places) < 50:
            break
        places = places[:: len(places) // 3000 + 1]
        # Burnt-out areas have no grain of their own to be judged against.
        floor = 0.12 / 2**level
        smooth = cv2.GaussianBlur(pixels, (0, 0), 1.0)
        for kind, measure in enumerate((_round, _linear)):
            ratio = cv2.resize(measure(smooth, places, floor) * region, inside.shape[::-1])
            np.maximum(best[kind], ratio, out=best[kind])
    return best.clip(max=1000)


def _either_side(values: np.ndarray, angle: float, distance: int) -> tuple[np.ndarray, np.ndarray]:
    dy, dx = round(distance * math.sin(angle)), round(distance * math.cos(angle))
    padded = cv2.copyMakeBorder(values, *(distance,) * 4, cv2.BORDER_REPLICATE)
    height, width = values.shape
    return (
        padded[distance + dy :, distance + dx :][:height, :width],
        padded[distance - dy :, distance - dx :][:height, :width],
    )


def _spread(rise: np.ndarray) -> float:
    """A standard deviation that flaws hardly raise, but ripples and the root bead do.

    Flaws lie in one tail only, so the other tail shows what the bead's own texture can do.
    """
    return max(1.48 * float(np.median(np.abs(rise))), -float(np.percentile(rise, 8)) / 1.4)


def _round(smooth: np.ndarray, places: np.ndarray, floor: float) -> np.ndarray:
    """A spot stands out in every direction, which a line or an edge does not."""
    rises, spreads = [], []
    for angle in _ANGLES[::3]:
        left, right = _either_side(smooth, angle, _SIDE)
        rise = smooth - (left + right) / 2
        spreads.append(_spread(rise.take(places)))
        rises.append(rise - 0.35 * cv2.absdiff(left, right))
    return np.minimum.reduce(rises) / np.float32(max(min(spreads), floor) * _ROUND_THRESHOLD)


def _linear(smooth: np.ndarray, places: np.ndarray, floor: float) -> np.ndarray:
    """A line stands out across itself, for some way in both directions along itself."""
    best = np.zeros_like(smooth)
    for angle in _ANGLES:
        along = cv2.filter2D(smooth, -1, _stroke(angle))
        left, right = _either_side(along, angle + np.pi / 2, _SIDE)
        spread = max(_spread((along - (left + right) / 2).take(places)), floor / 2)
        # Beside a wire one side is met for free, and grain alone could meet the other.
        across = along - np.maximum(left, right) - 0.05 * cv2.absdiff(left, right)
        ahead, behind = _either_side(across, angle, _HALF_LINE)
        rise = np.minimum((ahead + behind) / 2, 1.5 * np.minimum(ahead, behind))
        np.maximum(best, rise / np.float32(spread * _LINEAR_THRESHOLD), out=best)
    return best


@cache
def _stroke(angle: float) -> np.ndarray:
    """A kernel that averages seven pixels along a direction."""
    kernel = np.zeros((7, 7), np.float32)
    for step in range(-3, 4):
        kernel[3 + round(step * math.sin(angle)), 3 + round(step * math.cos(angle))] += 1 / 7
    return kernel


def _indications(
    ratio: np.ndarray, name: str, left: int, top: int, *, share_of_peak: float, min_length_px: int
) -> list[Indication]:
    found = []
    for (x, y, mask), peak in peaks(ratio, floor=0.45, share_of_peak=share_of_peak):
        if peak > _CANDIDATE_SHARE and 2 * math.hypot(*mask.shape) >= min_length_px:
            full = mask.repeat(2, axis=0).repeat(2, axis=1)
            found.append(Indication(name, score_of(peak), left + 2 * x, top + 2 * y, full))
    return found


def _without_repeats(lines: list[Indication], spots: list[Indication]) -> list[Indication]:
    """A row of pores also answers as a line, and a line's knots and ends as spots."""
    boxes = np.array([k.box for k in spots], int).reshape(-1, 4)
    scores = np.array([k.score for k in spots])
    free, kept = np.ones(len(spots), bool), []
    for line in lines:
        near = cv2.dilate(np.pad(line.mask, 12).view(np.uint8), np.ones((25, 25), np.uint8)) > 0
        x, y = ((boxes[:, :2] + boxes[:, 2:]) // 2 - (line.x - 12, line.y - 12)).T
        on = (x >= 0) & (y >= 0) & (x < near.shape[1]) & (y < near.shape[0])
        on[on] = near[y[on], x[on]]
        stronger = on & (scores > line.score)
        spotted = np.hypot(*(boxes[stronger, 2:] - boxes[stronger, :2]).T).sum()
        length = math.hypot(*line.mask.shape)
        if spotted < 0.4 * length and not (spotted and length < _SPOT_HALO_PX):
            kept.append(line)
            free &= ~on | (stronger if line.score < 0.5 else False)
    return kept + [spot for spot, is_free in zip(spots, free, strict=True) if is_free]
