"""Which scan and flaw a training tile comes from."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weldlens.core.dataset import Sample
from weldlens.learn.examples import Example, Target
from weldlens.synth.virtual import Library

_FLAW_SHARE = 0.5
_FALSE_CALL_SHARE = 0.25
"""Of the other tiles, where an inspector has rejected calls."""
_PIXELS_PER_TILE = 600_000


@dataclass(frozen=True)
class Pool:
    """All that a run may learn from."""

    examples: list[Example]
    classes: list[str]
    library: Library | None = None
    """The same examples' flaws and backgrounds, to implant on the fly."""
    virtual_share: float = 0.0
    simulated_share: float = 0.0
    """Of a radiograph's tiles, those that get a simulated elongated flaw."""


class Draws:
    """Half on a flaw, with rare classes and small groups drawn more often, and half anywhere."""

    def __init__(self, pool: Pool, rng: np.random.Generator) -> None:
        self._pool, self._rng = pool, rng
        self._ready: list[tuple[Example, Target]] = []
        self._flaws = [(example, target) for example in pool.examples for target in example.targets]
        self._false_calls = [
            (example, box) for example in pool.examples for box in example.sample.false_calls
        ]
        kinds = Counter(
            (example.sample.group, target.class_index) for example, target in self._flaws
        )
        self._odds = np.cumsum(
            [
                kinds[example.sample.group, target.class_index] ** -0.5
                for example, target in self._flaws
            ]
        )

    def real(self) -> Example:
        return self._pool.examples[self._rng.integers(len(self._pool.examples))]

    def draw(self) -> tuple[Example, Target | None]:
        pool, rng = self._pool, self._rng
        if pool.library and rng.random() < pool.virtual_share:
            return self._virtual(pool.library)
        if self._flaws and rng.random() < _FLAW_SHARE:
            return self._flaws[np.searchsorted(self._odds, rng.random() * self._odds[-1])]
        if self._false_calls and rng.random() < _FALSE_CALL_SHARE:
            example, (x0, y0, x1, y1) = self._false_calls[rng.integers(len(self._false_calls))]
            # It places the tile, and is not among the flaws that are painted.
            return example, Target(
                0, int(x0), int(y0), np.ones((int(y1 - y0), int(x1 - x0)), np.uint8)
            )
        return self.real(), None

    def _virtual(self, library: Library) -> tuple[Example, Target | None]:
        """Making one copies a whole scan, so a large one serves several tiles."""
        if not self._ready:
            made = library.try_make(
                self._rng, "implanted" if self._rng.random() < 0.75 else "control"
            )
            if made is None or (sample := Sample(Path(), made.labels)).has_sunk_flaw:
                return self.real(), None
            example = Example.of(made.scan, sample, self._pool.classes)
            # A control's tile holds the moved patch, as a flaw's does, so that seams teach nothing.
            target = example.targets[0] if example.targets else Target(0, *made.patch)
            self._ready = [(example, target)] * (1 + made.scan.data.size // _PIXELS_PER_TILE)
        return self._ready.pop()
