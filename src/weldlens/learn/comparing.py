"""Grouped, stratified cross-validation over architectures and ablations."""

import hashlib
import shutil
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from weldlens.core.card import CARD_FILE
from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Workers, parallel_map, unfailing
from weldlens.core.progress import Progress, part_of, silent
from weldlens.core.serialising import read_json, write_json
from weldlens.core.version import __version__
from weldlens.formats.groups import split_by_group, stratified_folds
from weldlens.formats.truth import SIZES
from weldlens.inspection.examination import Examination
from weldlens.learn.flaw_sets import select
from weldlens.learn.grid import Entry
from weldlens.learn.options import TrainingOptions
from weldlens.learn.runs import get_ready, train_on
from weldlens.qualification.evaluation import DetectionScores, examine_samples, score, unseen
from weldlens.qualification.matching import ANY_OVERLAP
from weldlens.qualification.options import USUAL_TOLERANCE_PX
from weldlens.qualification.pod.hitmiss import hit_miss
from weldlens.qualification.trials import false_calls, trials_of

_TEST_SHARE = 0.2


class Fit(Struct, frozen=True):
    """One trained model's figures on the groups that were held out from it."""

    folder: str
    scores: DetectionScores
    parameters: int
    learnt_parameters: int
    training_minutes: float
    scans_per_second: float
    stray_calls: float
    trials: list[tuple[float, bool, str]]
    """The size of each flaw that has a true one, whether it was hit, and its name."""


class ComparisonRow(Struct, frozen=True):
    name: str
    f1_folds: list[float]
    f1_mean: float
    f1_sd: float | None
    ap_mean: float
    ap_sd: float | None
    stray_calls: float
    training_minutes: float
    scans_per_second: float
    parameters: int
    learnt_parameters: int
    a90: float | None
    a90_95: float | None


class CompareResult(Struct, frozen=True):
    folds: int
    iou: float
    table: list[ComparisonRow]
    winner: str
    test: DetectionScores
    test_groups: list[str]
    model: str
    notes: list[str]


@dataclass(frozen=True)
class _Fold:
    name: str
    options: TrainingOptions
    learnt: Dataset
    held: list[Sample]


def compare_on(
    dataset: Dataset,
    entries: list[Entry],
    folder: Path,
    progress: Progress,
    *,
    folds: int,
    iou: float,
    workers: Workers,
    open_other: Callable[[Path], Dataset],
) -> CompareResult:
    """`open_other` opens a set that an entry learns from in place of `dataset`."""
    common = entries[0].options
    rest, test = split_by_group(dataset.samples, seed=common.seed, share=_TEST_SHARE)
    rest = _apart_from(rest, test)
    groups = stratified_folds(rest, folds, seed=common.seed)
    if len(groups) < 2 or not any(sample.labels for sample in test):
        raise WeldlensError(
            f"{dataset.root}: has too few groups with flaws to cross-validate and to test."
        )

    def fold(entry: Entry, held: list[Sample]) -> _Fold:
        allowed = replace(dataset, samples=_apart_from(rest, held))
        learnt = select(allowed, entry.flaw_set, entry.share, common.seed, open_other)
        return _Fold(entry.name, entry.options, learnt, held)

    parts = [[sample for sample in rest if sample.group in names] for names in groups]
    planned = [fold(entry, held) for entry in entries for held in parts]
    get_ready(dataset, common, folder, overwrite=False)
    fits = _fit_all(planned, iou, folder, progress, workers)
    table = [
        _row(entry.name, fits[index * len(parts) : (index + 1) * len(parts)])
        for index, entry in enumerate(entries)
    ]
    best = entries[max(range(len(table)), key=lambda index: table[index].f1_mean)]
    shown = part_of(progress, 1 - 1 / (len(planned) + 1), 1, "Winner: ")
    final = _fit(fold(best, test), iou=iou, folder=folder, progress=shown, keep=True)
    return CompareResult(
        folds=len(groups),
        iou=iou,
        table=table,
        winner=best.name,
        test=final.scores,
        test_groups=sorted({sample.group for sample in test}),
        model=str(folder / final.folder),
        notes=dataset.notes,
    )


def _apart_from(samples: list[Sample], held: list[Sample]) -> list[Sample]:
    names = set().union(*(sample.groups for sample in held))
    return [sample for sample in samples if not sample.groups & names]


def _fit_all(
    planned: list[_Fold], iou: float, folder: Path, progress: Progress, workers: Workers
) -> list[Fit]:
    from weldlens.learn.devices import choose_device

    workers = workers.on(choose_device(planned[0].options.device).type, training=True)
    total = len(planned) + 1  # The winner is trained once more.
    fits: list[Fit] = []

    def within_fit(task: str, done: float, whole: float) -> None:
        progress(f"Fit {len(fits) + 1} of {total}: {task}", len(fits) + done / whole, total)

    shown = within_fit if workers.is_this_process() else silent
    work = partial(_fit, iou=iou, folder=folder.absolute(), progress=shown, keep=False)
    names = (fold.name for fold in planned)
    for fit in unfailing(parallel_map(work, planned, workers, slow=True), names):
        fits.append(fit)
        progress("Fitting", len(fits), total)
    return fits


def _fit(fold: _Fold, *, iou: float, folder: Path, progress: Progress, keep: bool) -> Fit:
    """Train and score. The figures are stored under a hash of the inputs, so that a run resumes."""
    labelled = [
        [
            (sample.sha256, sample.group, [(label.name, label.box) for label in sample.not_sound])
            for sample in samples
        ]
        for samples in (fold.learnt.samples, fold.held)
    ]
    inputs = __version__, asdict(fold.options), labelled, iou
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    stored = folder / "fits" / f"{key}.json"
    if stored.exists():
        return read_json(stored, Fit)
    model = folder / (f"winner-{key}" if keep else f"fits/{key}")
    if not (model / CARD_FILE).exists():
        train_on(fold.learnt, fold.options, model, progress)
    fit = _scored(fold, model, iou)
    write_json(fit, stored)
    if not keep:
        shutil.rmtree(model)
    return fit


def _scored(fold: _Fold, model: Path, iou: float) -> Fit:
    examination = Examination.of(replace(fold.options.inspection, model=model))
    card, detector = examination.settings.card, examination.detector
    assert card is not None
    held = unseen(fold.held, card.lineage)
    if not held:
        raise WeldlensError(f"{fold.name}: its teacher or its data has seen the held-out groups.")
    started = time.monotonic()
    outcomes = examine_samples(held, examination, silent, Workers(1))
    seconds = time.monotonic() - started
    labels = [label for sample in held for label in sample.labels]
    columns = [column for column in SIZES if all(column in label.truth for label in labels)]
    trials = trials_of(outcomes, card.threshold, USUAL_TOLERANCE_PX, columns[0]) if columns else []
    return Fit(
        folder=model.name,
        # A classifier's calls have no outline, so any overlap is a hit.
        scores=score(outcomes, detector, iou if card.draws_outlines else ANY_OVERLAP),
        parameters=card.training.parameters or 0,
        learnt_parameters=card.training.learnt_parameters or 0,
        training_minutes=card.training.training_minutes or 0,
        scans_per_second=len(held) / seconds,
        stray_calls=false_calls(outcomes, card.threshold, USUAL_TOLERANCE_PX).per_scan,
        trials=[(trial.size, trial.hit, trial.flaw) for trial in trials],
    )


def _row(name: str, fits: list[Fit]) -> ComparisonRow:
    f1s, aps = _known(fit.scores.f1 for fit in fits), _known(fit.scores.ap for fit in fits)
    pod = None
    if trials := [trial for fit in fits for trial in fit.trials]:
        sizes, hits, flaws = map(np.array, zip(*trials, strict=True))
        pod = hit_miss(sizes, hits, flaws=flaws, copies=True).summary()
    return ComparisonRow(
        name=name,
        f1_folds=f1s,
        f1_mean=statistics.mean(f1s),
        f1_sd=_spread(f1s),
        ap_mean=statistics.mean(aps),
        ap_sd=_spread(aps),
        stray_calls=statistics.mean(fit.stray_calls for fit in fits),
        training_minutes=statistics.mean(fit.training_minutes for fit in fits),
        scans_per_second=statistics.mean(fit.scans_per_second for fit in fits),
        parameters=max(fit.parameters for fit in fits),
        learnt_parameters=max(fit.learnt_parameters for fit in fits),
        a90=pod.a90 if pod else None,
        a90_95=pod.a90_95 if pod else None,
    )


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None] or [0.0]


def _spread(values: list[float]) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None
