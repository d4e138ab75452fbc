"""Masks: one image per scan, whose values or colours are classes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.masks import pieces
from weldlens.formats.folder import VOC_MASKS, Folder
from weldlens.formats.labels.drawing import Drawing, Labelled
from weldlens.formats.labels.legend import Legend, Legends
from weldlens.formats.labels.mask_values import WHITE, class_values, object_numbers
from weldlens.formats.labels.meaning import IGNORE


@dataclass(frozen=True)
class _Mask:
    """One file. What its white means can only be told from the whole set."""

    path: Path
    scan: Path
    legend: Legend
    values: set[int]
    """The class numbers in it, without the background and white."""
    labels: list[Label]
    white: list[Label]
    is_white_all_round: bool


def read_masks(folder: Folder) -> Labelled:
    """Those in `masks/`, or named as a scan with `_mask`."""
    return read_mask_files(
        folder, [path for path in folder.masks if not folder.is_in(path, VOC_MASKS)]
    )


def read_mask_files(folder: Folder, files: list[Path]) -> Labelled:
    found, masks = Labelled(), []
    if not files:
        return found
    legends = Legends(folder)
    for path in files:
        with reading(path, "a mask"):
            if scan := folder.scan_for_mask(path):
                masks.append(_read(path, scan, legends.near(path), folder.objects_of(path)))
            else:
                found.orphans.append(path.name)
    values = {value for mask in masks for value in mask.values}
    white_beside_classes = any(mask.white and mask.values for mask in masks)
    for mask in masks:
        found.classes += mask.legend.classes.values()
        with reading(mask.path, "a mask"):
            _check_counting(mask, values)
            is_ignored = white_beside_classes or (bool(values) and len(mask.legend.classes) > 1)
            white = mask.white if is_ignored else _white_flaws(mask)
        found.samples.append(Sample(mask.scan, (*mask.labels, *white)))
    return found


def _read(path: Path, scan: Path, legend: Legend, objects_file: Path | None) -> _Mask:
    values, classes = class_values(path, legend), legend.classes
    Drawing(scan, *values.shape)  # Refuses a mask of another size.
    objects = object_numbers(objects_file) if objects_file else None
    labels, white, numbers = [], [], set()
    is_white_all_round = False
    for value in map(int, np.unique(values)):
        if value in classes:
            numbers.add(value)
            labels += _flaws(classes[value], values == value, objects)
        elif value == WHITE and value not in legend.names:
            white = pieces(IGNORE, values == value)
            rim = np.r_[values[0], values[-1], values[:, 0], values[:, -1]]
            is_white_all_round = bool((rim == WHITE).all() and (values != WHITE).any())
        elif value and value not in legend.names:
            raise _unnamed(value, legend)
    return _Mask(path, scan, legend, numbers, labels, white, is_white_all_round)


def _flaws(name: str, pixels: np.ndarray, objects: np.ndarray | None) -> list[Label]:
    """One for each object, and for each connected region that belongs to none."""
    if objects is None:
        return pieces(name, pixels)
    numbers = np.unique(objects[pixels])
    flaws = [Label.of_mask(name, pixels & (objects == number)) for number in numbers[numbers > 0]]
    return flaws + pieces(name, pixels & (objects == 0))


def _white_flaws(mask: _Mask) -> list[Label]:
    """Of a black-and-white mask, which can show only one class."""
    names = list(mask.legend.classes.values())
    if mask.white and len(names) != 1:
        raise _unnamed(WHITE, mask.legend)
    if mask.is_white_all_round:
        raise WeldlensError("looks like black flaws on white. Invert it: white marks a flaw.")
    return [replace(piece, name=names[0]) for piece in mask.white]


def _check_counting(mask: _Mask, values_in_set: set[int]) -> None:
    """Read one line too early, the first class of flaw would become sound metal."""
    names = mask.legend.names
    if mask.legend.may_count_from_zero and 1 in mask.values and max(names) not in values_in_set:
        raise WeldlensError(
            f'its value 1 could be "{names[1]}" or the class after it. '
            'Start classes.txt with a line "background", for the value 0.'
        )


def _unnamed(value: int, legend: Legend) -> WeldlensError:
    return WeldlensError(
        f"holds the value {value}, but there are {len(legend.classes)} classes. "
        "The value k marks line k of classes.txt, and 0 sound metal."
    )
