"""A network in training, tried on the validation groups."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from torch import nn

from weldlens.core.card import ModelCard
from weldlens.detect.bundle import as_detector
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.inspection.settings import Settings
from weldlens.learn.examples import Example
from weldlens.learn.export import as_network
from weldlens.qualification.matching import Outcome


def outcomes_of(
    deployed: nn.Module, card: ModelCard, examples: list[Example], seconds: float
) -> list[Outcome]:
    """Whole scans through the inspection pipeline, for as many as `seconds` allows."""
    examination = Examination(as_detector(as_network(deployed), card), Settings(card=card))

    def outcome(example: Example) -> Outcome:
        (examined,) = examine([example.scan], examination, keep_doubtful=True)
        return Outcome.of_examined(example.sample, examined)

    return _for_a_while(outcome, examples, seconds)


def patch_outcomes(
    deployed: nn.Module, card: ModelCard, patches: list[Example], seconds: float
) -> list[Outcome]:
    """The SAM paper's measure, by which its recipe picks an epoch. A patch is too small to inspect."""
    detector = as_detector(as_network(deployed), card)

    def outcome(patch: Example) -> Outcome:
        return Outcome.of(patch.sample, patch.scan.shape, detector.find(patch.scan).indications)

    return _for_a_while(outcome, patches, seconds)


def _for_a_while(
    outcome: Callable[[Example], Outcome], examples: list[Example], seconds: float
) -> list[Outcome]:
    """At least two, if there are two."""
    deadline, outcomes = time.monotonic() + seconds, []
    for example in examples:
        outcomes.append(outcome(example))
        if len(outcomes) > 1 and time.monotonic() > deadline:
            break
    return outcomes


def as_if_assessed(outcomes: list[Outcome]) -> list[Outcome]:
    """For choosing weights and thresholds, neither of which can make a scan fit to assess."""
    return [replace(outcome, reasons=[]) for outcome in outcomes]


def interleaved(examples: list[Example]) -> list[Example]:
    """Shuffled, with the groups taking turns, so that any first few stand for all."""
    groups: dict[str, list[Example]] = {}
    for index in np.random.default_rng(0).permutation(len(examples)):
        groups.setdefault(examples[index].sample.group, []).append(examples[index])
    turns = itertools.zip_longest(*groups.values())
    return [example for turn in turns for example in turn if example is not None]
