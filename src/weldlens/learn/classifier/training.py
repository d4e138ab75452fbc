"""From tiles to a classifier's folder: fit, calibrate, refit, export."""

import hashlib
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from msgspec import structs

from weldlens.core.card import ModelCard, ValidationFigures
from weldlens.core.progress import Progress, part_of
from weldlens.core.serialising import extended
from weldlens.core.tiles import LabelledTile
from weldlens.learn.checkpoint import WORK_FOLDER, Checkpoint
from weldlens.learn.classifier.networks import Classifier, DeployedClassifier, build_classifier
from weldlens.learn.classifier.task import FeatureCache, TileTask
from weldlens.learn.classifier.views import Views
from weldlens.learn.devices import choose_device
from weldlens.learn.export import publish
from weldlens.learn.loop import Budget, History, count_parameters, curves_of, fit
from weldlens.learn.options import TrainingOptions
from weldlens.learn.recipes import Recipe
from weldlens.learn.records import Curves, Setting
from weldlens.qualification.classification import best_temperature, classification_figures

_FIRST_SHARE = 0.4
_EXPORT_S = {"densenet121": 30, "efficientnet-v2-s": 30}
_USUAL_EXPORT_S = 14


def plain_recipe(setting: Setting) -> Recipe:
    return Recipe(setting.batch_size, setting.learning_rate, 1, "none", setting.optimiser)


def early_stopping_recipe(setting: Setting) -> Recipe:
    """The paper's: a steady rate, until five epochs bring nothing better."""
    return replace(plain_recipe(setting), epochs=100, patience=5, plateau_decay=1.0)


def export_s(setting: Setting) -> float:
    """The time to set aside for exporting this network."""
    return _EXPORT_S.get(setting.arch, _USUAL_EXPORT_S)


@dataclass(frozen=True)
class TileRun:
    options: TrainingOptions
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
        tiles = [(tile.name, tile.window) for tile in self.everything]
        return hashlib.sha256(repr((self.card.lineage, settings, tiles)).encode()).hexdigest()

    def network(self, setting: Setting) -> Classifier:
        torch.manual_seed(self.options.seed)
        network = build_classifier(
            setting.arch, self.card.classes, setting.tuning, self.options.weights
        )
        return network.to(choose_device(self.options.device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def task(self, setting: Setting, cache: FeatureCache, *, refit: bool = False) -> TileTask:
        tiles, classes = self.everything if refit else self.train, self.card.classes
        views = Views(tiles, classes, self.card.technique, self.options.seed)
        steps = math.ceil(views.balanced_size / setting.batch_size)
        held, key = [] if refit else self.validation, f"{setting.arch} {setting.tuning}"
        return TileTask(views, held, classes, setting.batch_size, steps, cache, key, seed=refit)

    def checkpoint(self, name: str) -> Checkpoint:
        return Checkpoint(self.folder / WORK_FOLDER / f"{name}.safetensors", self.identity)


def train_classifier(run: TileRun, budget: Budget, progress: Progress) -> tuple[ModelCard, Curves]:
    """One setting, with no search. Returns the card and the learning curves."""
    options, paper = run.options, run.options.recipe == "paper"
    rate = options.learning_rate or (Setting().learning_rate if paper else 3e-4)
    size = options.batch_size or Setting().batch_size
    setting = Setting(options.arch, options.tuning or "full", options.optimiser, rate, size)
    network, task = run.network(setting), run.task(setting, FeatureCache())
    recipe = early_stopping_recipe(setting) if paper else plain_recipe(setting)
    recipe = replace(recipe, plateau_decay=options.decay or recipe.plateau_decay)
    seconds = max(budget.seconds - export_s(setting), budget.seconds / 3)
    steps = min(budget.steps, (recipe.epochs or math.inf) * task.steps_per_epoch)
    share = _FIRST_SHARE if run.refits else 1
    first = fit(
        network,
        task,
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
) -> tuple[ModelCard, Curves]:
    """Calibrate on the held-out groups, then learn from them too, and write the model."""
    started, classes = time.monotonic(), run.card.classes
    seen = {tile.name for tile in run.validation}
    temperature, second, validation = 1.0, History(), None
    if run.validation:
        logits, truth = run.task(setting, FeatureCache(0)).validation_logits(network.eval())
        temperature = best_temperature(logits.numpy(), truth.numpy())
        probabilities = (logits / temperature).softmax(1).numpy()
        naming = classification_figures(probabilities, truth.numpy(), classes)
        validation = extended(naming, ValidationFigures)
    if run.refits:
        seconds = max(budget.seconds - (time.monotonic() - started), budget.seconds / 2)
        task = run.task(setting, FeatureCache(), refit=True)
        name = "refit-" + hashlib.sha256(repr(setting).encode()).hexdigest()[:8]
        second = fit(
            network,
            task,
            plain_recipe(setting),
            replace(budget, seconds=seconds),
            checkpoint=run.checkpoint(name),
            progress=progress,
        )
    progress("Exporting", 1, 1)
    record = structs.replace(
        run.card.training,
        steps=first.steps + second.steps,
        training_minutes=round((first.seconds + second.seconds) / 60, 2),
        refit=run.refits,
        device=network.head.weight.device.type,
        parameters=count_parameters(network),
        learnt_parameters=count_parameters(network, only_learnt=True),
        settings=structs.asdict(setting),
        temperature=temperature,
    )
    card = structs.replace(
        run.card,
        arch=setting.arch,
        never_validated=[name for name in classes if name not in seen],
        validation=validation,
        training=record,
    )
    deployed, tile = DeployedClassifier(network, temperature), run.train[0].input.astype("float32")
    return publish(deployed, card, [tile[None]], run.folder), curves_of(first, second)
