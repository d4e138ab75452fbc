"""Overlapping tiles whose weights sum to one everywhere."""

from dataclasses import dataclass

import numpy as np

ALIGNMENT = 32
"""Tiles start on the network's coarsest grid, so a flaw looks the same from each."""


@dataclass(frozen=True)
class TileSpan:
    """One tile's reach along one axis; it may run past the scan's end."""

    start: int
    weights: np.ndarray

    @property
    def size(self) -> int:
        return len(self.weights)


def spans(length: int, *, size: int, overlap: int, fixed: bool = False) -> list[TileSpan]:
    """Cover `length` with as few tiles as possible, each as small as it may be."""
    count = max(1, -((length - overlap) // -(size - overlap)))
    if not fixed:
        needed = -((length + (count - 1) * overlap) // -count)
        size = min(size, max(-(needed // -ALIGNMENT) * ALIGNMENT, 2 * overlap * (count > 1)))
    starts = [number * (size - overlap) for number in range(count)]
    ramp = (np.arange(overlap, dtype=np.float32) + 0.5) / max(overlap, 1)
    # A smooth step gives the least say to a tile's rim, where it lacks context.
    ramp = ramp * ramp * (3 - 2 * ramp)
    result = []
    for start in starts:
        weights = np.ones(size, np.float32)
        if start != starts[0]:
            weights[:overlap] = ramp
        if start != starts[-1]:
            weights[size - overlap :] = 1 - ramp
        result.append(TileSpan(start, weights))
    return result
