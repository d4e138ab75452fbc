"""COCO: one JSON file for many scans, with boxes, polygons or run-length masks."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.drawing import Drawing, Labelled, is_yes
from weldlens.formats.labels.shapes import from_runs
from weldlens.formats.tables import parse_json, read_text


def read_coco(folder: Folder) -> Labelled:
    found = Labelled()
    for path in folder.with_suffix(".json"):
        with reading(path, "JSON labels"):
            document = parse_json(read_text(path))
            if isinstance(document, dict) and {"images", "annotations"} <= set(document):
                _read_document(document, path, folder, found)
    return found


def _read_document(document: dict[str, Any], path: Path, folder: Folder, found: Labelled) -> None:
    # Ids have gaps and differ between files, so classes go by name. Only those in use count:
    # Roboflow lists the project itself as a category.
    names = {str(item["id"]): item["name"].strip() for item in document["categories"]}
    by_image = defaultdict(list)
    for item in document["annotations"]:
        if not (item.get("bbox") or item.get("segmentation")):
            raise WeldlensError(
                f"has an annotation of image_id {item['image_id']} with no bbox or segmentation. "
                "Export instances, rather than panoptic masks, captions or points."
            )
        by_image[str(item["image_id"])].append(item)
    images = {str(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise WeldlensError('gives two "images" the same id. Give each its own.')
    if unlisted := by_image.keys() - images.keys():
        raise WeldlensError(f'labels image_id {min(unlisted)}, which "images" does not list.')
    for number, image in images.items():
        scan = folder.find(image["file_name"], near=path)
        if scan is None:
            found.orphans.append(image["file_name"])
            continue
        drawing = Drawing(scan, image.get("height"), image.get("width"))
        for item in by_image[number]:
            drawing.add(_label(item, names[str(item["category_id"])], drawing), _flags(item))
        found.samples.append(drawing.sample())


def _flags(item: dict[str, Any]) -> dict[str, Any]:
    attributes = _attributes(item)
    # CVAT, which gives every shape `occluded`, sets iscrowd on each flaw that it writes as a mask.
    is_cvat_mask = "occluded" in attributes and isinstance(item.get("segmentation"), dict)
    is_crowd = is_yes(item.get("iscrowd")) and not is_cvat_mask
    return item | {"iscrowd": is_crowd} | attributes


def _attributes(item: dict[str, Any]) -> dict[str, Any]:
    attributes = item.get("attributes")
    return attributes if isinstance(attributes, dict) else {}


def _label(item: dict[str, Any], name: str, drawing: Drawing) -> Label:
    outline, (rows, columns) = item.get("segmentation"), drawing.shape
    if isinstance(outline, dict):
        if list(outline.get("size", drawing.shape)) != [rows, columns]:
            raise WeldlensError(f'the mask of "{name}" does not fit a {columns} × {rows} image.')
        counts = outline["counts"]
        runs = _decode_runs(counts) if isinstance(counts, str) else counts
        return Label.of_mask(name, from_runs(name, runs, rows * columns).reshape(columns, rows).T)
    polygons = [np.array(points, float).reshape(-1, 2) for points in outline or [] if points]
    # Exporters write a box's own corners as its polygon, which is still only a box.
    if polygons and not (len(polygons) == 1 and _is_rectangle(polygons[0]) and item.get("bbox")):
        return drawing.outline(name, *polygons)
    x, y, width, height = map(float, item["bbox"])
    # CVAT writes a turned box as it was before the turn.
    degrees = 0 if polygons else float(_attributes(item).get("rotation") or 0)
    return drawing.box(name, [x, y, x + width, y + height], degrees)


def _is_rectangle(points: np.ndarray) -> bool:
    corners = np.unique(points, axis=0)
    return len(corners) == 4 and len(set(corners[:, 0])) == len(set(corners[:, 1])) == 2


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
