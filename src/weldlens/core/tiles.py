"""Tiles with one class each, ready for a classifier."""

from dataclasses import dataclass

import numpy as np

from weldlens.core.dataset import Sample


@dataclass(frozen=True)
class LabelledTile:
    input: np.ndarray
    """As the network takes it, in float16."""
    name: str
    sample: Sample
    window: tuple[slice, slice]
    """Where it lies in the sample's scan."""
    truth: np.ndarray | None = None
    """The pixels of that window that are flaws of its class, where that is wanted and known."""
