"""From examples to a model's folder: fit, choose the threshold, refit, export."""

import hashlib
import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from weldlens.core.card import ModelCard
from weldlens.core.progress import Progress, part_of
from weldlens.learn.architectures import Design
from weldlens.learn.checkpoint import WORK_FOLDER, Checkpoint
from weldlens.learn.devices import choose_device
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example
from weldlens.learn.export import publish
from weldlens.learn.lesson import DetectorLesson, interleaved, outcomes_of
from weldlens.learn.loop import Budget, History, fit
from weldlens.learn.options import Options
from weldlens.learn.sam.tuning import merge_lora
from weldlens.qualification.metrics import best_threshold, figures, tally
from weldlens.synth.virtual import MOST_PIXELS, Library

_LIBRARY_PIXELS_PER_S = 300_000
"""Of the whole budget: lifting and removing flaws then takes about 2 % of it."""
_FIRST_SHARE = 0.4
_CALIBRATION_SHARE = 0.04


@dataclass(frozen=True)
class Run:
    options: Options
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


def train_model(run: Run, progress: Progress) -> tuple[ModelCard, dict[str, Any]]:
    """Write the model, and return its card and learning curves.

    With few groups, those held out are a large part of all there is. So once they have given
    the threshold and the validation figures, refitting spends the remaining time on every group.
    """
    design, device = run.design, choose_device(run.options.device)
    torch.manual_seed(run.options.seed)
    network = design.build(len(run.card.classes))
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    validation = interleaved(design.cut(run.validation))
    pools = [_pool(run, examples) for examples in (run.train, run.everything)[: 1 + run.refits]]
    left_s = max(run.deadline - time.monotonic() - design.export_s, run.seconds / 3)
    steps = run.options.steps or math.inf
    share = _FIRST_SHARE if run.refits else 1
    first, second = History(), History()
    budget = Budget(left_s * (share - _CALIBRATION_SHARE), steps * share)
    if design.learns:
        first = _fit(run, network, pools[0], validation, budget, part_of(progress, 0, share))

    started = time.monotonic()
    card = _calibrated(run, network, validation)
    if run.refits:
        left_s -= first.seconds + time.monotonic() - started
        budget = Budget(max(left_s, budget.seconds), max(steps - first.steps, 1))
        second = _fit(run, network, pools[1], [], budget, part_of(progress, share, 1), phase=2)
    progress("Exporting", 1, 1)
    record = {
        "steps": first.steps + second.steps,
        "training_minutes": round((first.seconds + second.seconds) / 60, 2),
        "refit": run.refits,
        "device": device.type,
    }
    curves = {"losses": first.losses + second.losses, "validations": first.validations}
    card = _write(run, network, card, pools[0], record)
    return card, curves | {"refit_from": first.steps * run.refits}


def _pool(run: Run, examples: list[Example]) -> Pool:
    virtual, library = run.options.virtual_share(run.card.modality), None
    if virtual:
        most = min(MOST_PIXELS, _LIBRARY_PIXELS_PER_S * run.seconds)
        library = Library.of([(k.scan, k.sample) for k in examples], most_pixels=most)
    shares = virtual, run.options.simulated * (run.card.modality == "rt")
    return Pool(run.design.cut(examples), run.card.classes, library, *shares)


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
    lesson = DetectorLesson(pool, validation, run.card, run.design, seconds=run.seconds, seed=seed)
    if recipe.epochs:
        budget = replace(budget, steps=min(budget.steps, recipe.epochs * lesson.steps_per_epoch))
    labels = [[(t.class_index, t.x, t.y) for t in example.targets] for example in pool.examples]
    settings = replace(run.options, minutes=None, steps=None, device="auto")
    identity = hashlib.sha256(repr((run.card.lineage, settings, labels)).encode()).hexdigest()
    checkpoint = Checkpoint(run.folder / WORK_FOLDER / f"phase-{phase}.safetensors", identity)
    return fit(network, lesson, recipe, budget, checkpoint=checkpoint, progress=progress)


def _calibrated(run: Run, network: nn.Module, validation: list[Example]) -> ModelCard:
    card, iou = run.card, run.design.iou
    outcomes = outcomes_of(
        run.design.deploy(network), card, validation, _CALIBRATION_SHARE * run.seconds
    )
    seen = {label.name for outcome in outcomes for label in outcome.sample.labels}
    update: dict[str, Any] = {"never_validated": [k for k in card.classes if k not in seen]}
    if seen:
        fixed = run.design.fixed_threshold
        threshold = card.threshold if fixed else best_threshold(tally(outcomes, iou=iou))
        scores = figures(tally(outcomes, iou=iou, threshold=threshold), threshold)
        update |= {"threshold": threshold, "validation": scores | {"scans": len(outcomes)}}
    return card.model_copy(update=update)


def _write(
    run: Run, network: nn.Module, card: ModelCard, pool: Pool, record: dict[str, Any]
) -> ModelCard:
    trial = run.design.trial(run.design.sampler(pool, 0).batch(8))
    parameters = sum(p.numel() for p in network.parameters())
    learnt = sum(p.numel() for p in network.parameters() if p.requires_grad)
    merge_lora(network)
    record |= {
        "parameters": parameters,
        "learnt_parameters": learnt * run.design.learns,
        "settings": asdict(run.design.recipe),
    }
    card = card.model_copy(update={"training": card.training | record})
    return publish(run.design.deploy(network), card, trial, run.folder)
