"""What every trained detector has."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from weldlens.core.card import ModelCard
from weldlens.core.indication import Findings
from weldlens.core.scan import Scan

Network = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""A 2-D input to a map of flaw probability and a stack of maps of class logits."""


class Model(ABC):
    """A trained network and its card."""

    def __init__(self, network: Network, card: ModelCard, name: str) -> None:
        self._network = network
        self.card = card
        self.name = name
        self.classes = tuple(card.classes)
        self.threshold = card.threshold

    @abstractmethod
    def find(self, scan: Scan) -> Findings: ...
