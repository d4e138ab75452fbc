"""From examples to a model's folder: fit, choose the threshold, refit, export."""

import hashlib
import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from msgspec import structs
from torch import nn

from weldlens.core.card import ModelCard, ValidationFigures
from weldlens.core.progress import Progress, part_of
from weldlens.core.serialising import extended
from weldlens.learn.architectures import Design
from weldlens.learn.checkpoint import WORK_FOLDER, Checkpoint
from weldlens.learn.detector_task import DetectorTask
from weldlens.learn.devices import choose_device
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example
from weldlens.learn.export import publish
from weldlens.learn.loop import Budget, History, count_parameters, curves_of, fit
from weldlens.learn.options import TrainingOptions
from weldlens.learn.records import Curves
from weldlens.learn.sam.tuning import merge_lora
from weldlens.learn.validation import as_if_assessed, interleaved, outcomes_of
from weldlens.qualification.metrics import best_threshold, figures, tally
from weldlens.synth.virtual import MOST_PIXELS, Library

_LIBRARY_PIXELS_PER_S = 300_000
"""Of the whole budget: lifting and removing flaws then takes about 2 % of it."""
_FIRST_SHARE = 0.4
_CALIBRATION_SHARE = 0.04


@dataclass(frozen=True)
class Run:
    options: TrainingOptions
    design: Design
    card: ModelCard
    """As far as it is known before training."""
    train: list[Example]
    validation: list[Example]
    everything: list[Example]
    """Both, and the virtual samples that draw on both."""
    deadline: float
    """On the monotonic clock, for all of it."""
    seconds: float
    folder: Path

    @property
    def refits(self) -> bool:
        # A plateau schedule steers by the validation groups, so it cannot learn from them.
        steered = self.design.recipe.plateau_decay is not None
        return self.options.refit and self.design.learns and bool(self.validation) and not steered


def train_model(run: Run, progress: Progress) -> tuple[ModelCard, Curves]:
    """Write the model, and return its card and learning curves.

    With few groups, those held out are a large part of all there is. So once they have given
    the threshold and the validation figures, refitting spends the remaining time on every group.
    """
    design, device = run.design, choose_device(run.options.device)
    torch.manual_seed(run.options.seed)
    network = design.build(run.card.classes)
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    validation = interleaved(design.as_learnt(run.validation))
    pools = [_pool(run, run.train)]
    if run.refits:
        pools.append(_pool(run, run.everything))
    left_s = max(run.deadline - time.monotonic() - design.export_s, run.seconds / 3)
    steps = run.options.steps or math.inf
    share = _FIRST_SHARE if run.refits else 1
    first, second = History(), History()
    budget = Budget(left_s * (share - _CALIBRATION_SHARE), steps * share)
    if design.learns:
        first = _fit(run, network, pools[0], validation, budget, part_of(progress, 0, share))

    started = time.monotonic()
    card = _calibrated(run, network)
    if run.refits:
        left_s -= first.seconds + time.monotonic() - started
        budget = Budget(max(left_s, budget.seconds), max(steps - first.steps, 1))
        second = _fit(run, network, pools[1], [], budget, part_of(progress, share, 1), phase=2)
    progress("Exporting", 1, 1)
    record = structs.replace(
        card.training,
        steps=first.steps + second.steps,
        training_minutes=round((first.seconds + second.seconds) / 60, 2),
        refit=run.refits,
        device=device.type,
        parameters=count_parameters(network),
        learnt_parameters=count_parameters(network, only_learnt=True) if design.learns else 0,
        settings=asdict(design.recipe),
    )
    trial = design.trial(design.sampler(pools[0], 0).batch(8))
    merge_lora(network)
    card = structs.replace(card, training=record)
    return publish(design.deploy(network), card, trial, run.folder), curves_of(first, second)


def _pool(run: Run, examples: list[Example]) -> Pool:
    virtual, library = run.options.virtual_share(run.card.technique), None
    if virtual:
        most = min(MOST_PIXELS, _LIBRARY_PIXELS_PER_S * run.seconds)
        library = Library.of(
            [(example.scan, example.sample) for example in examples], most_pixels=most
        )
    simulated = run.options.simulated_share(run.card.technique)
    return Pool(run.design.as_learnt(examples), run.card.classes, library, virtual, simulated)


def _fit(
    run: Run,
    network: nn.Module,
    pool: Pool,
    validation: list[Example],
    budget: Budget,
    progress: Progress,
    phase: int = 1,
) -> History:
    recipe, seed = run.design.recipe, run.options.seed + 1_000_000 * phase
    task = DetectorTask(pool, validation, run.card, run.design, seconds=run.seconds, seed=seed)
    if recipe.epochs:
        budget = replace(budget, steps=min(budget.steps, recipe.epochs * task.steps_per_epoch))
    labels = [
        [(target.class_index, target.x, target.y) for target in example.targets + example.ignored]
        for example in pool.examples
    ]
    settings = replace(run.options, minutes=None, steps=None, device="auto")
    identity = hashlib.sha256(repr((run.card.lineage, settings, labels)).encode()).hexdigest()
    checkpoint = Checkpoint(run.folder / WORK_FOLDER / f"phase-{phase}.safetensors", identity)
    return fit(network, task, recipe, budget, checkpoint=checkpoint, progress=progress)


def _calibrated(run: Run, network: nn.Module) -> ModelCard:
    """The card with its threshold, and the figures of what `inspect` then lists in validation."""
    card, design, deployed = run.card, run.design, run.design.deploy(network)
    examples, allowed_s = interleaved(run.validation), _CALIBRATION_SHARE * run.seconds / 2
    if not design.fixed_threshold and any(example.targets for example in examples):
        guides = examples if design.overfits else interleaved(run.everything)
        counts = tally(
            as_if_assessed(outcomes_of(deployed, card, guides, allowed_s)), iou=design.iou
        )
        if counts.flaws.any():
            card = structs.replace(card, threshold=best_threshold(counts))
    # Which calls are joined or merged depends on the threshold, so the scans are examined again.
    outcomes = outcomes_of(deployed, card, examples, allowed_s)
    seen = {label.name for outcome in outcomes for label in outcome.sample.labels}
    card = structs.replace(
        card, never_validated=[name for name in card.classes if name not in seen]
    )
    if not seen:
        return card
    scores = figures(tally(outcomes, iou=design.iou, threshold=card.threshold), card.threshold)
    unfit = sum(not outcome.assessed for outcome in outcomes)
    validation = extended(scores, ValidationFigures, scans=len(outcomes), not_assessed=unfit)
    return structs.replace(card, validation=validation)
