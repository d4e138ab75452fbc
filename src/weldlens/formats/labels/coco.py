"""COCO: one JSON file for many scans, with boxes, polygons or run-length masks."""

from collections import defaultdict
from typing import Any

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.shapes import (
    Labelled,
    box_label,
    checked_shape,
    polygon_label,
)
from weldlens.formats.tables import parse_json, read_text


def read_coco(folder: Folder) -> Labelled | None:
    found = Labelled()
    for path in folder.with_suffix(".json"):
        with reading(path, "JSON labels"):
            document = parse_json(read_text(path))
            if not (isinstance(document, dict) and {"images", "annotations"} <= set(document)):
                continue
            # Ids have gaps and differ between files, so classes go by name.
            names = {str(item["id"]): item["name"].strip() for item in document["categories"]}
            by_image = defaultdict(list)
            for item in document["annotations"]:
                by_image[str(item["image_id"])].append(item)
            for image in document["images"]:
                items = by_image.pop(str(image["id"]), [])
                scan = folder.find(image["file_name"], near=path)
                if scan is None:
                    found.orphans.append(image["file_name"])
                    continue
                size = (float(image.get(side) or 0) for side in ("height", "width"))
                shape = checked_shape(scan, *size)
                labels = [_label(item, names[str(item["category_id"])], shape) for item in items]
                found.samples.append(Sample(scan, tuple(labels)))
            if by_image:
                raise WeldlensError(
                    f'labels image_id {next(iter(by_image))}, which "images" does not list.'
                )
    return found if found.samples or found.orphans else None


def _label(item: dict[str, Any], name: str, shape: tuple[int, int]) -> Label:
    outline = item.get("segmentation")
    if isinstance(outline, dict):
        counts = outline["counts"]
        runs = _decode_runs(counts) if isinstance(counts, str) else counts
        if sum(runs) != shape[0] * shape[1] or min(runs) < 0:
            raise WeldlensError(f'the mask of "{name}" does not fit a {shape[::-1]} image.')
        mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        return Label.of_mask(name, mask.reshape(shape, order="F"))
    polygons = [np.array(points, float).reshape(-1, 2) for points in outline or [] if points]
    # Exporters write a box's own corners as its polygon, which is still only a box.
    if polygons and not (len(polygons) == 1 and _is_rectangle(polygons[0]) and item.get("bbox")):
        return polygon_label(name, polygons, shape)
    x, y, width, height = map(float, item["bbox"])
    return box_label(name, [x, y, x + width, y + height], shape)


def _is_rectangle(points: np.ndarray) -> bool:
    return len(points) > 3 and len(set(points[:, 0])) <= 2 and len(set(points[:, 1])) <= 2


def _decode_runs(text: str) -> list[int]:
    """COCO's packed run lengths: signed, five bits a character, relative to two runs before."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            if code & 0x10:
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
