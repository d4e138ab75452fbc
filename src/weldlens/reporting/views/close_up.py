"""The linked views of one pulse-echo indication on paper, with the cursor on its peak."""

import math

import numpy as np
from PIL import Image

from weldlens.core.indication import Box
from weldlens.core.results import IndicationResult, ScanResult, Span
from weldlens.core.scan import Scan
from weldlens.physics.ascan import is_rectified
from weldlens.physics.echoes import Echoes, runs_over
from weldlens.physics.projection import Projection, gated_rows
from weldlens.physics.sector import Sector
from weldlens.physics.sweeps import Sweep
from weldlens.physics.tracks import Track, track_of
from weldlens.reporting.views import panels
from weldlens.reporting.views.layout import SectionLayout, reference_curve
from weldlens.reporting.views.palette import Palette
from weldlens.reporting.views.plot import CURSOR, Ruler, Sheet

_PEAK_SHARE = 0.8
"""Soft gain brings the peak to this share of the palette, as an operator sets it."""
_MOST_GAIN_DB = 20
"""With more, the grain of a usual scan fills the palette."""
_PLACED_HEIGHT_PX, _UNPLACED_HEIGHT_PX = 660, 380
_MOST_CELLS = (600, 165)
"""No more than the pixels that the B-scan and the C-scan have on the sheet."""
_LEAST_COLUMNS_BESIDE, _LEAST_SHARE_OF_ROWS = 15, 0.12
_GATE_MARGIN_MM, _PLAN_CELL_MM, _SECTION_MARGIN_MM = 3.0, 0.25, 5.0


def surroundings(box: Box, shape: tuple[int, int]) -> Box:
    """The part of a scan that shows an indication, with enough round it to judge it against."""
    left, top, right, bottom = box
    beside = max((right - left) / 2, _LEAST_COLUMNS_BESIDE)
    above = max(bottom - top, _LEAST_SHARE_OF_ROWS * shape[0])
    return (
        max(left - beside, 0),
        max(top - above, 0),
        min(right + beside, shape[1]),
        min(bottom + above, shape[0]),
    )


def position_text(result: ScanResult, column: int) -> str:
    axis = result.axes.columns
    return f"{axis.at(column):.1f} mm" if axis else f"column {column}"


class EchoCloseUp:
    """It is made from the beam that lists the indication, and is then given each beam of the sweep."""

    def __init__(self, index: int, result: ScanResult, found: IndicationResult, scan: Scan) -> None:
        self.index, self.found, self._result = index, found, result
        echoes, self._track = Echoes.of(scan), track_of(scan)
        self._peak, self._box = echoes.peak_in(found.box), surroundings(found.box, scan.shape)
        self._b_scan = echoes.b_scan(self._box, _MOST_CELLS)
        self._a_scan = echoes.a_scan(self._peak.column)
        self._palette, self._unit = Palette.of(scan), panels.amplitude_unit(scan)
        self._is_rectified = is_rectified(scan)
        self._reference = reference_curve(scan)
        self._full_scale = max(self._peak.amplitude, 0) / _PEAK_SHARE or 1.0
        if scan.amplitude:
            self._full_scale = max(self._full_scale, 100 * 10 ** (-_MOST_GAIN_DB / 20))
        self._a_scans: list[np.ndarray] = []
        self._gate = (0.0, 0.0)
        if track := self._track:
            depths = track.at(np.arange(found.box[1], found.box[3]), track.unfolded_mm)
            self._gate = depths.min() - _GATE_MARGIN_MM, depths.max() + _GATE_MARGIN_MM
        columns = runs_over(self._box[::2], scan.shape[1], _MOST_CELLS[0])
        self._plan = Projection(columns, _PLAN_CELL_MM, self._gate)

    def add(self, track: Track, echoes: Echoes) -> None:
        self._a_scans.append(echoes.a_scan(self._peak.column))
        self._plan.add(track, echoes)

    def caption(self) -> str:
        found, result = self.found, self._result
        angle = result.calibration.angle_deg
        beam = result.name if angle is None else f"{result.name}, {angle:g}°"
        sentences = [
            f"{found.number} {found.name}: the cursor is on its peak, "
            f"at {position_text(result, self._peak.column)} in {beam}."
        ]
        if self._unit == "%":
            sentences.append(f"Soft gain {20 * math.log10(100 / self._full_scale):+.1f} dB.")
        if self._a_scans:
            sentences.append("The C-scan is of the red gate.")
        return " ".join(sentences)

    def picture_by_time(self) -> Image.Image:
        """For a sweep whose echoes cannot be placed."""
        sheet = Sheet(_UNPLACED_HEIGHT_PX, self._palette, self._full_scale, self._unit)
        self._draw_b_scan(sheet, (0, 0, 0.55, 1))
        self._draw_a_scan(sheet, (0.55, 0, 1, 1))
        return sheet.picture

    def picture(self, sweep: Sweep, sector: Sector, layout: SectionLayout) -> Image.Image:
        """Once every beam has been added."""
        sheet = Sheet(_PLACED_HEIGHT_PX, self._palette, self._full_scale, self._unit)
        self._draw_s_scan(sheet, (0, 0, 0.5, 1), sweep, sector, layout)
        self._draw_a_scan(sheet, (0.5, 0, 1, 0.33))
        self._draw_b_scan(sheet, (0.5, 0.33, 1, 0.68))
        self._draw_c_scan(sheet, (0.5, 0.68, 1, 1), sweep, layout)
        return sheet.picture

    def _at_peak(self, values: list[float]) -> float:
        assert self._track
        return float(self._track.at(np.array(self._peak.row), values))

    def _draw_a_scan(self, sheet: Sheet, shares: Box) -> None:
        highest, rows = self._full_scale, len(self._a_scan)
        plot = sheet.plot(shares, (0, highest, rows, 0 if self._is_rectified else -highest))
        gate_rows: Span | None = None
        if self._track and len(gated := gated_rows(self._track, self._gate)):
            gate_rows = gated[0], gated[-1] + 1
        panels.draw_a_scan(
            plot,
            self._a_scan,
            self._track,
            cursor_row=self._peak.row + 0.5,
            gate_rows=gate_rows,
            reference=self._reference,
        )
        plot.finish("A-scan", Ruler(self._unit), panels.row_ruler(self._result, self._track))

    def _draw_b_scan(self, sheet: Sheet, shares: Box) -> None:
        plot, result = sheet.plot(shares, self._box), self._result
        panels.draw_b_scan(plot, self._b_scan, self._track)
        plot.frame(self.found.box, str(self.found.number))
        plot.cursor(self._peak.column + 0.5, self._peak.row + 0.5)
        plot.finish("B-scan", panels.row_ruler(result, self._track), panels.position_ruler(result))

    def _draw_c_scan(self, sheet: Sheet, shares: Box, sweep: Sweep, layout: SectionLayout) -> None:
        own = sweep.reflectors(self.index, self.found)[0]
        low = min(layout.plan_offsets[0], own.offsets[0] - _SECTION_MARGIN_MM)
        high = max(layout.plan_offsets[1], own.offsets[1] + _SECTION_MARGIN_MM)
        plot = sheet.plot(shares, (self._box[0], low, self._box[2], high))
        panels.draw_c_scan(plot, self._plan.picture((low, high), plot.size[1]), layout)
        plot.frame(own.plan_box, str(own.number))
        plot.cursor(self._peak.column + 0.5, self._at_peak(sweep.track(self.index).offset_mm))
        plot.finish("C-scan", panels.offset_ruler(layout), panels.position_ruler(self._result))

    def _draw_s_scan(
        self, sheet: Sheet, shares: Box, sweep: Sweep, sector: Sector, layout: SectionLayout
    ) -> None:
        reflectors, track = sweep.reflectors(self.index, self.found), sweep.track(self.index)
        own = np.add(reflectors[0].section_box, np.array([-1, -1, 1, 1]) * _SECTION_MARGIN_MM)
        left, top = np.minimum(layout.weld_box[:2], own[:2])
        right, bottom = np.maximum(layout.weld_box[2:], own[2:])
        plot = sheet.plot(shares, (left, top, right, bottom), to_scale=True)
        panels.draw_s_scan(plot, sector.picture(np.stack(self._a_scans)), layout)
        plot.line(np.c_[track.offset_mm, track.unfolded_mm], CURSOR)
        for reflector in reflectors:
            plot.frame(
                reflector.section_box, str(reflector.number), faint=not reflector.is_strongest
            )
        plot.cursor(self._at_peak(track.offset_mm), self._at_peak(track.unfolded_mm))
        plot.finish(layout.title, panels.unfolded_ruler(layout), panels.offset_ruler(layout))
