"""From a labelled set and a user's options to a model's folder.

torch is imported only once everything that can be refused quickly has been checked.
"""

import math
import shutil
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from weldlens.core.card import CARD_FILE, ModelCard
from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress
from weldlens.core.scan import Scan
from weldlens.core.serialising import extended, write_json
from weldlens.detect.bundle import model_hash
from weldlens.detect.tofd.echoes import missing_landmark
from weldlens.formats.groups import split_by_group
from weldlens.formats.scans import read_sample
from weldlens.inspection.settings import Settings
from weldlens.learn.cards import caveats, new_card
from weldlens.learn.material import load_material
from weldlens.learn.options import SHIPPED_ARCHS, TrainingOptions
from weldlens.learn.records import CURVES_FILE, Curves, TrainResult

_DEFAULT_MINUTES = 10


def refuse_to_replace(folder: Path) -> None:
    if (folder / CARD_FILE).exists():
        raise WeldlensError(
            f"{folder}: already holds a model. Choose another --out, or --overwrite."
        )


def get_ready(dataset: Dataset, options: TrainingOptions, folder: Path, *, overwrite: bool) -> None:
    """Refuse what can be refused without a wait. With `overwrite`, forget an unfinished run."""
    options.refuse_unsuited()
    first = dataset.samples[0]
    if not options.teacher:
        Settings.of(options.inspection).apply(read_sample(first), first.path)
    needed = ["torch", "onnxscript", "safetensors"]
    if options.is_sam or options.boxes == "sam":
        needed += ["transformers", "timm", "peft"]
    if options.is_classifier:
        needed += ["timm", "torchvision", "optuna"]
    if missing := [name for name in needed if find_spec(name) is None]:
        raise WeldlensError(
            f'Training needs {", ".join(missing)}. In the weldlens folder: pip install ".[train]"'
        )
    from weldlens.learn.checkpoint import WORK_FOLDER
    from weldlens.learn.devices import choose_device

    choose_device(options.device)
    if overwrite:
        shutil.rmtree(folder / WORK_FOLDER, ignore_errors=True)


def train_on(
    dataset: Dataset,
    options: TrainingOptions,
    folder: Path,
    progress: Progress,
    *,
    overwrite: bool = False,
    started: float | None = None,
) -> TrainResult:
    """`started`, on the monotonic clock, is when the time allowed began; by default now."""
    started = started or time.monotonic()
    get_ready(dataset, options, folder, overwrite=overwrite)
    train = _train_classifier if options.is_classifier else _train_detector
    card, curves, notes = train(dataset, options, folder, started, progress)
    return finished(card, curves, folder, started, dataset.notes + notes)


def finished(
    card: ModelCard, curves: Curves, folder: Path, started: float, notes: list[str]
) -> TrainResult:
    """Keep the learning curves beside the model, and say how it went."""
    if curves.losses:
        write_json(curves, folder / CURVES_FILE)
    return extended(
        card,
        TrainResult,
        model=model_hash(folder),
        steps=len(curves.losses),
        device=card.training.device,
        minutes=(time.monotonic() - started) / 60,
        notes=notes,
    )


def _seconds(options: TrainingOptions, *, has_epochs: bool) -> float:
    if options.minutes:
        return 60 * options.minutes
    return math.inf if options.steps or has_epochs else 60 * _DEFAULT_MINUTES


def _train_classifier(
    dataset: Dataset, options: TrainingOptions, folder: Path, started: float, progress: Progress
) -> tuple[ModelCard, Curves, list[str]]:
    from weldlens.learn.classifier.networks import pretrained
    from weldlens.learn.classifier.tiles import tile_run
    from weldlens.learn.classifier.training import train_classifier
    from weldlens.learn.loop import Budget

    pretrained(options.arch, options.weights)  # Fail before the wait for tiles.
    run = tile_run(dataset, options, folder, progress)
    seconds = _seconds(options, has_epochs=options.recipe == "paper")
    left_s = max(started + seconds - time.monotonic(), seconds / 3)
    card, curves = train_classifier(run, Budget(left_s, options.steps or math.inf), progress)
    return card, curves, caveats(card)


def with_arch(options: TrainingOptions, scans: list[Scan]) -> TrainingOptions:
    """With `auto` settled: it starts from a shipped model, unless a teacher is given."""
    technique = scans[0].technique
    shipped = SHIPPED_ARCHS.get(technique.name)
    if options.arch in SHIPPED_ARCHS.values() and options.arch != shipped:
        raise WeldlensError(f"--arch {options.arch} does not read {technique.name} scans.")
    if options.arch != "auto":
        return options
    if technique.has_lateral_wave:
        # Scans that were cropped, or saved without their lateral wave, need a plain network.
        some = scans[:: len(scans) // 20 + 1]
        if sum(map(bool, map(missing_landmark, some))) > len(some) / 4:
            shipped = None
    return replace(options, arch=shipped if shipped and not options.teacher else "compact")


def _train_detector(
    dataset: Dataset, options: TrainingOptions, folder: Path, started: float, progress: Progress
) -> tuple[ModelCard, Curves, list[str]]:
    from weldlens.learn import architectures, training

    material = load_material(dataset, options, progress)
    examples = material.labelled
    options = with_arch(options, [example.scan for example in examples])
    samples = [example.sample for example in examples]
    held = {sample.group.casefold() for sample in split_by_group(samples, seed=options.seed)[1]}
    validation = [example for example in examples if example.sample.group.casefold() in held]
    learnt = [example for example in examples if not example.sample.groups & held]
    if not any(example.targets for example in learnt):
        learnt, validation = examples, []
    design = architectures.design(options, examples, material.classes)
    card = new_card(
        options,
        [example.scan for example in examples],
        samples + [example.sample for example in material.unlabelled],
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
