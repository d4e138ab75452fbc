"""`masks/`: one image per scan, in which the value k marks line k of `classes.txt`."""

from pathlib import Path

import cv2
import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.shapes import Labelled, checked_shape, class_names
from weldlens.formats.pictures import open_picture, orientation, upright
from weldlens.formats.scans import is_scan_file

_BACKGROUND = {"background", "_background_", "__background__"}


def read_masks(folder: Folder) -> Labelled | None:
    files = [path for path in folder.files if folder.is_in(path, "masks") and is_scan_file(path)]
    if not files:
        return None
    found = Labelled()
    for path in files:
        classes = class_names(folder, path) or ["flaw"]
        classes = classes[1:] if classes[0].lower() in _BACKGROUND else classes
        found.classes += classes
        with reading(path, "a mask"):
            if scan := folder.scan_for(path):
                values = _values(path)
                checked_shape(scan, *values.shape)
                found.samples.append(Sample(scan, _labels(values, classes)))
            else:
                found.orphans.append(path.name)
    return found


def _values(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return np.load(path, allow_pickle=False).astype(np.int32)
    # Pillow, because it alone gives a palette image's indices rather than its colours.
    with open_picture(path) as image:
        if image.format == "JPEG":
            raise WeldlensError("JPEG blurs a mask's class numbers. Save masks as PNG.")
        values, turn = np.asarray(image), orientation(image)
    if values.ndim == 3:
        if values.shape[2] > 2 and np.ptp(values[..., :3], axis=2).any():
            raise WeldlensError("is in colour. Save it with the value k for line k of classes.txt.")
        values = values[..., 0]
    return upright(values, turn)


def _labels(values: np.ndarray, classes: list[str]) -> tuple[Label, ...]:
    labels = []
    for value in map(int, np.unique(values[values != 0])):
        black_and_white = len(classes) == 1 and value in (255, 65535)
        if not (black_and_white or 0 < value <= len(classes)):
            raise WeldlensError(
                f"holds the value {value}, but there are {len(classes)} classes. "
                "The value k marks line k of classes.txt, and 0 sound metal."
            )
        name = classes[0 if black_and_white else value - 1]
        _, regions, stats, _ = cv2.connectedComponentsWithStats((values == value).view(np.uint8))
        for index, (x, y, width, height, _) in enumerate(stats[1:].tolist(), start=1):
            labels.append(
                Label.of_mask(name, regions[y : y + height, x : x + width] == index, x, y)
            )
    return tuple(labels)
