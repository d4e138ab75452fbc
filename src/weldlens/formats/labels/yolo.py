"""YOLO: one text file per scan, one box or polygon a line, in fractions of the image."""

import re

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.shapes import Labelled, box_label, class_names, polygon_label
from weldlens.formats.scans import scan_shape
from weldlens.formats.tables import read_text


def read_yolo(folder: Folder) -> Labelled | None:
    texts = [path for path in folder.with_suffix(".txt") if path.name.lower() != "classes.txt"]
    files = [path for path in texts if folder.is_in(path, "labels")]
    files = files or [path for path in texts if folder.scan_for(path)]
    if not files:
        return None
    found, declared = Labelled(), _yaml_names(folder)
    for path in files:
        classes = class_names(folder, path) or declared
        found.classes += classes
        with reading(path, "YOLO labels"):
            scan = folder.scan_for(path)
            if scan is None:
                found.orphans.append(path.name)
                continue
            shape, labels = scan_shape(scan), []
            for number, line in enumerate(read_text(path).splitlines(), start=1):
                if line.strip() and not line.lstrip().startswith("#"):
                    labels.append(_label(line, number, classes, shape))
            found.samples.append(Sample(scan, tuple(labels)))
    return found


def _yaml_names(folder: Folder) -> list[str]:
    path = folder.named("data.yaml", "dataset.yaml")
    if path is None:
        return []
    import yaml

    with reading(path, "a YOLO data file"):
        names = yaml.safe_load(read_text(path))["names"]
        return [str(names[index]) for index in range(len(names))]


def _label(line: str, number: int, classes: list[str], shape: tuple[int, int]) -> Label:
    # With decimal points or no spaces, commas separate the numbers; otherwise they are decimal.
    commas_separate = "." in line or not re.search(r"[\s;]", line.strip())
    cells = line.replace(",", " " if commas_separate else ".").replace(";", " ").split()
    try:
        index, *values = map(float, cells)
    except ValueError:
        index, values = 0, []
    if not (index.is_integer() and len(values) >= 4 and len(values) % 2 == 0):
        raise WeldlensError(
            f'line {number} is "{line.strip()[:60]}"; expected "class x y width height", '
            "or a class and a polygon's points."
        )
    if index < 0 or (classes and index >= len(classes)):
        raise WeldlensError(
            f"line {number} has class {index:g}, but only {len(classes)} classes are named. "
            "YOLO counts them from 0."
        )
    name = classes[int(index)] if classes else f"class {index:g}"
    points = np.reshape(values, (-1, 2)) * shape[::-1]
    if len(points) > 2:
        return polygon_label(name, [points], shape)
    centre, size = points
    return box_label(name, [*(centre - size / 2), *(centre + size / 2)], shape)
