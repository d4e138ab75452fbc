"""`simulate`: labelled scans with flaws of known size."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from weldlens.api.implant import SIZE_ASSUMPTION, census, virtual_items
from weldlens.api.inputs import list_inputs
from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.files import file_hash
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Modality, Scan, as_modality
from weldlens.formats.made import Item, check_empty, write_dataset
from weldlens.formats.scans import read_scans
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.synth.random_scans import random_scan
from weldlens.synth.virtual import Library

_SOUND_EVERY = 4
_MOST_SOURCES = 120


def simulate(
    *,
    modality: str,
    out: str | Path,
    count: int,
    varied: bool = False,
    backgrounds: str | Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Record:
    """Write `count` labelled scans to `out`; every fourth is flaw-free.

    `varied` draws a new part and instrument for each. With `backgrounds`, a folder of real scans
    of sound welds, the simulated flaws are implanted in those instead.
    """
    check_positive(count=count)
    kind, folder = as_modality(modality), Path(out)
    check_empty(folder)
    items, notes = _simulated(kind, count, varied, seed, progress), []
    if backgrounds is not None:
        sources = _simulated(kind, min(count, _MOST_SOURCES), varied, seed, progress)
        flawed = [(k.scan, Sample(Path(), k.labels, group=k.group)) for k in sources if k.labels]
        library = Library.of(flawed, _backgrounds(Path(backgrounds), kind))
        made = virtual_items(library, np.random.default_rng(seed), count, f"seed{seed}", progress)
        # The real background is what a split must keep together.
        items = (replace(item, group=item.sources[-1].group) for item in made)
        notes = [SIZE_ASSUMPTION, "The backgrounds are taken to be flaw-free."]
    return {"count": count, "sets": {"all": census(write_dataset(items, folder))}, "notes": notes}


def _simulated(
    modality: Modality, count: int, varied: bool, seed: int, progress: Progress
) -> Iterator[Item]:
    for number in range(1, count + 1):
        progress("Simulating", number - 1, count)
        rng = np.random.default_rng([seed, number, varied])
        scan, labels = random_scan(modality, rng, flawed=number % _SOUND_EVERY > 0, varied=varied)
        name = f"{modality}{'-varied' * varied}-seed{seed}-{number:05d}"
        named = tuple(replace(k, flaw=f"{name}.{i}") for i, k in enumerate(labels, start=1))
        yield Item(name, scan, named, "simulated", name)


def _backgrounds(folder: Path, modality: Modality) -> Iterator[tuple[Scan, Sample]]:
    settings = Settings(modality)
    for path in list_inputs(folder)[0]:
        sha256 = file_hash(path)
        for index, stored in enumerate(read_scans(path)):
            scan = settings.apply(stored, path)
            if scan.modality != modality:
                raise WeldlensError(
                    f"{path.name}: is {scan.modality}, and --modality is {modality}."
                )
            yield scan, Sample(path, (), index, f"file-{sha256[:12]}", sha256)
