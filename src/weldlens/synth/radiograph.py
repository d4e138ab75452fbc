"""Simulated radiographs as scans, with exact labels."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.masks import one_piece
from weldlens.core.scan import Axis, Scan
from weldlens.synth.films.beads import BeadStyle
from weldlens.synth.films.exposure import Medium
from weldlens.synth.films.fields import log_uniform
from weldlens.synth.films.shot import FilmSetup, shoot
from weldlens.synth.films.variety import REFERENCE_PIXEL_MM, random_setup

PIXEL_MM = 0.04
_PIXEL_RANGE_MM = (0.025, 0.3)
_VARIED_PIXELS = 1_500_000
_APART_MM = 1.5


def simulate_radiograph(
    rng: np.random.Generator,
    flaws: Sequence[str],
    *,
    shape: tuple[int, int] = (1200, 3000),
    lettering: bool = True,
    contrast: tuple[float, float] = (4, 10),
    width_px: float | None = None,
) -> tuple[Scan, list[Label]]:
    """A 16-bit film of a machine weld in plate, with flaws about `contrast` times the grain deep.

    With `lettering` it has lead letters, tags, IQI wires, handwriting and film edges.
    """
    rows = shape[0]
    width = width_px or min(rng.uniform(250, 650), rows * rng.uniform(0.24, 0.36))
    setup = FilmSetup(
        shape,
        BeadStyle(width, height=rng.uniform(20, 45), hand_welded=False),
        Medium(unsharpness_px=rng.uniform(0.6, 1), grain_size_px=0.4),
        off_centre=0.4,
        zoom=min(REFERENCE_PIXEL_MM / PIXEL_MM, width / 125),
        grain=REFERENCE_PIXEL_MM / PIXEL_MM,
        markers=int(rng.integers(3, 6)) if lettering else 0,
        marker_px=0.16 * rows,
        markers_may_hide=False,
        wires=lettering,
        wire_contrast=(20, 30),
        borders=4 if lettering else 0,
        widest_border=0.03,
        blemished=False,
        contrast=contrast,
    )
    return _labelled_scan(rng, setup, flaws, PIXEL_MM)


def varied_radiograph(rng: np.random.Generator, flaws: Sequence[str]) -> tuple[Scan, list[Label]]:
    """Any part on any medium, at any pixel size."""
    pixel_mm, aspect = log_uniform(rng, *_PIXEL_RANGE_MM), log_uniform(rng, 1, 4)
    pixels = _VARIED_PIXELS * min(REFERENCE_PIXEL_MM / pixel_mm, 2)
    shape = round((pixels / aspect) ** 0.5), round((pixels * aspect) ** 0.5)
    zoom = max(REFERENCE_PIXEL_MM / pixel_mm, 0.5)
    setup = random_setup(rng, shape, zoom=zoom, grain=max(zoom, 1))
    return _labelled_scan(rng, replace(setup, markers_may_hide=False), flaws, pixel_mm)


def _labelled_scan(
    rng: np.random.Generator, setup: FilmSetup, flaws: Sequence[str], pixel_mm: float
) -> tuple[Scan, list[Label]]:
    shot = shoot(rng, replace(setup, apart_px=round(_APART_MM / pixel_mm)), flaws)
    labels = []
    for number, kind in enumerate(shot.kinds, start=1):
        if (mask := shot.numbers == number).any():
            label = Label.of_mask(kind, mask)
            assert label.mask is not None
            points = cv2.findNonZero(np.ascontiguousarray(label.mask).view(np.uint8))
            length_mm = pixel_mm * (max(cv2.minAreaRect(points)[1]) + 1)
            truth = {"size_mm": length_mm, "length_mm": length_mm}
            labels.append(replace(label, mask=one_piece(label.mask), truth=truth))
    axis = Axis.of_pixels(pixel_mm)
    return Scan("image", shot.picture, "rt", axis, axis, "simulation"), labels
