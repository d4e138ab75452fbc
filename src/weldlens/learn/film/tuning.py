"""Carrying on from the shipped model, on a user's own radiographs.

Simulated flaws stay among the lessons, both in simulated welds and cut into the user's own, so
that the model keeps the kinds of flaw that the labels lack.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.card import FilmReading
from weldlens.core.flaw_kinds import kind_of
from weldlens.core.weld_axis import WeldAxis
from weldlens.detect.film.shipped import film_layout
from weldlens.detect.film.strip import Straightened, Strip
from weldlens.detect.film.weld_maps import strip_of
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.learn.draws import Draws, Pool
from weldlens.learn.examples import Example, Target
from weldlens.learn.film.graph import FilmGraph
from weldlens.learn.film.patches import COLUMNS, Sheets, WeldPatch, answers_for
from weldlens.learn.film.strips import CLASSES, simulated_patch
from weldlens.learn.layers import renamed_head
from weldlens.physics.noise import scan_noise
from weldlens.synth.films.beads import Bead, BeadStyle
from weldlens.synth.films.cutting import Cutting, cut_flaws
from weldlens.synth.films.fields import blurred, chance

_MOST_ROWS = 640
_MOST_FLAWS = 200
_CUT_CONTRAST = (4.0, 14.0)
"""In grains. Anything fainter is for the user's labels to decide."""
_BOX_SLACK_PX = 3


def with_shipped_kinds(classes: list[str]) -> list[str]:
    """The user's classes, and then each kind that the shipped model knows and they do not name."""
    named = set(map(kind_of, classes))
    return [*classes, *(kind for kind in CLASSES if kind not in named)]


def shipped_graph(classes: list[str]) -> FilmGraph:
    """The shipped networks, made to name `classes`. Only the flaw network learns."""
    graph = FilmGraph.load(SHIPPED_FOLDERS["rt"], len(CLASSES))
    graph.scene.requires_grad_(False)
    sources = [CLASSES.index(kind) if kind in CLASSES else None for kind in map(kind_of, classes)]
    graph.flaws.kind = renamed_head(graph.flaws.kind, sources)
    return graph


class WeldPatches:
    """A sampler of patches. Its pool's classes must include every kind of the shipped model."""

    def __init__(self, pool: Pool, seed: int, *, reading: FilmReading) -> None:
        self._rng = np.random.default_rng(seed)
        self._draws, self._reading = Draws(pool, self._rng), reading
        self._simulated_share = pool.simulated_share
        kinds = list(map(kind_of, pool.classes))
        self._class_of = {kind: kinds.index(kind) for kind in CLASSES}
        self._class_of["cluster"] = self._class_of["pore"]
        # For the kinds that the labels hold, they alone say how faint a flaw is still one.
        labelled = {
            kinds[target.class_index] for example in pool.examples for target in example.targets
        }
        self._lacking = [kind for kind in CLASSES if kind not in labelled]

    def batch(self, size: int) -> Sheets:
        return Sheets.of([self._patch().mirrored(self._rng) for _ in range(size)], 1)

    def _patch(self) -> WeldPatch:
        rng = self._rng
        if chance(rng, self._simulated_share):
            return simulated_patch(rng, self._class_of)
        example, target = self._draws.draw()
        layout = film_layout(example.scan)
        strip = self._strip_at(example, target)
        straightened = Straightened.of(example.scan.data, strip, layout.sign)
        numbers, classes = _painted(example.targets, strip)
        if strip.axis.has_bead and self._lacking and chance(rng, 2 * self._simulated_share):
            strip_grain = float(np.median(straightened.noise))
            grain = max(scan_noise(example.scan) / math.sqrt(strip.step), strip_grain)
            classes += self._cut_into(straightened, grain, numbers, len(classes) + 1)
            # A new copy, since the levels of this one were worked out before the cut.
            straightened = replace(straightened)
        ignored = _painted(example.ignored, strip)[0] if example.sample.ignored else None
        return WeldPatch(*straightened.network_input(), answers_for(numbers, classes, ignored))

    def _strip_at(self, example: Example, target: Target | None) -> Strip:
        """A stretch that holds the target, or else any; a little shifted, turned and rescaled."""
        rng, layout = self._rng, film_layout(example.scan)
        if target is None:
            weld = layout.welds[rng.integers(len(layout.welds))]
            along, across = (
                rng.uniform(weld.start_px, weld.end_px),
                rng.uniform(-0.5, 0.5) * weld.width_px,
            )
        else:
            point = rng.choice(np.argwhere(target.mask))[None, ::-1] + np.array(
                [target.x, target.y]
            )
            weld = layout.weld_at(point)
            along, across = (float(place[0]) for place in weld.locate(point))
        usual = strip_of(example.scan, weld, self._reading)
        step = usual.step * math.exp(rng.uniform(-0.25, 0.25))
        half_height = min(usual.rows * usual.step, _MOST_ROWS * step) / 2
        if weld.has_bead:
            shift = rng.normal(0, 0.03) * weld.width_px
        else:
            # The whole part may be too tall for one patch, so the patch moves across it.
            shift = across - np.clip(across, -0.8 * half_height, 0.8 * half_height)
        drift = shift + (weld.distances - along) * rng.normal(0, 0.01)
        width = weld.width_px * math.exp(rng.normal(0, 0.06))
        moved = WeldAxis(
            weld.to_picture(weld.distances, drift), width, weld.start_px, weld.has_bead
        )
        rows = Strip.along(moved, step=step, half_height_px=half_height).rows
        first = along - rng.uniform(0.1, 0.9) * COLUMNS * step
        first = max(min(first, weld.end_px - 0.9 * COLUMNS * step), weld.start_px)
        return Strip(moved, step, first, rows, COLUMNS)

    def _cut_into(
        self, straightened: Straightened, grain: float, numbers: np.ndarray, first: int
    ) -> list[int]:
        """Cut simulated flaws into the pixels, paint them on `numbers`, and return their classes."""
        half_width = straightened.strip.half_width
        metal = cv2.GaussianBlur(straightened.pixels, (0, 0), 2) / np.float32(grain)
        metal -= np.median(metal[[0, -1]])
        toes = np.outer([-half_width, half_width], np.ones(COLUMNS)).astype(np.float32)
        style = BeadStyle(
            2 * half_width, max(float(np.median(metal[len(metal) // 2])), 1), hand_welded=False
        )
        bead, own = Bead(style, metal.copy(), toes, 0.3 * toes), np.zeros_like(numbers)
        kinds, unsharpness = [str(self._rng.choice(self._lacking))], self._rng.uniform(0.6, 1.8)
        cut_flaws(
            self._rng,
            bead,
            kinds,
            Cutting(unsharpness_px=unsharpness, contrast=_CUT_CONTRAST),
            own,
            first,
        )
        straightened.pixels[:] += blurred(bead.metal - metal, unsharpness) * grain
        if not self._reading.refines:
            # People draw boxes a little wide, and these outlines should agree with theirs.
            own = cv2.dilate(
                own, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _BOX_SLACK_PX + 1,) * 2)
            )
        own *= cv2.resize(
            straightened.inside.view(np.uint8), own.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        np.copyto(numbers, own, where=numbers == 0)
        return [self._class_of[kind] for kind in kinds]


def _painted(targets: list[Target], strip: Strip) -> tuple[np.ndarray, list[int]]:
    """The flaws that reach into the strip, numbered from 1, and the class of each."""
    numbers = np.zeros((strip.rows, strip.columns), np.uint8)
    classes: list[int] = []
    x, y = strip.grid()
    (left, right), (top, bottom) = ((places.min(), places.max()) for places in (x, y))
    # Small flaws are painted over large ones.
    for target in sorted(targets, key=lambda target: -target.mask.size):
        rows, columns = target.mask.shape
        is_near = (
            target.x < right
            and target.x + columns > left
            and target.y < bottom
            and target.y + rows > top
        )
        if is_near and len(classes) < _MOST_FLAWS:
            inside = cv2.remap(
                target.mask * np.uint8(255),
                x - (target.x + 0.5),
                y - (target.y + 0.5),
                cv2.INTER_LINEAR,
            )
            classes.append(target.class_index)
            numbers[inside > 100] = len(classes)
    return numbers, classes
