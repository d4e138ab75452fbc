"""An explanation's map, drawn over the part of the scan that it explains."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from weldlens.core.files import replacing
from weldlens.core.scan import Scan
from weldlens.reporting.display import display, resized
from weldlens.reporting.overlay import INK, PAPER, font

_SIDE, _MARGIN, _HEADING = 420, 10, 34


def heat_picture(heat: np.ndarray) -> Image.Image:
    """Clear where the map is 0, so that the scan shows through."""
    levels = (heat.clip(0, 1) * 255).astype(np.uint8)
    colours = cv2.applyColorMap(levels // 2 + 110, cv2.COLORMAP_INFERNO)[..., ::-1]
    return Image.fromarray(np.dstack([colours, (0.62 * levels).astype(np.uint8)]))


def write_explanation(
    scan: Scan,
    window: tuple[slice, slice],
    heat: np.ndarray,
    caption: str,
    path: Path,
    truth: np.ndarray | None = None,
) -> None:
    """The bare scan beside the map, since colour hides a faint flaw. Labels are outlined in green."""
    rows, columns = heat.shape
    zoom = _SIDE / max(rows, columns)
    size = (
        (round(columns * zoom) or 1, round(rows * zoom) or 1)
        if scan.technique.is_radiography
        else (_SIDE, _SIDE)
    )
    part = replace(scan, data=scan.data[window], valid=None, saturated=None, missing=None)
    bare = Image.fromarray(display(part, size)).convert("RGBA")
    marked = np.array(Image.alpha_composite(bare, heat_picture(resized(heat, size))))
    if truth is not None:
        shown = (resized(truth.astype(np.float32), size) > 0.4).view(np.uint8)
        contours = cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(marked, contours, -1, (80, 255, 120, 255), 1)
    sheet = Image.new("RGB", (2 * _SIDE + 3 * _MARGIN, size[1] + _HEADING + _MARGIN), PAPER)
    sheet.paste(bare, (_MARGIN, _HEADING))
    sheet.paste(Image.fromarray(marked), (_SIDE + 2 * _MARGIN, _HEADING))
    caption = " ".join(caption.encode(errors="replace").decode().split())
    ImageDraw.Draw(sheet).text((_MARGIN, 8), caption, INK, font(15))
    with replacing(path) as partial:
        sheet.save(partial, compress_level=1)
