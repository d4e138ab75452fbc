"""What a label reader gathers: the shapes on each scan, and the scans of a set."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.flaw_kinds import plain_name
from weldlens.formats.labels.shapes import box_label, ellipse_points, joined, polygon_label, turned
from weldlens.formats.scans import scan_shape

_IGNORING_FLAGS = {"difficult", "ignore", "ignored", "iscrowd", "is-crowd", "crowd"}
_YES = {"1", "1.0", "true", "yes"}


@dataclass
class Labelled:
    """What a label reader found."""

    samples: list[Sample] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """The declared classes, in order, where the format declares any; repeats do no harm."""
    orphans: list[str] = field(default_factory=list)
    """Labels whose scan is not there."""
    notes: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.samples or self.orphans)


class Drawing:
    """The shapes on one scan. Its size must be the one that the label file recorded, if it did.

    Where the size was recorded, a shape that runs over the edge was drawn so, and is cut there.
    Where it was not, such a shape is the only sign of a resized picture, and is refused.
    """

    def __init__(self, scan: Path, height: float | str | None, width: float | str | None) -> None:
        self._scan, self.shape = scan, scan_shape(scan)
        rows, columns = float(height or 0), float(width or 0)
        self._is_sized = rows > 0 and columns > 0
        if self._is_sized and (rows, columns) != self.shape:
            raise WeldlensError(
                f"describes a {columns:g} × {rows:g} image, but {scan.name} is {self.shape[1]} × "
                f"{self.shape[0]}. Was the image resized or turned after labelling?"
            )
        self._flaws: dict[Hashable, list[Label]] = defaultdict(list)
        self._ignored: list[Label] = []

    def box(
        self,
        name: str,
        corners: Sequence[float],
        degrees: float = 0,
        pivot: Sequence[float] | None = None,
    ) -> Label:
        """A box that is turned, about `pivot` or else its middle, becomes an outline."""
        if degrees % 360 == 0:
            return box_label(name, corners, self.shape, may_overhang=self._is_sized)
        x0, y0, x1, y1 = corners
        points = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)
        outline = turned(points, degrees, pivot or points.mean(axis=0))
        return polygon_label(name, [outline], self.shape, may_overhang=True)

    def ellipse(
        self, name: str, centre: Sequence[float], radii: Sequence[float], degrees: float = 0
    ) -> Label:
        outline = turned(ellipse_points(centre, radii), degrees, centre)
        return polygon_label(name, [outline], self.shape, may_overhang=True)

    def outline(self, name: str, *polygons: np.ndarray, closed: bool = True) -> Label:
        return polygon_label(name, polygons, self.shape, closed=closed, may_overhang=self._is_sized)

    def add(
        self, label: Label, flags: Mapping[str, Any] | None = None, group: Hashable = None
    ) -> None:
        """Shapes of one class and `group` are one flaw. A flag such as `difficult` makes a region to ignore."""
        ignoring = (
            value for key, value in (flags or {}).items() if plain_name(key) in _IGNORING_FLAGS
        )
        if any(map(is_yes, ignoring)):
            self._ignored.append(label)
        elif group is None:
            self._flaws[len(self._flaws)].append(label)
        else:
            self._flaws[plain_name(label.name), group].append(label)

    def sample(self) -> Sample:
        labels = tuple(map(joined, self._flaws.values()))
        return Sample(self._scan, labels, ignored=tuple(self._ignored))


def is_yes(value: object) -> bool:
    """Tools write a ticked box as a number, a Boolean or a word."""
    return str(value).strip().lower() in _YES
