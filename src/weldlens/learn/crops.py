"""Random training tiles, augmented only in ways that the modality's physics allows."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from weldlens.core.dataset import Sample
from weldlens.core.scan import Scan
from weldlens.detect.preprocess import Normalised, compress
from weldlens.learn.targets import Target
from weldlens.physics.ascan import is_rectified

_FLAW_SHARE = 0.5
_MIRRORED_SHARE = 0.2
_FLAW_FRINGE_COLUMNS = 6
_FULL_WEIGHT_AREA_PX = 1000
_PLACES = 32


@dataclass(frozen=True)
class Example:
    scan: Scan
    source: Normalised
    targets: list[Target]
    sample: Sample


class Batch(NamedTuple):
    tiles: np.ndarray
    """(N, 1, H, W), as the network takes them."""
    classes: np.ndarray
    """(N, H, W): 0 for sound metal, else the class index plus one."""
    weights: np.ndarray
    """(N, H, W): lower inside large flaws, so that a pore counts beside a 400-pixel flaw."""


class Crops:
    """Tiles round flaws, with rare classes and small groups drawn more often, and sound ones."""

    def __init__(self, examples: list[Example], shape: tuple[int, int], *, seed: int) -> None:
        self._examples = examples
        self._shape = shape
        self._rng = np.random.default_rng(seed)
        self._flaws = [(example, target) for example in examples for target in example.targets]
        kinds = Counter((e.sample.group, t.class_index) for e, t in self._flaws)
        self._odds = np.cumsum(
            [kinds[e.sample.group, t.class_index] ** -0.5 for e, t in self._flaws]
        )
        self._grain = self._rng.standard_normal((2 * shape[0], 2 * shape[1]), np.float32)
        self._places: dict[int, np.ndarray] = {}

    def batch(self, size: int) -> Batch:
        tiles, classes, weights = zip(*(self._crop() for _ in range(size)), strict=True)
        return Batch(compress(np.stack(tiles))[:, None], np.stack(classes), np.stack(weights))

    def _crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        example, point = self._pick()
        matrix = self._placement(example.scan, point)
        # Where every short B-scan holds a flaw, a network would learn that there always is one.
        if example.scan.modality != "rt" and self._rng.random() < _MIRRORED_SHARE:
            start, stop = sound_columns(example)
            if stop - start >= 2 * _FLAW_FRINGE_COLUMNS:
                tile = self._warp(example.source, matrix, (start, stop))
                return self._vary(tile, example.scan), *paint([], matrix, self._shape)
        tile = self._warp(example.source, matrix)
        return self._vary(tile, example.scan), *paint(example.targets, matrix, self._shape)

    def _pick(self) -> tuple[Example, np.ndarray]:
        """A scan, and an (x, y) point of it that the tile will hold."""
        rng = self._rng
        if rng.random() < _FLAW_SHARE:
            example, target = self._flaws[
                np.searchsorted(self._odds, rng.random() * self._odds[-1])
            ]
            pixel = rng.choice(np.flatnonzero(target.mask))
            row, column = divmod(pixel, target.mask.shape[1])
            return example, np.array([target.x + column, target.y + row])
        index = int(rng.integers(len(self._examples)))
        if index not in self._places:
            self._places[index] = self._busy_places(self._examples[index].source)
        return self._examples[index], rng.choice(self._places[index])

    def _busy_places(self, source: Normalised) -> np.ndarray:
        """Points drawn by contrast, since false calls come from the weld and edges, not plate."""
        points = self._rng.integers(source.shape[::-1], size=(2 * _PLACES, 2))
        contrast = np.array([abs(source.window(y, x, 4, 4).mean()) for x, y in points]) + 0.3
        return self._rng.choice(points, _PLACES, p=contrast / contrast.sum())

    def _placement(self, scan: Scan, point: np.ndarray) -> np.ndarray:
        """The 2 × 3 map from scan pixels to tile pixels."""
        rng = self._rng
        flip = rng.choice([-1, 1])
        if scan.modality == "rt":
            # A film can lie any way round, and be taken at another magnification.
            angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
            cos, sin = math.cos(angle), math.sin(angle)
            stretch = np.exp(rng.uniform(-0.15, 0.15) + rng.uniform(-0.1, 0.1, 2))
            linear = np.array([[cos, -sin], [sin, cos]]) * stretch * (flip, 1)
        else:
            # Time only runs forward. The probe may travel either way, at another step, over a
            # wall that tapers a little.
            along, down = np.exp(rng.uniform(-1, 1, 2) * (0.35, 0.12))
            linear = np.array([[flip * along, 0], [rng.normal(0, 0.015), down]])
        size = np.array(self._shape[::-1])
        shift = rng.uniform(0.1, 0.9, 2) * size - linear @ point
        # Keep the tile on the scan, as inference does, but for a margin.
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * scan.shape[::-1] @ linear.T
        ends = np.sort([-corners.min(axis=0), size - corners.max(axis=0)], axis=0)
        shift = np.clip(shift, ends[0] - size / 8, ends[1] + size / 8)
        return np.c_[linear, np.rint(shift)]

    def _warp(
        self, source: Normalised, matrix: np.ndarray, mirrored: tuple[int, int] | None = None
    ) -> np.ndarray:
        """With `mirrored`, from those columns alone, as if the probe went to and fro over them."""
        height, width = self._shape
        corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
        reach = corners @ cv2.invertAffineTransform(matrix).T
        x, y = np.floor(reach.min(axis=0)).astype(int) - 1
        right, bottom = np.ceil(reach.max(axis=0)).astype(int) + 2
        if mirrored is None:
            window = source.window(y, x, bottom - y, right - x)
        else:
            count = min(mirrored[1] - mirrored[0], right - x)
            first = int(self._rng.integers(mirrored[0], mirrored[1] - count + 1))
            there_and_back = np.r_[0:count, count - 2 : 0 : -1]
            order = there_and_back.take(np.arange(x, right), mode="wrap")
            window = source.window(y, first, bottom - y, count).take(order, axis=1)
        return cv2.warpAffine(window, _from_window(matrix, x, y), (width, height))

    def _vary(self, tile: np.ndarray, scan: Scan) -> np.ndarray:
        rng = self._rng
        if scan.modality == "rt" or not is_rectified(scan):
            y, x = rng.integers(self._shape)
            grain = self._grain[y : y + self._shape[0], x : x + self._shape[1]]
            tile += grain * (tile != 0) * np.float32(rng.uniform(0, 0.9))
            if scan.modality != "rt" and rng.random() < 0.3:
                tile *= -1  # The sign of RF depends on how the probes are wired.
        tile *= np.float32(np.exp(rng.uniform(-0.4, 0.4)))
        return tile


def sound_columns(example: Example) -> tuple[int, int]:
    """The longest run of columns that are clear of every flaw."""
    clear = example.scan.valid_columns.copy()
    for target in example.targets:
        start, stop = target.x, target.x + target.mask.shape[1]
        clear[max(start - _FLAW_FRINGE_COLUMNS, 0) : stop + _FLAW_FRINGE_COLUMNS] = False
    edges = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, stop = max(edges, key=lambda run: run[1] - run[0], default=(0, 0))
    return start, stop


def paint(
    targets: list[Target], matrix: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The class and weight of each tile pixel. Small flaws are painted over large ones."""
    classes, weights = np.zeros(shape, np.uint8), np.ones(shape, np.float32)
    for target in sorted(targets, key=lambda target: -target.mask.size):
        placed = _from_window(matrix, target.x, target.y)
        height, width = target.mask.shape
        centre = placed @ (width / 2, height / 2, 1)
        reach = np.abs(placed[:, :2]) @ (width / 2 + 1, height / 2 + 1)
        if (centre + reach < 0).any() or (centre - reach > shape[::-1]).any():
            continue
        inside = cv2.warpAffine(target.mask * np.uint8(255), placed, shape[::-1]) > 127
        classes[inside] = target.class_index + 1
        weights[inside] = min(1, (_FULL_WEIGHT_AREA_PX / np.count_nonzero(target.mask)) ** 0.5)
    return classes, weights


def _from_window(matrix: np.ndarray, x: int, y: int) -> np.ndarray:
    """The same map, for a window whose top left is at (x, y) of the scan."""
    return np.c_[matrix[:, :2], matrix @ (x, y, 1)]
