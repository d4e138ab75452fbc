"""Which flaws a run of `compare` may learn from: the virtual-flaw paper's study, as a filter."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from weldlens.api.datasets import open_dataset
from weldlens.api.qualify import size_column
from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.qualification.trials import size_of

_FORMS = "all, class=NAME[+NAME], size=LOW..HIGH (either may be left out), flaws=N or data=FOLDER"


def select(dataset: Dataset, flaw_set: str, share: float, seed: int) -> Dataset:
    """The training samples of `flaw_set`, thinned to `share`. Flaw-free scans are always allowed."""
    rng = np.random.default_rng(seed)
    key, _, value = flaw_set.partition("=")
    if key == "data":
        dataset = open_dataset(Path(value))
    samples = (
        dataset.samples if key in ("all", "data") else _filtered(dataset.samples, key, value, rng)
    )
    kept = sorted(rng.permutation(len(samples))[: math.ceil(share * len(samples))])
    samples = [samples[index] for index in kept]
    if not any(sample.labels for sample in samples):
        raise WeldlensError(
            f'--flaw-set "{flaw_set}" at --share {share:g} leaves no flaw to learn from.'
        )
    return replace(dataset, samples=samples)


def _filtered(
    samples: list[Sample], key: str, value: str, rng: np.random.Generator
) -> list[Sample]:
    if key == "class":
        names = set(value.casefold().split("+"))
        return [s for s in samples if all(k.name.casefold() in names for k in s.labels)]
    if key == "size" and (ends := re.fullmatch(r"(\d*\.?\d+)?\.\.(\d*\.?\d+)?", value)):
        low, high, column = (
            float(ends[1] or 0),
            float(ends[2] or math.inf),
            size_column(samples, None),
        )
        return [s for s in samples if all(low <= size_of(k, column) <= high for k in s.labels)]
    if key == "flaws" and value.isdecimal():
        flaws = sorted({k.flaw or s.group for s in samples for k in s.labels})
        chosen = set(rng.permutation(flaws)[: int(value)].tolist())
        return [s for s in samples if all((k.flaw or s.group) in chosen for k in s.labels)]
    raise WeldlensError(f'--flaw-set "{key}={value}" is not one of: {_FORMS}.')
