"""One view on a sheet of paper, with its title and rulers. Like the overlays, it is drawn with Pillow."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from weldlens.core.indication import Box, box_gap
from weldlens.core.scan import Axis
from weldlens.physics.echoes import Raster
from weldlens.reporting.overlay import font, round_step
from weldlens.reporting.views.palette import NO_DATA, Palette

SHEET_WIDTH = 1500
"""In pixels. Across an A4 page that is 214 to the inch, and the lettering is 6 points."""
Colour = tuple[int, ...]
TEXT, WHITE = (27, 32, 39), (255, 255, 255)
FLAW, GEOMETRY, CURSOR = (215, 30, 10), (30, 100, 200), (200, 0, 200)
UNINSPECTED = (240, 180, 0, 110)
_LINE_DASHES = {"surface": 0, "weld": 0, "haz": 7, "centreline": 3}
_TEXT_PX, _TITLE_PX, _RULER_WIDTH_PX, _RULER_HEIGHT_PX = 18, 28, 58, 32
_BAR_ROOM_PX, _BAR_WIDTH_PX = 92, 18
_FRAME_MARGIN_PX, _LABEL_PLACES = 7, 4
_LABEL_SPACING_PX = {"bottom": 85, "left": 38}


class Ruler(NamedTuple):
    name: str
    """What it measures, with the unit."""
    values: Callable[[np.ndarray], np.ndarray] = np.asarray
    """Its readings at some of the plot's own coordinates."""

    @classmethod
    def of_axis(cls, name: str, axis: Axis | None, pixels: str) -> "Ruler":
        """Along a scan's columns or rows, which are counted as `pixels` if they have no scale."""
        if axis is None:
            return cls(f"{pixels} (no scale)")
        return cls(f"{name} in {axis.unit}", lambda edges: axis.at(edges - 0.5))


class Sheet:
    """A picture that is as wide as the page, with a bar for its palette down the right side."""

    def __init__(self, height: int, palette: Palette, full_scale: float, unit: str) -> None:
        self.picture = Image.new("RGB", (SHEET_WIDTH, height), WHITE)
        self.palette, self.full_scale, self.unit = palette, full_scale, unit
        self._draw_bar()

    def plot(self, shares: Box, box: Box, *, to_scale: bool = False) -> "Plot":
        """A plot of `box`, in this part of the sheet. `to_scale` widens the box to keep its shapes."""
        room = np.array([SHEET_WIDTH - _BAR_ROOM_PX, self.picture.height] * 2) * shares
        room += _RULER_WIDTH_PX, _TITLE_PX, -16, -_RULER_HEIGHT_PX
        corner, size = room[:2].astype(int), (room[2:] - room[:2]).astype(int)
        low, high = np.array(box[:2], float), np.array(box[2:], float)
        if to_scale:
            spare = (size * ((high - low) / size).max() - (high - low)) * (0.5, 0)
            high = low - spare + size * ((high - low) / size).max()
            low = low - spare
        return Plot(self, corner, size, (low[0], low[1], high[0], high[1]))

    def _draw_bar(self) -> None:
        left, top = SHEET_WIDTH - _BAR_ROOM_PX + 6, _TITLE_PX + 10
        lowest = -self.full_scale if self.palette.is_signed else 0
        values = np.linspace(self.full_scale, lowest, self.picture.height - top - _RULER_HEIGHT_PX)
        bar = self.palette.paint(np.repeat(values[:, None], _BAR_WIDTH_PX, 1), self.full_scale)
        self.picture.paste(Image.fromarray(bar), (left, top))
        draw, right = ImageDraw.Draw(self.picture), left + _BAR_WIDTH_PX
        draw.rectangle([left, top, right, top + len(values)], outline=TEXT)
        draw.text((left, 4), self.unit, TEXT, font(_TEXT_PX))
        for place, label in _ticks(values, 50):
            draw.line([right, top + place, right + 4, top + place], TEXT)
            draw.text((right + 7, top + place), label, TEXT, font(_TEXT_PX), anchor="lm")


class Plot:
    """Whatever is drawn is cut off at its edges. `finish` puts it on its sheet."""

    def __init__(self, sheet: Sheet, corner: np.ndarray, size: np.ndarray, box: Box) -> None:
        self._sheet, self._corner, self.box = sheet, corner, box
        self.size = int(size[0]), int(size[1])
        self._picture = Image.new("RGB", self.size, WHITE)
        self._draw = ImageDraw.Draw(self._picture, "RGBA")
        self._labels: list[tuple[Box, str, Colour]] = []

    def _place(self, points: ArrayLike) -> np.ndarray:
        low, high = np.reshape(self.box, (2, 2))
        return (np.reshape(points, (-1, 2)) - low) / (high - low) * self.size

    def raster(self, raster: Raster) -> None:
        """It should have no more cells than there are pixels for it, or a peak could be skipped."""
        (left, top), (right, bottom) = self._place(raster.box)
        rows, columns = raster.values.shape
        wide, tall = (right - left) / columns, (bottom - top) / rows
        placing = np.array([[wide, 0, left + wide / 2 - 0.5], [0, tall, top + tall / 2 - 0.5]])
        palette = self._sheet.palette
        pixels = cv2.warpAffine(
            palette.paint(raster.values, self._sheet.full_scale),
            placing,
            self.size,
            flags=cv2.INTER_LINEAR if palette.is_signed else cv2.INTER_NEAREST,
            borderValue=NO_DATA,
        )
        self._picture.paste(Image.fromarray(pixels))

    def line(self, points: ArrayLike, colour: Colour, *, width: int = 1, dash: int = 0) -> None:
        placed = self._place(points)
        if not dash:
            self._draw.line(placed.ravel().tolist(), colour, width)
            return
        for start, end in pairwise(placed):
            # However long the line, there are no more dashes than would cross a few plots.
            count = min(math.ceil(math.dist(start, end) / dash), SHEET_WIDTH)
            stops = np.linspace(start, end, count + 1)
            for first, second in zip(stops[::2], stops[1::2], strict=False):
                self._draw.line([*first, *second], colour, width)

    def weld_line(self, kind: str, points: ArrayLike) -> None:
        self.line(points, TEXT, width=2 if kind == "weld" else 1, dash=_LINE_DASHES[kind])

    def across(self, y: float) -> list[tuple[float, float]]:
        """The ends of a level line."""
        return [(self.box[0], y), (self.box[2], y)]

    def down(self, x: float) -> list[tuple[float, float]]:
        return [(x, self.box[1]), (x, self.box[3])]

    def shade(self, box: Box, colour: Colour) -> None:
        self._draw.rectangle(self._place(box).ravel().tolist(), colour)

    def fill(self, polygons: Sequence[ArrayLike], colour: Colour) -> None:
        """A polygon that lies inside another is a hole in it."""
        inside = np.zeros(self.size[::-1], np.uint8)
        cv2.fillPoly(
            inside, [np.rint(self._place(own)).astype(np.int32) for own in polygons], colour[3:]
        )
        self._draw.bitmap((0, 0), Image.fromarray(inside), colour[:3])

    def cursor(self, x: float, y: float) -> None:
        """Short marks at the edges, since lines across the picture would hide the echo."""
        ((x, y),), (width, height) = self._place((x, y)), self.size
        ends = (x, 0, x, 14), (x, height - 14, x, height), (0, y, 14, y), (width - 14, y, width, y)
        for mark in ends:
            self._draw.line(mark, CURSOR, 3)

    def frame(self, box: Box, label: str, colour: Colour = FLAW, *, faint: bool = False) -> None:
        """It stands clear of what it marks. Its label moves along past others, if there is room."""
        margins = np.array([[-1], [1]]) * _FRAME_MARGIN_PX
        (left, top), (right, bottom) = (self._place(box) + margins).tolist()
        if box_gap((left, top, right, bottom), (0, 0, *self.size)) > 0:
            return
        self._draw.rectangle([left - 1, top - 1, right + 1, bottom + 1], outline=WHITE)
        self._draw.rectangle([left, top, right, bottom], outline=colour, width=1 if faint else 3)
        width = self._draw.textlength(label, font(_TEXT_PX)) + 6
        x, y = min(max(left, 4), self.size[0] - width), max(top - _TEXT_PX - 4, 2)
        for step in range(_LABEL_PLACES):
            place = x + step * width, y, x + (step + 1) * width, y + _TEXT_PX
            if all(box_gap(place, taken) >= -0.5 for taken, *_ in self._labels):
                self._labels.append((place, label, colour))
                return

    def caption(self, point: tuple[float, float], text: str, colour: Colour = TEXT) -> None:
        """Below and to the left of the point."""
        x, y = self._place(point)[0] + (-5, 2)
        self._write((x, y), text, colour, anchor="ra")

    def _write(self, place: tuple[float, float], text: str, colour: Colour, anchor: str) -> None:
        letters = font(_TEXT_PX)
        self._draw.text(place, text, colour, letters, anchor, stroke_width=2, stroke_fill=WHITE)

    def finish(self, title: str, left_ruler: Ruler, bottom_ruler: Ruler) -> None:
        (left, top), (width, height) = self._corner.tolist(), self.size
        for box, label, colour in self._labels:
            self._write(box[:2], label, colour, anchor="la")
        self._sheet.picture.paste(self._picture, (left, top))
        draw, letters = ImageDraw.Draw(self._sheet.picture), font(_TEXT_PX)
        draw.rectangle([left - 1, top - 1, left + width, top + height], outline=TEXT)
        heading = f"{title}: {left_ruler.name} against {bottom_ruler.name}"
        if draw.textlength(heading, letters) > width + _RULER_WIDTH_PX - 8:
            heading = f"{title}: {bottom_ruler.name}"
        start = min(left, left + width - draw.textlength(heading, letters))
        draw.text((start, top - _TITLE_PX + 2), heading, TEXT, letters)
        readings = bottom_ruler.values(np.linspace(self.box[0], self.box[2], width))
        for place, label in _ticks(readings, _LABEL_SPACING_PX["bottom"]):
            draw.line([left + place, top + height, left + place, top + height + 5], TEXT)
            draw.text((left + place, top + height + 6), label, TEXT, letters, anchor="ma")
        readings = left_ruler.values(np.linspace(self.box[1], self.box[3], height))
        for place, label in _ticks(readings, _LABEL_SPACING_PX["left"]):
            draw.line([left - 6, top + place, left, top + place], TEXT)
            draw.text((left - 8, top + place), label, TEXT, letters, anchor="rm")


def _ticks(readings: np.ndarray, spacing_px: int) -> list[tuple[int, str]]:
    """The pixels at which a ruler has round values. Its readings may turn back, as depths do."""
    changes = np.abs(np.diff(readings))
    if not changes.any():
        return []
    step = round_step(float(np.median(changes[changes > 0])) * spacing_px)
    counts = np.rint(readings / step)
    reach = np.maximum(np.r_[changes[0], changes], np.r_[changes, changes[-1]]) * 0.51
    ticks: list[tuple[int, str]] = []
    for place in np.flatnonzero(np.abs(readings - counts * step) < reach).tolist():
        if not ticks or place - ticks[-1][0] > spacing_px * 0.6:
            ticks.append((place, f"{counts[place] * step + 0:g}"))
    return ticks
