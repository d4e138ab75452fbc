"""`evaluate`: a detector against labels that it has not seen."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from weldlens.api.datasets import open_dataset
from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Detector
from weldlens.core.parallel import Crew, parallel_map, unfailing
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Modality
from weldlens.formats.scans import read_sample
from weldlens.inspection.gaps import find
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings, load_detector
from weldlens.qualification.matching import Outcome, match
from weldlens.qualification.metrics import figures, intervals, precision_recall, tally
from weldlens.reporting.tables import write_json

if TYPE_CHECKING:
    from weldlens.core.card import Lineage
    from weldlens.detect.classifier import TileClassifier

_FEW_GROUPS = 10
_GALLERY = 24


def evaluate(
    data: str | Path,
    *,
    model: str | Path | None = None,
    modality: str | None = None,
    iou: float = 0.5,
    out: str | Path | None = None,
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Record:
    """Hits, misses and false calls on a labelled folder; a hit's box overlaps by `iou` or more.

    Groups that the model learnt from are left out. With `out`, also writes `evaluation.json`,
    a precision-recall plot, and galleries of misses and false calls. A tile classifier is judged
    on tiles, and gives `accuracy`, `macro_f1` and a confusion matrix.
    """
    if not 0 < iou <= 1:
        raise WeldlensError(f"--iou is {iou}; it must be above 0 and at most 1.")
    detector, settings, dataset, samples = prepare(Path(data), model, modality, device)
    if not samples:
        raise WeldlensError(
            f"{data}: the model learnt from all of these groups. Evaluate it on other welds."
        )
    left_out = sorted({s.group for s in dataset.samples} - {s.group for s in samples})
    groups = len({sample.group for sample in samples})
    folder = None if out is None else Path(out)
    if settings.card and settings.card.tile:
        from weldlens.api.classifiers import evaluate_classifier

        scores, notes = evaluate_classifier(
            samples, cast("TileClassifier", detector), settings, folder, progress
        )
    else:
        outcomes, unassessed = run_detector(
            samples, detector, settings, progress, Crew.of(workers, cluster, device)
        )
        scores, notes = {"iou": iou} | summarise(outcomes, detector, iou), []
        if unassessed:
            notes.append(f"{unassessed} scans could not be assessed; their flaws count as misses.")
        if groups < _FEW_GROUPS:
            notes.append(f"With only {groups} groups, the intervals understate the uncertainty.")
        if folder:
            _draw(outcomes, detector, iou, folder)
    if left_out:
        notes.insert(0, f"Left out, because the model learnt from them: {', '.join(left_out)}.")
    result = {"model": detector.name, "threshold": detector.threshold} | scores
    result |= {"scans": len(samples), "groups": groups, "left_out": left_out}
    result["notes"] = dataset.notes + notes
    if folder:
        write_json(result, folder / "evaluation.json")
    return result


def prepare(
    data: Path, model: str | Path | None, modality: str | None, device: str, **sizes: Any
) -> tuple[Detector, Settings, Dataset, list[Sample]]:
    """The detector, the labelled set, and the samples of it that the detector has not seen."""
    detector, card = load_detector(model, device=device)
    settings, dataset = (
        Settings.of(modality, card=card),
        open_dataset(data, card.modality if card else modality, **sizes),
    )
    if dataset.samples:
        first = dataset.samples[0]
        modality_of_set = settings.apply(read_sample(first), first.path).modality
        detector = detector.for_modality(cast(Modality, modality_of_set))
    return (
        detector,
        settings,
        dataset,
        unseen(dataset.samples, card.lineage) if card else dataset.samples,
    )


def unseen(samples: list[Sample], lineage: "Lineage") -> list[Sample]:
    """The samples of groups that share neither a name nor a file with what a model has seen."""
    hashes = set(lineage.file_hashes)
    seen = lineage.groups | {
        sample.group.casefold() for sample in samples if sample.hashes & hashes
    }
    return [sample for sample in samples if not sample.groups & seen]


def run_detector(
    samples: list[Sample], detector: Detector, settings: Settings, progress: Progress, crew: Crew
) -> tuple[list[Outcome], int]:
    """Each sample's outcome, and how many could not be assessed."""
    outcomes, unassessed = [], 0
    # A worker on another machine has a working directory of its own.
    placed = [replace(sample, path=sample.path.absolute()) for sample in samples]
    results = unfailing(
        parallel_map(partial(_outcome, detector, settings), placed, crew), (k.path for k in samples)
    )
    for sample, (outcome, assessed) in zip(samples, results, strict=True):
        outcomes.append(replace(outcome, sample=sample))
        unassessed += not assessed
        progress("Evaluating", len(outcomes), len(samples))
    return outcomes, unassessed


def _outcome(detector: Detector, settings: Settings, sample: Sample) -> tuple[Outcome, bool]:
    scan = settings.apply(read_sample(sample), sample.path)
    findings = find(scan, detector)
    length_mm = scan.columns.step * int(scan.valid_columns.sum()) if scan.columns else None
    outcome = replace(Outcome.of(sample, scan.shape, findings.indications), length_mm=length_mm)
    return outcome, findings.unassessed is None


def summarise(outcomes: list[Outcome], detector: Detector, iou: float) -> Record:
    """Overall figures ignore class. A class's own need its name too; `found` does not."""
    threshold = detector.threshold

    def with_intervals(name: str) -> Record:
        counts = tally(outcomes, iou=iou, threshold=threshold, name=name)
        return figures(counts, threshold) | {"intervals": intervals(counts, threshold)}

    labelled = Counter(k.name for outcome in outcomes for k in outcome.sample.labels)
    found: Counter[str] = Counter()
    called = set()
    for outcome in outcomes:
        calls, labels = outcome.calls(threshold), outcome.sample.labels
        found.update(labels[hit].name for hit in match(calls, labels, iou=iou) if hit >= 0)
        called |= {call.name for call in calls} & set(detector.classes)
    known = {name.casefold() for name in detector.classes}
    overall, per_class = with_intervals(""), {}
    for name in {name.casefold(): name for name in [*sorted(called), *sorted(labelled)]}.values():
        row: Record = dict.fromkeys(overall)
        if name.casefold() in known:
            row = with_intervals(name)
        else:
            # The detector cannot name this class, so only whether it finds such flaws is known.
            row |= {"tp": found[name], "fn": labelled[name] - found[name]}
            row["recall"] = found[name] / labelled[name]
        per_class[name] = row | {"flaws": labelled[name], "found": found[name]}
    return overall | {"per_class": dict(sorted(per_class.items()))}


def _draw(outcomes: list[Outcome], detector: Detector, iou: float, folder: Path) -> None:
    from weldlens.reporting.gallery import Case, write_gallery
    from weldlens.reporting.plots import plot_precision_recall

    present = {k.name.casefold() for outcome in outcomes for k in outcome.sample.labels}
    curves = {}
    for name in ["", *(name for name in detector.classes if name.casefold() in present)]:
        counts = tally(outcomes, iou=iou, name=name)
        called = int((counts.scores >= detector.threshold).sum())
        curves[name or "any class"] = (*precision_recall(counts), called)
    plot_precision_recall(curves, iou, folder / "precision-recall.png")

    misses, false_calls = [], []
    for outcome in outcomes:
        calls, labels = outcome.calls(detector.threshold), outcome.sample.labels
        hits = match(calls, labels, iou=iou)
        misses += [(outcome, k.box, k.name) for i, k in enumerate(labels) if i not in hits]
        false_calls += [
            (outcome, k.box, f"{k.name} {k.score:.2f}")
            for k, hit in zip(calls, hits, strict=True)
            if hit < 0
        ]
    for title, errors in (("misses", misses), ("false-calls", false_calls)):
        # Spread through the set, since neighbouring scans mostly repeat one error.
        shown = errors[:: -(len(errors) // -_GALLERY) or 1]
        cases = (
            Case(
                read_sample(outcome.sample).data,
                box,
                f"{caption}\n{outcome.sample.path.name}",
                [k.box for k in outcome.sample.labels if k.box],
                [k.box for k in outcome.calls(detector.threshold)],
            )
            for outcome, box, caption in shown
        )
        heading = f"{title.replace('-', ' ').capitalize()}: {len(shown)} of {len(errors)}"
        write_gallery(cases, len(shown), heading, folder / f"{title}.png")
