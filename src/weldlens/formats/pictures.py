"""PNG, JPEG and BMP, at full bit depth and turned as their EXIF tag says."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from weldlens.core.scan import MAX_SAMPLES, Scan, check_packing, check_size
from weldlens.formats.arrays import make_scan, to_grey
from weldlens.formats.scales import scale_from_dpi
from weldlens.formats.setup import scan_fields

# Pillow's own limit would refuse a long film; `check_size` takes its place.
Image.MAX_IMAGE_PIXELS = MAX_SAMPLES

SETUP_KEY = "weldlens"
"""The PNG text chunk in which a simulated or implanted scan says how it was taken."""


def open_picture(path: Path) -> Image.Image:
    image = Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF"))
    check_size(*image.size)
    return image


def read_picture(path: Path) -> Iterator[Scan]:
    with open_picture(path) as image:
        if image.format == "TIFF":
            # Under a picture's name. Pillow would give only its first page, clipped to 8 bits.
            from weldlens.formats.tiff import read_tiff

            yield from read_tiff(path)
            return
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
        x_dpi, y_dpi = dpi[::-1] if turn > 4 else dpi
        scale = scale_from_dpi(x_dpi, y_dpi, software=image.info.get("Software"))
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
