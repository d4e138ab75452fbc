"""`train`: a model from the user's own labels."""

import math
import shutil
import time
from collections import Counter
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from weldlens.api.examples import Material, load_material
from weldlens.api.records import Record
from weldlens.api.settings import Settings
from weldlens.core.card import CARD_FILE, Lineage, ModelCard
from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress, silent
from weldlens.detect.bundle import model_hash
from weldlens.formats.dataset import read_dataset
from weldlens.formats.groups import split_by_group
from weldlens.formats.scans import read_sample
from weldlens.learn.examples import Example
from weldlens.learn.options import Options
from weldlens.physics.weld import weld_sign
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
    """Fit a detector to masks or boxes, and write it to `out`.

    `options` are the command's, as in `weldlens.learn.options.Options`. `minutes` covers loading
    and export too. An interrupted run resumes when called again.
    """
    started, chosen = time.monotonic(), Options(**options)
    if (Path(out) / CARD_FILE).exists() and not overwrite:
        raise WeldlensError(f"{out}: already holds a model. Choose another --out, or --overwrite.")
    dataset = read_dataset(Path(data))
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
    first = dataset.samples[0]
    settings = Settings.of(options.modality, pixel_size=options.pixel_size)
    if not options.teacher:
        settings.apply(read_sample(first), first.path)  # Ask for a modality before any wait.
    _require_training_extra(options)
    from weldlens.learn import architectures, devices, training
    from weldlens.reporting.plots import plot_learning_curves

    devices.choose_device(options.device)
    material = load_material(dataset, options, progress)
    examples = material.labelled
    held = {
        k.group.casefold()
        for k in split_by_group([e.sample for e in examples], seed=options.seed)[1]
    }
    validation = [k for k in examples if k.sample.group.casefold() in held]
    learnt = [k for k in examples if not k.sample.groups & held]
    if not any(example.targets for example in learnt):
        learnt, validation = examples, []
    design = architectures.design(options, examples)
    card = _card(options, material, validation, design.card)
    unlimited = options.steps or design.recipe.epochs
    seconds = 60 * (options.minutes or (math.inf if unlimited else _DEFAULT_MINUTES))
    if overwrite:
        shutil.rmtree(folder / training.WORK_FOLDER, ignore_errors=True)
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
    if curves["losses"]:
        write_json(curves, folder / "curves.json")
        plot_learning_curves(curves, folder / "curves.png")
    return card.model_dump(exclude={"lineage"}) | {
        "model": model_hash(folder),
        "steps": card.training["steps"],
        "device": card.training["device"],
        "minutes": (time.monotonic() - started) / 60,
        "notes": dataset.notes + material.notes + _caveats(card, material),
    }


def _require_training_extra(options: Options) -> None:
    needed = ["torch", "onnxscript", "safetensors"]
    needed += ["transformers", "timm", "peft"] * (options.is_sam or options.boxes == "sam")
    if missing := [name for name in needed if not find_spec(name)]:
        raise WeldlensError(
            f'Training needs {", ".join(missing)}. In the weldlens folder: pip install ".[train]"'
        )


def _card(
    options: Options, material: Material, validation: list[Example], fields: dict[str, Any]
) -> ModelCard:
    samples = [example.sample for example in material.labelled + material.unlabelled]
    held = {example.sample.group for example in validation}
    inherited = material.teacher.card.lineage if material.teacher else Lineage()
    sizes = [k.scan.columns.step if k.scan.columns else 0 for k in material.labelled]
    chosen = asdict(options)
    # Paths say nothing on another machine, so the card names a teacher by its hash.
    chosen |= {
        "teacher": material.teacher and material.teacher.name,
        "unlabelled": len(material.unlabelled),
    }
    chosen["weights"] = options.weights and Path(options.weights).name
    return ModelCard(
        arch=options.arch,
        modality=material.modality,
        classes=["flaw"] if options.is_classless else material.classes,
        weld_sign=_common_weld_sign(material),
        pixel_size_mm=sizes[0] if min(sizes) > 0.98 * max(sizes) else None,
        lineage=Lineage(
            train_groups=sorted({sample.group for sample in samples if sample.group} - held),
            validation_groups=sorted(held),
            inherited_groups=sorted(inherited.groups.union(*(k.source_groups for k in samples))),
            file_hashes=sorted(set(inherited.file_hashes).union(*(k.hashes for k in samples))),
        ),
        training={"scans": len(samples), "options": chosen},
        **fields,
    )


def _common_weld_sign(material: Material) -> Literal[-1, 0, 1]:
    if material.modality != "rt":
        return 0
    some = material.labelled[:: len(material.labelled) // 24 + 1]
    signs = Counter(weld_sign(example.scan.data, example.source.noise) for example in some)
    for sign in (1, -1):
        if signs[sign] >= len(some) / 2 and signs[-sign] <= len(some) / 20:
            return sign
    return 0


def _caveats(card: ModelCard, material: Material) -> list[str]:
    if card.validation is None:
        return [
            "No group with a flaw could be held out: the model is unvalidated, at threshold 0.5."
        ]
    notes = []
    if card.never_validated and card.classes != ["flaw"]:
        notes.append(f"Never validated, for want of groups: {', '.join(card.never_validated)}.")
    held = {group.casefold() for group in card.lineage.validation_groups}
    if material.teacher and held & material.teacher.card.lineage.groups:
        notes.append("The teacher has seen the validation groups, so their figures may flatter.")
    return notes
