"""`train`: a model from the user's own labels."""

import math
import shutil
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from weldlens.api.cards import caveats, new_card
from weldlens.api.classifiers import tile_run
from weldlens.api.datasets import open_dataset
from weldlens.api.examples import load_material
from weldlens.core.card import CARD_FILE, ModelCard
from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress, silent
from weldlens.detect.bundle import model_hash
from weldlens.formats.groups import split_by_group
from weldlens.formats.scans import read_sample
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.learn.options import Options
from weldlens.reporting.tables import write_json

_DEFAULT_MINUTES = 10


def train(
    data: str | Path,
    *,
    out: str | Path,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Record:
    """Fit a detector to masks or boxes, or a classifier to tiles, and write it to `out`.

    `options` are the command's, as in `weldlens.learn.options.Options`. `minutes` covers loading
    and export too. An interrupted run resumes when called again.
    """
    started, chosen = time.monotonic(), Options(**options)
    refuse_to_replace(Path(out), overwrite=overwrite)
    dataset = open_dataset(Path(data), chosen.modality)
    return train_on(dataset, chosen, Path(out), progress, overwrite=overwrite, started=started)


def train_on(
    dataset: Dataset,
    options: Options,
    folder: Path,
    progress: Progress,
    *,
    overwrite: bool = False,
    started: float | None = None,
) -> Record:
    started = started or time.monotonic()
    begin(dataset, options, folder, overwrite=overwrite)
    if not options.is_classifier:
        card, curves, notes = _train_detector(dataset, options, folder, started, progress)
        return outcome(card, curves, folder, started, dataset.notes + notes)
    from weldlens.learn.classifier.networks import pretrained
    from weldlens.learn.classifier.training import train_classifier
    from weldlens.learn.loop import Budget

    pretrained(options.arch, options.weights)  # Fail before the wait for tiles.
    run = tile_run(dataset, options, folder, progress)
    seconds = _seconds(options, has_epochs=options.recipe == "paper")
    left_s = max(started + seconds - time.monotonic(), seconds / 3)
    card, curves = train_classifier(run, Budget(left_s, options.steps or math.inf), progress)
    return outcome(card, curves, folder, started, dataset.notes + caveats(card))


def refuse_to_replace(folder: Path, *, overwrite: bool) -> None:
    if (folder / CARD_FILE).exists() and not overwrite:
        raise WeldlensError(
            f"{folder}: already holds a model. Choose another --out, or --overwrite."
        )


def begin(dataset: Dataset, options: Options, folder: Path, *, overwrite: bool) -> None:
    """Whatever can be refused without a wait."""
    first = dataset.samples[0]
    if not options.teacher:
        settings = Settings.of(options.modality, pixel_size=options.pixel_size)
        settings.apply(read_sample(first), first.path)
    needed = ["torch", "onnxscript", "safetensors"]
    needed += ["transformers", "timm", "peft"] * (options.is_sam or options.boxes == "sam")
    needed += ["timm", "torchvision", "optuna"] * options.is_classifier
    if missing := [name for name in needed if find_spec(name) is None]:
        raise WeldlensError(
            f'Training needs {", ".join(missing)}. In the weldlens folder: pip install ".[train]"'
        )
    from weldlens.learn.checkpoint import WORK_FOLDER
    from weldlens.learn.devices import choose_device

    choose_device(options.device)
    if overwrite:
        shutil.rmtree(folder / WORK_FOLDER, ignore_errors=True)


def outcome(
    card: ModelCard, curves: Record, folder: Path, started: float, notes: list[str]
) -> Record:
    from weldlens.reporting.plots import plot_confusion, plot_learning_curves

    if curves["losses"]:
        write_json(curves, folder / "curves.json")
        plot_learning_curves(curves, folder / "curves.png")
    if card.tile and card.validation:
        plot_confusion(card.validation, "Validation groups", folder / "confusion.png")
    return card.model_dump(exclude={"lineage"}, mode="json") | {
        "model": model_hash(folder),
        "steps": card.training["steps"],
        "device": card.training["device"],
        "minutes": (time.monotonic() - started) / 60,
        "notes": notes,
    }


def _seconds(options: Options, *, has_epochs: bool) -> float:
    return 60 * (options.minutes or (math.inf if options.steps or has_epochs else _DEFAULT_MINUTES))


def _train_detector(
    dataset: Dataset, options: Options, folder: Path, started: float, progress: Progress
) -> tuple[ModelCard, Record, list[str]]:
    from weldlens.learn import architectures, training

    material = load_material(dataset, options, progress)
    examples, options = material.labelled, options.for_modality(material.modality)
    held = {
        k.group.casefold()
        for k in split_by_group([e.sample for e in examples], seed=options.seed)[1]
    }
    validation = [k for k in examples if k.sample.group.casefold() in held]
    learnt = [k for k in examples if not k.sample.groups & held]
    if not any(example.targets for example in learnt):
        learnt, validation = examples, []
    design = architectures.design(options, examples, material.classes)
    card = new_card(
        options,
        [example.scan for example in examples],
        [example.sample for example in examples + material.unlabelled],
        {example.sample.group for example in validation},
        material.teacher,
        **design.card,
    )
    seconds = _seconds(options, has_epochs=bool(design.recipe.epochs))
    run = training.Run(
        options,
        design,
        card,
        train=learnt + material.unlabelled,
        validation=validation,
        everything=examples + material.unlabelled,
        deadline=started + seconds,
        seconds=seconds,
        folder=make_folder(folder),
    )
    card, curves = training.train_model(run, progress)
    return card, curves, material.notes + caveats(card, material.teacher)
