"""`implant`: a labelled set of virtual flaws, from a few real ones."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from weldlens.api.datasets import open_dataset
from weldlens.api.examples import load_scans
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.progress import Progress, part_of, silent
from weldlens.formats.groups import split_by_group
from weldlens.formats.made import Item, check_empty, write_dataset
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.synth.virtual import Library

SIZE_ASSUMPTION = (
    "A virtual flaw's size is its amplitude factor times its source's size. That is an "
    "assumption, and holds best for flaws smaller than the beam."
)
# Half of the scans are flaw-free, as in the paper.
_KINDS = ("implanted", "control", "implanted", "cleaned")


def implant(
    data: str | Path,
    *,
    out: str | Path,
    count: int,
    modality: str | None = None,
    hold_back: float = 0.2,
    seed: int = 0,
    progress: Progress = silent,
) -> Record:
    """Write `count` scans to `out`/train and `out`/test.

    About `hold_back` of them go to `test`, made only from groups that `train` never draws on.
    """
    check_positive(count=count)
    if not 0 <= hold_back < 1:
        raise WeldlensError(f"--hold-back is {hold_back}; it is a share, from 0 to below 1.")
    check_empty(Path(out))
    dataset = open_dataset(Path(data), modality)
    _, scans = load_scans(dataset.samples, Settings.of(modality), progress)
    held = {k.group for k in split_by_group(dataset.samples, seed=seed, share=hold_back)[1]}
    tests = round(count * hold_back) * any(k.labels for k in dataset.samples if k.group in held)
    held = held if tests else set()
    rng, parts, made = np.random.default_rng(seed), {}, 0
    for name, number in (("train", count - tests), ("test", tests)):
        if number:
            library = Library.of(
                [pair for pair in scans if (pair[1].group in held) == (name == "test")]
            )
            shown = part_of(progress, made / count, (made + number) / count)
            items = write_dataset(
                virtual_items(library, rng, number, name, shown), Path(out) / name
            )
            parts[name], made = census(items), made + number
    notes = [*dataset.notes, SIZE_ASSUMPTION]
    if hold_back and not tests:
        notes.append("Nothing is held back for testing: there are too few groups or scans.")
    return {"count": count, "sets": parts, "held_back_groups": sorted(held), "notes": notes}


def virtual_items(
    library: Library, rng: np.random.Generator, count: int, prefix: str, progress: Progress
) -> Iterator[Item]:
    for number in range(count):
        progress("Implanting", number, count)
        made = library.make(rng, _KINDS[number % len(_KINDS)])
        name = f"{prefix}-{number + 1:05d}"
        yield Item(name, made.scan, made.labels, made.kind, made.sources[0].group, made.sources)


def census(items: list[Item]) -> Record:
    labels = [label for item in items for label in item.labels]
    return {
        "scans": len(items),
        "kinds": dict(Counter(item.kind for item in items)),
        "classes": dict(Counter(label.name for label in labels)),
        "separate_flaws": len({label.flaw for label in labels}),
        "below_noise": sum(bool(label.truth.get("below_noise")) for label in labels),
    }
