"""A weld and its HAZ as a grid of cells, and sets of those cells as outlines and spans."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from weldlens.core.coverage import Span, Zone
from weldlens.core.masks import runs
from weldlens.core.parts import Plate
from weldlens.core.results import CrossSection
from weldlens.physics.reach import Targets

_ROWS, _MOST_COLUMNS = 80, 400
_ROOT_HEIGHT_MM, _ROOT_BESIDE_MM = 2.0, 0.5
"""The root zone: a usual root face's height, with this much of the parent metal on each side."""
_ONE_REGION_MM = 2.0
"""Cells that lie this close together are listed as one region."""


class WeldGrid:
    """Masks are (depth, offset) arrays. A face has one point for each row."""

    def __init__(self, section: CrossSection, part: Plate, zone: Zone) -> None:
        wall_mm = part.thickness_mm
        self._row_mm = wall_mm / _ROWS
        self._depths = (np.arange(_ROWS) + 0.5) * self._row_mm
        self.faces = np.array([_face_at(corners, self._depths) for corners in section.faces])
        lower = np.array([_face_at(corners, self._depths + 1e-3) for corners in section.faces])
        self._face_slopes = (lower - self.faces) / 1e-3

        (left, right), widening = self.faces[..., None], part.widening(self._depths)[:, None]
        haz_mm = (section.haz_mm or 0) * widening
        self._first_mm, last_mm = float((left - haz_mm).min()), float((right + haz_mm).max())
        # A square butt with no gap and no HAZ has no width, and is still given a cell.
        width_mm = max(last_mm - self._first_mm, self._row_mm)
        columns = min(math.ceil(width_mm / self._row_mm), _MOST_COLUMNS)
        self._column_mm = width_mm / columns
        self._offsets = self._first_mm + (np.arange(columns) + 0.5) * self._column_mm
        outside_mm = np.maximum(left - self._offsets, self._offsets - right)
        self.is_weld = outside_mm <= self._column_mm / 2
        self.is_inside = self.is_weld | (outside_mm <= haz_mm)

        above_root_mm = self._depths if section.from_root else wall_mm - self._depths
        self.is_root = self.is_weld & (above_root_mm[:, None] <= _ROOT_HEIGHT_MM)
        rows, named = np.ones(_ROWS, bool), self.is_inside
        if zone.name == "weld":
            named = self.is_weld
        elif zone.name == "root":
            rows = above_root_mm <= _ROOT_HEIGHT_MM
            named = self.is_inside & (outside_mm <= _ROOT_BESIDE_MM * widening)
        rows &= _within(self._depths, zone.depth_mm)
        self.in_zone = named & rows[:, None] & _within(self._offsets, zone.offset_mm)
        self.faces_in_zone = rows & _within(self.faces, zone.offset_mm)

    @property
    def targets(self) -> Targets:
        rows, columns = np.nonzero(self.is_inside)
        return Targets(
            np.r_[self._offsets[columns], self.faces.ravel()],
            np.r_[self._depths[rows], self._depths, self._depths],
            self._face_slopes.ravel(),
        )

    def laid_out(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A value for each of the `targets`, as a grid and as a row for each face."""
        cells = np.zeros(self.is_inside.shape, values.dtype)
        cells[self.is_inside] = values[: -self.faces.size]
        return cells, values[-self.faces.size :].reshape(self.faces.shape)

    def outlines(self, mask: np.ndarray) -> list[list[tuple[float, float]]]:
        """Closed polygons of (offset, depth), those of the holes among them."""
        # On the grid of corners, a cell is the four that surround it.
        corners = cv2.dilate(np.pad(mask, (0, 1)).view(np.uint8), np.ones((2, 2), np.uint8))
        found = []
        for contour in cv2.findContours(corners, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            smooth = cv2.approxPolyDP(contour, 0.8, closed=True)
            points = (smooth if len(smooth) > 2 else contour)[:, 0]
            points_mm = points * (self._column_mm, self._row_mm) + (self._first_mm, 0)
            found.append([(offset, depth) for offset, depth in points_mm.round(2).tolist()])
        return found

    def regions(self, mask: np.ndarray) -> Iterator[np.ndarray]:
        """The mask of each separate part, from the top down."""
        side = math.ceil(_ONE_REGION_MM / self._row_mm)
        grown = cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8))
        count, labels = cv2.connectedComponents(grown)
        return (mask & (labels == label) for label in range(1, count))

    def extent(self, mask: np.ndarray) -> tuple[Span, Span]:
        """The offsets and the depths that the cells take."""
        rows, columns = np.nonzero(mask)
        offsets = self._first_mm + np.array([columns.min(), columns.max() + 1]) * self._column_mm
        return _span(offsets), self.depth_span(rows.min(), rows.max() + 1)

    def depth_span(self, first_row: int, stop_row: int) -> Span:
        return _span(np.array([first_row, stop_row]) * self._row_mm)

    def depth_spans(self, rows: np.ndarray) -> list[Span]:
        return [self.depth_span(start, stop) for start, stop in runs(rows)]


def _face_at(corners: list[tuple[float, float]], depth_mm: np.ndarray) -> np.ndarray:
    offsets, depths = np.transpose(corners)
    return np.asarray(np.interp(depth_mm, depths, offsets))


def _within(values: np.ndarray, span: Span | None) -> np.ndarray:
    low, high = span or (-np.inf, np.inf)
    return (values >= low) & (values <= high)


def _span(ends: np.ndarray) -> Span:
    # Adding zero turns −0.0 into 0.0.
    return round(float(ends[0]), 2) + 0.0, round(float(ends[1]), 2) + 0.0
