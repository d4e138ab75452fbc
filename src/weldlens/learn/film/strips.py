"""Teaching the flaw network, on simulated welds laid straight."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import nn

from weldlens.core.flaw_kinds import ISO_6520
from weldlens.core.weld_axis import WeldAxis
from weldlens.detect.film.strip import Straightened, Strip
from weldlens.learn.film.patches import COLUMNS, Sheets, WeldPatch, answers_for, sheets_loss
from weldlens.synth.films.beads import BeadStyle
from weldlens.synth.films.exposure import MEDIA, Medium, random_medium
from weldlens.synth.films.fields import Random, chance, log_uniform, wobble
from weldlens.synth.films.flaws import GROSS_FORMS
from weldlens.synth.films.shot import FilmSetup, SimulatedFilm, shoot
from weldlens.synth.films.variety import random_bead, random_flaws

CLASSES = [kind for kind in ISO_6520 if kind != "cluster"]
"""The network outlines a cluster's pores one by one, and they are grouped afterwards."""
_NAMED_AS = {kind: kind for kind in CLASSES} | {"cluster": "pore"} | GROSS_FORMS
_CLASS_OF = {form: CLASSES.index(kind) for form, kind in _NAMED_AS.items()}
CROSS_ENTROPY = 12.0
"""Its weight beside the Dice loss."""
SHEET_ROWS = 448
SHEETS = 3
_POOL = 1500
_FRESH_SHARE = 0.4
"""Simulating a strip takes half as long as learning from it, so each is shown about twice."""


def simulated_patch(
    rng: Random, class_of: dict[str, int] = _CLASS_OF, *, deceptive: bool = False
) -> WeldPatch:
    """One simulated weld, straightened along an axis that is as inexact as a found one.

    A `deceptive` one may have a sound cap whose marks are as fine as cracks, or a flaw so gross
    that it looks made.
    """
    width = log_uniform(rng, 70, 300) if chance(rng, 0.75) else log_uniform(rng, 26, 520)
    margin = max(min(0.45 * width, 70) * rng.uniform(0.6, 1.1), 16)
    setup = _setup(rng, width, margin)
    count = rng.choice(6, p=[0.14, 0.22, 0.26, 0.2, 0.12, 0.06])
    kinds = random_flaws(rng, int(count * (1 + (setup.layout == "ellipse"))))
    if deceptive and chance(rng, 0.35):
        setup, kinds = _finely_scanned(rng, setup), kinds[:1]
    if deceptive and chance(rng, 0.08):
        kinds.insert(0, str(rng.choice(list(GROSS_FORMS))))
    shot = shoot(rng, setup, kinds)
    axis = _inexact_axis(rng, shot, setup)
    half_height = axis.width_px / 2 + margin * axis.has_bead
    strip = Strip.along(axis, step=rng.uniform(0.97, 1.03), half_height_px=half_height)
    strip = strip.part(int(rng.integers(max(strip.columns - COLUMNS, 0) + 1)), COLUMNS)
    straightened = Straightened.of(shot.picture, strip, -1 if setup.medium.inverted else 1)
    numbers = strip.sample(
        np.pad(shot.numbers[1:-1, 1:-1], 1), interpolation=cv2.INTER_NEAREST
    ).astype(np.uint8)
    classes = [class_of[kind] for kind in shot.kinds]
    return WeldPatch(*straightened.network_input(), answers_for(numbers, classes))


def _setup(rng: Random, width: float, margin: float) -> FilmSetup:
    layout = str(
        rng.choice(["plate", "girth", "ellipse", "small-pipe"], p=[0.79, 0.16, 0.035, 0.015])
    )
    angle = rng.normal(0, 0.03)
    # Some pictures end before the margin does.
    rows = int((width + 2 * margin + 24) * (1 if chance(rng, 0.85) else rng.uniform(0.65, 1)))
    shape = (
        (rows, COLUMNS + 8) if layout in ("plate", "girth") else (int(rng.integers(260, 420)), 480)
    )
    zoom = float(np.clip(math.sqrt(width / 170) * log_uniform(rng, 0.75, 1.3), 0.45, 1.25))
    medium = random_medium(rng, MEDIA[rng.choice(3, p=[0.65, 0.15, 0.2])])
    return FilmSetup(
        shape,
        random_bead(rng, width, zoom=zoom, medium=medium),
        medium,
        layout,
        angle,
        off_centre=0.1,
        zoom=zoom,
        markers=int(rng.integers(1, 3)) * chance(rng, 0.25),
        marker_px=log_uniform(rng, 50, 150) * zoom,
        wires=chance(rng, 0.25),
        borders=int(rng.choice(3, p=[0.75, 0.15, 0.1])),
        widest_border=0.08,
    )


def _finely_scanned(rng: Random, setup: FilmSetup) -> FilmSetup:
    """A machine weld on a sharp film, as it looks once the film has been averaged down."""
    bead = BeadStyle(
        setup.bead.width_px, log_uniform(rng, 12, 60), hand_welded=False, relief=rng.uniform(0.4, 1)
    )
    medium = Medium(unsharpness_px=log_uniform(rng, 0.25, 0.8), grain_size_px=rng.uniform(0.1, 0.4))
    borders = setup.borders or int(chance(rng, 0.25))
    wires = chance(rng, 0.4)
    return replace(
        setup, bead=bead, medium=medium, borders=borders, wires=wires, wire_contrast=(8, 40)
    )


def _inexact_axis(rng: Random, shot: SimulatedFilm, setup: FilmSetup) -> WeldAxis:
    rows, columns = setup.shape
    if chance(rng, 0.5 if setup.bead.height < 2 else 0.02):
        slope = rng.normal(0, 0.05) * columns
        ends = np.array([[0, rows / 2 - slope / 2], [columns, rows / 2 + slope / 2]])
        return WeldAxis(ends, rows, has_bead=False)
    course = shot.courses[rng.integers(len(shot.courses))]
    exact = WeldAxis(course.centreline, course.width_px)
    count = len(course.centreline)
    drift = (
        rng.normal(0, 0.03) * course.width_px
        + np.linspace(-0.5, 0.5, count) * rng.normal(0, 0.012) * COLUMNS
    )
    drift += wobble(rng, count, count * rng.uniform(0.4, 1)) * log_uniform(rng, 0.2, 2)
    width = course.width_px * math.exp(rng.normal(0, 0.08 if chance(rng, 0.85) else 0.25))
    return WeldAxis(exact.to_picture(exact.distances, drift), width)


class FlawTask:
    steps_per_epoch = 1

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([self._seed, first_step])
        pool: list[WeldPatch] = []
        while True:
            patches: list[WeldPatch] = []
            while sum(patch.rows for patch in patches) < SHEETS * SHEET_ROWS - 96:
                if not pool or chance(rng, _FRESH_SHARE):
                    pool.append(simulated_patch(rng))
                    patches.append(pool[-1])
                else:
                    patches.append(pool[rng.integers(len(pool))].mirrored(rng))
            del pool[:-_POOL]
            sheets = Sheets.of(patches, SHEETS)
            yield sheets_loss(network, list(map(torch.from_numpy, sheets)), CROSS_ENTROPY)

    def validate(self, network: nn.Module) -> None:
        """Simulation never repeats, so the training loss is a validation already."""
