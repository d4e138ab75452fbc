"""What a detector reports."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np

from weldlens.core.card import ModelCard
from weldlens.core.film_layout import FilmLayout
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 as 0-based pixel edges."""

GEOMETRY = "geometry"
"""The class of echoes from the part's own shape: listed, and never counted as flaws."""


STEADY_SHARE = 0.5
"""An echo that covers this share of a scan's columns runs along the weld."""


def box_gap(one: Box, other: Box) -> float:
    """The clear distance between two boxes along the axis that parts them; negative if none does."""
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


def box_corners(box: Box) -> np.ndarray:
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x0, y1], [x1, y1]], float)


@dataclass(frozen=True)
class Indication:
    """A region of one scan. `inspection.measure` fills in the sizes that the scan can give."""

    name: str
    score: float
    x: int
    y: int
    mask: np.ndarray
    """The region's pixels, with the top left one at (x, y)."""
    note: str | None = None
    outlined: bool = True
    """False for a classifier's call, which marks a stretch of the scan and has no size."""
    class_probability: float | None = None
    """Of `name`, where a network gave it."""
    position_mm: float | None = None
    along_mm: tuple[float, float] | None = None
    """Where it starts and ends along the weld."""
    length_px: float | None = None
    length_mm: float | None = None
    width_mm: float | None = None
    area_mm2: float | None = None
    shape: Literal["rounded", "elongated"] | None = None
    """On a radiograph."""
    depth_mm: float | None = None
    top_mm: float | None = None
    height_mm: float | None = None
    """From `top_mm` down, where its tips show."""
    offset_mm: float | None = None
    """From the weld's centreline."""
    offset_range_mm: tuple[float, float] | None = None
    """Its two sides, where the probe or a straight beam moved across it."""
    leg: int | None = None
    path_mm: float | None = None
    amplitude_percent: float | None = None
    amplitude_db: float | None = None
    """Against the reference level."""
    saturated: bool = False
    views: tuple["View", ...] = ()
    """The other echoes of the same flaw."""

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.mask.shape[1], self.y + self.mask.shape[0]

    def noted(self, note: str) -> "Indication":
        return replace(self, note=f"{self.note} {note}" if self.note else note)

    @property
    def window(self) -> tuple[slice, slice]:
        x0, y0, x1, y1 = self.box
        return slice(y0, y1), slice(x0, x1)


@dataclass(frozen=True)
class View:
    scan: int
    """Which of the file's scans, from 0."""
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class Gap:
    """A part of a scan that was not inspected."""

    box: tuple[int, int, int, int]
    reason: str
    dead_zone: bool = False
    """A range of depths that the technique never sees, rather than a length of weld."""
    depth_mm: tuple[float, float] | None = None
    along_mm: tuple[float, float] | None = None
    """On a radiograph, where it starts and ends along the weld."""


@dataclass(frozen=True)
class Findings:
    indications: list[Indication] = field(default_factory=list)
    unassessed: str | None = None
    """Why an empty list does not mean that nothing is there."""
    gaps: list[Gap] = field(default_factory=list)
    layout: FilmLayout | None = None
    """Of a radiograph, where the detector worked it out for itself."""
    inspected_widths_px: list[float] | None = None
    """For each of the layout's welds, the width of the band that was searched; None for all of the scan."""


class Detector(Protocol):
    name: str
    classes: tuple[str, ...]
    threshold: float

    @property
    def card(self) -> ModelCard | None:
        """Of the model that finds the flaws; None for a threshold detector."""
        ...

    def for_modality(self, modality: Modality) -> "Detector":
        """The detector that reads such scans, whose name, classes and threshold then hold."""
        ...

    def find(self, scan: Scan) -> Findings:
        """Candidates down to a low score; those that reach `threshold` are calls."""
        ...
