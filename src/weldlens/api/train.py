"""`train`: a model from the user's own labels."""

import math
import shutil
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.api.records import Record
from weldlens.api.settings import Settings, check_positive
from weldlens.core.card import CARD_FILE, ModelCard
from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress, silent
from weldlens.detect.bundle import model_hash
from weldlens.detect.preprocess import Normalised
from weldlens.formats.dataset import read_dataset
from weldlens.formats.groups import split_by_group
from weldlens.formats.scans import read_sample
from weldlens.reporting.tables import write_json

if TYPE_CHECKING:
    from weldlens.learn.crops import Example

_DEFAULT_MINUTES = 10


def train(
    data: str | Path,
    *,
    out: str | Path,
    modality: str | None = None,
    arch: str = "compact",
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    refit: bool = True,
    pixel_size: float | None = None,
    device: str = "auto",
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Record:
    """Fit a segmenter to masks or boxes, and write it to `out`.

    `minutes` covers loading and export too. An interrupted run resumes when called again.
    """
    started, folder = time.monotonic(), Path(out)
    check_positive(minutes=minutes, steps=steps, learning_rate=learning_rate)
    settings = Settings.of(modality, pixel_size=pixel_size)
    if (folder / CARD_FILE).exists() and not overwrite:
        raise WeldlensError(f"{out}: already holds a model. Choose another --out, or --overwrite.")
    dataset = read_dataset(Path(data))
    settings.apply(read_sample(dataset.samples[0]), dataset.samples[0].path)
    require_training_extra()
    from weldlens.learn import architectures, devices, loop, training
    from weldlens.reporting.plots import plot_learning_curves

    chosen_device = devices.choose_device(device)
    classes, examples = load_examples(dataset, settings, progress)
    held = {sample.group for sample in split_by_group(dataset.samples, seed=seed)[1]}
    learnt = [example for example in examples if example.sample.group not in held]
    validation = [example for example in examples if example.sample.group in held]
    rows, columns = zip(*(example.scan.shape for example in examples), strict=True)
    design = architectures.design(arch, (max(rows), max(columns)))
    if learning_rate:
        design = replace(design, recipe=replace(design.recipe, learning_rate=learning_rate))
    card = ModelCard(
        arch=arch,
        modality=examples[0].scan.modality or "rt",
        classes=classes,
        pixel_size_mm=_common_pixel_size(examples),
        tiling=design.tiling,
        outlining=design.outlining,
        lineage=training.lineage_of(learnt, validation),
        training={"scans": len(examples), "labels": dataset.format},
    )
    seconds = 60 * (minutes or (math.inf if steps else _DEFAULT_MINUTES))
    budget = loop.Budget(
        max(seconds - (time.monotonic() - started), seconds / 3), steps or math.inf
    )
    if overwrite:
        shutil.rmtree(folder / training.WORK_FOLDER, ignore_errors=True)
    run = training.Run(
        design, card, learnt, validation, budget, refit, seed, chosen_device, make_folder(folder)
    )
    card, curves = training.train_model(run, progress)
    write_json(curves, folder / "curves.json")
    plot_learning_curves(curves, folder / "curves.png")
    return card.model_dump(exclude={"lineage"}) | {
        "model": model_hash(folder),
        "steps": card.training["steps"],
        "device": card.training["device"],
        "minutes": (time.monotonic() - started) / 60,
        "notes": dataset.notes + _caveats(card),
    }


def require_training_extra() -> None:
    if missing := [name for name in ("torch", "onnxscript", "safetensors") if not find_spec(name)]:
        raise WeldlensError(
            f'Training needs {", ".join(missing)}. In the weldlens folder: pip install ".[train]"'
        )


def load_examples(
    dataset: Dataset, settings: Settings, progress: Progress
) -> tuple[list[str], list["Example"]]:
    """The classes that occur, and every sample in memory with its targets."""
    from weldlens.learn.crops import Example
    from weldlens.learn.targets import make_target

    labels = [label for sample in dataset.samples for label in sample.labels]
    if not labels or any(label.box is None for label in labels):
        raise WeldlensError(
            f"{dataset.root}: its labels ({dataset.format}) mark no flaw's place. "
            "A segmenter learns from masks, outlines or boxes."
        )
    present = {label.name for label in labels}
    classes = [name for name in dataset.classes if name in present]
    if len(classes) > 254:
        raise WeldlensError(f"{dataset.root}: has {len(classes)} classes; the limit is 254.")
    examples: list[Example] = []
    for done, sample in enumerate(dataset.samples):
        progress("Loading", done, len(dataset.samples))
        scan = settings.apply(read_sample(sample), sample.path)
        if examples and scan.modality != examples[0].scan.modality:
            raise WeldlensError(
                f"{sample.path.name}: is {scan.modality}, but {examples[0].sample.path.name} is "
                f"{examples[0].scan.modality}. A model learns one modality."
            )
        source = Normalised(scan)
        targets = [make_target(k, classes.index(k.name), source) for k in sample.labels]
        examples.append(Example(scan, source, targets, sample))
    return classes, examples


def _common_pixel_size(examples: list["Example"]) -> float | None:
    sizes = [example.scan.columns.step if example.scan.columns else 0 for example in examples]
    return sizes[0] if min(sizes) > 0.98 * max(sizes) else None


def _caveats(card: ModelCard) -> list[str]:
    if card.validation is None:
        return [
            "No group with a flaw could be held out: the model is unvalidated, at threshold 0.5."
        ]
    if card.never_validated:
        return [f"Never validated, for want of groups: {', '.join(card.never_validated)}."]
    return []
