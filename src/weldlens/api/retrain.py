"""`retrain`: a new model from a workspace's signed reviews, compared with the one in use."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from weldlens.api.add import local_user
from weldlens.api.evaluate import run_detector, summarise, unseen
from weldlens.api.train import train_on
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew
from weldlens.core.progress import Progress, silent
from weldlens.formats.groups import split_by_group
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings, load_detector
from weldlens.learn.options import Options
from weldlens.qualification.matching import ANY_OVERLAP
from weldlens.review.labels import signed_labels
from weldlens.review.registry import register_model
from weldlens.workspace.schema import models
from weldlens.workspace.store import Workspace

_FIGURES = ("tp", "fp", "fn", "precision", "recall", "f1", "ap", "false_calls_per_scan")


def retrain(
    workspace: str | Path, *, actor: str | None = None, progress: Progress = silent, **options: Any
) -> Record:
    """Hold out welds that the model in use has not seen, train on the rest, and test both on them.

    `options` are `train`'s. The new model joins the workspace unapproved and not in use.
    """
    chosen = Options(**options)
    with Workspace(Path(workspace)) as store:
        dataset = signed_labels(store, chosen.modality)
        modality = dataset.samples[0].modality
        with store.read() as reader:
            in_use = reader.where(models, in_use=True, kind="detector", modality=modality)
        current, card = load_detector(store.model(in_use[0]["id"]) if in_use else None)
        current = current.for_modality(modality) if modality else current
        new = unseen(dataset.samples, card.lineage) if card else dataset.samples
        held = split_by_group(new, seed=chosen.seed, share=0.2)[1] if new else []
        if not any(sample.labels for sample in held):
            raise WeldlensError(
                "Too few signed welds with flaws are new to the model in use, so nothing could show that a new one is better. Sign more."
            )
        groups = {sample.group for sample in held}
        folder = store.cache("training", f"{time.time_ns()}")
        try:
            rest = replace(dataset, samples=[k for k in dataset.samples if k.group not in groups])
            trained = train_on(rest, chosen, folder, progress)
            comparison: Record = {
                "welds": len(groups),
                "scans": len(held),
                "against": in_use[0]["name"] if in_use else "the built-in detector",
            }
            for name, (detector, own) in (
                ("current", (current, card)),
                ("new", load_detector(folder)),
            ):
                # By any overlap: a reviewer's labels are often the current model's own outlines.
                scores = summarise(
                    run_detector(held, detector, Settings.of(modality, card=own), progress, Crew())[
                        0
                    ],
                    detector,
                    ANY_OVERLAP,
                )
                comparison[name] = {key: scores[key] for key in _FIGURES} | {
                    "f1_95": scores["intervals"]["f1"]
                }
            name = f"{modality} {trained['arch']}, {time.strftime('%Y-%m-%d %H:%M')}"
            key = register_model(store, actor or local_user(), folder, name, comparison)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    return {"model": key, "name": name, "comparison": comparison, "notes": trained["notes"]}
