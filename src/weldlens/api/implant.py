"""`implant`: a labelled set of virtual flaws, from a few real ones."""

from pathlib import Path

import numpy as np
from msgspec import Struct

from weldlens.api.datasets import open_dataset
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.progress import Progress, part_of, silent
from weldlens.formats.groups import split_by_group
from weldlens.formats.made import check_empty, write_dataset
from weldlens.inspection.loading import load_scans
from weldlens.inspection.settings import Settings
from weldlens.synth.sets import SIZE_ASSUMPTION, Census, virtual_items
from weldlens.synth.virtual import Library


class ImplantResult(Struct, frozen=True):
    count: int
    sets: dict[str, Census]
    held_back_groups: list[str]
    notes: list[str]


def implant(
    data: str | Path,
    *,
    out: str | Path,
    count: int,
    modality: str | None = None,
    labels: LabelOptions,
    hold_back: float = 0.2,
    seed: int = 0,
    progress: Progress = silent,
) -> ImplantResult:
    """Write `count` scans to `out`/train and `out`/test.

    About `hold_back` of them go to `test`, made only from groups that `train` never draws on.
    """
    check_positive(count=count)
    if not 0 <= hold_back < 1:
        raise WeldlensError(f"--hold-back is {hold_back}; it is a share, from 0 to below 1.")
    check_empty(Path(out))
    dataset = open_dataset(Path(data), modality, labels)
    scans = load_scans(dataset.samples, Settings.of(InspectionOptions(modality=modality)), progress)
    held = split_by_group(dataset.samples, seed=seed, share=hold_back)[1]
    tests = round(count * hold_back) if any(sample.labels for sample in held) else 0
    groups = {sample.group for sample in held} if tests else set()
    sources = {
        "train": [(scan, sample) for scan, sample in scans if sample.group not in groups],
        "test": [(scan, sample) for scan, sample in scans if sample.group in groups],
    }
    rng, sets, made = np.random.default_rng(seed), {}, 0
    for name, number in (("train", count - tests), ("test", tests)):
        if number:
            shown = part_of(progress, made / count, (made + number) / count)
            items = virtual_items(Library.of(sources[name]), rng, number, name, shown)
            sets[name] = Census.of(write_dataset(items, Path(out, name)))
            made += number
    notes = [*dataset.notes, SIZE_ASSUMPTION]
    if hold_back and not tests:
        notes.append("Nothing is held back for testing: there are too few groups or scans.")
    return ImplantResult(count, sets, sorted(groups), notes)
