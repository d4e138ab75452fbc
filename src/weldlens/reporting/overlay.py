"""A scan with its indications, on axes in mm.

Drawn with Pillow, since importing matplotlib takes longer than inspecting a small scan.
"""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from weldlens.core.files import replacing
from weldlens.core.indication import GEOMETRY, Box, box_gap
from weldlens.core.results import FoundWeld, IndicationResult, ScanResult
from weldlens.core.scan import Axis, Scan
from weldlens.core.weld_axis import WeldAxis
from weldlens.reporting.display import display

PAPER, INK = (22, 25, 29), (215, 220, 226)
FLAW_COLOUR, GEOMETRY_COLOUR, GAP_COLOUR = (255, 96, 64), (90, 170, 255), (255, 200, 40)
BAND_COLOUR = (70, 170, 130)
_LEFT, _TOP, _RIGHT, _BOTTOM = 72, 64, 24, 56
_LINE = 17
_MOST_NAMED = 25
"""With more indications than this, captions give only their numbers."""
_LONGEST, _SHORTEST, _ULTRASOUND = 2560, 900, (1000, 620)


@dataclass(frozen=True)
class _Frame:
    """Where the scan's pixels land in the picture."""

    shape: tuple[int, int]
    size: tuple[int, int]

    def place(self, points: ArrayLike) -> np.ndarray:
        zoom = np.divide(self.size, self.shape[::-1])
        return np.asarray(points).reshape(-1, 2) * zoom + (_LEFT, _TOP)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's DejaVu, found without importing it; Pillow's own font lacks µ and accents."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def write_jpeg(picture: Image.Image, path: Path) -> None:
    with replacing(path) as partial:
        picture.save(partial, quality=92, subsampling=0)


def draw_overlay(scan: Scan, result: ScanResult, longest: int = _LONGEST) -> Image.Image:
    frame = _Frame(scan.shape, _picture_size(scan, longest))
    width, height = frame.size
    size = _LEFT + max(width, _SHORTEST) + _RIGHT, _TOP + height + _BOTTOM
    picture = Image.new("RGB", size, PAPER)
    picture.paste(Image.fromarray(display(scan, frame.size)), (_LEFT, _TOP))
    draw = ImageDraw.Draw(picture, "RGBA")
    for weld in result.weld_axes:
        _draw_inspected_band(draw, frame, weld)
    for gap in result.uninspected:
        corners = frame.place(gap.box).ravel().tolist()
        if gap.dead_zone:
            draw.rectangle(corners, (*GAP_COLOUR, 45))
        else:
            draw.rectangle(corners, (*GAP_COLOUR, 110), GAP_COLOUR)
    for echo in result.also_seen:
        corners, colour = frame.place(echo.box).ravel().tolist(), (*_colour(echo.name), 130)
        draw.rectangle(corners, outline=colour)
        draw.text((corners[0] + 2, corners[1] + 1), str(echo.number), colour, font(12))
    _draw_indications(draw, frame, result.indications)
    _draw_axes(draw, frame, scan)
    title = " ".join(f"{Path(result.file).name} · {scan.name} · {scan.modality}".split())
    draw.text((_LEFT, 10), title.encode(errors="replace").decode(), INK, font(17))
    draw.text((_LEFT, 36), _summary(result), INK if result.assessed else GAP_COLOUR, font(14))
    return picture


def _picture_size(scan: Scan, longest: int) -> tuple[int, int]:
    rows, columns = scan.shape
    if scan.technique.is_ultrasound:
        return min(max(columns, _ULTRASOUND[0]), longest), _ULTRASOUND[1]
    side = max(rows, columns)
    # Shrinking by a whole number is several times quicker.
    zoom = 1 / math.ceil(side / longest) if side > _SHORTEST else min(_SHORTEST, longest) / side
    return max(1, round(columns * zoom)), max(1, round(rows * zoom))


def _summary(result: ScanResult) -> str:
    if not result.assessed:
        return f"NOT ASSESSED. {' '.join(result.reasons)}"
    count = len(result.flaws)
    noun = "indication" if count == 1 else "indications"
    sentences = [f"{count or 'No'} {noun} proposed, for an inspector's review."]
    if result.also_seen:
        sentences.append("Thin boxes: echoes that are listed where they are strongest.")
    if any(weld.has_bead and weld.inspected_width_px for weld in result.weld_axes):
        sentences.append("Green: the band that was inspected.")
    if any(not gap.offset_mm for gap in result.uninspected):
        sentences.append("Yellow: not inspected.")
    return " ".join(sentences + result.notes)


def _colour(class_name: str) -> tuple[int, int, int]:
    return GEOMETRY_COLOUR if class_name == GEOMETRY else FLAW_COLOUR


def _draw_inspected_band(draw: ImageDraw.ImageDraw, frame: _Frame, weld: FoundWeld) -> None:
    if weld.has_bead and weld.inspected_width_px:
        axis = WeldAxis(np.array(weld.centreline), weld.width_px)
        band = axis.band(0, axis.end_px, weld.inspected_width_px / 2).clip(0, frame.shape[::-1])
        draw.line(frame.place([*band, band[0]]).ravel().tolist(), BAND_COLOUR)


def _draw_indications(
    draw: ImageDraw.ImageDraw, frame: _Frame, indications: list[IndicationResult]
) -> None:
    captions: list[Box] = []
    for found in indications:
        colour = _colour(found.name)
        (x0, y0), (x1, y1) = frame.place(found.box).tolist()
        if max(x1 - x0, y1 - y0) < 16:
            # An outline this small would hide what it marks.
            draw.ellipse([x0 - 7, y0 - 7, x1 + 7, y1 + 7], outline=colour, width=2)
        else:
            points = frame.place([*found.outline, found.outline[0]])
            draw.line(points.ravel().tolist(), colour, 2 if min(x1 - x0, y1 - y0) > 16 else 1)
        text = str(found.number)
        if len(indications) <= _MOST_NAMED:
            text = " ".join([text, *found.name.split()])
        place = _caption_place(frame, (x0, y0, x1, y1), draw.textlength(text, font(14)), captions)
        captions.append(place)
        draw.text(place[:2], text, colour, font(14), stroke_width=2, stroke_fill=PAPER)


def _caption_place(frame: _Frame, marked: Box, width: float, taken: list[Box]) -> Box:
    """The nearest place above or below that is on the scan and clear of the latest captions."""
    x0, y0, _, y1 = marked
    left = min(x0 + 2, _LEFT + frame.size[0] - width)
    tops = [top for step in range(3) for top in (y0 - 26 - step * _LINE, y1 + 8 + step * _LINE)]
    places = [(left, top, left + width, top + _LINE - 1) for top in tops if top > _TOP]
    clear = (place for place in places if all(box_gap(place, other) > 0 for other in taken[-12:]))
    return next(clear, places[0])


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


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    decade = 10 ** math.floor(math.log10(least))
    return next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= least)


def ticks(axis: Axis | None, count: int, room: float) -> list[tuple[float, str]]:
    """Round values along an axis, each with its share of the way along."""
    axis = axis or Axis.of_pixels(1)
    low, high = axis.edge(0), axis.edge(count)
    step = round_step((high - low) / max(room, 1))
    values = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [((value - low) / (high - low), f"{value:g}") for value in values]
