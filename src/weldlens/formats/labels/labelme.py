"""LabelMe: one JSON file per scan. The scan on disk is used, never the embedded copy."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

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


def read_labelme(folder: Folder) -> Labelled | None:
    found = Labelled()
    for path in folder.with_suffix(".json"):
        with reading(path, "JSON labels"):
            document = parse_json(read_text(path))
            if not (isinstance(document, dict) and "shapes" in document):
                continue
            # Files get renamed in pairs, which leaves imagePath stale.
            scan = folder.scan_for(path) or folder.find(document.get("imagePath") or "", near=path)
            if scan is None:
                found.orphans.append(path.name)
                continue
            size = (float(document.get(side) or 0) for side in ("imageHeight", "imageWidth"))
            shape = checked_shape(scan, *size)
            labels = tuple(_label(item, shape) for item in document["shapes"])
            found.samples.append(Sample(scan, labels))
    return found if found.samples or found.orphans else None


def _label(item: dict[str, Any], shape: tuple[int, int]) -> Label:
    name, points = item["label"].strip(), np.array(item["points"], float).reshape(-1, 2)
    match (item.get("shape_type") or "polygon").strip().lower():
        case "rectangle":
            return box_label(name, [*points.min(axis=0), *points.max(axis=0)], shape)
        case "polygon" | "oriented_rectangle":
            return polygon_label(name, [points], shape)
        case "line" | "linestrip":
            return polygon_label(name, [points], shape, closed=False)
        case "circle":
            angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            rim = np.linalg.norm(points[1] - points[0]) * np.c_[np.cos(angles), np.sin(angles)]
            return polygon_label(name, [np.clip(points[0] + rim, 0, shape[::-1])], shape)
        case "mask":
            with Image.open(io.BytesIO(base64.b64decode(item["mask"])), formats=["PNG"]) as image:
                x, y = np.clip(points.min(axis=0).astype(int), 0, None).tolist()
                mask = np.asarray(image.convert("L"))[: shape[0] - y, : shape[1] - x] > 0
            return Label.of_mask(name, mask, x, y)
        case other:
            raise WeldlensError(
                f'"{name}" is a {other}, which has no extent. Draw a rectangle, polygon or line.'
            )
