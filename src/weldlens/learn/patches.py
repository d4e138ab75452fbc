"""The SAM paper's data: 64-pixel patches overlapping by 32, annotated ones only, boxes filled."""

from dataclasses import replace

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.masks import covered, pixel_box
from weldlens.detect.preprocess import Grey
from weldlens.detect.tiling import spans
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example, Target, TileBatch

SIZE, OVERLAP = 64, 32


def cut(examples: list[Example]) -> list[Example]:
    return [patch for example in examples for patch in _annotated_patches(example)]


def _annotated_patches(example: Example) -> list[Example]:
    grey, patches = Grey(example.scan), []
    rows, columns = (
        spans(side, size=SIZE, overlap=OVERLAP, fixed=True) for side in example.scan.shape
    )
    boxes = np.array([pixel_box(label) for label in example.sample.labels], int).reshape(-1, 4)
    for y, x in ((row.start, column.start) for row in rows for column in columns):
        inside = (boxes - (x, y, x, y)).clip(0, SIZE)
        inside = inside[(inside[:, 2:] > inside[:, :2]).all(axis=1)].tolist()
        if inside:
            picture = np.rint(255 * grey.tile(y, x, SIZE, SIZE)).astype(np.uint8)
            scan = replace(example.scan, data=picture, valid=None, saturated=None, missing=None)
            labels = tuple(Label("flaw", (x0, y0, x1, y1)) for x0, y0, x1, y1 in inside)
            targets = [
                Target(0, x0, y0, np.ones((y1 - y0, x1 - x0), np.uint8))
                for x0, y0, x1, y1 in inside
            ]
            unsure = covered(example.sample.ignored, (x, y, x + SIZE, y + SIZE))
            ignored = (Label.of_mask("ignored", unsure),) if unsure.any() else ()
            sample = replace(example.sample, labels=labels, ignored=ignored)
            patches.append(replace(example, scan=scan, sample=sample, targets=targets))
    return patches


class Patches:
    """Every patch once an epoch, in a new order, with no augmentation."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self._patches = pool.examples
        self._rng = np.random.default_rng(seed)
        self._order: list[int] = []

    def batch(self, size: int) -> TileBatch:
        self._order = self._order or self._rng.permutation(len(self._patches)).tolist()
        chosen, self._order = self._order[:size], self._order[size:]
        return TileBatch.of([self._item(self._patches[index]) for index in chosen])

    def _item(self, patch: Example) -> tuple[np.ndarray, ...]:
        mask = np.zeros((SIZE, SIZE), np.uint8)
        for target in patch.targets:
            mask[target.y :, target.x :][: len(target.mask), : target.mask.shape[1]] = 1
        flaw = mask.astype(np.float32)
        weights = np.maximum(flaw, ~covered(patch.sample.ignored, (0, 0, SIZE, SIZE)))
        return Grey(patch.scan).tile(0, 0, SIZE, SIZE), flaw, mask, weights
