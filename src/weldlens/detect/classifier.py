"""A tile classifier: on tiles, slid over a scan, or naming another detector's indications."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from weldlens.core.card import Tile
from weldlens.core.dataset import SOUND
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import GEOMETRY, Detector, Findings, Indication
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality
from weldlens.detect.model import Model
from weldlens.detect.preprocess import tile_input
from weldlens.detect.regions import components
from weldlens.detect.resampling import rescaled

Window = tuple[slice, slice]
_BATCH = 4
_CANDIDATE = 0.1
_ONE_TILE = 1.25
"""A scan up to this many tiles across is read as one."""


class TileClassifier(Model):
    @property
    def tile(self) -> Tile:
        assert self.card.tile is not None
        return self.card.tile

    def input_of(self, scan: Scan, window: Window) -> np.ndarray:
        return tile_input(scan.data[window], self.tile.input_shape, self.card.normalising)

    def probabilities(self, inputs: Iterable[np.ndarray]) -> np.ndarray:
        """A row per input and a column per class."""
        rows, stream = [np.empty((0, len(self.classes)), np.float32)], iter(inputs)
        while batch := list(islice(stream, _BATCH)):
            rows.append(self.network(np.stack(batch, dtype=np.float32))[0])
        return np.concatenate(rows)

    def flawed(self, probabilities: np.ndarray) -> np.ndarray:
        """The same, with nothing left for `sound`."""
        return probabilities * np.not_equal(self.classes, SOUND)

    def is_one_tile(self, scan: Scan) -> bool:
        return all(
            side <= _ONE_TILE * size for side, size in zip(scan.shape, self.tile.shape, strict=True)
        )

    def windows(self, scan: Scan) -> tuple[list[slice], list[slice]]:
        """Rows and columns of tiles that overlap by half or more, so that no small flaw is cut."""
        down, across = (
            [slice(0, side)]
            if side <= _ONE_TILE * size
            else [
                slice(start, start + size)
                for start in np.linspace(
                    0, side - size, -(2 * side // -size) - 1, dtype=int
                ).tolist()
            ]
            for side, size in zip(scan.shape, self.tile.shape, strict=True)
        )
        return down, across

    def window_at(self, scan: Scan, found: Indication) -> Window:
        """The tile centred on the indication's middle pixel; a curved one's centre is not on it."""
        ys, xs = np.nonzero(found.mask)
        middle = np.hypot(ys - ys.mean(), xs - xs.mean()).argmin()
        centres = found.y + ys[middle], found.x + xs[middle]
        top, left = (
            int(np.clip(centre - size // 2, 0, max(side - size, 0)))
            for centre, side, size in zip(centres, scan.shape, self.tile.shape, strict=True)
        )
        rows, columns = np.minimum(self.tile.shape, scan.shape).tolist()
        return slice(top, top + rows), slice(left, left + columns)

    def search(self, scan: Scan) -> Findings:
        return Findings([found for found, _ in self.slide(scan)])

    def slide(self, scan: Scan) -> list[tuple[Indication, list[Window]]]:
        """Each patch of neighbouring tiles that hold one class of flaw, with those tiles."""
        if SOUND not in self.classes:
            raise WeldlensError(
                "This classifier never saw a sound tile, so it cannot search a scan. "
                "Give it as --classifier, to name what a detector finds."
            )
        down, across = self.windows(scan)
        inputs = (self.input_of(scan, (rows, columns)) for rows in down for columns in across)
        grid = self.flawed(self.probabilities(inputs)).reshape(len(down), len(across), -1)
        scores, names = grid.sum(axis=2), grid.argmax(axis=2)
        called, patches = scores >= self.threshold, []
        for index, name in enumerate(self.classes):
            for level in (called, ~called & (scores >= _CANDIDATE)):
                chosen = level & (names == index)
                for x, y, mask in components(chosen):
                    cells = [
                        (y + row, x + column)
                        for row, column in np.argwhere(mask)
                        if chosen[y + row, x + column]
                    ]
                    cells.sort(key=lambda cell: -scores[cell])
                    windows = [(down[row], across[column]) for row, column in cells]
                    found = _covering(windows, name, float(scores[cells[0]]))
                    probability = float(grid[cells[0]][index])
                    patches.append((replace(found, class_probability=probability), windows))
        return patches


def _covering(windows: list[Window], name: str, score: float) -> Indication:
    top, left = (min(window[axis].start for window in windows) for axis in (0, 1))
    bottom, right = (max(window[axis].stop for window in windows) for axis in (0, 1))
    mask = np.zeros((bottom - top, right - left), bool)
    for rows, columns in windows:
        mask[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left] = True
    return Indication(name, min(score, 1.0), left, top, mask, outlined=False)


class Named:
    """A detector whose calls a classifier names. The classifier cannot withdraw a call."""

    def __init__(self, detector: Detector, classifier: TileClassifier) -> None:
        self._detector, self._classifier = detector, classifier
        self.classifier_name, self.classifier_card = classifier.name, classifier.card
        self.name, self.threshold, self.card = detector.name, detector.threshold, detector.card
        self.classes = tuple(name for name in classifier.classes if name != SOUND)

    def for_modality(self, modality: Modality) -> "Named":
        return Named(self._detector.for_modality(modality), self._classifier)

    def find(self, scan: Scan) -> Findings:
        findings, model = self._detector.find(scan), self._classifier
        found = list(findings.indications)
        calls = [
            index
            for index, call in enumerate(found)
            if call.score >= self.threshold and call.name != GEOMETRY
        ]
        learnt = model.as_learnt(scan) if calls else scan
        moved = (rescaled(found[index], scan.shape, learnt.shape) for index in calls)
        inputs = (model.input_of(learnt, model.window_at(learnt, call)) for call in moved)
        for index, row in zip(calls, model.probabilities(inputs), strict=True):
            name = model.classes[int(row.argmax())]
            if name == SOUND:
                doubt = f"The classifier sees sound metal here ({row.max():.2f})."
                found[index] = found[index].noted(doubt)
            else:
                found[index] = replace(found[index], name=name, class_probability=float(row.max()))
        return replace(findings, indications=found)
