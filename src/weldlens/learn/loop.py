"""The one training loop: a budget of time or steps, a schedule, validation, checkpoints."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import torch
from msgspec import structs
from torch import nn

from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress
from weldlens.core.serialising import from_plain, to_plain
from weldlens.learn.checkpoint import Checkpoint, learnt_weights
from weldlens.learn.optimisers import make_optimisers
from weldlens.learn.recipes import Recipe
from weldlens.learn.records import Check, Curves

_WARM_UP = 0.03
_VALIDATIONS = 5
_PLATEAU_VALIDATIONS = 15
_CHECKPOINT_EVERY_S = 20


class DivergedError(WeldlensError):
    """The loss is no longer a number."""


class TrainingTask(Protocol):
    """What is being learnt."""

    steps_per_epoch: int

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        """The loss of one new batch after another, without end."""
        ...

    def validate(self, network: nn.Module) -> Check | None:
        """On the held-out groups; None if there are none."""
        ...


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever limit comes first."""

    seconds: float = math.inf
    steps: float = math.inf


@dataclass
class History:
    steps: int = 0
    seconds: float = 0.0
    plateau_scale: float = 1.0
    losses: list[float] = field(default_factory=list)
    validations: list[Check] = field(default_factory=list)

    def share_of(self, budget: Budget) -> float:
        return max(self.seconds / budget.seconds, self.steps / budget.steps)

    @property
    def stale(self) -> int:
        """How many validations have come since the best one."""
        ranks = [check.rank for check in self.validations]
        return len(ranks) - 1 - ranks.index(max(ranks)) if ranks else 0


def curves_of(first: History, refit: History) -> Curves:
    return Curves(first.losses + refit.losses, first.validations, first.steps if refit.steps else 0)


def count_parameters(network: nn.Module, *, only_learnt: bool = False) -> int:
    return sum(
        weights.numel()
        for weights in network.parameters()
        if weights.requires_grad or not only_learnt
    )


def fit(
    network: nn.Module,
    task: TrainingTask,
    recipe: Recipe,
    budget: Budget,
    *,
    checkpoint: Checkpoint | None,
    progress: Progress,
) -> History:
    """Train in place, carrying on from `checkpoint` if it exists."""
    optimisers = make_optimisers(network, recipe)
    best, stored = checkpoint.restore(network, optimisers) if checkpoint else ({}, {})
    history = from_plain(stored, History)
    started = time.monotonic() - history.seconds
    next_save = history.seconds + _CHECKPOINT_EVERY_S
    losses = task.losses(network.train(), history.steps)
    while (share := history.share_of(budget)) < 1 or not history.steps:
        if recipe.patience and history.stale >= recipe.patience:
            break
        progress("Training", share, 1)
        scale = history.plateau_scale if recipe.plateau_decay else _cosine(share)
        history.losses.append(_step(network, next(losses), optimisers, recipe, scale))
        history.steps += 1
        history.seconds = time.monotonic() - started
        if _validation_is_due(history, task, recipe, budget):
            if _validate(network, task, recipe, history):
                best = learnt_weights(network)
            history.seconds = time.monotonic() - started
        if checkpoint and history.seconds > next_save:
            checkpoint.save(network, optimisers, best, to_plain(history))
            # A large network is saved less often, so that saving stays under 2 % of the time.
            took = time.monotonic() - started - history.seconds
            next_save = history.seconds + max(_CHECKPOINT_EVERY_S, 50 * took)
    if checkpoint:  # So that a failure in whatever follows repeats no training.
        checkpoint.save(network, optimisers, best, to_plain(history))
    if recipe.plateau_decay and history.stale:
        network.load_state_dict(best, strict=False)
    network.eval()
    return history


def _cosine(share: float) -> float:
    return min(1, 0.05 + share / _WARM_UP) * (1 + math.cos(math.pi * share)) / 2


def _step(
    network: nn.Module,
    loss: torch.Tensor,
    optimisers: list[torch.optim.Optimizer],
    recipe: Recipe,
    scale: float,
) -> float:
    if not math.isfinite(value := loss.item()):
        raise DivergedError(f"The loss became {value}. Train again with a lower --learning-rate.")
    loss.backward()
    if recipe.clip:
        nn.utils.clip_grad_norm_(network.parameters(), recipe.clip, foreach=True)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * scale
        optimiser.step()
    network.zero_grad()
    return value


def _validation_is_due(
    history: History, task: TrainingTask, recipe: Recipe, budget: Budget
) -> bool:
    share = history.share_of(budget)
    if recipe.epochs:
        return history.steps % task.steps_per_epoch == 0 or share >= 1
    return (
        share >= 1
        or share * (_PLATEAU_VALIDATIONS if recipe.plateau_decay else _VALIDATIONS)
        >= len(history.validations) + 1
    )


def _validate(network: nn.Module, task: TrainingTask, recipe: Recipe, history: History) -> bool:
    """Record a validation, and say whether these weights are to be kept as the best so far."""
    with torch.no_grad():
        check = task.validate(network.eval())
    network.train()
    if check is None:
        return False
    lowest = min((earlier.loss for earlier in history.validations), default=math.inf)
    history.validations.append(structs.replace(check, step=history.steps))
    if not recipe.plateau_decay:
        return False
    if check.loss >= lowest:
        history.plateau_scale *= recipe.plateau_decay
    return not history.stale
