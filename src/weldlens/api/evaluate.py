"""`evaluate`: what `inspect` lists, against labels that the model has not seen."""

from pathlib import Path

from weldlens.api.datasets import open_for
from weldlens.core.errors import WeldlensError
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.core.serialising import extended, write_json
from weldlens.detect.classifier import TileClassifier
from weldlens.inspection.examination import Examination
from weldlens.qualification import evaluation
from weldlens.qualification.tiles import TileScores, score_tiles, trial_tiles

_FEW_GROUPS = 10


class DetectorEvaluation(evaluation.DetectionScores, frozen=True):
    iou: float
    model: str
    threshold: float
    scans: int
    groups: int
    left_out: list[str]
    notes: list[str]


class ClassifierEvaluation(TileScores, frozen=True):
    model: str
    threshold: float
    scans: int
    groups: int
    left_out: list[str]
    notes: list[str]


def evaluate(
    data: str | Path,
    *,
    options: InspectionOptions,
    labels: LabelOptions,
    iou: float = 0.5,
    out: str | Path | None = None,
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> DetectorEvaluation | ClassifierEvaluation:
    """Hits, misses and false calls on a labelled folder; a hit's box overlaps by `iou` or more.

    Groups that the model learnt from are left out. With `out`, also writes `evaluation.json`,
    a precision-recall plot, and galleries of misses and false calls. A tile classifier is judged
    on tiles, and gives `accuracy`, `macro_f1` and a confusion matrix.
    """
    if not 0 < iou <= 1:
        raise WeldlensError(f"--iou is {iou}; it must be above 0 and at most 1.")
    examination, folder = Examination.of(options, device), None if out is None else Path(out)
    dataset = open_for(examination.settings, Path(data), labels)
    samples = evaluation.new_to(examination, dataset.samples)
    if not samples:
        raise WeldlensError(
            f"{data}: the model learnt from all of these groups. Evaluate it on other welds."
        )
    detector = evaluation.detector_for(examination, samples[0])
    left_out = evaluation.left_out_groups(dataset.samples, samples)
    groups = len({sample.group for sample in samples})
    notes = dataset.notes + evaluation.left_out_notes(left_out)
    facts = {"model": detector.name, "threshold": detector.threshold, "scans": len(samples)}
    facts |= {"groups": groups, "left_out": left_out}

    result: DetectorEvaluation | ClassifierEvaluation
    if isinstance(detector, TileClassifier):
        tiles, unknown = trial_tiles(samples, detector, examination.settings, progress)
        result = extended(
            score_tiles(tiles, detector), ClassifierEvaluation, notes=notes + unknown, **facts
        )
        if folder:
            from weldlens.reporting.plots import plot_confusion

            plot_confusion(result, "Unseen tiles", folder / "confusion.png")
    else:
        processes = Workers(workers, cluster).on(device)
        outcomes = evaluation.examine_samples(samples, examination, progress, processes)
        scores = evaluation.score(outcomes, detector, iou)
        notes += scores.not_assessed.notes
        if groups < _FEW_GROUPS:
            notes.append(f"With only {groups} groups, the intervals understate the uncertainty.")
        result = extended(scores, DetectorEvaluation, iou=iou, notes=notes, **facts)
        if folder:
            from weldlens.reporting.evaluation import draw_evaluation

            draw_evaluation(outcomes, detector, iou, folder)
    if folder:
        write_json(result, folder / "evaluation.json")
    return result
