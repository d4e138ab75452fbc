"""Close-ups of a detector's errors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from weldlens.core.files import replacing
from weldlens.core.indication import Box
from weldlens.reporting.display import resized, windowed
from weldlens.reporting.overlay import INK, PAPER, font

_COLUMNS, _SIDE, _MARGIN, _CAPTION = 6, 230, 12, 34


@dataclass(frozen=True)
class CloseUp:
    data: np.ndarray
    focus: Box | None
    caption: str
    labels: list[Box]
    calls: list[Box]


def write_gallery(cases: Iterable[CloseUp], count: int, heading: str, path: Path) -> None:
    across, down = _SIDE + _MARGIN, _SIDE + _MARGIN + _CAPTION
    size = _MARGIN + across * _COLUMNS, 44 + down * math.ceil(count / _COLUMNS)
    sheet = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(sheet)
    draw.text((_MARGIN, _MARGIN), f"{heading}. Labels are green and calls red.", INK, font(17))
    for index, case in enumerate(cases):
        x, y = _MARGIN + across * (index % _COLUMNS), 44 + down * (index // _COLUMNS)
        caption = "\n".join(line[-32:] for line in case.caption.splitlines())
        draw.text((x, y), caption.encode(errors="replace").decode(), INK, font(12))
        sheet.paste(_close_up(case), (x, y + _CAPTION))
    with replacing(path) as partial:
        sheet.save(partial, compress_level=1)


def _close_up(case: CloseUp) -> Image.Image:
    height, width = case.data.shape
    box = case.focus or (0, 0, width, height)
    side = max(1.6 * (box[2] - box[0]), 1.6 * (box[3] - box[1]), 160)
    across, down = min(round(side), width), min(round(side), height)
    x = int(np.clip((box[0] + box[2] - across) / 2, 0, width - across))
    y = int(np.clip((box[1] + box[3] - down) / 2, 0, height - down))
    zoom = _SIDE / max(across, down)
    size = math.ceil(across * zoom - 1e-6), math.ceil(down * zoom - 1e-6)
    crop = windowed(resized(case.data[y : y + down, x : x + across], size))
    picture = Image.fromarray(crop).convert("RGB")
    for boxes, colour in ((case.labels, "lime"), (case.calls, "red")):
        for corners in boxes:
            placed = (np.subtract(corners, (x, y, x, y)) * zoom).tolist()
            ImageDraw.Draw(picture).rectangle(placed, outline=colour)
    return picture
