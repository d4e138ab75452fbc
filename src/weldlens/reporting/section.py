"""The weld's cross-section with its ultrasonic indications and what its beams reached, as SVG."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.bevel import bead_arc
from weldlens.core.coverage import Coverage, ReachedFrom
from weldlens.core.parts import Pipe
from weldlens.core.results import CrossSection, IndicationResult, ScanResult, Span
from weldlens.core.scan import Axis
from weldlens.inspection.results import ray_of
from weldlens.reporting.overlay import ticks

Point = tuple[float, float]
"""An offset from the centreline and a depth, in mm."""
_WIDTH, _MARGIN, _TALLEST = 720, 44, 300
_BEAD_ROOM_MM = 3
_FLAW, _GEOMETRY, _INK = "#e0401e", "#2a78c8", "#556070"
_LEGS = 2
_LEGEND = (
    "In mm. Red: indication. Blue: geometry, as skip arithmetic plots it. Green: beam. "
    "Yellow: not inspected."
)
_REACHED: dict[ReachedFrom, str] = {
    "both sides": "#8fd3ab",
    "the left": "#a9d3ee",
    "the right": "#cdbdea",
    "above": "#c9d6b8",
    "nowhere": "#f6cf55",
}
_MET, _MISSED = (
    'stroke="#0b6b3f" stroke-width="2.5"',
    'stroke="#a3480a" stroke-width="2" stroke-dasharray="3 2"',
)
_KEY_ROW_PX, _KEY_LETTER_PX = 17, 6.2


def weld_outline(section: CrossSection, wall_mm: float) -> np.ndarray | None:
    """(offset, depth) round the weld metal, if its bevel is known."""
    if not (section.cap and section.root):
        return None
    left, right = section.faces
    (cap_x, cap_up), (root_x, root_down) = bead_arc(*section.cap), bead_arc(*section.root)
    root = np.c_[root_x, wall_mm + root_down]
    return np.vstack([np.c_[cap_x, -cap_up], right, root[::-1], left[::-1]])


class _Drawing:
    """Shapes are given in millimetres, and text in pixels."""

    def __init__(self, wall_mm: float, least_reach_mm: float) -> None:
        half_width, tall_mm = (_WIDTH - 2 * _MARGIN) / 2, wall_mm + 2 * _BEAD_ROOM_MM
        self._zoom = min(half_width / least_reach_mm, _TALLEST / tall_mm)
        self._wall_mm, self._height = wall_mm, round(tall_mm * self._zoom + 46)
        self._elements: list[str] = []
        self._labels: list[Point] = []
        self._key_rows = 0
        self.reach_mm = half_width / self._zoom

    def _at(self, offset: float, depth: float) -> Point:
        x, y = _WIDTH / 2 + offset * self._zoom, 8 + (depth + _BEAD_ROOM_MM) * self._zoom
        return round(x, 1), round(y, 1)

    def shape(self, tag: str, points: Iterable[Point], style: str) -> None:
        places = " ".join("{},{}".format(*self._at(*point)) for point in points)
        self._elements.append(f'<{tag} points="{places}" {style}/>')

    def area(self, outlines: list[list[Point]], style: str) -> None:
        """An outline that lies inside another is a hole."""
        loops = (" ".join("{},{}".format(*self._at(*point)) for point in own) for own in outlines)
        path = " ".join(f"M {loop} Z" for loop in loops)
        self._elements.append(f'<path d="{path}" fill-rule="evenodd" {style}/>')

    def key(self, title: str, entries: dict[str, str]) -> None:
        """A row under the picture. Each entry's words follow a stroke of its style."""
        x, y = (
            _MARGIN + len(title) * _KEY_LETTER_PX,
            self._height + 11 + self._key_rows * _KEY_ROW_PX,
        )
        self._key_rows += 1
        self._text(_MARGIN, y, title, anchor="start")
        for words, style in entries.items():
            self._elements.append(f'<path d="M {x + 8:.0f},{y - 4} h 16" {style}/>')
            self._text(x + 28, y, words, anchor="start")
            x += 32 + len(words) * _KEY_LETTER_PX

    def band(self, depths: Span, style: str) -> None:
        (top, bottom), reach = depths, self.reach_mm
        self.shape(
            "polygon", [(-reach, top), (reach, top), (reach, bottom), (-reach, bottom)], style
        )

    def _text(
        self, x: float, y: float, words: str, colour: str = _INK, anchor: str = "middle"
    ) -> None:
        self._elements.append(
            f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" text-anchor="{anchor}">{words}</text>'
        )

    def mark(self, label: str, found: IndicationResult, place: Point) -> None:
        colour, (x, y) = _FLAW if found.is_flaw else _GEOMETRY, self._at(*place)
        if found.depth_range_mm:
            tips = [(place[0], depth) for depth in found.depth_range_mm]
            self.shape("polyline", tips, f'stroke="{colour}" stroke-width="4"')
        fill = colour if found.is_flaw else "none"
        self._elements.append(f'<circle cx="{x}" cy="{y}" r="4" stroke="{colour}" fill="{fill}"/>')
        label_x = x
        level = [left for left, top in self._labels if abs(y - top) < 12]
        while label_x < _WIDTH and any(abs(label_x - left) < 18 for left in level):
            label_x += 6
        if label_x > x:
            leader = f'd="M {x},{y + 4} v 3 H {label_x + 14:.1f}" fill="none" stroke-width="0.5"'
            self._elements.append(f'<path {leader} stroke="{colour}"/>')
        self._labels.append((label_x, y))
        self._text(label_x + 6, y + 4, label, colour, "start")

    def finished(self) -> str:
        wall, reach, height = self._wall_mm, self.reach_mm, self._height
        for share, words in ticks(Axis(2 * reach, 0), 1, 9):
            self._text(self._at((2 * share - 1) * reach, 0)[0], height - 22, words)
        for share, words in ticks(Axis(wall, wall / 2), 1, wall * self._zoom / 28):
            self._text(_MARGIN - 6, self._at(0, share * wall)[1] + 4, words, anchor="end")
        self._text(_WIDTH / 2, height - 5, _LEGEND)
        height += self._key_rows * _KEY_ROW_PX
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" font-size="11" '
            f'font-family="DejaVu Sans, sans-serif"><rect width="{_WIDTH}" height="{height}" fill="white"/>'
            f"{''.join(self._elements)}</svg>"
        )


def section_svg(group: BeamGroup) -> str | None:
    """None for a radiograph, or where the wall or the beam is unknown. It holds no text of the user's."""
    first = group.first
    section, wall = first.section, first.thickness_mm
    is_placed = first.calibration.probe_offset_mm is not None or first.calibration.mm_per_row
    if not (section and wall and is_placed):
        return None
    marks = [
        (label, found, (found.offset_mm or 0, found.depth_mm))
        for label, found, _ in group.listed
        if found.depth_mm is not None and found.depth_mm <= 1.1 * wall
    ]
    beams = [path for scan in _outermost(group) if (path := _beam_path(scan))]
    offsets = [path[0][0] for path in beams] + [
        place[0] for _, found, place in marks if found.is_flaw
    ]
    cap_reach = max(section.cap[0], section.root[0]) / 2 + 6 if section.cap and section.root else 0
    drawing = _Drawing(wall, max(wall, cap_reach, *(abs(offset) + 3 for offset in offsets)))

    drawing.band((0, wall), f'fill="#e9ecf0" stroke="{_INK}"')
    if (outline := weld_outline(section, wall)) is not None:
        drawing.shape("polygon", outline, f'fill="#cdd3db" stroke="{_INK}"')
    for gap in first.uninspected:
        if gap.depth_mm and not gap.offset_mm:
            drawing.band(gap.depth_mm, 'fill="#f0b400" opacity="0.3"')
    if group.coverage:
        _draw_coverage(drawing, group.coverage, section)
    centreline = [(0, -_BEAD_ROOM_MM), (0, wall + _BEAD_ROOM_MM)]
    drawing.shape(
        "polyline", centreline, f'stroke="{_INK}" stroke-dasharray="8 3 2 3" stroke-width="0.6"'
    )
    for path in beams:
        drawing.shape("polyline", _cut(path, drawing.reach_mm), 'fill="none" stroke="#1f9d6b"')
    # Flaws first, so that their labels get the nearest places.
    for label, found, place in sorted(marks, key=lambda mark: not mark[1].is_flaw):
        if abs(place[0]) <= drawing.reach_mm:
            drawing.mark(label, found, place)
    return drawing.finished()


def _draw_coverage(drawing: _Drawing, coverage: Coverage, section: CrossSection) -> None:
    for area in coverage.areas:
        drawing.area(area.outlines, f'fill="{_REACHED[area.reached_from]}"')
    for face, corners in zip(coverage.faces, section.faces, strict=True):
        offsets, depths = np.transpose(corners)
        for spans, style in ((face.met_mm, _MET), (face.missed_mm, _MISSED)):
            for top, bottom in spans:
                own = np.r_[top, depths[(depths > top) & (depths < bottom)], bottom]
                points = np.c_[np.interp(own, depths, offsets), own]
                drawing.shape("polyline", points, f'fill="none" {style}')
    swatches = {
        str(area.reached_from): f'stroke="{_REACHED[area.reached_from]}" stroke-width="10"'
        for area in coverage.areas
    }
    drawing.key("Weld and HAZ reached from:", swatches)
    met = f"met within {coverage.zone.face_tolerance_deg:g}° of its normal, or in a corner"
    drawing.key("Fusion face:", {met: _MET, "not met": _MISSED})
    if not coverage.zone.is_whole:
        drawing.key(f"To be examined: only {coverage.zone.wording}.", {})


def _outermost(group: BeamGroup) -> list[ScanResult]:
    """The first and the last beam of each probe."""
    probes: dict[tuple[str | None, int], list[ScanResult]] = defaultdict(list)
    for scan in group.scans:
        probes[scan.probe].append(scan)
    return [scan for own in probes.values() for scan in own[:: max(len(own) - 1, 1)]]


def _beam_path(scan: ScanResult) -> list[Point]:
    separation_mm, ray = scan.calibration.separation_mm, ray_of(scan)
    if separation_mm and scan.thickness_mm:
        return [(-separation_mm / 2, 0), (0, scan.thickness_mm), (separation_mm / 2, 0)]
    if not (ray and ray.part and ray.exit_mm is not None):
        return []
    # A pipe is drawn unrolled, which bends the beam.
    points_per_leg = 12 if isinstance(ray.part, Pipe) else 1
    places = ray.places(np.linspace(0, ray.reflections[0][_LEGS], _LEGS * points_per_leg + 1))
    return list(zip(ray.exit_mm + ray.towards * places.ahead_mm, places.depth_mm, strict=True))


def _cut(path: list[Point], reach: float) -> list[Point]:
    """As far as the picture's edge."""
    for index, ((x0, depth0), (x1, depth1)) in enumerate(pairwise(path), start=1):
        if abs(x1) > reach and x1 != x0:
            edge = math.copysign(reach, x1)
            return [*path[:index], (edge, depth0 + (depth1 - depth0) * (edge - x0) / (x1 - x0))]
    return path
