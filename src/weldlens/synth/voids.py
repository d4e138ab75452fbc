"""Flaws as a radiograph sees them: maps of missing metal."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.synth.film import smooth_noise


@dataclass(frozen=True)
class Void:
    depth: np.ndarray
    """From 0 to 1 at its deepest, with the weld running along the rows."""
    across: float
    """Where it lies, from −1 at one toe of the weld to 1 at the other."""


def _pore(rng: np.random.Generator, width: float) -> Void:
    radius = rng.uniform(2.5, 10)
    return Void(_ellipsoid(radius * rng.uniform(1, 1.3), radius), rng.uniform(-0.65, 0.65))


def _cluster(rng: np.random.Generator, width: float) -> Void:
    size = round(rng.uniform(0.12, 0.2) * width) + 24
    depth = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(6, 14)):
        pore = _ellipsoid(*[rng.uniform(2.5, 6)] * 2) * rng.uniform(0.5, 1)
        y, x = rng.integers(size - len(pore), size=2)
        depth[y : y + len(pore), x : x + len(pore)] += pore
    return Void(depth.clip(max=1), rng.uniform(-0.4, 0.4))


def _slag(rng: np.random.Generator, width: float) -> Void:
    body = _ellipsoid(rng.uniform(14, 40), rng.uniform(5, 11))
    rough = body * (1 + 0.3 * smooth_noise(rng, body.shape, 9)) - 0.15
    return Void(rough.clip(0) / rough.max(), rng.uniform(-0.55, 0.55))


def _crack(rng: np.random.Generator, width: float) -> Void:
    transverse = rng.random() < 0.25
    length = round(width * (rng.uniform(0.25, 0.6) if transverse else rng.uniform(0.4, 2)))
    depth = _line(rng, length, rng.uniform(2, 5), wander=rng.uniform(3, 8), jagged=1.2)
    return Void(depth.T if transverse else depth, rng.uniform(-0.3, 0.3))


def _lack_of_fusion(rng: np.random.Generator, width: float) -> Void:
    depth = _line(
        rng, round(width * rng.uniform(0.3, 1.5)), rng.uniform(4, 8), wander=1, jagged=0.2
    )
    return Void(depth, rng.choice([-1, 1]) * rng.uniform(0.25, 0.55))


def _lack_of_penetration(rng: np.random.Generator, width: float) -> Void:
    depth = _line(rng, round(width * rng.uniform(0.5, 3.5)), rng.uniform(8, 26), wander=0, jagged=0)
    return Void(depth, rng.uniform(-0.05, 0.05))


def _undercut(rng: np.random.Generator, width: float) -> Void:
    depth = _line(
        rng, round(width * rng.uniform(0.4, 1.2)), rng.uniform(10, 24), wander=2, jagged=0
    )
    return Void(cv2.GaussianBlur(depth, (0, 0), 2.5), float(rng.choice([-1, 1])))


def _ellipsoid(half_length: float, half_width: float) -> np.ndarray:
    v, u = (np.arange(-int(r) - 2, int(r) + 3) / r for r in (half_width, half_length))
    return np.sqrt(np.clip(1 - u**2 - v[:, None] ** 2, 0, None)).astype(np.float32)


def _line(
    rng: np.random.Generator, length: int, width: float, *, wander: float, jagged: float
) -> np.ndarray:
    """A groove that tapers at its ends and varies in depth."""
    slow, fast, swell = (smooth_noise(rng, (1, length), scale)[0] for scale in (70, 9, 40))
    middle = wander * slow + jagged * fast
    reach = int(np.abs(middle).max() + width) + 4
    taper = np.clip(np.minimum(np.arange(length), np.arange(length)[::-1]) / (2 * width), 0, 1)
    across = (np.arange(-reach, reach + 1)[:, None] - middle) / (width / 2)
    depth = np.exp(-0.7 * np.abs(across) ** 3) * taper * np.clip(0.8 + 0.1 * swell, 0.5, 1)
    return depth.astype(np.float32)


VOIDS: dict[str, Callable[[np.random.Generator, float], Void]] = {
    "pore": _pore,
    "cluster": _cluster,
    "slag": _slag,
    "crack": _crack,
    "lack-of-fusion": _lack_of_fusion,
    "lack-of-penetration": _lack_of_penetration,
    "undercut": _undercut,
}
"""Each takes a generator and the weld's width in pixels."""
