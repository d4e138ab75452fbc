"""How the views of a sweep are first set up: gates, gain, the part in view, and the weld's lines.

Nothing here depends on what was found, so a blind trial may see all of it.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from msgspec import Struct

from weldlens.core.coverage import Coverage
from weldlens.core.indication import Box
from weldlens.core.parts import Plate
from weldlens.core.results import CrossSection, ScanResult, Span
from weldlens.core.scan import Scan
from weldlens.physics.echoes import Echoes
from weldlens.physics.projection import gated_rows
from weldlens.physics.section import Ray, path_mm
from weldlens.physics.sweeps import Sweep
from weldlens.physics.tofd_views import tofd_views
from weldlens.physics.tracks import Track
from weldlens.reporting.section import weld_outline

_ANGLED_GATES = 2.15, (0.85, 1.15)
"""In walls. Gate A ends just past the cap on the second leg, and gate B is about the root."""
_STRAIGHT_GATES = 0.93, (0.93, 1.1)
"""Gate A ends before the back wall, which would fill the C-scan, and gate B is about it."""
_MARGIN_MM = 4.0
"""Round the weld and the wall, which is room for a bead."""
_MOST_WALLS = 12
_DAC_POINTS = 100
_SCALING_CELLS = (512, 512)
_STRONGEST_QUANTILE = 0.999
"""Of a scan that has no amplitude scale, this is at the palette's end."""
_LATERAL_SHARE = 0.7
"""TOFD's gain is usually set to put the lateral wave at 40 to 80 % of the screen's height."""

Point = tuple[float, float]


class SectionLine(Struct, frozen=True):
    """In offsets and unfolded depths."""

    kind: Literal["surface", "weld", "haz", "centreline"]
    points: list[Point]


class ReferenceCurve(Struct, frozen=True):
    """The reference level at some of a beam's rows. There is none after the last of them."""

    rows: list[float]
    percent: list[float]


class SectionLayout(Struct, frozen=True):
    """Of a sweep whose echoes can be placed. Boxes are in offsets and unfolded depths."""

    title: str
    box: Box
    """All of the beams and of the weld."""
    home: Box
    """What the S-scan shows at first."""
    weld_box: Box
    """As that, but without the probe, for a picture that has no room for both."""
    plan_offsets: Span
    """What the C-scan shows at first."""
    gates: list[Span]
    lines: list[SectionLine]
    plan_lines: list[tuple[str, float]]
    """The kind and the offset of each line that runs along the C-scan."""
    unreached: list[list[Point]]
    """The parts of the weld that were not inspected, on the first two legs. A polygon in another is a hole in it."""
    unfolded_mm: list[float]
    depth_mm: list[float]
    """The true depth at each of those unfolded ones. Between them, it is in proportion."""
    is_from_centreline: bool


def first_full_scale(scan: Scan, echoes: Echoes) -> float:
    """The amplitude at the palette's end, before any soft gain."""
    if scan.amplitude and not scan.technique.has_lateral_wave:
        return 100.0
    rows, columns = scan.shape
    sizes = np.nan_to_num(np.abs(echoes.b_scan((0, 0, columns, rows), _SCALING_CELLS).values))
    full_scale = float(np.quantile(sizes, _STRONGEST_QUANTILE))
    if views := tofd_views(scan):
        row = round(views.marks.lateral.row)
        lateral = np.median(np.abs(views.marks.wave[row, scan.valid_columns])) * echoes.per_count
        full_scale = min(full_scale, float(lateral) / _LATERAL_SHARE)
    return full_scale or 1.0


def reference_curve(scan: Scan) -> ReferenceCurve | None:
    """None if the scan has no reference level."""
    if scan.amplitude is None:
        return None
    count, is_placed = _DAC_POINTS if scan.beam.dac else 2, Ray.of(scan) is not None
    rows = np.linspace(0, scan.shape[0] - 1, count).tolist()
    levels = [scan.beam.reference_at(path_mm(scan, row) if is_placed else None) for row in rows]
    known = [(row, level) for row, level in zip(rows, levels, strict=True) if level]
    if not known:
        return None
    return ReferenceCurve([row for row, _ in known], [level for _, level in known])


def _is_straight(results: Sequence[ScanResult]) -> bool:
    return not any(result.calibration.angle_deg for result in results)


def first_gates(results: Sequence[ScanResult], scan: Scan, track: Track) -> list[Span]:
    """Gates A and B of a sweep. `scan` and `track` are of its first beam."""
    ray, wall = Ray.of(scan), scan.thickness_mm
    assert ray is not None
    start = float(np.interp(ray.ringing_mm, track.path_mm, track.unfolded_mm))
    if wall:
        end, (top, bottom) = _STRAIGHT_GATES if _is_straight(results) else _ANGLED_GATES
        gates = [(min(start, wall / 2), end * wall), (top * wall, bottom * wall)]
    else:
        last = max(*track.unfolded_mm, start + 1)
        gates = [(start, last), ((start + last) / 2, last)]
    return [(round(top, 1), round(bottom, 1)) for top, bottom in gates]


def section_layout(
    results: Sequence[ScanResult], sweep: Sweep, gates: list[Span], coverage: Coverage | None
) -> SectionLayout:
    """`results` are those of the sweep's beams, and `coverage` is that of their file."""
    left, top, right, bottom = sweep.box
    wall, is_straight = results[0].thickness_mm, _is_straight(results)
    section = results[0].section if sweep.is_from_centreline else None
    lines = _weld_lines(section, wall) if section and wall else []
    gated = _gated_offsets(sweep, gates[0]) or (left, right)
    home, plan = gated, gated
    if across := [offset for line in lines for offset, _ in line.points]:
        weld = min(across) - _MARGIN_MM, max(across) + _MARGIN_MM
        left, right = min(left, weld[0]), max(right, weld[1])
        entries = [track.offset_mm[0] for track in sweep.tracks]
        home = min(weld[0], min(entries) - _MARGIN_MM), max(weld[1], max(entries) + _MARGIN_MM)
        # Beams that only graze the weld, or miss it, show their own offsets.
        if not is_straight and gated[0] < weld[1] and weld[0] < gated[1]:
            plan = weld
    top, bottom = min(top, 0) - _MARGIN_MM / 2, max(bottom, wall or 0)
    walls = 1 if is_straight or not wall else min(math.ceil(bottom / wall), _MOST_WALLS)
    unfolded, depths = [top, bottom], [top, bottom]
    if wall and walls > 1:
        unfolded = [top, *(leg * wall for leg in range(1, walls + 1))]
        depths = [top, *(leg % 2 * wall for leg in range(1, walls + 1))]
    surfaces = [leg * wall for leg in range(walls + 1)] if wall else [0.0]
    reach, mirrored = 10 * (right - left), partial(_on_each_leg, wall_mm=wall or 0, legs=walls)
    areas = coverage.areas if coverage and section else []
    unreached = [own for area in areas if area.reached_from == "nowhere" for own in area.outlines]
    home_bottom = min(bottom, max(end for _, end in gates)) + _MARGIN_MM / 2
    return SectionLayout(
        title=_title(results),
        box=(left, top, right, bottom + _MARGIN_MM / 2),
        home=(home[0], top, home[1], home_bottom),
        weld_box=(plan[0], top, plan[1], home_bottom),
        plan_offsets=plan,
        gates=gates,
        lines=[
            *(SectionLine("surface", [(left - reach, y), (right + reach, y)]) for y in surfaces),
            *(SectionLine(line.kind, points) for line in lines for points in mirrored(line.points)),
        ],
        plan_lines=_plan_lines(section) if section else [],
        unreached=[points for outline in unreached for points in mirrored(outline)[:2]],
        unfolded_mm=unfolded,
        depth_mm=depths,
        is_from_centreline=sweep.is_from_centreline,
    )


def _title(results: Sequence[ScanResult]) -> str:
    if len({result.calibration.angle_deg for result in results}) > 1:
        return "S-scan"
    return "E-scan" if len(results) > 1 else "Beam in the section"


def _gated_offsets(sweep: Sweep, gate: Span) -> Span | None:
    ends: list[float] = []
    for track in sweep.tracks:
        offsets = track.at(gated_rows(track, gate), track.offset_mm)
        if len(offsets):
            ends += [offsets.min() - track.half_width_mm[0], offsets.max() + track.half_width_mm[0]]
    return (float(min(ends)), float(max(ends))) if ends else None


def _weld_lines(section: CrossSection, wall_mm: float) -> list[SectionLine]:
    if (outline := weld_outline(section, wall_mm)) is None:
        return []
    corners = [(offset, depth) for offset, depth in outline.tolist()]
    lines = [
        SectionLine("weld", [*corners, corners[0]]),
        SectionLine("centreline", [(0.0, 0.0), (0.0, wall_mm)]),
    ]
    if haz_mm := section.haz_mm:
        for side, face in zip((-1, 1), section.faces, strict=True):
            points = [(offset + side * haz_mm, depth) for offset, depth in face]
            lines.append(SectionLine("haz", points))
    return lines


def _plan_lines(section: CrossSection) -> list[tuple[str, float]]:
    """The centreline, and the weld and its HAZ at their widest."""
    lines = [("centreline", 0.0)] if section.faces else []
    for side, face in zip((-1, 1), section.faces, strict=False):
        widest = side * max(side * offset for offset, _ in face)
        lines.append(("weld", widest))
        if section.haz_mm:
            lines.append(("haz", widest + side * section.haz_mm))
    return lines


def _on_each_leg(points: list[Point], *, wall_mm: float, legs: int) -> list[list[Point]]:
    offsets, depths = np.round(np.transpose(points), 2)
    mirrored = (Plate(wall_mm).mirrored_depth_mm(depths, leg) for leg in range(1, legs + 1))
    return [list(zip(offsets.tolist(), own.round(2).tolist(), strict=True)) for own in mirrored]
