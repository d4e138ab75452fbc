"""Which flaws a run of `compare` may learn from: the virtual-flaw paper's study, as a filter."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from weldlens.core.dataset import Dataset, Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.qualification.trials import size_column, size_of

_FORMS = "all, class=NAME[+NAME], size=LOW..HIGH (either may be left out), flaws=N or data=FOLDER"


def select(
    dataset: Dataset, flaw_set: str, share: float, seed: int, open_other: Callable[[Path], Dataset]
) -> Dataset:
    """The training samples of `flaw_set`, thinned to `share`. Flaw-free scans are always allowed."""
    rng = np.random.default_rng(seed)
    key, _, value = flaw_set.partition("=")
    if key == "data":
        dataset = open_other(Path(value).absolute())
    samples = dataset.samples
    if key not in ("all", "data"):
        is_allowed = _test_for(samples, key, value, rng)
        samples = [
            sample
            for sample in samples
            if all(is_allowed(sample, label) for label in sample.labels)
        ]
    kept = sorted(rng.permutation(len(samples))[: math.ceil(share * len(samples))])
    samples = [samples[index] for index in kept]
    if not any(sample.labels for sample in samples):
        raise WeldlensError(
            f'--flaw-set "{flaw_set}" at --share {share:g} leaves no flaw to learn from.'
        )
    return replace(dataset, samples=samples)


def _test_for(
    samples: list[Sample], key: str, value: str, rng: np.random.Generator
) -> Callable[[Sample, Label], bool]:
    """Whether a flaw is in the set."""
    if key == "class":
        names = set(value.casefold().split("+"))
        return lambda sample, label: label.name.casefold() in names
    if key == "size" and (ends := re.fullmatch(r"(\d*\.?\d+)?\.\.(\d*\.?\d+)?", value)):
        low, high = float(ends[1] or 0), float(ends[2] or math.inf)
        column = size_column(samples, None)
        return lambda sample, label: low <= size_of(label, column) <= high
    if key == "flaws" and value.isdecimal():
        flaws = sorted(
            {label.flaw or sample.group for sample in samples for label in sample.labels}
        )
        chosen = set(rng.permutation(flaws)[: int(value)].tolist())
        return lambda sample, label: (label.flaw or sample.group) in chosen
    raise WeldlensError(f'--flaw-set "{key}={value}" is not one of: {_FORMS}.')
