"""The A-, B-, C- and S-scan on paper. The overview and the close-ups are made of these."""

from itertools import pairwise

import numpy as np

from weldlens.core.results import ScanResult, Span
from weldlens.core.scan import Scan
from weldlens.physics.echoes import Raster
from weldlens.physics.tracks import Track
from weldlens.reporting.views.layout import ReferenceCurve, SectionLayout
from weldlens.reporting.views.plot import CURSOR, FLAW, GEOMETRY, TEXT, UNINSPECTED, Plot, Ruler

_LEG_LINE = (90, 96, 110)


def amplitude_unit(scan: Scan) -> str:
    return "%" if scan.amplitude else "stored"


def position_ruler(result: ScanResult) -> Ruler:
    return Ruler.of_axis("position", result.axes.columns, "columns")


def row_ruler(result: ScanResult, track: Track | None) -> Ruler:
    """In depth where the beam's echoes can be placed, and otherwise in time."""
    if track is None:
        return Ruler.of_axis("time", result.axes.rows, "rows")
    return Ruler("depth in mm", lambda edges: track.at(edges - 0.5, track.depth_mm))


def offset_ruler(layout: SectionLayout) -> Ruler:
    return Ruler("offset in mm" if layout.is_from_centreline else "mm ahead of the probe")


def unfolded_ruler(layout: SectionLayout) -> Ruler:
    return Ruler("depth in mm", lambda edges: np.interp(edges, layout.unfolded_mm, layout.depth_mm))


def reflections(track: Track | None) -> list[tuple[int, int | None]]:
    """The row at which each leg after the first starts, and its number."""
    knots = zip(track.rows, track.leg, strict=True) if track else ()
    return [(row, leg) for (_, before), (row, leg) in pairwise(knots) if leg != before]


def draw_b_scan(plot: Plot, raster: Raster, track: Track | None) -> None:
    plot.raster(raster)
    for row, leg in reflections(track):
        plot.line(plot.across(row), _LEG_LINE, dash=5)
        plot.caption((plot.box[2], row), f"leg {leg}", _LEG_LINE)


def draw_c_scan(plot: Plot, raster: Raster, layout: SectionLayout) -> None:
    plot.raster(raster)
    for kind, offset in layout.plan_lines:
        plot.weld_line(kind, plot.across(offset))


def draw_s_scan(plot: Plot, raster: Raster, layout: SectionLayout) -> None:
    plot.raster(raster)
    plot.fill(layout.unreached, UNINSPECTED)
    for line in layout.lines:
        plot.weld_line(line.kind, line.points)
    if len(layout.unfolded_mm) > 2:
        for leg, top in enumerate([0, *layout.unfolded_mm[1:-1]], start=1):
            plot.caption((plot.box[2], top), f"leg {leg}", _LEG_LINE)


def draw_a_scan(
    plot: Plot,
    trace: np.ndarray,
    track: Track | None,
    *,
    cursor_row: float,
    gate_rows: Span | None,
    reference: ReferenceCurve | None,
) -> None:
    """The plot is of rows, and of amplitudes from the highest down."""
    for row, _ in reflections(track):
        plot.line(plot.down(row), _LEG_LINE, dash=5)
    if reference:
        plot.line(np.c_[reference.rows, reference.percent], GEOMETRY, width=2)
        plot.caption((reference.rows[-1], reference.percent[-1]), "reference", GEOMETRY)
    plot.line(plot.down(cursor_row), CURSOR)
    if gate_rows:
        plot.line([(row, plot.box[1] / 4) for row in gate_rows], FLAW, width=4)
    plot.line(np.c_[np.arange(len(trace)) + 0.5, np.nan_to_num(trace)], TEXT, width=2)
