"""A flaw lifted from its scan, and a scan that is ready to take one."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.masks import flaw_mask, pixel_box
from weldlens.core.scan import Scan
from weldlens.synth.shadows import Shadow

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Footprint:
    """A flaw's mask, and the feathered weight that takes in its fringe, over one window."""

    window: Window
    mask: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, label: Label, data: np.ndarray, fringe: tuple[int, int]) -> "Footprint":
        """`fringe` is how many rows and columns past the label the flaw's signal may reach."""
        x0, y0, x1, y1 = pixel_box(label)
        down, along = (2 * side + 1 for side in fringe)
        top, left = max(y0 - down, 0), max(x0 - along, 0)
        bottom, right = min(y1 + down, len(data)), min(x1 + along, data.shape[1])
        mask = np.zeros((bottom - top, right - left), np.uint8)
        mask[y0 - top : y1 - top, x0 - left : x1 - left] = flaw_mask(label, data)
        wide = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (along, down)))
        weight = cv2.blur(wide.astype(np.float32), (along, down)).clip(0, 1)
        return cls((slice(top, bottom), slice(left, right)), mask > 0, weight)


@dataclass(frozen=True)
class Patch:
    """What one flaw adds to its background, with the grain that lay under it."""

    signal: np.ndarray
    footprint: Footprint
    over_noise: float
    """The flaw's peak, in standard deviations of the noise."""
    place: tuple[float, ...]
    """Where in its weld it lay, in terms that carry over to another."""
    shadow: Shadow | None = None


@dataclass(frozen=True)
class Placed:
    data: np.ndarray
    x: int
    y: int
    mask: np.ndarray


class Canvas(Protocol):
    """One scan, split into what repeats along the weld and what does not."""

    scan: Scan
    sample: Sample
    visible_over_noise: float

    def lift(self, label: Label) -> Patch: ...

    def cleaned(self, rng: np.random.Generator) -> "Canvas":
        """The same scan with its flaws, and whatever its regions to ignore hold, removed."""
        ...

    def sound_patch(self, like: Patch, rng: np.random.Generator) -> Patch | None:
        """Sound metal of this scan, in the shape and at the place of `like`."""
        ...

    def paste(self, patch: Patch, factor: float, rng: np.random.Generator) -> Placed | None:
        """None if the patch has no plausible place here."""
        ...


def stored_as(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        return values
    limits = np.iinfo(dtype)
    return np.rint(values).clip(limits.min, limits.max)
