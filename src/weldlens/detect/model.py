"""What every trained detector has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from weldlens.core.card import ModelCard
from weldlens.core.indication import Findings
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality
from weldlens.detect.film.shipped import weld_sign
from weldlens.detect.resampling import resampled, restored, too_far
from weldlens.formats.arrays import invert

Network = Callable[..., Sequence[np.ndarray]]
"""From a stack of each input to the graph's outputs, which `docs/formats.md` lists for each kind."""


class Model(ABC):
    """A trained network and its card."""

    def __init__(self, network: Network, card: ModelCard, name: str) -> None:
        self.network = network
        self.card = card
        self.name = name
        self.classes = tuple(card.classes)
        self.threshold = card.threshold

    def for_modality(self, modality: Modality) -> "Model":
        return self

    def find(self, scan: Scan) -> Findings:
        if reason := too_far(scan, self.card):
            return Findings(unassessed=reason)
        learnt = self.as_learnt(scan)
        return restored(self.search(learnt), learnt.shape, scan.shape)

    @abstractmethod
    def search(self, scan: Scan) -> Findings:
        """In a scan that is as the network learnt them."""

    def upright(self, scan: Scan) -> Scan:
        """The same way round as the training scans, and at its own scale."""
        return self.as_learnt(replace(scan, rows=None, columns=None))

    def as_learnt(self, scan: Scan) -> Scan:
        """At the scale of the training scans, and their way round: on a negative, a flaw is extra metal."""
        if self not in scan.worked_out:
            sign, learnt = self.card.weld_sign, resampled(scan, self.card)
            if sign and weld_sign(scan) == -sign:
                learnt = replace(learnt, data=invert(learnt.data, 8 * learnt.data.itemsize))
            if learnt is scan:
                return scan
            scan.worked_out[self] = learnt
        return scan.worked_out[self]
