"""Carrying on from the shipped model, on a user's own TOFD scans."""

import numpy as np
from torch import nn

from weldlens.core.card import TofdReading
from weldlens.core.errors import WeldlensError
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.learn.draws import Draws, Pool
from weldlens.learn.examples import UNNAMED
from weldlens.learn.export import Deployed
from weldlens.learn.layers import load_folded, renamed_head
from weldlens.learn.tofd.network import TofdNetwork
from weldlens.learn.tofd.strips import (
    CLASSES,
    PlacedStrip,
    SimulatedStrips,
    batch_of,
    labelled_strip,
)
from weldlens.synth.films.fields import chance

_MOST_DRAWS = 1000


def shipped_network(classes: list[str]) -> nn.Module:
    """The shipped network, made to name `classes`."""
    network = TofdNetwork(len(CLASSES))
    load_folded(Deployed(network), SHIPPED_FOLDERS["tofd"])
    sources = [CLASSES.index(name) if name in CLASSES else None for name in classes]
    network.kind = renamed_head(network.kind, sources)
    return network


class TofdTiles:
    """A sampler. Simulated flaws stay among its tiles, so that those unlike the labelled ones are still found."""

    def __init__(self, pool: Pool, seed: int, *, reading: TofdReading) -> None:
        self._rng, self._reading = np.random.default_rng(seed), reading
        self._draws, self._simulated_share = Draws(pool, self._rng), pool.simulated_share
        self._simulated = SimulatedStrips(self._rng, reading)
        own = [pool.classes.index(name) if name in pool.classes else UNNAMED for name in CLASSES]
        self._own_numbers = np.r_[0, np.add(own, 1)]

    def batch(self, size: int) -> tuple[np.ndarray, ...]:
        return batch_of(self._rng, [self._strip() for _ in range(size)])

    def _strip(self) -> PlacedStrip:
        if chance(self._rng, self._simulated_share):
            strip = self._simulated.draw()
            strip[-2] = self._own_numbers[strip[-2].astype(int)]
            return PlacedStrip(strip)
        for _ in range(_MOST_DRAWS):
            example, target = self._draws.draw()
            key = labelled_strip, id(example.sample)
            if key not in example.scan.worked_out:
                example.scan.worked_out[key] = labelled_strip(example, self._reading)
            if (strip := example.scan.worked_out[key]) is not None:
                if target is None:
                    return PlacedStrip(strip)
                column = target.x + self._rng.random() * target.mask.shape[1]
                return PlacedStrip(strip, column / example.scan.shape[1])
        raise WeldlensError("These scans show no lateral wave. Train with --arch compact.")
