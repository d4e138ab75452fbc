"""Top, side and end views of a phased-array scan: the strongest echo along each line of sight."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.results import Span
from weldlens.core.scan import Axis, Scan
from weldlens.physics.ascan import envelope
from weldlens.physics.section import Ray, path_mm
from weldlens.reporting.overlay import INK, PAPER, font, ticks
from weldlens.reporting.section import weld_outline

_DEPTH_CELLS, _MOST_CELLS, _MOST_COLUMNS = 96, 600, 1100
_LEFT, _GAP, _PANEL = 64, 58, 230
_MARK = (80, 255, 200)


class Projections:
    """Takes the beams one at a time, so that the volume is never in memory."""

    def __init__(self, group: BeamGroup) -> None:
        self._group, first = group, group.first
        self._wall = first.thickness_mm or 0
        exits = [scan.calibration.probe_offset_mm or 0 for scan in group.scans]
        if first.section and first.section.cap:
            reach = first.section.cap[0] / 2 + 12
            self._offsets = -reach, reach
        elif first.calibration.angle_deg:
            reach = max(map(abs, exits)) + 5
            self._offsets = -reach, reach
        else:
            self._offsets = min(exits) - 1, max(exits) + 1
        cells = min(
            math.ceil(np.ptp(self._offsets) / (self._wall or 1) * _DEPTH_CELLS), _MOST_CELLS
        )
        self._columns = min(first.shape[1], _MOST_COLUMNS)
        shapes = (cells, self._columns), (_DEPTH_CELLS, self._columns), (_DEPTH_CELLS, cells)
        self._top, self._side, self._end = (np.zeros(shape, np.float32) for shape in shapes)

    def add(self, scan: Scan) -> None:
        ray = Ray.of(scan)
        if ray is None or ray.exit_mm is None or ray.part is None:
            return
        if scan.shape[1] != self._group.first.shape[1]:
            return
        firsts = np.linspace(0, scan.shape[1], self._columns + 1, dtype=int)[:-1]
        level = np.maximum.reduceat(envelope(scan), firsts, axis=1)
        level *= np.float32(scan.amplitude.percent_per_count if scan.amplitude else 1)
        paths = np.linspace(path_mm(scan, 0), path_mm(scan, scan.shape[0] - 1), scan.shape[0])
        places, (low, high) = ray.places(paths), self._offsets
        across = (ray.exit_mm + ray.towards * places.ahead_mm - low) / (high - low)
        # A little past the cap, or for a straight beam past the back wall.
        longest = ray.part.crossing_mm(ray.angle_deg) * (2.15 if ray.angle_deg else 1.05)
        shown = (across >= 0) & (across < 1) & (paths < longest)
        shown &= paths > ray.ringing_mm
        depths = (places.depth_mm[shown] / ray.part.thickness_mm * (_DEPTH_CELLS - 1e-3)).astype(
            int
        )
        offsets, level = (across[shown] * len(self._top)).astype(int), level[shown]
        for view, cells in ((self._top, offsets), (self._side, depths)):
            starts = np.flatnonzero(np.diff(cells, prepend=-1))
            for cell, values in zip(
                cells[starts],
                np.maximum.reduceat(level, starts) if len(starts) else [],
                strict=True,
            ):
                np.maximum(view[cell], values, out=view[cell])
        np.maximum.at(self._end, (depths, offsets), level.max(axis=1))

    def picture(self) -> Image.Image | None:
        """None if no beam could be placed."""
        first, wall, strongest = self._group.first, self._wall, float(self._end.max())
        if not strongest:
            return None
        axis = first.axes.columns or Axis.of_pixels(1)
        along, across, down = (axis.edge(0), axis.edge(first.shape[1])), self._offsets, (0, wall)
        full = min(first.calibration.reference_percent or strongest, strongest)
        sheet = Image.new("RGB", (_LEFT + _MOST_COLUMNS + 24, 3 * (_PANEL + _GAP) + 8), PAPER)
        end_width = min(round(_PANEL * np.ptp(across) / wall), _MOST_COLUMNS)
        top = _Panel(
            sheet, 0, "Top view: offset against position", self._top / full, (along, across)
        )
        side = _Panel(
            sheet, 1, "Side view: depth against position", self._side / full, (along, down)
        )
        end = _Panel(
            sheet, 2, "End view: depth against offset", self._end / full, (across, down), end_width
        )
        if first.section and (outline := weld_outline(first.section, wall)) is not None:
            end.line(outline)
        for label, found, _ in self._group.listed:
            depths = found.depth_span_mm
            if found.is_flaw and found.offset_mm is not None and depths:
                length = found.along_mm or (found.box[0], found.box[2])
                offsets = found.offset_mm, found.offset_mm
                top.mark((length, offsets), label)
                side.mark((length, depths), label)
                end.mark((offsets, depths), label)
        return sheet


class _Panel:
    def __init__(
        self,
        sheet: Image.Image,
        index: int,
        title: str,
        values: np.ndarray,
        extents: tuple[Span, Span],
        width: int = _MOST_COLUMNS,
    ) -> None:
        self._draw, self._extents = ImageDraw.Draw(sheet), np.array(extents)
        self._corner, self._size = (
            np.array([_LEFT, 32 + index * (_PANEL + _GAP)]),
            np.array([width, _PANEL]),
        )
        # Beams lie a cell or two apart, and the cells between them have no data.
        filled = np.where(values > 0, values, cv2.dilate(values, np.ones((5, 5), np.uint8)))
        grey = cv2.resize((255 * filled.clip(0, 1) ** 0.7).astype(np.uint8), (width, _PANEL))
        left, top = self._corner.tolist()
        sheet.paste(
            Image.fromarray(cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO)[..., ::-1]), (left, top)
        )
        self._draw.text((left, top - 24), f"{title}, mm", INK, font(15))
        across, down = (Axis(high - low, (low + high) / 2) for low, high in extents)
        for share, text in ticks(across, 1, width / 80):
            self._draw.text(
                (left + share * width, top + _PANEL + 4), text, INK, font(13), anchor="ma"
            )
        for share, text in ticks(down, 1, _PANEL / 45):
            self._draw.text((left - 6, top + share * _PANEL), text, INK, font(13), anchor="rm")

    def _place(self, points: ArrayLike) -> np.ndarray:
        low, high = self._extents.T
        return (
            self._corner
            + ((np.asarray(points) - low) / (high - low)).clip(-0.04, 1.04) * self._size
        )

    def line(self, points: np.ndarray) -> None:
        self._draw.line(self._place([*points, points[0]]).ravel().tolist(), INK, 1)

    def mark(self, extents: tuple[Span, Span], name: str) -> None:
        (x0, y0), (x1, y1) = self._place(np.transpose(extents))
        self._draw.rectangle([x0 - 6, y0 - 6, x1 + 6, y1 + 6], outline=_MARK)
        self._draw.text((x1 + 10, y0 - 8), name, _MARK, font(13), stroke_width=2, stroke_fill=PAPER)
