"""What every trained detector has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from weldlens.core.card import ModelCard
from weldlens.core.indication import Findings
from weldlens.core.scan import Scan
from weldlens.formats.arrays import invert
from weldlens.physics.weld import weld_sign

Network = Callable[[np.ndarray], Sequence[np.ndarray]]
"""A stack of 2-D inputs to the graph's outputs, which `docs/formats.md` lists for each kind."""


class Model(ABC):
    """A trained network and its card."""

    def __init__(self, network: Network, card: ModelCard, name: str) -> None:
        self.network = network
        self.card = card
        self.name = name
        self.classes = tuple(card.classes)
        self.threshold = card.threshold

    @abstractmethod
    def find(self, scan: Scan) -> Findings: ...

    def as_learnt(self, scan: Scan) -> Scan:
        """On a negative of what the network learnt from, every flaw would look like extra metal."""
        sign = self.card.weld_sign
        if sign and weld_sign(scan) == -sign:
            return replace(scan, data=invert(scan.data, 8 * scan.data.itemsize))
        return scan
