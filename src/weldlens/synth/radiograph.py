"""Simulated radiographs of a butt weld, with exact labels."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.masks import one_piece
from weldlens.core.scan import Axis, Scan
from weldlens.synth.film import (
    Bead,
    bead_thickness,
    draw_bead,
    handwriting,
    lead_and_wires,
    smooth_noise,
)
from weldlens.synth.voids import VOIDS

PIXEL_MM = 0.04


def simulate_radiograph(
    rng: np.random.Generator,
    flaws: Sequence[str],
    *,
    shape: tuple[int, int] = (1200, 3000),
    lettering: bool = True,
    contrast: tuple[float, float] = (4, 10),
    width_px: float | None = None,
    unsharpness_px: float = 0.6,
) -> tuple[Scan, list[Label]]:
    """A 16-bit film: the weld bright and flaws dark, each `contrast` times the grain deep.

    Grey levels below are on a scale of 255. With `lettering` it has lead letters, a tag, IQI
    wires, handwriting and film edges, none of which is a flaw.
    """
    rows = shape[0]
    width = width_px or min(rng.uniform(250, 650), rows * rng.uniform(0.24, 0.36))
    bead = draw_bead(rng, shape, width)
    grain, crown = rng.uniform(2, 4), rng.uniform(25, 70)
    metal = bead_thickness(rng, bead, rows)
    if lettering:
        metal += lead_and_wires(rng, bead, rows)
    film = metal * np.float32(crown)
    labels: list[Label] = []
    for name in flaws:
        _cut(rng, film, bead, name, grain * rng.uniform(*contrast), labels)
    film = cv2.GaussianBlur(film, (0, 0), unsharpness_px * rng.uniform(1, 1.7))

    along = np.linspace(-1, 1, shape[1], dtype=np.float32)
    slope, bow = rng.uniform(-1, 1, 2).tolist()
    exposure = 0.25 * slope * along + 0.3 * bow * (along**2 - 0.4)
    film += rng.uniform(50, 100) * (1 + 1.5 * exposure) + smooth_noise(rng, shape, rows / 2) * 2
    if lettering:
        film *= 1 - 0.6 * handwriting(rng, bead, rows)
    speckle = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), unsharpness_px)
    film += speckle * np.float32(grain / speckle[:256].std())
    if lettering:
        top, bottom, left, right = rng.integers(1, rows // 25, 4)
        edge = rng.choice([3, 252])
        film[:top] = film[-bottom:] = film[:, :left] = film[:, -right:] = edge
    data = (film.clip(0, 255) * 257).astype(np.uint16)
    axis = Axis.of_pixels(PIXEL_MM)
    return Scan("image", data, "rt", axis, axis, "simulation"), labels


def _cut(
    rng: np.random.Generator,
    film: np.ndarray,
    bead: Bead,
    name: str,
    levels: float,
    labels: list[Label],
) -> None:
    """Take one flaw's metal out of `film`, clear of earlier flaws, and add its label."""
    for _ in range(50):
        void = VOIDS[name](rng, 2 * float(bead.half_width.mean()))
        margin = len(film) // 20
        depth = void.depth[:, : film.shape[1] - 2 * margin - 1]
        x = int(rng.integers(margin, film.shape[1] - margin - depth.shape[1]))
        # Each column follows the weld's own curve.
        path = (bead.centre + void.across * bead.half_width)[x : x + depth.shape[1]]
        y = int(path.min()) - len(depth) // 2
        rows = np.arange(len(depth) + int(np.ptp(path)) + 2)[:, None] - (path - path.min())
        columns = np.broadcast_to(np.arange(depth.shape[1]), rows.shape)
        depth = cv2.remap(
            depth, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR
        )
        label = Label.of_mask(name, one_piece(depth > 0.25), x, y)
        length_mm = PIXEL_MM * max(np.ptp(np.nonzero(depth > 0.25), axis=1) + 1)
        label = replace(label, truth={"size_mm": length_mm, "length_mm": length_mm})
        if 0 <= y < len(film) - len(depth) and all(label.is_clear_of(k, 24) for k in labels):
            film[y : y + len(depth), x : x + depth.shape[1]] -= depth * np.float32(levels)
            labels.append(label)
            return
