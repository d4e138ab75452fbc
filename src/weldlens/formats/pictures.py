"""PNG, JPEG and BMP, at full bit depth and turned as their EXIF tag says."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from weldlens.core.scan import (
    MAX_SAMPLES,
    Axis,
    Scan,
    check_packing,
    check_size,
)
from weldlens.formats.arrays import make_scan, to_grey
from weldlens.formats.setup import scan_fields

# Pillow's own limit would refuse a long film; `check_size` takes its place.
Image.MAX_IMAGE_PIXELS = MAX_SAMPLES

# What editors and screenshots write when they know nothing of the scale.
_PLACEHOLDER_DPI = (72, 96, 120, 144)
_LOWEST_DPI = 26
SETUP_KEY = "weldlens"
"""The PNG text chunk in which a simulated or implanted scan says how it was taken."""


def open_picture(path: Path) -> Image.Image:
    image = Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF"))
    check_size(*image.size)
    return image


def read_picture(path: Path) -> Iterator[Scan]:
    with open_picture(path) as image:
        check_packing(image.width * image.height * len(image.getbands()), path.stat().st_size)
        if image.format == "PNG":
            # Pillow cuts 16-bit colour and alpha PNGs to 8 bits.
            from imagecodecs import png_decode

            pixels = to_grey(png_decode(path.read_bytes()))
        else:
            image.draft("L", image.size)
            pixels = np.asarray(image if image.mode == "L" else image.convert("L"))
        # A JPEG's density is a print setting far more often than a film's scale.
        dpi = image.info.get("dpi", (0, 0)) if image.format == "PNG" else (0, 0)
        turn, setup = orientation(image), image.info.get(SETUP_KEY)
    scale = scale_from_dpi(*(dpi[::-1] if turn > 4 else dpi))
    known = scan_fields(json.loads(setup), pixels.shape[1]) if setup else scale
    yield make_scan("image", upright(pixels, turn), **known)


def orientation(image: Image.Image) -> int:
    # The base class's method, because PNG's own decodes the whole image to look for late tags.
    return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))


def upright(pixels: np.ndarray, turn: int) -> np.ndarray:
    """Apply a TIFF or EXIF orientation, 1 to 8."""
    if turn in (5, 6, 7, 8):
        pixels = pixels.T
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]


def scale_from_dpi(x_dpi: float, y_dpi: float) -> dict[str, Any]:
    """The `Scan` fields that a resolution tag gives; none if it is a placeholder."""
    for dpi in (x_dpi, y_dpi):
        if not dpi >= _LOWEST_DPI or any(abs(dpi - usual) < 0.5 for usual in _PLACEHOLDER_DPI):
            return {}
    return {
        "columns": Axis.of_pixels(25.4 / x_dpi),
        "rows": Axis.of_pixels(25.4 / y_dpi),
        "scale_source": "resolution tag",
    }
