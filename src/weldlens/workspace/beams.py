"""Pulse-echo beams, kept position by position, so that any view is a few short reads.

An A-scan is one read, an S-scan one for each beam, and a B-scan one from a level of peaks that
has about as many positions as the screen has pixels.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from weldlens.core.files import replacing
from weldlens.core.scan import Scan
from weldlens.formats.setup import scan_fields, setup_of
from weldlens.physics.echoes import LEVEL_STEP, Echoes

_FEWEST_POSITIONS = 256
"""A level with no more than this is narrower than any view, so none is made after it."""


@dataclass(frozen=True)
class LevelFile:
    """It is read and not mapped, so a server holds neither open files nor the pages that it has seen."""

    path: Path
    dtype: np.dtype
    rows: int

    def __getitem__(self, positions: slice, /) -> np.ndarray:
        count = (positions.stop - positions.start) * self.rows
        offset = positions.start * self.rows * self.dtype.itemsize
        return np.fromfile(self.path, self.dtype, count, offset=offset).reshape(-1, self.rows)


@dataclass(frozen=True)
class KeptBeam:
    scan: Scan
    """As its file gives it, with no settings applied. Its samples are mapped, and not yet read."""
    levels: list[LevelFile]

    def read(self) -> Scan:
        return replace(self.scan, data=cv2.transpose(self.scan.data.T))


def is_beam(scan: Scan) -> bool:
    """Whether the file says so, and gives the value of no signal, which the peaks are taken from."""
    return bool(scan.modality and scan.technique.follows_one_beam and scan.amplitude)


def _facts_path(folder: Path, index: int) -> Path:
    return folder / f"{index}.beam.json"


def _level_path(folder: Path, index: int, level: int) -> Path:
    return folder / f"{index}.beam-{level}.bin"


def keep_beam(scan: Scan, folder: Path, index: int) -> None:
    """Unless it is there already. The facts are written last, so they show that it is whole."""
    if _facts_path(folder, index).exists():
        return
    levels = [cv2.transpose(scan.data)]
    while len(levels[-1]) > _FEWEST_POSITIONS:
        runs = range(0, scan.shape[1], LEVEL_STEP ** len(levels))
        levels.append(Echoes.of(scan, levels).pooled(runs))
    for level, values in enumerate(levels):
        with replacing(_level_path(folder, index, level)) as partial:
            values.tofile(partial)
    facts = {
        "name": scan.name,
        "shape": scan.shape,
        "dtype": scan.data.dtype.str,
        "levels": len(levels),
        "setup": setup_of(scan),
    }
    with replacing(_facts_path(folder, index)) as partial:
        partial.write_text(json.dumps(facts))


def kept_beam(folder: Path, index: int) -> KeptBeam | None:
    if not _facts_path(folder, index).exists():
        return None
    facts = json.loads(_facts_path(folder, index).read_text())
    (rows, columns), dtype = facts["shape"], np.dtype(facts["dtype"])
    levels = [
        LevelFile(_level_path(folder, index, level), dtype, rows)
        for level in range(facts["levels"])
    ]
    samples = np.asarray(np.memmap(levels[0].path, dtype, "r", shape=(columns, rows)))
    return KeptBeam(Scan(facts["name"], samples.T, **scan_fields(facts["setup"], columns)), levels)
