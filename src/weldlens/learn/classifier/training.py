"""From tiles to a classifier's folder: fit, calibrate, refit, export."""

import hashlib
import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from weldlens.core.card import ModelCard
from weldlens.core.progress import Progress, part_of
from weldlens.core.tiles import LabelledTile
from weldlens.learn.checkpoint import WORK_FOLDER, Checkpoint
from weldlens.learn.classifier.lesson import FeatureCache, TileLesson
from weldlens.learn.classifier.networks import Classifier, DeployedClassifier, build_classifier
from weldlens.learn.classifier.views import Views
from weldlens.learn.devices import choose_device
from weldlens.learn.export import publish
from weldlens.learn.loop import Budget, History, fit
from weldlens.learn.options import Options
from weldlens.learn.recipes import Recipe
from weldlens.qualification.classification import best_temperature, classification_figures

_FIRST_SHARE = 0.4
_EXPORT_S = {"densenet121": 30, "efficientnet-v2-s": 30}
_USUAL_EXPORT_S = 14


@dataclass(frozen=True)
class Setting:
    """One point of the paper's space; by default its winner."""

    arch: str = "densenet121"
    tuning: str = "full"
    optimiser: str = "adamw"
    learning_rate: float = 6.41e-5
    batch_size: int = 16

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.batch_size, self.learning_rate, 1, "none", self.optimiser)

    @property
    def early_stopping(self) -> Recipe:
        """The paper's: a steady rate, until five epochs bring nothing better."""
        return replace(self.recipe, epochs=100, patience=5, plateau_decay=1.0)

    @property
    def export_s(self) -> float:
        return _EXPORT_S.get(self.arch, _USUAL_EXPORT_S)


@dataclass(frozen=True)
class TileRun:
    options: Options
    card: ModelCard
    """As far as it is known before training."""
    train: list[LabelledTile]
    validation: list[LabelledTile]
    """A balanced few of the held-out groups' tiles."""
    everything: list[LabelledTile]
    folder: Path

    @property
    def refits(self) -> bool:
        return self.options.refit and bool(self.validation) and self.options.recipe != "paper"

    @property
    def identity(self) -> str:
        """Only the same data and settings may resume."""
        settings = replace(self.options, minutes=None, steps=None, device="auto")
        tiles = [(k.name, k.window) for k in self.everything]
        return hashlib.sha256(repr((self.card.lineage, settings, tiles)).encode()).hexdigest()

    def network(self, setting: Setting) -> Classifier:
        torch.manual_seed(self.options.seed)
        network = build_classifier(
            setting.arch, self.card.classes, setting.tuning, self.options.weights
        )
        return network.to(choose_device(self.options.device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def lesson(self, setting: Setting, cache: FeatureCache, *, refit: bool = False) -> TileLesson:
        tiles, classes = self.everything if refit else self.train, self.card.classes
        views = Views(tiles, classes, self.card.modality, self.options.seed)
        steps = math.ceil(views.balanced_size / setting.batch_size)
        held, key = [] if refit else self.validation, f"{setting.arch} {setting.tuning}"
        return TileLesson(views, held, classes, setting.batch_size, steps, cache, key, seed=refit)

    def checkpoint(self, name: str) -> Checkpoint:
        return Checkpoint(self.folder / WORK_FOLDER / f"{name}.safetensors", self.identity)


def train_classifier(
    run: TileRun, budget: Budget, progress: Progress
) -> tuple[ModelCard, dict[str, Any]]:
    """One setting, with no search. Returns the card and the learning curves."""
    options, paper = run.options, run.options.recipe == "paper"
    rate = options.learning_rate or (Setting.learning_rate if paper else 3e-4)
    size = options.batch_size or Setting.batch_size
    setting = Setting(options.arch, options.tuning or "full", options.optimiser, rate, size)
    network, lesson = run.network(setting), run.lesson(setting, FeatureCache())
    recipe = setting.early_stopping if paper else setting.recipe
    recipe = replace(recipe, plateau_decay=options.decay or recipe.plateau_decay)
    seconds = max(budget.seconds - setting.export_s, budget.seconds / 3)
    steps = min(budget.steps, (recipe.epochs or math.inf) * lesson.steps_per_epoch)
    share = _FIRST_SHARE if run.refits else 1
    first = fit(
        network,
        lesson,
        recipe,
        Budget(seconds * share, steps * share),
        checkpoint=run.checkpoint("phase-1"),
        progress=part_of(progress, 0, share),
    )
    left = Budget(max(seconds - first.seconds, seconds / 3), max(steps - first.steps, 1))
    return finish(run, setting, network, first, left, part_of(progress, share, 1))


def finish(
    run: TileRun,
    setting: Setting,
    network: Classifier,
    first: History,
    budget: Budget,
    progress: Progress,
) -> tuple[ModelCard, dict[str, Any]]:
    """Calibrate on the held-out groups, then learn from them too, and write the model."""
    started, classes = time.monotonic(), run.card.classes
    seen = {tile.name for tile in run.validation}
    update: dict[str, Any] = {"never_validated": [k for k in classes if k not in seen]}
    temperature, second = 1.0, History()
    if run.validation:
        logits, truth = run.lesson(setting, FeatureCache(0)).validation_logits(network.eval())
        temperature = best_temperature(logits.numpy(), truth.numpy())
        probabilities = (logits / temperature).softmax(1).numpy()
        update["validation"] = classification_figures(probabilities, truth.numpy(), classes)
    if run.refits:
        seconds = max(budget.seconds - (time.monotonic() - started), budget.seconds / 2)
        lesson = run.lesson(setting, FeatureCache(), refit=True)
        name = "refit-" + hashlib.sha256(repr(setting).encode()).hexdigest()[:8]
        second = fit(
            network,
            lesson,
            setting.recipe,
            replace(budget, seconds=seconds),
            checkpoint=run.checkpoint(name),
            progress=progress,
        )
    progress("Exporting", 1, 1)
    update["arch"] = setting.arch
    update["training"] = run.card.training | {
        "steps": first.steps + second.steps,
        "training_minutes": round((first.seconds + second.seconds) / 60, 2),
        "refit": run.refits,
        "device": network.head.weight.device.type,
        "parameters": sum(p.numel() for p in network.parameters()),
        "learnt_parameters": sum(p.numel() for p in network.parameters() if p.requires_grad),
        "settings": asdict(setting),
        "temperature": temperature,
    }
    deployed, tile = DeployedClassifier(network, temperature), run.train[0].input.astype("float32")
    card = publish(deployed, run.card.model_copy(update=update), [tile[None]], run.folder)
    curves = {"losses": first.losses + second.losses, "validations": first.validations}
    return card, curves | {"refit_from": first.steps * run.refits}
