"""Cutting flaws into a bead: how deep each is, where it lies, and which pixels are its label."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.synth.films.beads import Bead
from weldlens.synth.films.fields import Random, blurred, log_uniform, overlap
from weldlens.synth.films.flaws import SHAPES, Shape, Site

_FAINTEST_LINE = 0.45
"""In grains. The eye follows a long line that is about this deep."""
_SEEN_LENGTH_PX = 240
"""A line is seen by this much of its length at a time."""
_OUTLINE_SHARE = 0.33
"""A label ends where the flaw falls to this share of its depth nearby."""
_ATTEMPTS = 12


@dataclass(frozen=True)
class Cutting:
    """How the flaws of one film are cut."""

    zoom: float = 1.0
    """Pixels to each 80 µm."""
    unsharpness_px: float = 0.7
    noise: float = 1.0
    """Of one pixel, in grains."""
    contrast: tuple[float, float] | None = None
    """A range of depths over the noise, in place of each kind's own range from the faintest up."""
    apart_px: int = 0
    """Above 0, each flaw lies whole on the film and this far from the others."""


def cut_flaws(
    rng: Random, bead: Bead, kinds: list[str], cutting: Cutting, numbers: np.ndarray, first: int
) -> None:
    """Take each flaw out of `bead.metal`, and paint its number, from `first`, on `numbers`."""
    length = bead.metal.shape[1]
    longest = 0.45 * length if cutting.apart_px else 1.5 * length
    site = Site(bead.style.width_px, bead.style.height, longest, cutting.zoom)
    for number, kind in enumerate(kinds, start=first):
        for _ in range(_ATTEMPTS):
            if _try_to_cut(rng, bead, SHAPES[kind](rng, site), cutting, numbers, number):
                break


def _try_to_cut(
    rng: Random, bead: Bead, shape: Shape, cutting: Cutting, numbers: np.ndarray, number: int
) -> bool:
    loss = np.pad(shape.loss, 5)
    length, columns = bead.metal.shape[1], loss.shape[1]
    if cutting.apart_px:
        x = int(rng.uniform(0.06 * length, max(0.94 * length - columns, 0.06 * length)))
    else:
        x = int(rng.uniform(0, length) - columns / 2)
    loss, y = _laid_along(bead, shape, loss, x)
    on_bead, on_loss = overlap(bead.metal.shape, loss.shape, x, y)
    loss = loss[on_loss]
    if min(loss.shape) < 3 or loss.max() < 0.2:
        return False
    seen = blurred(loss, cutting.unsharpness_px)
    thickness = 2 * float(
        cv2.distanceTransform((seen > 0.4 * seen.max()).view(np.uint8), cv2.DIST_L1, 3).max()
    )
    thickness = min(thickness, *seen.shape)
    faintest = _faintest(seen, thickness, bead.metal[on_bead], shape.least_signal * cutting.noise)
    depth = _depth(rng, shape, cutting, faintest)
    if shape.below_parent:
        core = seen > 0.6 * seen.max()
        depth = max(depth, (float(np.median(bead.metal[on_bead][core])) * 1.1 + 3) / 0.75)

    reach = int(thickness) + 5
    nearby_peak = cv2.dilate(seen, np.ones((reach, reach), np.uint8))
    label = (seen > _OUTLINE_SHARE * nearby_peak) & (
        nearby_peak * depth > 0.55 * faintest * seen.max()
    )
    label &= nearby_peak > 0.05
    if not label.any() or (cutting.apart_px and _is_crowded(numbers, on_bead, cutting.apart_px)):
        return False
    bead.metal[on_bead] -= loss * np.float32(np.sign(shape.deepest) * depth)
    numbers[on_bead][label] = number
    return True


def _laid_along(bead: Bead, shape: Shape, loss: np.ndarray, x: int) -> tuple[np.ndarray, int]:
    """The flaw, bent to follow the edge that it lies on, and the row of its top."""
    middle_row = len(bead.metal) / 2
    if shape.follows is None:
        return loss, round(middle_row + shape.across * bead.style.width_px / 2 - len(loss) / 2)
    edges = bead.toes if shape.follows == "toe" else bead.root_edges
    path = edges[int(shape.across > 0)].take(np.arange(x, x + loss.shape[1]), mode="clip")
    rows = np.arange(len(loss) + int(np.ptp(path)) + 1, dtype=np.float32)[:, None] - (
        path - path.min()
    )
    columns = np.tile(np.arange(loss.shape[1], dtype=np.float32), (len(rows), 1))
    return cv2.remap(loss, columns, rows, cv2.INTER_LINEAR), round(
        middle_row + path.min() - len(loss) / 2
    )


def _faintest(seen: np.ndarray, thickness: float, under: np.ndarray, least_signal: float) -> float:
    """The least depth at which this shape stands out from the grain and from the bead's ripples."""
    energy = float(np.square(seen).sum()) * min(1, _SEEN_LENGTH_PX / max(seen.shape))
    from_grain = max(least_signal / np.sqrt(energy), _FAINTEST_LINE / float(seen.max()))
    relief = under - cv2.blur(under, (int(1.5 * thickness) + 4 | 1,) * 2)
    from_ripples = 2 * float(np.sqrt(np.mean(relief[seen > 0.3 * seen.max()] ** 2)))
    # The mottle of a film hides a broad, shallow flaw that its grain would not.
    from_mottle = min(0.07 * thickness, 2.0)
    return float(np.sqrt(from_grain**2 + from_ripples**2 + from_mottle**2))


def _depth(rng: Random, shape: Shape, cutting: Cutting, faintest: float) -> float:
    least = max(faintest, shape.shallowest)
    if cutting.contrast:
        return max(cutting.noise * rng.uniform(*cutting.contrast), least)
    # The faint flaws are the hard ones, so more of them are drawn.
    depths = [log_uniform(rng, least, max(abs(shape.deepest), 2 * least)) for _ in range(2)]
    return min(depths) if rng.random() < 0.5 else depths[0]


def _is_crowded(numbers: np.ndarray, window: tuple[slice, slice], apart_px: int) -> bool:
    rows, columns = (slice(max(part.start - apart_px, 0), part.stop + apart_px) for part in window)
    return bool(numbers[rows, columns].any())
