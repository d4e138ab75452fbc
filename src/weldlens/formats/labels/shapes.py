"""Boxes, polygons and masks as `Label`s, checked against the scan that they describe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.formats.folder import Folder
from weldlens.formats.scans import scan_shape
from weldlens.formats.tables import read_text

# Labelling tools let a box run a little over the edge.
_OVERHANG = 0.02


@dataclass
class Labelled:
    """What a label reader found."""

    samples: list[Sample] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """The declared classes, in order, where the format declares any; repeats do no harm."""
    orphans: list[str] = field(default_factory=list)
    """Labels whose scan is not there."""


def class_names(folder: Folder, near: Path) -> list[str] | None:
    """The lines of the `classes.txt` that goes with a label file, in order."""
    path = folder.named("classes.txt", "obj.names", near=near)
    if path is None:
        return None
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def checked_shape(scan: Path, height: float | None, width: float | None) -> tuple[int, int]:
    """The scan's shape, which must be the one that the label file recorded, if it did."""
    shape = scan_shape(scan)
    if height and width and (height, width) != shape:
        raise WeldlensError(
            f"describes a {width:g} × {height:g} image, but {scan.name} is {shape[1]} × "
            f"{shape[0]}. Was the image resized or turned after labelling?"
        )
    return shape


def box_label(name: str, corners: Sequence[float], shape: tuple[int, int]) -> Label:
    """From two opposite corners (x, y, x, y) in any order."""
    spans = []
    for axis, ends, size in (("x", corners[0::2], shape[1]), ("y", corners[1::2], shape[0])):
        low, high = sorted(ends)
        slack = 1 + _OVERHANG * size
        if not (-slack <= low <= high <= size + slack and low < size and high > 0):
            raise WeldlensError(
                f'"{name}" runs from {axis}={low:g} to {high:g}, outside the image '
                f"({shape[1]} × {shape[0]}). Was the image resized after labelling?"
            )
        low = min(max(low, 0), size - 1)
        spans.append((low, min(max(high, low + 1), size)))
    (x0, x1), (y0, y1) = spans
    return Label(name, (x0, y0, x1, y1))


def polygon_label(
    name: str, polygons: Sequence[np.ndarray], shape: tuple[int, int], *, closed: bool = True
) -> Label:
    """From outlines of (x, y) points in pixel-edge coordinates; open ones are drawn as lines."""
    points = np.concatenate(polygons)
    box = box_label(name, [*points.min(axis=0), *points.max(axis=0)], shape).box
    assert box is not None
    x0, y0, x1, y1 = (math.floor(edge + 0.5) for edge in box)
    mask = np.zeros((y1 - y0, x1 - x0), np.uint8)
    size = np.array([x1 - x0, y1 - y0])
    for polygon in polygons:
        # OpenCV fills through pixel centres and includes both ends, hence one pixel less.
        centres = np.rint((polygon - (x0, y0)) * (size - 1) / size).astype(np.int32)
        if closed:
            cv2.fillPoly(mask, [centres], 1)
        else:
            cv2.polylines(mask, [centres], False, 1, thickness=2)
    return Label(name, (x0, y0, x1, y1), mask > 0)
