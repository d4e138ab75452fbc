"""Where to cut a classifier's tiles from a labelled scan.

Every tile has one size and its flaw lies anywhere in it, so the cut says nothing of the class.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from weldlens.core.dataset import SOUND, Sample
from weldlens.core.masks import flaw_mask, pixel_box
from weldlens.core.scan import Scan
from weldlens.detect.film.shipped import film_layout

Window = tuple[slice, slice]
_ATTEMPTS = 40
_CELL = 8
_RIM = 0.03
"""A flaw that fits keeps this share of the tile clear of its edges."""
_MOST_OF_A_FLAW = 24
_SOUND_SCANS = 100
"""Finding the weld takes longer than all else, so only this many scans give sound tiles."""


def share_out(
    samples: Sequence[Sample], classes: Sequence[str], count: int, rng: np.random.Generator
) -> dict[int, Counter[int | None]]:
    """For each sample, how many tiles to cut of each label, and (under None) of sound metal.

    Each class gets about `count`, evenly from its groups, so that no long sequence outweighs others.
    """
    sources: dict[str, dict[str, list[tuple[int, int | None]]]] = {
        name: defaultdict(list) for name in classes
    }
    for number, sample in enumerate(samples):
        for index, label in [*enumerate(sample.labels), (None, None)]:
            name = label.name if label else SOUND
            if name in sources:
                sources[name][sample.group].append((number, index))
    plan: dict[int, Counter[int | None]] = defaultdict(Counter)
    for name, groups in sources.items():
        for members in groups.values():
            members = [members[index] for index in rng.permutation(len(members))]
            most = _MOST_OF_A_FLAW * len(members)
            if name == SOUND:
                members = members[: -(_SOUND_SCANS // -len(groups))]
            for turn in range(min(-(count // -len(groups)), most)):
                number, index = members[turn % len(members)]
                plan[number][index] += 1
    return dict(sorted(plan.items()))


class Cutter:
    def __init__(
        self, scan: Scan, sample: Sample, shape: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self._scan, self._labels, self._rng = scan, sample.labels, rng
        self._not_sound = sample.not_sound
        self._false_calls = (
            np.reshape(sample.false_calls, (-1, 2, 2)).mean(axis=1)[:, ::-1].astype(int)
        )
        self._shape = np.minimum(shape, scan.shape)
        self._masks = [flaw_mask(label, scan.data) for label in sample.labels]

    def of_flaw(self, index: int, count: int) -> Iterator[Window]:
        """Tiles that hold the flaw, or a good part of a long one, and no flaw of another class."""
        name, mask = self._labels[index].name, self._masks[index]
        x0, y0, x1, y1 = pixel_box(self._labels[index])
        rim = (_RIM * self._shape).astype(int)
        low, high = np.array([y1, x1]) + rim - self._shape, np.array([y0, x0]) - rim
        core = np.argwhere(_core(mask)) + np.array([y0, x0]) if (low > high).any() else None

        def corner() -> np.ndarray:
            if core is None:
                return self._rng.integers(low, high + 1)
            return self._rng.choice(core) - (self._rng.uniform(0.2, 0.8, 2) * self._shape).astype(
                int
            )

        others = [index for index, label in enumerate(self._labels) if label.name != name]
        for _ in range(count):
            tries = (self._window(corner()) for _ in range(_ATTEMPTS))
            if window := next(
                (tried for tried in tries if not self.truth(tried, others).any()), None
            ):
                yield window

    def of_sound(self, count: int, *, off_weld: float = 0.0) -> Iterator[Window]:
        """Tiles clear of every flaw and region to ignore.

        On a film they hold the weld, but for the share `off_weld`.
        """
        scan, rng = self._scan, self._rng
        places = None
        if scan.technique.is_radiography and (bead := film_layout(scan).bead_mask(_CELL)).any():
            places = np.argwhere(bead) * _CELL
        boxes = np.array([pixel_box(label) for label in self._not_sound]).reshape(-1, 4)
        for _ in range(count):
            anywhere = places is None or rng.random() < off_weld
            for _ in range(_ATTEMPTS):
                point = (
                    rng.integers(scan.shape) if anywhere or places is None else rng.choice(places)
                )
                if len(self._false_calls) and rng.random() < 0.5:
                    point = rng.choice(self._false_calls)
                rows, columns = self._window(
                    point - (rng.uniform(0.1, 0.9, 2) * self._shape).astype(int)
                )
                inside = (boxes[:, :2] < (columns.stop, rows.stop)) & (
                    boxes[:, 2:] > (columns.start, rows.start)
                )
                if not inside.all(axis=1).any() and scan.valid_columns[columns].all():
                    yield rows, columns
                    break

    def truth(self, window: Window, indices: Sequence[int]) -> np.ndarray:
        """The pixels of these labels in a window."""
        rows, columns = window
        inside = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
        for index in indices:
            x0, y0, x1, y1 = pixel_box(self._labels[index])
            top, left = max(y0, rows.start), max(x0, columns.start)
            bottom, right = min(y1, rows.stop), min(x1, columns.stop)
            if top < bottom and left < right:
                part = self._masks[index][top - y0 : bottom - y0, left - x0 : right - x0]
                inside[top - rows.start :, left - columns.start :][
                    : len(part), : part.shape[1]
                ] |= part
        return inside

    def _window(self, corner: np.ndarray) -> Window:
        top, left = corner.clip(0, self._scan.shape - self._shape).tolist()
        return slice(top, top + int(self._shape[0])), slice(left, left + int(self._shape[1]))


def _core(mask: np.ndarray) -> np.ndarray:
    """The middle of a flaw: the rim of an ellipse drawn in a box may be sound metal."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return depth >= 0.6 * depth.max()
