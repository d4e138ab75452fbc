"""A stored scan at every power-of-two reduction, so that any view needs only a few tiles."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from weldlens.core.files import replacing
from weldlens.core.scan import Scan
from weldlens.formats.scans import read_scans
from weldlens.formats.setup import scan_fields, setup_of
from weldlens.reporting.rereading import ReadDifferentlyError
from weldlens.workspace.beams import is_beam, keep_beam

TILE = 256
_WORTH_KEEPING = 4_000_000
"""A scan that takes fewer samples than this to reach is read from its file each time."""


@dataclass(frozen=True)
class Pyramid:
    scan: Scan
    levels: list[np.ndarray]
    low: float
    step: float
    """A tile's 16-bit value v stands for low + v × step."""

    @classmethod
    def of(cls, scan: Scan) -> "Pyramid":
        levels = [scan.data]
        while max(levels[-1].shape) > TILE:
            rows, columns = levels[-1].shape
            even = (
                levels[-1]
                if not (rows % 2 or columns % 2)
                else np.pad(levels[-1], ((0, rows % 2), (0, columns % 2)), "edge")
            )
            levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        if scan.data.dtype.kind != "f":
            return cls(scan, levels, float(np.iinfo(scan.data.dtype).min), 1.0)
        low, high = float(scan.data.min()), float(scan.data.max())
        return cls(scan, levels, low, (high - low) / 65535 or 1.0)

    def coded(self, values: np.ndarray) -> np.ndarray:
        return (
            np.rint((values - np.float32(self.low)) / np.float32(self.step))
            .clip(0, 65535)
            .astype("<u2")
        )

    def tile(self, level: int, row: int, column: int) -> np.ndarray:
        """Smaller at the far edges, and empty beyond them."""
        return self.coded(
            self.levels[level][row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]
        )


def keeping(scans: Iterable[Scan], folder: Path) -> Iterator[Scan]:
    """Pass a file's scans on, and keep each that would be slow to read again for a picture."""
    samples = 0
    for index, scan in enumerate(scans):
        samples += scan.data.size
        if is_beam(scan):
            keep_beam(scan, folder, index)
        elif samples > _WORTH_KEEPING and not (folder / f"{index}.json").exists():
            _write(Pyramid.of(scan), folder, index)
        yield scan


def _write(pyramid: Pyramid, folder: Path, index: int) -> None:
    for level, values in enumerate(pyramid.levels):
        with replacing(folder / f"{index}-{level}.npy") as partial:
            np.save(partial, values)
    facts = {
        "name": pyramid.scan.name,
        "levels": len(pyramid.levels),
        "low": pyramid.low,
        "step": pyramid.step,
    }
    with replacing(folder / f"{index}.json") as partial:
        partial.write_text(json.dumps(facts | {"setup": setup_of(pyramid.scan)}))


def open_pyramid(path: Path, index: int, folder: Path) -> Pyramid:
    """The scan is as its file gives it, with no settings applied."""
    if not (folder / f"{index}.json").exists():
        scan = next(islice(keeping(read_scans(path), folder), index, None), None)
        if scan is None:
            raise ReadDifferentlyError
        if not (folder / f"{index}.json").exists():
            return Pyramid.of(scan)
    facts = json.loads((folder / f"{index}.json").read_text())
    levels = [
        np.asarray(np.load(folder / f"{index}-{level}.npy", mmap_mode="r"))
        for level in range(facts["levels"])
    ]
    scan = Scan(facts["name"], levels[0], **scan_fields(facts["setup"], levels[0].shape[1]))
    return Pyramid(scan, levels, facts["low"], facts["step"])
