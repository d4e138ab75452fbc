"""Random training tiles, augmented only in ways that the modality's physics allows."""

import math
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.masks import bidirectional, sound_columns
from weldlens.core.scan import Scan
from weldlens.detect.preprocess import Normalised, compress
from weldlens.learn.draws import Draws, Pool
from weldlens.learn.examples import Example, Target, TileBatch
from weldlens.learn.voids import Stamp, Voids
from weldlens.physics.ascan import is_rectified

_MIRRORED_SHARE = 0.2
_FLAW_FRINGE_COLUMNS = 6
_FULL_WEIGHT_AREA_PX = 1000
_PLACES = 32
_LARGE_PX = 48


class Crops:
    def __init__(self, pool: Pool, seed: int, *, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._rng = np.random.default_rng(seed)
        self._draws = Draws(pool, self._rng)
        self._voids, self._simulated_share = Voids(self._rng), pool.simulated_share
        self._grain = self._rng.standard_normal((2 * shape[0], 2 * shape[1]), np.float32)
        self._places: dict[int, np.ndarray] = {}

    def batch(self, size: int) -> TileBatch:
        return TileBatch.of([self._crop() for _ in range(size)])

    def _crop(self) -> tuple[np.ndarray, ...]:
        stamp = None
        if self._rng.random() < self._simulated_share:
            example = self._draws.real()
            stamp = self._voids.stamp(example)
        if stamp is None:
            example, target = self._draws.draw()
        else:
            target = stamp.target
            example = replace(example, targets=[*example.targets, target])
        # Sound tiles are squeezed too, or squeezed grain would give a flaw away.
        large = self._rng.random() < 0.5 if target is None else max(target.mask.shape) > _LARGE_PX
        scan = example.scan
        matrix = self._placement(scan, self._point(example, target), large=large)
        mirrored = None
        # Where every short B-scan holds a flaw, a network would learn that there always is one.
        if scan.technique.is_ultrasound and self._rng.random() < _MIRRORED_SHARE:
            run = sound_columns(example.sample.not_sound, scan.valid_columns, _FLAW_FRINGE_COLUMNS)
            mirrored = run if run[1] - run[0] >= 2 * _FLAW_FRINGE_COLUMNS else None
        tile = compress(self._vary(self._warp(example.source, matrix, mirrored, stamp), scan))
        classes, weights = paint([] if mirrored else example.targets, matrix, self._shape)
        if example.sample.ignored and not mirrored:
            is_ignored = paint(example.ignored, matrix, self._shape)[0] > 0
            weights[is_ignored & (classes == 0)] = 0
        flaw = (classes > 0).astype(np.float32)
        if example.soft is not None and not mirrored:
            soft = cv2.warpAffine(example.soft, matrix, self._shape[::-1]) * np.float32(1 / 255)
            flaw += np.float32(example.soft_share) * (soft - flaw)
        return tile, flaw, classes, weights

    def _point(self, example: Example, target: Target | None) -> np.ndarray:
        """An (x, y) point of the scan that the tile will hold."""
        if target is not None:
            row, column = divmod(
                self._rng.choice(np.flatnonzero(target.mask)), target.mask.shape[1]
            )
            return np.array([target.x + column, target.y + row])
        if id(example) not in self._places:
            self._places[id(example)] = self._busy_places(example.source)
        return self._rng.choice(self._places[id(example)])

    def _busy_places(self, source: Normalised) -> np.ndarray:
        """Points drawn by contrast, since false calls come from the weld and edges, not plate."""
        points = self._rng.integers(source.shape[::-1], size=(2 * _PLACES, 2))
        contrast = np.array([abs(source.window(y, x, 4, 4).mean()) for x, y in points]) + 0.3
        return self._rng.choice(points, _PLACES, p=contrast / contrast.sum())

    def _placement(self, scan: Scan, point: np.ndarray, *, large: bool) -> np.ndarray:
        """The 2 × 3 map from scan pixels to tile pixels."""
        rng = self._rng
        flip = rng.choice([-1, 1])
        if scan.technique.is_radiography:
            # A film can lie any way round, and be taken at another magnification.
            angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
            cos, sin = math.cos(angle), math.sin(angle)
            stretch = np.exp(rng.uniform(-0.15, 0.15) + rng.uniform(-0.1, 0.1, 2))
            linear = np.array([[cos, -sin], [sin, cos]]) * stretch * (flip, 1)
            if large:
                # Pores are much of a size, but large flaws come in any length and width.
                way = rng.normal(size=2)
                squeeze = np.exp(rng.uniform(-0.6, 0.3)) - 1
                linear = linear @ (np.eye(2) + squeeze * np.outer(way, way) / (way @ way))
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
        self,
        source: Normalised,
        matrix: np.ndarray,
        mirrored: tuple[int, int] | None,
        stamp: Stamp | None,
    ) -> np.ndarray:
        """With `mirrored`, from that run of columns alone."""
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
            order = bidirectional(count, np.arange(x, right))
            window = source.window(y, first, bottom - y, count).take(order, axis=1)
        if stamp is not None:
            stamp.add_to(window, y, x)
        return cv2.warpAffine(window, _from_window(matrix, x, y), (width, height))

    def _vary(self, tile: np.ndarray, scan: Scan) -> np.ndarray:
        rng = self._rng
        if scan.technique.is_radiography or not is_rectified(scan):
            y, x = rng.integers(self._shape)
            grain = self._grain[y : y + self._shape[0], x : x + self._shape[1]]
            tile += grain * (tile != 0) * np.float32(rng.uniform(0, 0.9))
            if scan.technique.is_ultrasound and rng.random() < 0.3:
                tile *= -1  # The sign of RF depends on how the probes are wired.
        tile *= np.float32(np.exp(rng.uniform(-0.4, 0.4)))
        return tile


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
