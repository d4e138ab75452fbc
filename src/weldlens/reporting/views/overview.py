"""The whole length of a sweep on one sheet: the strongest echo along each line of sight."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from PIL import Image

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.indication import Box
from weldlens.core.results import IndicationResult, Span
from weldlens.core.scan import Scan
from weldlens.inspection.coverage import joined
from weldlens.physics.echoes import Echoes, Raster, runs_over, span_of
from weldlens.physics.projection import Projection
from weldlens.physics.sector import Sector
from weldlens.physics.sweeps import Sweep, named_sweeps
from weldlens.physics.tracks import Track, track_of
from weldlens.reporting.views import panels
from weldlens.reporting.views.layout import (
    SectionLayout,
    first_full_scale,
    first_gates,
    section_layout,
)
from weldlens.reporting.views.palette import Palette
from weldlens.reporting.views.plot import FLAW, GEOMETRY, UNINSPECTED, Plot, Ruler, Sheet

_MOST_COLUMNS = 820
"""No more than the pixels that a view has on the sheet."""
_GATE_CELLS = 100
"""The views from above and from the side have cells of the first gate's length divided by this."""
_PLACED_HEIGHT_PX, _UNPLACED_HEIGHT_PX = 660, 520


def overviews_of(group: BeamGroup) -> list["Overview"]:
    """One for each of the sweeps of a pulse-echo group, waiting for their scans."""
    return [Overview(group, own, name) for own, name in named_sweeps(group.scans).items()]


class Overview:
    """Takes the beams one at a time and in order, so that the volume is never in memory."""

    def __init__(self, group: BeamGroup, beams: range, name: str) -> None:
        """`beams` count the scans of the group."""
        first_index, results = group.indices[beams.start], group.scans[beams.start : beams.stop]
        self.indices, self.results = range(first_index, first_index + len(beams)), results
        self.name, self._group = name, group
        columns = results[0].shape[1]
        self._columns = runs_over((0, columns), columns, _MOST_COLUMNS)
        self._tracks: list[Track | None] = []
        self._strongest_traces: list[np.ndarray] = []
        self._by_time = np.full((results[0].shape[0], len(self._columns)), np.nan, np.float32)
        self._projections: list[Projection] = []

    def add(self, scan: Scan) -> None:
        echoes, track = Echoes.of(scan), track_of(scan)
        strength = np.abs(echoes.window(self._columns))
        if not self._tracks:
            self._start(scan, echoes, track)
        self._tracks.append(track)
        self._by_time = np.fmax(self._by_time, strength)
        self._strongest_traces.append(np.fmax.reduce(strength, axis=1))
        if track:
            for projection in self._projections:
                projection.add_strength(track, strength)

    def _start(self, scan: Scan, echoes: Echoes, track: Track | None) -> None:
        self._palette, self._unit = Palette.of(scan), panels.amplitude_unit(scan)
        self._full_scale = first_full_scale(scan, echoes)
        self._gates = first_gates(self.results, scan, track) if track else []
        self._projections = [
            Projection(self._columns, (bottom - top) / _GATE_CELLS, (top, bottom), from_side=side)
            for top, bottom in self._gates[:1]
            for side in (False, True)
        ]

    @cached_property
    def sweep(self) -> Sweep:
        """This, and all that follows, is for when every beam has been added."""
        return Sweep.of(self.indices, self._tracks)

    @cached_property
    def sector(self) -> Sector:
        return Sector.of(self.sweep)

    @cached_property
    def layout(self) -> SectionLayout:
        return section_layout(self.results, self.sweep, self._gates, self._group.coverage)

    def picture(self) -> Image.Image:
        tracks = self.sweep.tracks
        height = _PLACED_HEIGHT_PX if tracks else _UNPLACED_HEIGHT_PX
        sheet = Sheet(height, self._palette, self._full_scale, self._unit)
        if not tracks:
            self._draw_by_time(sheet, (0, 0, 1, 1), None)
            return sheet.picture
        self._draw_from_above(sheet, (0, 0, 0.64, 0.5))
        if len(tracks) == 1:
            self._draw_by_time(sheet, (0, 0.5, 0.64, 1), tracks[0])
        else:
            self._draw_from_side(sheet, (0, 0.5, 0.64, 1))
        self._draw_from_end(sheet, (0.64, 0, 1, 1))
        return sheet.picture

    def _listed(self) -> Iterator[tuple[int, IndicationResult]]:
        """With the indices of their scans. Flaws come last, so that they are drawn on top."""
        for is_flaw in (False, True):
            for index, scan in zip(self._group.indices, self._group.scans, strict=True):
                yield from ((index, own) for own in scan.indications if own.is_flaw == is_flaw)

    def _plot_along(self, sheet: Sheet, shares: Box, span: Span) -> Plot:
        return sheet.plot(shares, (0, span[0], self.results[0].shape[1], span[1]))

    def _finish_along(self, plot: Plot, title: str, ruler: Ruler) -> None:
        gaps = [gap.box for own in self.results for gap in own.uninspected if not gap.dead_zone]
        for left, right in joined((box[0], box[2]) for box in gaps):
            plot.shade((left, plot.box[1], right, plot.box[3]), UNINSPECTED)
        plot.finish(title, ruler, panels.position_ruler(self.results[0]))

    def _draw_by_time(self, sheet: Sheet, shares: Box, track: Track | None) -> None:
        first, count = self.results[0], len(self.results)
        plot = self._plot_along(sheet, shares, (0, first.shape[0]))
        rows = runs_over((0, first.shape[0]), first.shape[0], plot.size[1])
        (left, right), (top, bottom) = span_of(self._columns), span_of(rows)
        values = np.fmax.reduceat(self._by_time, rows, axis=0)
        panels.draw_b_scan(plot, Raster(values, (left, top, right, bottom)), track)
        for index, found in self._listed():
            if index in self.indices:
                _frame(plot, found.box, found)
        title = "B-scan" if count == 1 else f"B-scan, the strongest of {count} beams"
        self._finish_along(plot, title, panels.row_ruler(first, track))

    def _draw_from_above(self, sheet: Sheet, shares: Box) -> None:
        sweep, layout = self.sweep, self.layout
        reflectors = [
            (found, reflector)
            for index, found in self._listed()
            for reflector in sweep.reflectors(index, found)[:1]
            if found.is_flaw
        ]
        ends = [*layout.plan_offsets, *(end for _, own in reflectors for end in own.offsets)]
        span = min(ends), max(ends)
        plot = self._plot_along(sheet, shares, span)
        panels.draw_c_scan(plot, self._projections[0].picture(span, plot.size[1]), layout)
        for found, own in reflectors:
            _frame(plot, own.plan_box, found)
        self._finish_along(plot, "C-scan, from above", panels.offset_ruler(layout))

    def _draw_from_side(self, sheet: Sheet, shares: Box) -> None:
        span = 0, self.results[0].thickness_mm or self._gates[0][1]
        plot = self._plot_along(sheet, shares, span)
        plot.raster(self._projections[1].picture(span, plot.size[1]))
        for index, found in self._listed():
            if index in self.indices and found.is_flaw and (depths := found.depth_span_mm):
                _frame(plot, (found.box[0], depths[0], found.box[2], depths[1]), found)
        self._finish_along(plot, "From the side", Ruler("depth in mm"))

    def _draw_from_end(self, sheet: Sheet, shares: Box) -> None:
        sweep, layout = self.sweep, self.layout
        plot = sheet.plot(shares, layout.weld_box, to_scale=True)
        picture = self.sector.picture(np.stack(self._strongest_traces))
        panels.draw_s_scan(plot, picture, layout)
        for index, found in self._listed():
            for own in sweep.reflectors(index, found)[:1]:
                _frame(plot, own.section_box, found)
        plot.finish("From the end", panels.unfolded_ruler(layout), panels.offset_ruler(layout))


def _frame(plot: Plot, box: Box, found: IndicationResult) -> None:
    colour = FLAW if found.is_flaw else GEOMETRY
    plot.frame(box, str(found.number), colour, faint=not found.is_flaw)
