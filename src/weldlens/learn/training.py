"""From labelled scans to a model's folder: fit, choose the threshold, refit, export."""

import hashlib
import shutil
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from weldlens.assess.metrics import best_threshold, figures, tally
from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, Lineage, ModelCard
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress
from weldlens.detect.preprocess import compress
from weldlens.learn.architectures import Design
from weldlens.learn.checkpoint import Checkpoint
from weldlens.learn.crops import Example
from weldlens.learn.export import export
from weldlens.learn.loop import Budget, History, fit
from weldlens.learn.segmentation import SegmentationLesson, interleaved, outcomes_of

WORK_FOLDER = "weldlens-checkpoints"
_FIRST_SHARE = 0.4
_CALIBRATION_SHARE = 0.04


@dataclass(frozen=True)
class Run:
    design: Design
    card: ModelCard
    """As far as it is known before training."""
    train: list[Example]
    validation: list[Example]
    budget: Budget
    """For everything from here on, export included."""
    refit: bool
    seed: int
    device: torch.device
    folder: Path


def train_model(run: Run, progress: Progress) -> tuple[ModelCard, dict[str, Any]]:
    """Write the model, and return its card and learning curves.

    With few groups, those held out are a large part of all there is. So once they have given
    the threshold and the validation figures, `refit` spends the remaining time on every group.
    """
    started = time.monotonic()
    torch.manual_seed(run.seed)
    network = run.design.build(len(run.card.classes))
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    validation = interleaved(run.validation)
    refit = run.refit and bool(validation)
    calibration_s = _CALIBRATION_SHARE * run.budget.seconds
    left_s = run.budget.seconds - (time.monotonic() - started) - run.design.export_s
    left_s = max(left_s, run.budget.seconds / 3)
    share = _FIRST_SHARE if refit else 1
    budget = Budget(left_s * share * (1 - _CALIBRATION_SHARE), run.budget.steps * share)
    first = _fit(run, network, 1, validation, budget, lambda t, d, n: progress(t, d * share, n))

    started = time.monotonic()
    card = _calibrated(network, run.card, validation, calibration_s)
    second = History()
    if refit:
        left_s -= first.seconds + time.monotonic() - started
        budget = Budget(max(left_s, budget.seconds), max(run.budget.steps - first.steps, 1))
        everything = replace(run, train=run.train + validation)
        second = _fit(
            everything,
            network,
            2,
            [],
            budget,
            lambda t, d, n: progress(t, share + d * (1 - share), n),
        )
    progress("Exporting", 1, 1)
    record = {
        "steps": first.steps + second.steps,
        "training_minutes": round((first.seconds + second.seconds) / 60, 2),
        "refit": refit,
    }
    curves = {"losses": first.losses + second.losses, "validations": first.validations}
    return _write(run, network, card, record), curves | {"refit_from": first.steps * refit}


def _fit(
    run: Run,
    network: nn.Module,
    phase: int,
    validation: list[Example],
    budget: Budget,
    progress: Progress,
) -> History:
    recipe = run.design.recipe
    lesson = SegmentationLesson(
        run.train,
        validation,
        run.card,
        recipe,
        shape=run.design.shape,
        seconds=run.budget.seconds,
        seed=run.seed + 1_000_000 * phase,
    )
    labels = [(e.sample.sha256, [(t.class_index, t.x, t.y) for t in e.targets]) for e in run.train]
    identity = repr((run.card, recipe, run.seed, run.refit, labels)).encode()
    path = run.folder / WORK_FOLDER / f"phase-{phase}.safetensors"
    checkpoint = Checkpoint(path, hashlib.sha256(identity).hexdigest())
    keep = phase == 1 and run.refit
    return fit(network, lesson, recipe, budget, checkpoint=checkpoint, progress=progress, keep=keep)


def _calibrated(
    network: nn.Module, card: ModelCard, validation: list[Example], seconds: float
) -> ModelCard:
    outcomes = outcomes_of(network, card, validation, seconds)
    seen = {label.name for outcome in outcomes for label in outcome.sample.labels}
    update: dict[str, Any] = {"never_validated": [k for k in card.classes if k not in seen]}
    if seen:
        threshold = best_threshold(tally(outcomes, iou=0.5))
        scores = figures(tally(outcomes, iou=0.5, threshold=threshold), threshold)
        update |= {"threshold": threshold, "validation": scores | {"scans": len(outcomes)}}
    return card.model_copy(update=update)


def _write(run: Run, network: nn.Module, card: ModelCard, record: dict[str, Any]) -> ModelCard:
    """Exported beside the checkpoints and moved into place, so a failure costs no earlier model."""
    work = make_folder(run.folder / WORK_FOLDER)
    example = next(example for example in run.train if example.targets)
    rows, columns = run.design.shape
    y, x = max(example.targets[0].y - rows // 2, 0), max(example.targets[0].x - columns // 2, 0)
    tile = compress(example.source.window(y, x, rows, columns))
    record |= {
        "parameters": sum(p.numel() for p in network.parameters()),
        "learnt_parameters": sum(p.numel() for p in network.parameters() if p.requires_grad),
        "export_error": export(network, card.tiling, tile, work / GRAPH_FILE),
        "settings": asdict(run.design.recipe),
        "seed": run.seed,
        "device": run.device.type,
        "torch": torch.__version__,
    }
    card = card.model_copy(update={"training": card.training | record})
    (work / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
    # Without its card a folder is no model, so the old card goes first and the new one last.
    for name in (CARD_FILE, WEIGHTS_FILE):
        (run.folder / name).unlink(missing_ok=True)
    for name in (WEIGHTS_FILE, GRAPH_FILE, CARD_FILE):
        if (work / name).exists():
            (work / name).replace(run.folder / name)
    shutil.rmtree(work)
    return card


def lineage_of(train: list[Example], validation: list[Example]) -> Lineage:
    return Lineage(
        train_groups=sorted({example.sample.group for example in train}),
        validation_groups=sorted({example.sample.group for example in validation}),
        file_hashes=sorted({example.sample.sha256 for example in train + validation}),
    )
