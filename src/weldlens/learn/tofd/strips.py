"""Labelled TOFD strips, simulated or a user's own, and the tiles that are cut from them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from weldlens.core.card import TofdReading
from weldlens.core.dataset import Sample
from weldlens.core.scan import Scan
from weldlens.detect.tofd.strip import CHANNELS, TofdStrip, network_input
from weldlens.learn.crops import paint
from weldlens.learn.examples import Example
from weldlens.physics.landmarks import find_landmarks
from weldlens.synth.films.fields import Random, chance, log_uniform
from weldlens.synth.tofd_variety import random_tofd

CLASSES = ["near-surface", "root", "internal"]
_TILE_ROWS, _TILE_COLUMNS = 96, 64
_KEPT_STRIPS = 3000
_FRESH_SHARE = 0.35
"""Simulating a strip takes twice as long as learning from it, so each is shown about three times."""


class PlacedStrip(NamedTuple):
    maps: np.ndarray
    """As `labelled_strip` gives them."""
    place: float | None = None
    """Where along it a tile is wanted, from 0 to 1; None for anywhere."""


def labelled_strip(example: Example, reading: TofdReading) -> np.ndarray | None:
    """The network's input, and after it three maps: flaw, class plus one, and weight.

    None for a scan with no lateral wave.
    """
    scan = example.scan
    if (marks := find_landmarks(scan)) is None:
        return None
    strip, unmoved = TofdStrip.of(scan, marks, reading), np.eye(2, 3)
    classes = paint(example.targets, unmoved, scan.shape)[0]
    flaw, named = np.zeros((2, *strip.shape), np.float32)
    for number in np.unique(classes[classes > 0]):
        share = strip.sample(classes == number)
        flaw += share
        named[share > 0.3] = number
    weights = np.ones_like(flaw)
    if example.sample.ignored:
        is_ignored = strip.sample(paint(example.ignored, unmoved, scan.shape)[0] > 0) > 0
        weights[is_ignored & (named == 0)] = 0
    return np.concatenate([network_input(scan, marks, strip), [flaw, named, weights]])


class SimulatedStrips:
    def __init__(self, rng: Random, reading: TofdReading) -> None:
        self._rng, self._reading = rng, reading
        self._kept: deque[np.ndarray] = deque(maxlen=_KEPT_STRIPS)

    def draw(self) -> np.ndarray:
        rng = self._rng
        while not self._kept or chance(rng, _FRESH_SHARE):
            scan, labels = random_tofd(rng, flawed=chance(rng, 0.8), varied=True)
            example = Example.of(_as_saved(rng, scan), Sample(Path(), tuple(labels)), CLASSES)
            if (strip := labelled_strip(example, self._reading)) is not None:
                self._kept.append(strip.astype(np.float16))
                return strip
        return self._kept[rng.integers(len(self._kept))].astype(np.float32)


def _as_saved(rng: Random, scan: Scan) -> Scan:
    """Some scans lose a line or two, and some are kept only as an 8-bit picture."""
    data = scan.data.astype(np.float32)
    if chance(rng, 0.15):
        data[:, rng.integers(data.shape[1], size=rng.integers(1, 4))] = 0
    if chance(rng, 0.4):
        data = np.rint(data / 256) * 256
    return replace(scan, data=data)


def batch_of(rng: Random, strips: Sequence[PlacedStrip]) -> tuple[np.ndarray, ...]:
    """A tile of each strip: the inputs, the flaw map, the classes and the weights."""
    tiles = np.stack([_tile(rng, *strip) for strip in strips])
    flaw, named, weights = tiles[:, CHANNELS:].swapaxes(0, 1)
    return np.ascontiguousarray(tiles[:, :CHANNELS]), flaw, named.astype(np.uint8), weights


def _tile(rng: Random, strip: np.ndarray, place: float | None) -> np.ndarray:
    """The probes may have moved either way, and the grain's length is only roughly known."""
    maps, rows, columns = strip.shape
    columns = max(round(columns * log_uniform(rng, 0.75, 1.33)), 1)
    way = rng.choice([-1, 1])
    flat = strip.reshape(maps * rows, -1)[:, ::way]
    stretched = cv2.resize(flat, (columns, maps * rows)).reshape(maps, rows, columns)
    named = cv2.resize(flat[-2 * rows : -rows], (columns, rows), interpolation=cv2.INTER_NEAREST)
    stretched[-2] = named
    top, left = (
        rng.integers(min(side - size, 0), max(side - size, 0) + 1)
        for side, size in ((rows, _TILE_ROWS), (columns, _TILE_COLUMNS))
    )
    if place is not None and columns > _TILE_COLUMNS:
        column = columns * (place if way > 0 else 1 - place)
        left = int(np.clip(column - rng.random() * _TILE_COLUMNS, 0, columns - _TILE_COLUMNS))
    part = stretched[:, max(top, 0) : top + _TILE_ROWS, max(left, 0) : left + _TILE_COLUMNS]
    tile = np.zeros((maps, _TILE_ROWS, _TILE_COLUMNS), np.float32)
    tile[:, max(-top, 0) :, max(-left, 0) :][:, : part.shape[1], : part.shape[2]] = part
    return tile
