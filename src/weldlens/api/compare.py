"""`compare`: grouped, stratified cross-validation over architectures and ablations."""

import hashlib
import json
import shutil
import statistics
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.api.datasets import open_dataset
from weldlens.api.evaluate import run_detector, summarise, unseen
from weldlens.api.flaw_sets import select
from weldlens.api.grid import Entry, combinations
from weldlens.api.train import begin, train_on
from weldlens.core.card import CARD_FILE
from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew, parallel_map, unfailing
from weldlens.core.progress import Progress, part_of, silent
from weldlens.detect.bundle import load_model
from weldlens.formats.groups import split_by_group, stratified_folds
from weldlens.formats.tables import write_csv
from weldlens.formats.truth import SIZES
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.qualification.matching import ANY_OVERLAP
from weldlens.qualification.metrics import figures, tally
from weldlens.qualification.pod.hitmiss import hit_miss
from weldlens.qualification.trials import false_calls, trials_of
from weldlens.reporting.comparison import plot_comparison
from weldlens.reporting.tables import write_json

_TOLERANCE_PX = 3


def compare(
    data: str | Path,
    *,
    out: str | Path,
    folds: int = 5,
    iou: float = 0.5,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Record:
    """Cross-validate every combination, then train the winner and test it once on held-out groups.

    `options` are `train`'s, and `share` and `flaw_set`; those in `grid.AXES` may be lists. `minutes` is
    for each fit. Finished fits are kept in `out`, so calling again resumes.
    """
    if folds < 2 or not 0 < iou <= 1:
        raise WeldlensError("--folds must be 2 or more, and --iou above 0 and at most 1.")
    entries, folder, dataset = (
        combinations(options),
        Path(out),
        open_dataset(Path(data).absolute(), options.get("modality")),
    )
    seed = entries[0].options.seed
    rest, test = split_by_group(dataset.samples, seed=seed, share=0.2)
    rest = _apart_from(rest, test)
    groups = stratified_folds(rest, folds, seed=seed)
    if len(groups) < 2 or not any(sample.labels for sample in test):
        raise WeldlensError(f"{data}: has too few groups with flaws to cross-validate and to test.")
    for entry in entries:
        select(replace(dataset, samples=rest), entry.flaw_set, entry.share, seed)  # Fail early.
    begin(dataset, entries[0].options, folder, overwrite=False)
    from weldlens.learn.devices import choose_device

    parts = [[sample for sample in rest if sample.group in names] for names in groups]
    jobs = [
        (entry, replace(dataset, samples=_apart_from(rest, held)), held)
        for entry in entries
        for held in parts
    ]
    crew, total = (
        Crew.of(workers, cluster, choose_device(entries[0].options.device).type, training=True),
        len(jobs) + 1,
    )
    fits: list[Record] = []

    def within_fit(task: str, done: float, whole: float) -> None:
        progress(f"Fit {len(fits) + 1} of {total}: {task}", len(fits) + done / whole, total)

    fit = partial(
        _fold, iou, folder.absolute(), within_fit if crew.size() == 1 and not cluster else silent
    )
    for record in unfailing(parallel_map(fit, jobs, crew, slow=True), (k[0].name for k in jobs)):
        fits.append(record)
        progress("Fitting", len(fits), total)
    rows = [
        _row(entry, fits[k * len(parts) : (k + 1) * len(parts)]) for k, entry in enumerate(entries)
    ]
    best = max(range(len(rows)), key=lambda index: rows[index]["f1_mean"])
    shown = part_of(progress, 1 - 1 / total, 1, "Winner: ")
    final = _fit(entries[best], replace(dataset, samples=rest), test, iou, folder, shown, keep=True)
    result = {"folds": len(groups), "iou": iou, "table": rows, "winner": rows[best]["name"]}
    result |= {"test": final["test"], "test_groups": sorted({sample.group for sample in test})}
    result |= {"model": str(folder / final["folder"]), "notes": dataset.notes}
    write_json(result, folder / "comparison.json")
    write_csv(rows, [key for key in rows[0] if key != "f1_folds"], folder / "comparison.csv")
    plot_comparison(rows, folder / "comparison.png")
    return result


def _apart_from(samples: list[Sample], held: list[Sample]) -> list[Sample]:
    names = set().union(*(sample.groups for sample in held))
    return [sample for sample in samples if not sample.groups & names]


def _fold(
    iou: float, folder: Path, progress: Progress, job: tuple[Entry, Dataset, list[Sample]]
) -> Record:
    return _fit(*job, iou, folder, progress, keep=False)


def _fit(
    entry: Entry,
    learnt: Dataset,
    held: list[Sample],
    iou: float,
    folder: Path,
    progress: Progress,
    *,
    keep: bool,
) -> Record:
    """Train, and score on `held` through the exported model. The result is stored under its inputs."""
    options = entry.options
    learnt = select(learnt, entry.flaw_set, entry.share, options.seed)
    inputs = [
        [(k.sha256, k.group, [(f.name, f.box) for f in k.labels]) for k in part]
        for part in (learnt.samples, held)
    ]
    key = hashlib.sha256(repr((asdict(options), inputs, iou)).encode()).hexdigest()[:16]
    stored = folder / "fits" / f"{key}.json"
    model = folder / (f"winner-{key}" if keep else f"fits/{key}")
    if stored.exists():
        return json.loads(stored.read_text(encoding="utf-8"))
    if not (model / CARD_FILE).exists():
        train_on(learnt, options, model, progress)
    detector = load_model(model)
    card, threshold = detector.card, detector.threshold
    held = unseen(held, card.lineage)
    if not held:
        raise WeldlensError(f"{entry.name}: its teacher or its data has seen the held-out groups.")
    started = time.monotonic()
    outcomes, _ = run_detector(
        held, detector, Settings.of(options.modality, card=card), silent, Crew(1)
    )
    seconds = time.monotonic() - started
    # A classifier's calls have no outline, so any overlap is a hit.
    iou = iou if card.tiling or card.film else ANY_OVERLAP
    column = next((k for k in SIZES if all(k in f.truth for s in held for f in s.labels)), "")
    trials = trials_of(outcomes, threshold, _TOLERANCE_PX, column) if column else []
    record = figures(tally(outcomes, iou=iou), threshold) | {
        "parameters": card.training["parameters"],
        "learnt_parameters": card.training["learnt_parameters"],
        "training_minutes": card.training["training_minutes"],
        "scans_per_second": len(held) / seconds,
        "stray_calls": false_calls(outcomes, [None], threshold, _TOLERANCE_PX)["per_scan"],
        "trials": [(k.size, bool(k.hit), k.flaw) for k in trials],
    }
    if keep:
        record |= {"test": summarise(outcomes, detector, iou), "folder": model.name}
    write_json(record, stored)
    if not keep:
        shutil.rmtree(model)
    return record


def _row(entry: Entry, fits: list[Record]) -> Record:
    def values(key: str) -> list[float]:
        return [fit[key] for fit in fits if fit[key] is not None] or [0.0]

    row: Record = {"name": entry.name, "f1_folds": values("f1")}
    for key in ("f1", "ap"):
        row |= {f"{key}_mean": statistics.mean(values(key)), f"{key}_sd": _spread(values(key))}
    means = ("stray_calls", "training_minutes", "scans_per_second")
    row |= {key: statistics.mean(values(key)) for key in means}
    row |= {key: max(values(key)) for key in ("parameters", "learnt_parameters")}
    pod: Record = {}
    if trials := [trial for fit in fits for trial in fit["trials"]]:
        sizes, hits, flaws = map(np.array, zip(*trials, strict=True))
        pod = hit_miss(sizes, hits, flaws=flaws, copies=True).summary()
    return row | {key: pod.get(key) for key in ("a90", "a90_95")}


def _spread(values: list[float]) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None
