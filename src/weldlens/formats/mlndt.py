"""The ML-NDT layout: headerless frames in `.bins`, their shape in `.meta`."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Beam, Scan
from weldlens.formats.arrays import make_scan


def read_bins(path: Path) -> Iterator[Scan]:
    meta = path.with_suffix(".meta")
    if not meta.is_file():
        raise WeldlensError(f"needs {meta.name} beside it, which gives the frames' shape.")
    text = meta.read_text(encoding="utf-8-sig").strip()
    match = re.fullmatch(r"uint16,\s*(\d+)\s*x\s*(\d+)\s*x\s*(\d+)", text, re.IGNORECASE)
    if not match:
        raise WeldlensError(f'{meta.name} says "{text[:40]}"; expected "UInt16, 256 x 256 x 10".')
    columns, rows, frames = map(int, match.groups())
    if path.stat().st_size != 2 * columns * rows * frames:
        raise WeldlensError(
            f"has {path.stat().st_size:,} bytes, but {meta.name} describes "
            f"{2 * columns * rows * frames:,}. Copy both again."
        )
    for index, frame in enumerate(np.memmap(path, "<u2", "r", shape=(frames, rows, columns))):
        yield make_scan(
            f"frame {index + 1}", frame, modality="pulse-echo", beam=Beam(rectified=True)
        )
