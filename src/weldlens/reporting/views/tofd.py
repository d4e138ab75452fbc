"""A TOFD scan on paper: as it was recorded, and with its wall filling the picture."""

from functools import cached_property

import numpy as np
from PIL import Image

from weldlens.core.indication import Box
from weldlens.core.results import IndicationResult, ScanResult, Span
from weldlens.core.scan import Scan
from weldlens.physics.echoes import Echoes
from weldlens.physics.tofd_views import TofdProcessing, tofd_views
from weldlens.reporting.views import panels
from weldlens.reporting.views.close_up import position_text, surroundings
from weldlens.reporting.views.layout import first_full_scale
from weldlens.reporting.views.palette import Palette
from weldlens.reporting.views.plot import CURSOR, FLAW, TEXT, UNINSPECTED, Plot, Ruler, Sheet

_OVERVIEW_HEIGHT_PX, _CLOSE_UP_HEIGHT_PX = 450, 440
_A_SCAN_HEADROOM = 1.5
_TIME_MARGIN = 0.25
"""A close-up shows this share of the wall's time before the wall and after it."""


class TofdSheets:
    def __init__(self, scan: Scan, result: ScanResult) -> None:
        self._scan, self._result = scan, result
        self._views, self._recorded = tofd_views(scan), Echoes.of(scan)
        self._full_scale = first_full_scale(scan, self._recorded)

    def _sheet(self, height: int) -> Sheet:
        unit = panels.amplitude_unit(self._scan)
        return Sheet(height, Palette.of(self._scan), self._full_scale, unit)

    def overview(self) -> Image.Image:
        (rows, columns), listed = self._scan.shape, self._result.indications
        sheet = self._sheet(_OVERVIEW_HEIGHT_PX * (2 if self._views else 1))
        shares = (0, 0, 1, 0.5 if self._views else 1)
        plot = self._recorded_plot(sheet, shares, (0, 0, columns, rows), listed)
        for gap in self._result.uninspected:
            if not gap.dead_zone:
                plot.shade(gap.box, UNINSPECTED)
        self._finish_recorded(plot)
        if self._views:
            straight = self._views.echoes(TofdProcessing(wall_only=True))
            plot = self._wall_plot(sheet, (0, 0.5, 1, 1), straight, (0, columns), listed)
            self._finish_wall(plot, "The wall")
        return sheet.picture

    @cached_property
    def _without_lateral_wave(self) -> Echoes:
        assert self._views
        return self._views.echoes(TofdProcessing(wall_only=True, without_lateral_wave=True))

    def close_up(self, found: IndicationResult) -> tuple[Image.Image, str]:
        """The picture and its caption."""
        sheet, views = self._sheet(_CLOSE_UP_HEIGHT_PX), self._views
        left, top, right, bottom = surroundings(found.box, self._scan.shape)
        column = self._recorded.peak_in(found.box).column
        if views:
            column = self._without_lateral_wave.peak_in(views.wall_box(found.box)).column
            first, last = views.wall_rows[[0, -1]].tolist()
            margin = _TIME_MARGIN * (last - first)
            top = max(min(first, found.box[1]) - margin, 0)
            bottom = min(max(last, found.box[3]) + margin, self._scan.shape[0])
        shares = (0, 0, 0.39 if views else 0.83, 1)
        plot = self._recorded_plot(sheet, shares, (left, top, right, bottom), [found])
        plot.line(plot.down(column + 0.5), CURSOR, dash=4)
        self._finish_recorded(plot)
        self._draw_a_scan(sheet, (shares[2], 0, shares[2] + 0.17, 1), column, (top, bottom))
        if views:
            echoes = self._without_lateral_wave
            plot = self._wall_plot(sheet, (0.56, 0, 1, 1), echoes, (left, right), [found])
            self._draw_tips(plot, found)
            self._finish_wall(plot, "No lateral wave")
        place = position_text(self._result, column)
        return sheet.picture, f"{found.number} {found.name}: the A-scan is at {place}."

    def _recorded_plot(
        self, sheet: Sheet, shares: Box, box: Box, listed: list[IndicationResult]
    ) -> Plot:
        plot = sheet.plot(shares, box)
        plot.raster(self._recorded.b_scan(box, plot.size))
        for found in listed:
            plot.frame(found.box, str(found.number))
        return plot

    def _finish_recorded(self, plot: Plot) -> None:
        result = self._result
        plot.finish("Recorded", panels.row_ruler(result, None), panels.position_ruler(result))

    def _wall_plot(
        self,
        sheet: Sheet,
        shares: Box,
        echoes: Echoes,
        columns: Span,
        listed: list[IndicationResult],
    ) -> Plot:
        assert self._views
        plot = sheet.plot(shares, (columns[0], 0, columns[1], echoes.shape[0]))
        plot.raster(echoes.b_scan(plot.box, plot.size))
        for found in listed:
            plot.frame(self._views.wall_box(found.box), str(found.number))
        return plot

    def _finish_wall(self, plot: Plot, title: str) -> None:
        views = self._views
        assert views
        by_time = panels.row_ruler(self._result, None)
        name, readings = by_time.name, by_time.values(views.wall_rows)
        if views.calibration:
            name, readings = "depth in mm", views.depths_mm(views.wall_rows)
        ruler = Ruler(name, lambda edges: np.interp(edges, np.arange(len(readings)), readings))
        plot.finish(title, ruler, panels.position_ruler(self._result))

    def _draw_tips(self, plot: Plot, found: IndicationResult) -> None:
        """The depths that the table gives."""
        views = self._views
        if views and views.calibration and found.depth_span_mm:
            depths = views.depths_mm(views.wall_rows)
            for row in np.interp(found.depth_span_mm, depths, np.arange(len(depths))):
                plot.line(plot.across(row), FLAW, dash=4)

    def _draw_a_scan(self, sheet: Sheet, shares: Box, column: int, rows: Span) -> None:
        reach, trace = _A_SCAN_HEADROOM * self._full_scale, self._recorded.a_scan(column)
        plot = sheet.plot(shares, (-reach, rows[0], reach, rows[1]))
        plot.line(np.c_[np.nan_to_num(trace), np.arange(len(trace)) + 0.5], TEXT, width=2)
        plot.finish("A-scan", panels.row_ruler(self._result, None), Ruler(sheet.unit))
