"""`simulate`: labelled scans with flaws of known size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.files import file_hash, make_folder
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Scan
from weldlens.core.technique import TECHNIQUES, Technique, as_modality
from weldlens.formats.inputs import list_inputs
from weldlens.formats.made import Item, check_empty, write_dataset
from weldlens.formats.scans import read_scans
from weldlens.formats.tables import write_csv
from weldlens.inspection.settings import Settings
from weldlens.synth.sets import (
    SIZE_ASSUMPTION,
    Census,
    sectorial_welds,
    simulated_items,
    virtual_items,
)
from weldlens.synth.virtual import Library

_MOST_SOURCES = 120


class SimulateResult(Struct, frozen=True):
    count: int
    sets: dict[str, Census]
    notes: list[str]


def simulate(
    *,
    modality: str,
    out: str | Path,
    count: int,
    varied: bool = False,
    sectorial: bool = False,
    backgrounds: str | Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> SimulateResult:
    """Write `count` labelled scans to `out`; every fourth is flaw-free.

    `varied` draws a new part and instrument for each. With `backgrounds`, a folder of real scans
    of sound welds, the simulated flaws are implanted in those instead. `sectorial` writes, for
    pulse-echo, `.nde` files of two fans that cover the whole weld. They have a table of flaws and no masks.
    """
    check_positive(count=count)
    technique, folder = TECHNIQUES[as_modality(modality)], Path(out)
    check_empty(folder)
    if sectorial:
        if backgrounds is not None or not technique.follows_one_beam:
            raise WeldlensError("--sectorial is for --modality pulse-echo, with no --backgrounds.")
        welds = sectorial_welds(count, varied=varied, seed=seed, progress=progress)
        return SimulateResult(count, {"all": Census.of(_write_welds(welds, folder))}, [])
    simulated = partial(simulated_items, technique, varied=varied, seed=seed, progress=progress)
    items, notes = simulated(count), []
    if backgrounds is not None:
        flawed = [
            (item.scan, Sample(Path(), item.labels, group=item.group))
            for item in simulated(min(count, _MOST_SOURCES))
            if item.labels
        ]
        library = Library.of(flawed, _backgrounds(Path(backgrounds), technique))
        made = virtual_items(library, np.random.default_rng(seed), count, f"seed{seed}", progress)
        # The real background is what a split must keep together.
        items = (replace(item, group=item.sources[-1].group) for item in made)
        notes = [SIZE_ASSUMPTION, "The backgrounds are taken to be flaw-free."]
    return SimulateResult(count, {"all": Census.of(write_dataset(items, folder))}, notes)


def _write_welds(welds: Iterator[tuple[Item, list[Scan]]], folder: Path) -> list[Item]:
    from weldlens.formats.writers import write_nde

    items = []
    for item, beams in welds:
        write_nde(beams, make_folder(folder) / f"{item.name}.nde")
        items.append(item)
    sizes = ("position_mm", "length_mm", "depth_mm", "height_mm")
    flaws = (
        {"file": f"{item.name}.nde"} | {key: round(label.truth[key], 2) for key in sizes}
        for item in items
        for label in item.labels
    )
    write_csv(flaws, ("file", *sizes), folder / "flaws.csv")
    return items


def _backgrounds(folder: Path, technique: Technique) -> Iterator[tuple[Scan, Sample]]:
    for path in list_inputs(folder)[0]:
        sha256 = file_hash(path)
        for index, stored in enumerate(read_scans(path)):
            scan = Settings(technique).apply(stored, path)
            if scan.technique != technique:
                raise WeldlensError(
                    f"{path.name}: is {scan.modality}, and --modality is {technique.name}."
                )
            yield scan, Sample(path, (), index, f"file-{sha256[:12]}", sha256)
