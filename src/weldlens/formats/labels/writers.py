"""A labelled set as COCO, YOLO or LabelMe files."""

import base64
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from weldlens.core.dataset import Label
from weldlens.core.files import make_folder
from weldlens.core.masks import covered, pieces, pixel_box
from weldlens.formats.labels.meaning import IGNORE

Points = list[list[float]]


class LabelledImage(NamedTuple):
    """A file in `images/`, with its rows and columns."""

    name: str
    shape: tuple[int, int]
    labels: tuple[Label, ...]
    ignored: tuple[Label, ...] = ()


def _box(label: Label) -> list[float]:
    assert label.box is not None
    return [float(edge) for edge in label.box]


def _polygons(label: Label) -> list[Points]:
    """One for each piece of the flaw; none if its box says as much."""
    if label.mask is None or label.mask.all():
        return []
    return [_polygon(piece) for piece in pieces(label.name, label.mask, *pixel_box(label)[:2])]


def _polygon(piece: Label) -> Points:
    """Through its rim's pixels, stretched to the box's edges: the reverse of `polygon_label`."""
    assert piece.mask is not None
    x0, y0, x1, y1 = _box(piece)
    if piece.mask.all():
        return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
    pixels = piece.mask.astype(np.uint8)
    points = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]
    # A slanting line has only its two ends, and other tools want three points.
    points = np.resize(points, (max(len(points), 3), 2))
    size = np.array(pixels.shape[::-1])
    return (points * size / (size - 1) + (x0, y0)).round(3).tolist()


def _dump(document: Any, path: Path) -> None:
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _coco(images: list[LabelledImage], classes: list[str], folder: Path) -> None:
    names = list(
        dict.fromkeys([*classes, *(own.name for image in images for own in image.ignored)])
    )
    annotations: list[dict[str, Any]] = []

    def annotate(number: int, label: Label, segmentation: object, *, is_crowd: bool) -> None:
        x0, y0, x1, y1 = _box(label)
        annotations.append(
            {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": names.index(label.name) + 1,
                "iscrowd": int(is_crowd),
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": (x1 - x0) * (y1 - y0) if label.mask is None else int(label.mask.sum()),
                "segmentation": segmentation,
            }
        )

    for number, image in enumerate(images, start=1):
        for label in image.labels:
            polygons = [np.ravel(polygon).tolist() for polygon in _polygons(label)]
            annotate(number, label, polygons, is_crowd=False)
        for region in image.ignored:
            annotate(number, region, _run_lengths(region, image.shape), is_crowd=True)
    listed = [
        {"id": number, "file_name": f"images/{name}", "height": shape[0], "width": shape[1]}
        for number, (name, shape, *_) in enumerate(images, start=1)
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(names, start=1)]
    _dump(
        {"images": listed, "annotations": annotations, "categories": categories},
        folder / "annotations.json",
    )


def _run_lengths(region: Label, shape: tuple[int, int]) -> dict[str, list[int]]:
    """Down the columns, starting with a run outside the region."""
    pixels = covered([region], (0, 0, shape[1], shape[0])).ravel("F")
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    return {"size": list(shape), "counts": np.diff([0, *changes, pixels.size]).tolist()}


def _yolo(images: list[LabelledImage], classes: list[str], folder: Path) -> None:
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
    for name, shape, labels, _ in images:
        lines = []
        for label in labels:
            low, high = np.reshape(_box(label), (2, 2)) / shape[::-1]
            lines.append(
                f"{classes.index(label.name)} {' '.join(f'{share:.8f}' for share in [*(low + high) / 2, *high - low])}\n"
            )
        (make_folder(folder / "labels") / name).with_suffix(".txt").write_text("".join(lines))


def _labelme(images: list[LabelledImage], classes: list[str], folder: Path) -> None:
    for name, shape, labels, ignored in images:
        shapes = []
        for number, label in enumerate(labels, start=1):
            polygons = _polygons(label)
            group = number if len(polygons) > 1 else None
            shapes += [_shape(label.name, "polygon", points, group) for points in polygons]
            if not polygons:
                shapes.append(_shape(label.name, "rectangle", [_box(label)[:2], _box(label)[2:]]))
        shapes += map(_ignored_shape, ignored)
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


def _shape(name: str, kind: str, points: Points, group: int | None = None) -> dict[str, Any]:
    return {"label": name, "flags": {}, "group_id": group, "shape_type": kind, "points": points}


def _ignored_shape(region: Label) -> dict[str, Any]:
    """As pixels, since a polygon could not show the hole in a border round a flaw."""
    x0, y0, x1, y1 = _box(region)
    if region.mask is None or region.mask.all():
        return _shape(IGNORE, "rectangle", [[x0, y0], [x1, y1]])
    stream = io.BytesIO()
    Image.fromarray(region.mask * np.uint8(255)).save(stream, "PNG")
    # A LabelMe mask's corners are its first and last pixels.
    shape = _shape(IGNORE, "mask", [[x0, y0], [x1 - 1, y1 - 1]])
    return shape | {"mask": base64.b64encode(stream.getvalue()).decode()}


WRITERS: dict[str, Callable[[list[LabelledImage], list[str], Path], None]] = {
    "coco": _coco,
    "yolo": _yolo,
    "labelme": _labelme,
}
KEEP_IGNORED = ("coco", "labelme")
"""The formats that can mark a region to ignore."""
