"""A new model's card, as far as it is known before training, and what to say of it after."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from weldlens.core.card import Lineage, ModelCard, TrainingRecord
from weldlens.core.dataset import Sample
from weldlens.core.scan import Axis, Scan
from weldlens.detect.appearance import usual_appearance
from weldlens.detect.film.shipped import weld_sign
from weldlens.detect.model import Model
from weldlens.detect.shipped import load_shipped
from weldlens.learn.options import SHIPPED_ARCHS, TrainingOptions


def new_card(
    options: TrainingOptions,
    scans: list[Scan],
    samples: list[Sample],
    held: set[str],
    teacher: Model | None = None,
    **fields: Any,
) -> ModelCard:
    """`scans` stand for the training set; `samples` are all of it, and `held` its validation groups."""
    inherited = teacher.card.lineage if teacher else Lineage()
    # Paths say nothing on another machine, so the card names a teacher by its hash.
    chosen = asdict(options) | {
        "teacher": teacher and teacher.name,
        "unlabelled": sum(not sample.group for sample in samples),
        "weights": options.weights and Path(options.weights).name,
    }
    technique = scans[0].technique
    if options.arch in SHIPPED_ARCHS.values():
        chosen["started_from"] = load_shipped(technique.name).name
    if technique.is_ultrasound:
        fields.setdefault("sample_us", _common_step([scan.rows for scan in scans]))
    fields.setdefault("pixel_size_mm", _common_step([scan.columns for scan in scans]))
    return ModelCard(
        arch=options.arch,
        modality=technique.name,
        weld_sign=_common_weld_sign(scans),
        appearance=usual_appearance(scans),
        lineage=Lineage(
            train_groups=sorted({sample.group for sample in samples if sample.group} - held),
            validation_groups=sorted(held),
            inherited_groups=sorted(
                inherited.groups.union(*(sample.source_groups for sample in samples))
            ),
            file_hashes=sorted(
                set(inherited.file_hashes).union(*(sample.hashes for sample in samples))
            ),
        ),
        training=TrainingRecord(scans=len(samples), options=chosen),
        **fields,
    )


def _common_step(axes: list[Axis | None]) -> float | None:
    steps = [axis.step if axis else 0 for axis in axes]
    return steps[0] if min(steps) > 0.98 * max(steps) else None


def _common_weld_sign(scans: list[Scan]) -> Literal[-1, 0, 1]:
    if scans[0].technique.is_ultrasound:
        return 0
    some = scans[:: len(scans) // 25 + 1]
    signs = Counter(map(weld_sign, some))
    for sign in (1, -1):
        if signs[sign] >= len(some) / 2 and signs[-sign] <= len(some) / 20:
            return sign
    return 0


def caveats(card: ModelCard, teacher: Model | None = None) -> list[str]:
    if card.validation is None:
        return [
            "No group with a flaw could be held out: the model is unvalidated, at threshold 0.5."
        ]
    notes = []
    if card.never_validated and card.classes != ["flaw"]:
        notes.append(f"Never validated, for want of groups: {', '.join(card.never_validated)}.")
    if card.validation.not_assessed:
        notes.append(
            f"{card.validation.not_assessed} validation scans were not fit to assess, so their "
            "flaws count as misses. `inspect` gives the reasons."
        )
    held = {group.casefold() for group in card.lineage.validation_groups}
    if teacher and held & teacher.card.lineage.groups:
        notes.append("The teacher has seen the validation groups, so their figures may flatter.")
    return notes
