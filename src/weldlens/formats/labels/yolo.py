"""YOLO: one text file per scan, one box or outline a line, in fractions of the image."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.class_lists import TEXT_LISTS, ClassLists
from weldlens.formats.labels.drawing import Labelled
from weldlens.formats.labels.shapes import box_label, polygon_label
from weldlens.formats.scans import scan_shape
from weldlens.formats.tables import read_text

_BOX_COLUMNS = 4


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    class_number: int
    values: list[float]

    def refusal(self, problem: str) -> WeldlensError:
        return WeldlensError(f'line {self.number} is "{self.text[:60]}"; {problem}')


def read_yolo(folder: Folder) -> Labelled:
    texts = [path for path in folder.with_suffix(".txt") if path.name.lower() not in TEXT_LISTS]
    files = [path for path in texts if folder.is_in(path, "labels")]
    files = files or [path for path in texts if folder.scan_for(path)]
    found = Labelled()
    if not files:
        return found
    lists, lines = ClassLists(folder), {}
    for path in files:
        with reading(path, "YOLO labels"):
            if scan := folder.scan_for(path):
                lines[path, scan] = _lines(path)
            else:
                found.orphans.append(path.name)
    every = [line for own in lines.values() for line in own]
    # A box with more columns can be as long as an outline. One line that shows it settles the rest.
    box_lengths = {_BOX_COLUMNS + columns for columns in lists.keypoint_columns}
    box_lengths |= {len(line.values) for line in every if _is_box_and_more(line.values)}
    for (path, scan), own in lines.items():
        names = lists.near(path)
        found.classes += names.values()
        with reading(path, "YOLO labels"):
            shape = scan_shape(scan)
            labels = tuple(_label(line, names, box_lengths, shape) for line in own)
        found.samples.append(Sample(scan, labels))
    if every and not found.classes:
        found.notes.append("No classes.txt or YAML file names the classes, so they go by number.")
    if any(len(line.values) % 2 and 0 < line.values[-1] < 1 for line in every):
        found.notes.append(
            "The last column of some YOLO lines is taken for a confidence and is not used. "
            "If a model wrote these labels, have a person check them."
        )
    return found


def _lines(path: Path) -> list[_Line]:
    lines = []
    for number, text in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        if not text or text.startswith("#"):
            continue
        # With decimal points or no spaces, commas separate the numbers; otherwise they are decimal.
        commas_separate = "." in text or not re.search(r"[\s;]", text)
        cells = text.replace(",", " " if commas_separate else ".").replace(";", " ").split()
        try:
            first, *values = map(float, cells)
        except ValueError:
            first, values = 0.0, []
        if not (first.is_integer() and len(values) >= _BOX_COLUMNS):
            raise _Line(number, text, 0, []).refusal(
                'expected "class x y width height", or a class and a polygon\'s points.'
            )
        lines.append(_Line(number, text, int(first), values))
    return lines


def _is_box_and_more(values: list[float]) -> bool:
    """Whether a confidence and a track follow the box, or key points: no outline has a 2 in it."""
    more = values[_BOX_COLUMNS:]
    if len(more) == 2:
        return 0 <= more[0] <= 1 and more[1] >= 2 and more[1].is_integer()
    # Each key point is x, y and a visibility of 0, 1 or 2; one that is absent is all zeros.
    visibilities = set(more[2::3])
    return len(more) % 3 == 0 and visibilities <= {0, 1, 2} and (2 in visibilities or not any(more))


def _label(
    line: _Line, names: dict[int, str], box_lengths: set[int], shape: tuple[int, int]
) -> Label:
    if line.class_number < 0 or (names and line.class_number not in names):
        raise WeldlensError(
            f"line {line.number} has class {line.class_number}, which is not among the "
            f"{len(names)} that are named. YOLO counts them from 0."
        )
    name = names.get(line.class_number, f"class {line.class_number}")
    points = np.reshape(_coordinates(line, box_lengths), (-1, 2))
    if not (np.abs(points - 0.5) <= 1.5).all():
        raise line.refusal("that is far outside the image. YOLO gives fractions of its sides.")
    # Fractions hold at any size, so an overhang is no sign of a resized picture.
    points = points * shape[::-1]
    if len(points) > 2:
        return polygon_label(name, [points], shape, may_overhang=True)
    centre, size = points
    return box_label(name, [*(centre - size / 2), *(centre + size / 2)], shape, may_overhang=True)


def _coordinates(line: _Line, box_lengths: set[int]) -> list[float]:
    """The line's numbers, less its key points, confidence or track."""
    values = line.values
    if len(values) in box_lengths:
        return values[:_BOX_COLUMNS]
    if box_lengths - {_BOX_COLUMNS, _BOX_COLUMNS + 2} and len(values) - 1 in box_lengths:
        return values[:_BOX_COLUMNS]  # Key points, and then a confidence or a track.
    if len(values) == _BOX_COLUMNS + 2 and re.search(r"[\s;]1$", line.text):
        raise line.refusal(
            "that could be a triangle, or a box with a confidence and a track. "
            "End a triangle with 1.0, or delete the box's last two columns."
        )
    if len(values) % 2 == 0:
        return values
    if not (0 <= values[-1] <= 1 or (values[-1] > 0 and values[-1].is_integer())):
        raise line.refusal(
            "its last number is neither a confidence nor a track. Give a turned box as four corners."
        )
    return values[:-1]
