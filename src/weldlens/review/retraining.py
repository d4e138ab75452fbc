"""A new model from a workspace's signed reviews, compared with the one in use."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.options import InspectionOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress
from weldlens.core.serialising import extended
from weldlens.formats.groups import split_by_group
from weldlens.inspection.examination import Examination
from weldlens.learn.options import TrainingOptions
from weldlens.learn.runs import train_on
from weldlens.qualification.evaluation import detector_for, examine_samples, new_to, score
from weldlens.qualification.matching import ANY_OVERLAP
from weldlens.review.labels import signed_labels
from weldlens.review.registry import register_model
from weldlens.workspace.rows import Comparison, HeldOutScores, StoredModel
from weldlens.workspace.store import Workspace

_HELD_OUT_SHARE = 0.2


class RetrainResult(Struct, frozen=True):
    model: str
    name: str
    comparison: Comparison
    notes: list[str]


def retrain_in(
    workspace: Workspace, options: TrainingOptions, actor: str, scratch: Path, progress: Progress
) -> RetrainResult:
    """Train in the folder `scratch`, where an interrupted run on the same labels resumes."""
    dataset = signed_labels(workspace, options.modality)
    modality = dataset.samples[0].modality
    with workspace.read() as reader:
        in_use = reader.where(StoredModel, in_use=True, kind="detector", modality=modality)
    current = Examination.of(
        InspectionOptions(model=workspace.model(in_use[0].id) if in_use else None)
    )
    new = new_to(current, dataset.samples)
    held = split_by_group(new, seed=options.seed, share=_HELD_OUT_SHARE)[1] if new else []
    if not any(sample.labels for sample in held):
        raise WeldlensError(
            "Too few signed welds with flaws are new to the model in use, so nothing could show "
            "that a new one is better. Sign more."
        )
    groups = {sample.group for sample in held}
    rest = [sample for sample in dataset.samples if sample.group not in groups]
    folder = scratch / _fingerprint(rest)
    trained = train_on(replace(dataset, samples=rest), options, folder, progress)
    comparison = Comparison(
        welds=len(groups),
        scans=len(held),
        against=in_use[0].name if in_use else "the built-in detector",
        current=_scores(held, current, progress),
        new=_scores(held, Examination.of(InspectionOptions(model=folder)), progress),
    )
    name = f"{modality} {trained.arch}, {time.strftime('%Y-%m-%d %H:%M')}"
    key = register_model(workspace, actor, folder, name, comparison)
    return RetrainResult(key, name, comparison, trained.notes)


def _fingerprint(samples: list[Sample]) -> str:
    labelled = [
        (sample.sha256, sample.group, [(label.name, label.box) for label in sample.labels])
        for sample in samples
    ]
    return hashlib.sha256(repr(labelled).encode()).hexdigest()[:16]


def _scores(held: list[Sample], examination: Examination, progress: Progress) -> HeldOutScores:
    outcomes = examine_samples(held, examination, progress, Workers())
    # By any overlap: a reviewer's labels are often the current model's own outlines.
    scores = score(outcomes, detector_for(examination, held[0]), ANY_OVERLAP)
    return extended(scores, HeldOutScores, f1_95=scores.intervals.f1)
