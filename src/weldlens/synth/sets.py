"""Whole labelled sets of simulated or implanted flaws."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import Struct

from weldlens.core.progress import Progress
from weldlens.core.scan import Scan
from weldlens.core.technique import Technique
from weldlens.formats.made import Item
from weldlens.synth.random_scans import random_scan, random_sectorial
from weldlens.synth.virtual import Library

SIZE_ASSUMPTION = (
    "A virtual flaw's size is its amplitude factor times its source's size. That is an "
    "assumption, and holds best for flaws smaller than the beam."
)
_VIRTUAL_KINDS = ("implanted", "control", "implanted", "cleaned")
"""In turn, so that half of the scans are flaw-free, as in the paper."""
_SOUND_EVERY = 4


class Census(Struct, frozen=True):
    """What a made set holds."""

    scans: int
    kinds: dict[str, int]
    classes: dict[str, int]
    separate_flaws: int
    below_noise: int

    @classmethod
    def of(cls, items: list[Item]) -> "Census":
        labels = [label for item in items for label in item.labels]
        return cls(
            scans=len(items),
            kinds=dict(Counter(item.kind for item in items)),
            classes=dict(Counter(label.name for label in labels)),
            separate_flaws=len({label.flaw for label in labels}),
            below_noise=sum(bool(label.truth.get("below_noise")) for label in labels),
        )


def virtual_items(
    library: Library, rng: np.random.Generator, count: int, prefix: str, progress: Progress
) -> Iterator[Item]:
    for number in range(count):
        progress("Implanting", number, count)
        made = library.make(rng, _VIRTUAL_KINDS[number % len(_VIRTUAL_KINDS)])
        name = f"{prefix}-{number + 1:05d}"
        yield Item(name, made.scan, made.labels, made.kind, made.sources[0].group, made.sources)


def simulated_items(
    technique: Technique, count: int, *, varied: bool, seed: int, progress: Progress
) -> Iterator[Item]:
    """Every fourth is flaw-free. `varied` draws a new part and instrument for each."""
    prefix = f"{technique.name}-varied" if varied else technique.name
    for number in range(1, count + 1):
        progress("Simulating", number - 1, count)
        rng = np.random.default_rng([seed, number, varied])
        is_flawed = number % _SOUND_EVERY > 0
        scan, labels = random_scan(technique.name, rng, flawed=is_flawed, varied=varied)
        name = f"{prefix}-seed{seed}-{number:05d}"
        named = tuple(
            replace(label, flaw=f"{name}.{index}") for index, label in enumerate(labels, start=1)
        )
        yield Item(name, scan, named, "simulated", name)


def sectorial_welds(
    count: int, *, varied: bool, seed: int, progress: Progress
) -> Iterator[tuple[Item, list[Scan]]]:
    """Each weld's beams, after an item that has its name and its flaws but no samples."""
    for number in range(1, count + 1):
        progress("Simulating", number - 1, count)
        rng = np.random.default_rng([seed, number, varied])
        beams, labels = random_sectorial(rng, flawed=number % _SOUND_EVERY > 0, varied=varied)
        name = f"sectorial{'-varied' if varied else ''}-seed{seed}-{number:05d}"
        named = tuple(replace(label, flaw=f"{name}.1") for label in labels)
        yield Item(name, Scan(name, np.empty((0, 0))), named, "simulated", name), beams
