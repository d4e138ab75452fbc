"""Label Studio's JSON export: a list of tasks, with places in per cent of the picture."""

import io
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.drawing import Drawing, Labelled
from weldlens.formats.tables import parse_json, read_text

_PICTURE = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp)($|[?&])", re.IGNORECASE)
_REMARKS = {"textarea", "rating", "number", "datetime", "relation"}
"""Results that say nothing of where a flaw is, or of its class."""


def read_label_studio(folder: Folder) -> Labelled:
    found = Labelled()
    for path in folder.with_suffix(".json"):
        with reading(path, "JSON labels"):
            document = parse_json(read_text(path))
            for task in document if isinstance(document, list) else [document]:
                if not isinstance(task, dict):
                    continue
                if {"annotation_id", "annotator"} <= set(task):
                    raise WeldlensError("is Label Studio's JSON-MIN. Export the project as JSON.")
                if "data" not in task or (results := _results(task)) is None:
                    continue
                picture = _picture(task)
                if scan := folder.find(picture, near=path):
                    found.samples.append(_sample(results, scan))
                else:
                    found.orphans.append(picture)
    return found


def _results(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """None if nobody has labelled the task. A skipped task and a model's predictions are no labels."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [own for own in annotations if not (own.get("was_cancelled") or own.get("skipped"))]
    done = [own for own in done if own.get("ground_truth")] or done
    if len(done) > 1:
        raise WeldlensError(
            f"task {task.get('id')} has {len(done)} annotations. Keep one, or make one the ground truth."
        )
    return done[0]["result"] if done else None


def _picture(task: dict[str, Any]) -> str:
    """The path in the task's address for its picture, which is never fetched."""
    addresses = [
        own for own in task["data"].values() if isinstance(own, str) and _PICTURE.search(own)
    ]
    if len(addresses) != 1:
        raise WeldlensError(
            f"task {task.get('id')} names {len(addresses)} pictures. Give each task one."
        )
    address = urlsplit(addresses[0])
    # Local storage gives the path as ?d=.
    return parse_qs(address.query).get("d", [unquote(address.path)])[0]


def _sample(results: list[dict[str, Any]], scan: Path) -> Sample:
    size = next((result for result in results if "original_width" in result), {})
    drawing = Drawing(scan, size.get("original_height"), size.get("original_width"))
    # A region's shape, its class and the choices about it are results that share an id.
    regions: dict[object, dict[str, Any]] = defaultdict(dict)
    for number, result in enumerate(results):
        if result["type"] not in _REMARKS:
            region = regions[result.get("id", number)]
            choices = [*region.get("choices", []), *result["value"].get("choices", [])]
            region |= result["value"] | {"choices": choices}
    for region in regions.values():
        choices = region.pop("choices") + [path[-1] for path in region.pop("taxonomy", [])]
        if region:
            drawing.add(_label(region, choices, drawing), dict.fromkeys(choices, True))
        else:
            for name in choices:
                drawing.add(Label(name))
    return drawing.sample()


def _label(region: dict[str, Any], choices: list[str], drawing: Drawing) -> Label:
    names = {name for key in region if key.endswith("labels") for name in region[key]} or {*choices}
    if len(names) != 1:
        raise WeldlensError(f"a region has {len(names)} classes {sorted(names)}. Give each one.")
    name, degrees = names.pop(), region.get("rotation") or 0
    scale = np.array(drawing.shape[::-1]) / 100

    def pixels(across: str, down: str) -> list[float]:
        return (scale * (region[across], region[down])).tolist()

    if "rle" in region:
        return Label.of_mask(name, _brush(region["rle"], drawing.shape))
    if "points" in region:
        return drawing.outline(name, scale * region["points"])
    if "radiusX" in region:
        # Its documentation calls x and y a corner, but its editor draws them as the centre.
        return drawing.ellipse(name, pixels("x", "y"), pixels("radiusX", "radiusY"), degrees)
    if "height" in region:
        (x, y), (width, height) = pixels("x", "y"), pixels("width", "height")
        return drawing.box(name, [x, y, x + width, y + height], degrees, pivot=(x, y))
    raise WeldlensError(f'"{name}" is not a rectangle, ellipse, polygon or brush. Draw it as one.')


def _brush(packed: list[int], shape: tuple[int, int]) -> np.ndarray:
    """The opacity of a brush stroke, from its RGBA pixels as a stream of bits.

    A header gives the number of values, their width, and four widths for a run's length. Each run
    then says whether it repeats one value, which of those widths it uses, and its length.
    """
    bits = io.StringIO("".join(f"{byte:08b}" for byte in packed))

    def take(count: int) -> int:
        return int(bits.read(count), 2)

    if take(32) != 4 * shape[0] * shape[1]:
        raise WeldlensError(f"a brush stroke does not fit a {shape[1]} × {shape[0]} image.")
    value_bits, length_bits = take(5) + 1, [take(4) + 1 for _ in range(4)]
    values, done = np.zeros(4 * shape[0] * shape[1], np.uint8), 0
    while done < len(values):
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        values[done : done + length] = [take(value_bits) for _ in range(1 if repeats else length)]
        done += length
    return values.reshape(*shape, 4)[..., 3]
