"""A labelled set as COCO, YOLO or LabelMe files."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.files import make_folder
from weldlens.core.masks import pixel_box

Image = tuple[str, tuple[int, int], tuple[Label, ...]]
"""A file in `images/`, its rows and columns, and its labels."""


def _box(label: Label) -> list[float]:
    assert label.box is not None
    return [float(edge) for edge in label.box]


def _polygon(label: Label) -> list[list[float]] | None:
    """Through its rim's pixels, stretched to the box's edges: the reverse of `polygon_label`."""
    if label.mask is None or label.mask.all() or min(label.mask.shape) < 2:
        return None
    parts = cv2.findContours(
        label.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    points = (parts[0] if len(parts) == 1 else cv2.convexHull(np.concatenate(parts)))[:, 0]
    size = np.array(label.mask.shape[::-1])
    return (
        (points * size / (size - 1) + pixel_box(label)[:2]).round(3).tolist()
        if len(points) > 2
        else None
    )


def _dump(document: Any, path: Path) -> None:
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _coco(images: list[Image], classes: list[str], folder: Path) -> None:
    annotations: list[dict[str, Any]] = []
    for number, (_, _, labels) in enumerate(images, start=1):
        for label in labels:
            (x0, y0, x1, y1), polygon = _box(label), _polygon(label)
            area = (x1 - x0) * (y1 - y0) if label.mask is None else int(label.mask.sum())
            place = {
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": area,
                "segmentation": [np.ravel(polygon).tolist()] if polygon else [],
            }
            kind = {"image_id": number, "category_id": classes.index(label.name) + 1, "iscrowd": 0}
            annotations.append({"id": len(annotations) + 1, **kind, **place})
    listed = [
        {"id": number, "file_name": f"images/{name}", "height": shape[0], "width": shape[1]}
        for number, (name, shape, _) in enumerate(images, start=1)
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, start=1)]
    _dump(
        {"images": listed, "annotations": annotations, "categories": categories},
        folder / "annotations.json",
    )


def _yolo(images: list[Image], classes: list[str], folder: Path) -> None:
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
    for name, shape, labels in images:
        lines = []
        for label in labels:
            low, high = np.reshape(_box(label), (2, 2)) / shape[::-1]
            lines.append(
                f"{classes.index(label.name)} {' '.join(f'{share:.8f}' for share in [*(low + high) / 2, *high - low])}\n"
            )
        (make_folder(folder / "labels") / name).with_suffix(".txt").write_text("".join(lines))


def _labelme(images: list[Image], classes: list[str], folder: Path) -> None:
    for name, shape, labels in images:
        shapes: list[dict[str, Any]] = [
            {"label": label.name, "flags": {}, "group_id": None}
            | {
                "shape_type": "polygon" if polygon else "rectangle",
                "points": polygon or [_box(label)[:2], _box(label)[2:]],
            }
            for label, polygon in zip(labels, map(_polygon, labels), strict=True)
        ]
        picture = {
            "imagePath": name,
            "imageData": None,
            "imageHeight": shape[0],
            "imageWidth": shape[1],
        }
        _dump(
            {"version": "5.0.0", "flags": {}, "shapes": shapes} | picture,
            (folder / "images" / name).with_suffix(".json"),
        )


WRITERS: dict[str, Callable[[list[Image], list[str], Path], None]] = {
    "coco": _coco,
    "yolo": _yolo,
    "labelme": _labelme,
}
