"""A scan with its indications, on axes in mm.

Drawn with Pillow, since importing matplotlib takes longer than inspecting a small scan.
"""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weldlens.core.files import replacing
from weldlens.core.indication import GEOMETRY
from weldlens.core.scan import Axis, Scan
from weldlens.core.weld_axis import WeldAxis
from weldlens.reporting.display import display

PAPER, INK = (22, 25, 29), (215, 220, 226)
FLAW_COLOUR, GEOMETRY_COLOUR, GAP_COLOUR = (255, 96, 64), (90, 170, 255), (255, 200, 40)
BAND_COLOUR = (70, 170, 130)
_LEFT, _TOP, _RIGHT, _BOTTOM = 72, 64, 24, 56
_LONGEST, _SHORTEST, _ULTRASOUND = 2560, 900, (1000, 620)


@dataclass(frozen=True)
class _Frame:
    """Where the scan's pixels land in the picture."""

    shape: tuple[int, int]
    size: tuple[int, int]

    def place(self, points: Any) -> np.ndarray:
        zoom = np.divide(self.size, self.shape[::-1])
        return np.reshape(points, (-1, 2)) * zoom + (_LEFT, _TOP)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's DejaVu, found without importing it; Pillow's own font lacks µ and accents."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def write_overlay(scan: Scan, record: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial:
        draw_overlay(scan, record).save(partial, quality=92, subsampling=0)


def draw_overlay(scan: Scan, record: dict[str, Any], longest: int = _LONGEST) -> Image.Image:
    frame = _Frame(scan.shape, _picture_size(scan, longest))
    width, height = frame.size
    size = _LEFT + max(width, _SHORTEST) + _RIGHT, _TOP + height + _BOTTOM
    picture = Image.new("RGB", size, PAPER)
    picture.paste(Image.fromarray(display(scan, frame.size)), (_LEFT, _TOP))
    draw = ImageDraw.Draw(picture, "RGBA")
    for weld in record.get("weld_axes", []):
        _draw_inspected_band(draw, frame, weld)
    for gap in record["uninspected"]:
        fill, edge = (
            ((*GAP_COLOUR, 45), None) if gap["dead_zone"] else ((*GAP_COLOUR, 110), GAP_COLOUR)
        )
        draw.rectangle(frame.place(gap["box"]).ravel().tolist(), fill, edge)
    for view in record["also_seen"]:
        colour = GEOMETRY_COLOUR if view["class"] == GEOMETRY else FLAW_COLOUR
        draw.rectangle(frame.place(view["box"]).ravel().tolist(), outline=(*colour, 130))
    for indication in record["indications"]:
        _draw_indication(draw, frame, indication, captioned=len(record["indications"]) <= 25)
    _draw_axes(draw, frame, scan)
    title = " ".join(f"{Path(record['file']).name} · {scan.name} · {scan.modality}".split())
    draw.text((_LEFT, 10), title.encode(errors="replace").decode(), INK, font(17))
    draw.text((_LEFT, 36), _summary(record), INK if record["assessed"] else GAP_COLOUR, font(14))
    return picture


def _picture_size(scan: Scan, longest: int) -> tuple[int, int]:
    rows, columns = scan.shape
    if scan.modality != "rt":
        return min(max(columns, _ULTRASOUND[0]), longest), _ULTRASOUND[1]
    side = max(rows, columns)
    # Shrinking by a whole number is several times quicker.
    zoom = 1 / math.ceil(side / longest) if side > _SHORTEST else min(_SHORTEST, longest) / side
    return max(1, round(columns * zoom)), max(1, round(rows * zoom))


def _summary(record: dict[str, Any]) -> str:
    if not record["assessed"]:
        return f"NOT ASSESSED. {' '.join(record['reasons'])}"
    count = sum(k["class"] != GEOMETRY for k in record["indications"])
    noun = "indication" if count == 1 else "indications"
    sentences = [f"{count or 'No'} {noun} proposed, for an inspector's review."]
    if record["also_seen"]:
        sentences.append("Thin boxes: echoes that are listed where they are strongest.")
    if any(weld["has_bead"] and weld["inspected_width_px"] for weld in record.get("weld_axes", [])):
        sentences.append("Green: the band that was inspected.")
    if record["uninspected"]:
        sentences.append("Yellow: not inspected.")
    return " ".join(sentences + record.get("notes", []))


def _draw_inspected_band(draw: ImageDraw.ImageDraw, frame: _Frame, weld: dict[str, Any]) -> None:
    if weld["has_bead"] and weld["inspected_width_px"]:
        axis = WeldAxis(np.array(weld["centreline"]), weld["width_px"])
        band = axis.band(0, axis.end_px, weld["inspected_width_px"] / 2).clip(0, frame.shape[::-1])
        draw.line(frame.place([*band, band[0]]).ravel().tolist(), BAND_COLOUR)


def _draw_indication(
    draw: ImageDraw.ImageDraw, frame: _Frame, indication: dict[str, Any], *, captioned: bool
) -> None:
    colour = GEOMETRY_COLOUR if indication["class"] == GEOMETRY else FLAW_COLOUR
    (x0, y0), (x1, y1) = frame.place(indication["box"])
    if max(x1 - x0, y1 - y0) < 16:
        # An outline this small would hide what it marks.
        draw.ellipse([x0 - 7, y0 - 7, x1 + 7, y1 + 7], outline=colour, width=2)
    else:
        points = frame.place([*indication["outline"], indication["outline"][0]])
        draw.line(points.ravel().tolist(), colour, 2 if min(x1 - x0, y1 - y0) > 16 else 1)
    text = " ".join(f"{indication['number']} {indication['class'] * captioned}".split())
    left = min(x0 + 2, _LEFT + frame.size[0] - draw.textlength(text, font(14)))
    top = y0 - 26 if y0 > _TOP + 26 else y1 + 8
    draw.text((left, top), text, colour, font(14), stroke_width=2, stroke_fill=PAPER)


def _draw_axes(draw: ImageDraw.ImageDraw, frame: _Frame, scan: Scan) -> None:
    width, height = frame.size
    small, bottom = font(13), _TOP + height
    for share, text in ticks(scan.columns, scan.shape[1], width / 90):
        x = _LEFT + share * width
        draw.line([x, bottom, x, bottom + 5], INK)
        draw.text((x, bottom + 8), text, INK, small, anchor="ma")
    for share, text in ticks(scan.rows, scan.shape[0], height / 60):
        y = _TOP + share * height
        draw.line([_LEFT - 5, y, _LEFT, y], INK)
        draw.text((_LEFT - 8, y), text, INK, small, anchor="rm")
    across = "position, mm" if scan.columns else "pixels (no scale is known)"
    draw.text((_LEFT + width / 2, bottom + 30), across, INK, small, anchor="ma")
    draw.text((8, _TOP - 24), scan.rows.unit if scan.rows else "pixels", INK, small)


def ticks(axis: Axis | None, count: int, room: float) -> list[tuple[float, str]]:
    """Round values along an axis, each with its share of the way along."""
    axis = axis or Axis.of_pixels(1)
    low, high = axis.edge(0), axis.edge(count)
    least = (high - low) / max(room, 1)
    decade = 10 ** math.floor(math.log10(least))
    step = next(decade * k for k in (1, 2, 5, 10) if decade * k >= least)
    values = (step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [((value - low) / (high - low), f"{value:g}") for value in values]
