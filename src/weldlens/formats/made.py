"""Write simulated or implanted scans as a labelled folder that `read_dataset` opens."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.files import files_under, make_folder
from weldlens.core.masks import pixel_box
from weldlens.core.scan import AmplitudeScale, Scan
from weldlens.formats.pictures import SETUP_KEY
from weldlens.formats.setup import setup_of
from weldlens.formats.tables import write_csv
from weldlens.formats.truth import TRUTH


@dataclass(frozen=True)
class Item:
    name: str
    scan: Scan
    labels: tuple[Label, ...]
    kind: str
    group: str
    sources: tuple[Sample, ...] = ()


def check_empty(folder: Path) -> None:
    if files_under(folder):
        raise WeldlensError(f"{folder}: is not empty. Choose a new --out, so that nothing is lost.")


def write_dataset(items: Iterable[Item], folder: Path) -> list[Item]:
    """Stream the items to disk, and return them without their pixels."""
    images, masks = (make_folder(folder / name) for name in ("images", "masks"))
    classes: list[str] = []
    written, flaws = [], []
    for item in items:
        name = f"{item.name}.png"
        write_png(item.scan, images / name)
        values = np.zeros(item.scan.shape, np.uint8)
        for label in item.labels:
            if label.name not in classes:
                classes.append(label.name)
            x0, y0, x1, y1 = pixel_box(label)
            values[y0:y1, x0:x1][label.mask] = classes.index(label.name) + 1
            place = {"file": name, "flaw": label.flaw, "x": (x0 + x1) / 2, "y": (y0 + y1) / 2}
            flaws.append(place | {key: round(value, 4) for key, value in label.truth.items()})
        Image.fromarray(values).save(masks / name, compress_level=1)
        empty = Scan(item.scan.name, np.empty((0, 0)))
        written.append(Item(name, empty, item.labels, item.kind, item.group, item.sources))
    (folder / "classes.txt").write_text("\n".join(classes or ["flaw"]) + "\n", encoding="utf-8")
    groups = [{"file": item.name, "group": item.group} for item in written]
    write_csv(groups, ("file", "group"), folder / "groups.csv")
    known = [key for key in TRUTH if any(key in row for row in flaws)]
    write_csv(flaws, ("file", "flaw", "x", "y", *known), folder / "flaws.csv")
    columns = ("file", "kind", "source_group", "source_sha256")
    rows = [(item.name, item.kind, *source) for item in written for source in _sources(item)]
    write_csv(
        (dict(zip(columns, row, strict=True)) for row in rows), columns, folder / "lineage.csv"
    )
    return written


def _sources(item: Item) -> list[tuple[str, str]]:
    """Its sources, and theirs in turn."""
    rows = [(sample.group, sample.sha256) for sample in item.sources]
    rows += [(group, "") for sample in item.sources for group in sample.source_groups]
    rows += [("", sha256) for sample in item.sources for sha256 in sample.source_hashes]
    return list(dict.fromkeys(rows)) or [("", "")]


def write_png(scan: Scan, path: Path) -> None:
    """Any viewer opens it, and a text chunk carries the modality, axes and beam."""
    data, amplitude, ends = scan.data, scan.amplitude, scan.value_range
    if data.dtype.kind != "u":
        low, high = (-32768.0, 32767.0) if data.dtype.kind == "i" else (data.min(), data.max())
        step = float(high - low) / 65535 or 1.0
        data = np.rint((data - np.float32(low)) / step).astype(np.uint16)
        amplitude = amplitude and AmplitudeScale(
            (amplitude.zero - float(low)) / step, amplitude.percent_per_count * step
        )
        ends = ends and ((ends[0] - float(low)) / step, (ends[1] - float(low)) / step)
    info, stream = PngInfo(), io.BytesIO()
    stored = replace(scan, amplitude=amplitude, value_range=ends)
    info.add_itxt(SETUP_KEY, json.dumps(setup_of(stored)))
    Image.fromarray(data).save(stream, "PNG", pnginfo=info, compress_level=1)
    path.write_bytes(stream.getvalue())
