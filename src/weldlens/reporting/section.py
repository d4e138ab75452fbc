"""The weld's cross-section with its ultrasonic indications, as SVG."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.core.bevel import bead_arc
from weldlens.core.files import replacing
from weldlens.core.indication import GEOMETRY
from weldlens.core.parts import listed
from weldlens.core.scan import Axis
from weldlens.reporting.overlay import ticks

Record = dict[str, Any]
_WIDTH, _MARGIN, _TALLEST = 720, 44, 300
_FLAW, _GEOMETRY, _INK = "#e0401e", "#2a78c8", "#556070"


def write_section(scans: list[Record], path: Path) -> bool:
    if drawing := section_svg(scans):
        with replacing(path) as partial:
            partial.write_text(drawing, encoding="utf-8")
    return bool(drawing)


def weld_outline(section: Record, wall: float) -> np.ndarray:
    """(offset, depth) round the weld metal."""
    left, right = section["faces"]
    (cap_x, cap_up), (root_x, root_down) = (bead_arc(*section[k]) for k in ("cap", "root"))
    return np.vstack(
        [np.c_[cap_x, -cap_up], right, np.c_[root_x, wall + root_down][::-1], left[::-1]]
    )


def section_svg(scans: list[Record]) -> str | None:
    """None for a radiograph, or where the wall or the beam is unknown. It holds no text of the user's."""
    section, wall, first = scans[0]["section"], scans[0]["thickness_mm"], scans[0]["calibration"]
    if not section or not {"probe_offset_mm", "mm_per_row"} & set(first):
        return None
    placed = [
        (name, k)
        for name, k, _ in listed(scans)
        if k["depth_mm"] is not None and k["depth_mm"] <= 1.1 * wall
    ]
    beams = [path for scan in scans[:: max(len(scans) - 1, 1)] for path in _beam_paths(scan, wall)]
    offsets = [path[0][0] for path in beams] + [
        k["offset_mm"] or 0 for _, k in placed if k["class"] != GEOMETRY
    ]
    reach = max(
        wall, 0.5 * section["cap"][0] + 6 if section["cap"] else 0, *(abs(k) + 3 for k in offsets)
    )
    zoom = min((_WIDTH - 2 * _MARGIN) / (2 * reach), _TALLEST / (wall + 6))
    reach, height = (_WIDTH - 2 * _MARGIN) / zoom / 2, round((wall + 6) * zoom + 46)

    def at(offset: float, depth: float) -> tuple[float, float]:
        return round(_WIDTH / 2 + offset * zoom, 1), round(8 + (depth + 3) * zoom, 1)

    def shape(tag: str, points: Any, style: str) -> str:
        return f'<{tag} points="{" ".join("{},{}".format(*at(*k)) for k in points)}" {style}/>'

    def text(x: float, y: float, words: str, colour: str = _INK, anchor: str = "middle") -> str:
        return (
            f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" text-anchor="{anchor}">{words}</text>'
        )

    def band(depths: list[float], style: str) -> str:
        top, bottom = depths
        return shape(
            "polygon", [(-reach, top), (reach, top), (reach, bottom), (-reach, bottom)], style
        )

    parts = [band([0, wall], f'fill="#e9ecf0" stroke="{_INK}"')]
    if section["faces"]:
        parts.append(
            shape("polygon", weld_outline(section, wall), f'fill="#cdd3db" stroke="{_INK}"')
        )
    parts += [
        band(k["depth_mm"], 'fill="#f0b400" opacity="0.3"')
        for k in scans[0]["uninspected"]
        if k["depth_mm"]
    ]
    parts.append(
        shape(
            "polyline",
            [(0, -3), (0, wall + 3)],
            f'stroke="{_INK}" stroke-dasharray="8 3 2 3" stroke-width="0.6"',
        )
    )
    parts += [
        shape("polyline", _cut(path, reach), 'fill="none" stroke="#1f9d6b"') for path in beams
    ]
    taken: list[tuple[float, float]] = []
    for name, k in sorted(placed, key=lambda pair: pair[1]["class"] == GEOMETRY):
        offset, geometry = k["offset_mm"] or 0, k["class"] == GEOMETRY
        if abs(offset) > reach:
            continue
        colour, (x, y) = _GEOMETRY if geometry else _FLAW, at(offset, k["depth_mm"])
        if span := k["depth_range_mm"]:
            parts.append(
                shape(
                    "polyline", [(offset, z) for z in span], f'stroke="{colour}" stroke-width="4"'
                )
            )
        parts.append(
            f'<circle cx="{x}" cy="{y}" r="4" stroke="{colour}" fill="{"none" if geometry else colour}"/>'
        )
        while any(abs(x - a) < 26 and abs(y - b) < 12 for a, b in taken):
            x += 26
        taken.append((x, y))
        parts.append(text(x + 8, y + 4, name, colour, "start"))
    for share, words in ticks(Axis(2 * reach, 0), 1, 9):
        parts.append(text(at((2 * share - 1) * reach, 0)[0], height - 22, words))
    for share, words in ticks(Axis(wall, wall / 2), 1, wall * zoom / 28):
        parts.append(text(_MARGIN - 6, at(0, share * wall)[1] + 4, words, anchor="end"))
    legend = "In mm. Red: indication. Blue: geometry, as skip arithmetic plots it. Green: beam. Yellow: dead zone."
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" font-size="11" '
        f'font-family="DejaVu Sans, sans-serif"><rect width="{_WIDTH}" height="{height}" fill="white"/>'
        f"{''.join(parts)}{text(_WIDTH / 2, height - 5, legend)}</svg>"
    )


def _beam_paths(scan: Record, wall: float) -> list[list[tuple[float, float]]]:
    set_up = scan["calibration"]
    if half := set_up.get("separation_mm", 0) / 2:
        return [[(-half, 0), (0, wall), (half, 0)]]
    if "probe_offset_mm" not in set_up or "angle_deg" not in set_up:
        return []
    skip = scan["section"]["towards"] * wall * math.tan(math.radians(set_up["angle_deg"]))
    return [[(set_up["probe_offset_mm"] + leg * skip, wall * (leg % 2)) for leg in range(4)]]


def _cut(path: list[tuple[float, float]], reach: float) -> list[tuple[float, float]]:
    """As far as the picture's edge."""
    for index, ((x0, z0), (x1, z1)) in enumerate(pairwise(path), start=1):
        if abs(x1) > reach and x1 != x0:
            edge = math.copysign(reach, x1)
            return [*path[:index], (edge, z0 + (z1 - z0) * (edge - x0) / (x1 - x0))]
    return path
