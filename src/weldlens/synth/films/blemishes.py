"""Marks that are neither flaws nor markers: those of the plate's surface, the film and the scanner."""

import cv2
import numpy as np

from weldlens.synth.films.fields import (
    Random,
    add_patch,
    blurred,
    chance,
    either_sign,
    log_uniform,
    lump,
    soft_step,
    texture,
    turned,
    wobble,
)

_TILE_PIXELS = 100_000
"""Counts of marks below are for this much film, at 80 µm."""


def surface(rng: Random, shape: tuple[int, int], zoom: float) -> np.ndarray:
    """The parent metal's scale, pits and grinding marks, in grains."""
    marks = np.zeros(shape, np.float32)
    if chance(rng, 0.35):
        pits = texture(rng, shape, log_uniform(rng, 5, 30) * zoom)
        marks += np.minimum(pits, rng.uniform(-0.5, 2)) * log_uniform(rng, 0.2, 1.6)
    if chance(rng, 0.3):
        for _ in range(_count(rng, shape, zoom, log_uniform(rng, 1, 12))):
            radius = log_uniform(rng, 4, 22) * zoom
            dent = lump(rng, radius * log_uniform(rng, 1, 4), radius, raggedness=0.3, power=1.5)
            dent = turned(blurred(dent, 0.2 * radius), rng.uniform(0, 180))
            add_patch(marks, dent * -log_uniform(rng, 0.8, 4), *rng.random(2) * shape[::-1])
    return marks


def _count(rng: Random, shape: tuple[int, ...], zoom: float, per_tile: float) -> int:
    return min(int(rng.poisson(per_tile * shape[0] * shape[1] / zoom**2 / _TILE_PIXELS)), 300)


def add_shading(rng: Random, picture: np.ndarray, *, contrast: float, reach_px: float) -> None:
    """Uneven exposure and scatter, which change by about `contrast` over `reach_px`."""
    y, x = (
        np.linspace(-0.5, 0.5, side, dtype=np.float32) * min(side / reach_px, 2)
        for side in picture.shape
    )
    strength = contrast * log_uniform(rng, 0.08, 3)
    picture += (x * rng.normal(0, 0.6) + x * x * rng.normal(0.6, 1)) * strength
    picture += ((y * rng.normal(0, 0.6) + y * y * rng.normal(0.6, 1.5)) * strength)[:, None]
    picture += texture(rng, picture.shape, reach_px * log_uniform(rng, 0.15, 0.6)) * (
        0.05 * strength
    )
    if chance(rng, 0.3):
        # Scatter from beside the part, or light that leaked into the cassette, along one side.
        view = np.rot90(picture, int(rng.integers(4)))
        fading = np.exp(
            -np.arange(view.shape[1], dtype=np.float32) / (reach_px * log_uniform(rng, 0.015, 0.15))
        )
        unevenness = 1 + 0.4 * wobble(rng, len(view), reach_px / 2)[:, None]
        view += fading * unevenness * (either_sign(rng) * contrast * log_uniform(rng, 0.2, 2))
    if chance(rng, 0.15):
        # The edge of a shim, of a screen, or of a second film in the cassette.
        places = x if chance(rng, 0.6) else y[:, None]
        sharpness = picture.shape[1] / np.ptp(x) / log_uniform(rng, 0.5, 8)
        step = soft_step((places - rng.uniform(places.min(), places.max())) * sharpness)
        picture += step * (either_sign(rng) * contrast * log_uniform(rng, 0.03, 1))


def add_scanner_marks(rng: Random, picture: np.ndarray, zoom: float) -> None:
    """Dust, hairs, dead pixels and streaks. They are sharp, since they were never in the beam."""
    rows, columns = picture.shape
    for _ in range(_count(rng, picture.shape, zoom, log_uniform(rng, 0.3, 8))):
        speck = lump(rng, rng.uniform(0.6, 1.5), rng.uniform(0.6, 1.1))
        strength = log_uniform(rng, 2, 14) * (1 if chance(rng, 0.7) else -0.5)
        add_patch(picture, speck * strength, rng.uniform(0, columns), rng.uniform(0, rows))
    for _ in range(_count(rng, picture.shape, zoom, 0.15)):
        heading = np.cumsum(rng.normal(0, 0.3, rng.integers(6, 30))) + rng.uniform(0, 7)
        path = np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0) + 32
        hair = cv2.polylines(
            np.zeros((64, 64), np.uint8), [path.astype(np.int32)], False, 255, 1, cv2.LINE_AA
        )
        add_patch(
            picture,
            hair * np.float32(log_uniform(rng, 2, 10) / 255),
            rng.uniform(0, columns),
            rng.uniform(0, rows),
        )
    if chance(rng, 0.25):
        picture += wobble(rng, columns, log_uniform(rng, 1.5, 12)) * log_uniform(rng, 0.05, 0.35)
    if chance(rng, 0.1):
        picture += wobble(rng, rows, log_uniform(rng, 1.5, 12))[:, None] * log_uniform(
            rng, 0.04, 0.15
        )


def add_borders(
    rng: Random, picture: np.ndarray, *, count: int, widest: float, contrast: float
) -> np.ndarray:
    """Black or white beyond the film's edge or the collimator. Returns the mask of it.

    Each of `count` borders covers up to `widest` of the picture, as a share of its side.
    """
    outside = np.zeros(picture.shape, bool)
    low, high = float(picture.min()), float(picture.max())
    for side in rng.permutation(4)[:count]:
        view, outside_view = np.rot90(picture, side), np.rot90(outside, side)
        rows, columns = view.shape
        edge = columns * log_uniform(rng, widest / 30, widest) + np.linspace(
            -1, 1, rows
        ) * rng.normal(0, 0.008 * rows)
        if chance(rng, 0.3):
            # Notches, clips and torn corners.
            edge = edge * (wobble(rng, rows, rows / 4) > -0.3) + wobble(rng, rows, 8) * rng.uniform(
                0, 1
            )
        softness = log_uniform(rng, 0.4, 0.004 * columns + 0.5)
        cover = soft_step((edge[:, None] - np.arange(columns)).astype(np.float32) / softness)
        beyond = contrast * log_uniform(rng, 0.2, 3)
        view += cover * ((low - beyond if chance(rng, 0.6) else high + beyond) - view)
        outside_view |= cover > 0.3
    return outside
