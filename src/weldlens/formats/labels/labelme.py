"""LabelMe and X-AnyLabeling: one JSON file per scan. The scan on disk is used, never the embedded copy."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.drawing import Drawing, Labelled, is_yes
from weldlens.formats.labels.shapes import mask_label
from weldlens.formats.tables import parse_json, read_text


def read_labelme(folder: Folder) -> Labelled:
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
            else:
                found.samples.append(_sample(document, scan))
    return found


def _sample(document: dict[str, Any], scan: Path) -> Sample:
    drawing = Drawing(scan, document.get("imageHeight"), document.get("imageWidth"))
    for item in document["shapes"]:
        # X-AnyLabeling keeps `difficult` in the shape itself.
        flags = item | (item.get("attributes") or {}) | (item.get("flags") or {})
        drawing.add(_label(item, drawing), flags, item.get("group_id"))
    for name, value in (document.get("flags") or {}).items():
        if is_yes(value):
            drawing.add(Label(name))
    return drawing.sample()


def _label(item: dict[str, Any], drawing: Drawing) -> Label:
    name, points = item["label"].strip(), np.array(item["points"], float).reshape(-1, 2)
    match (item.get("shape_type") or "polygon").strip().lower():
        case "rectangle":
            return drawing.box(name, [*points.min(axis=0), *points.max(axis=0)])
        case "polygon":
            return drawing.outline(name, points)
        case "rotation" | "oriented_rectangle" | "quadrilateral":
            # The corners are already turned; `direction` only repeats the angle.
            return drawing.outline(name, points.reshape(4, 2))
        case "line" | "linestrip":
            return drawing.outline(name, points, closed=False)
        case "circle":
            centre, on_rim = points
            return drawing.ellipse(name, centre, [float(np.linalg.norm(on_rim - centre))] * 2)
        case "mask":
            with Image.open(io.BytesIO(base64.b64decode(item["mask"])), formats=["PNG"]) as image:
                x, y = points.min(axis=0).astype(int).tolist()
                return mask_label(name, np.asarray(image.convert("L")), x, y, drawing.shape)
        case other:
            raise WeldlensError(
                f'"{name}" is a {other}, which outlines no flaw. Draw a rectangle, polygon or line.'
            )
