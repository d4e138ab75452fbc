"""TIFF: 8-bit, 16-bit and float, one scan a page."""

import logging
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan, check_count, check_packing, check_size
from weldlens.formats.arrays import invert, make_scan, to_grey
from weldlens.formats.pictures import scale_from_dpi, upright

# It would print a page of its own about a damaged file, beside our one line.
logging.getLogger("tifffile").addHandler(logging.NullHandler())
_UNITS_PER_INCH = {2: 1.0, 3: 2.54, 4: 25.4, 5: 25400.0}


def read_tiff(path: Path) -> Iterator[Scan]:
    with tifffile.TiffFile(path) as tiff:
        check_count(len(tiff.pages))
        pages = [page.aspage() for page in tiff.pages]
        _check_complete(tiff, pages)
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)]
        for index, page in enumerate(pages):
            yield _read_page(page, f"page {index + 1}" if len(pages) > 1 else "image")


def _check_complete(tiff: tifffile.TiffFile, pages: list[tifffile.TiffPage]) -> None:
    """tifffile only logs a cut-off file, and returns the pages that it could reach."""
    stream, layout = tiff.filehandle, tiff.tiff
    if pages:
        last = pages[-1]
        stream.seek(last.offset)
        (tags,) = struct.unpack(layout.tagnoformat, stream.read(layout.tagnosize))
        stream.seek(tags * layout.tagsize, 1)
        ends_cleanly = stream.read(layout.offsetsize) == bytes(layout.offsetsize)
        if ends_cleanly and all(
            offset + count <= stream.size
            for page in pages
            for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True)
        ):
            return
    raise WeldlensError(f"is cut off after {stream.size:,} bytes. Copy or export it again.")


def _read_page(page: tifffile.TiffPage, name: str) -> Scan:
    check_size(*page.shape)
    check_packing(page.nbytes, sum(page.databytecounts))
    pixels = page.asarray()
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
        pixels = to_grey(page.colormap.T[None])[0][pixels]
    elif "S" in page.axes:
        pixels = to_grey(np.moveaxis(pixels, page.axes.index("S"), -1))
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = invert(pixels, page.bitspersample)
    turn = int(page.tags.valueof("Orientation", 1))
    dpi = [value * _UNITS_PER_INCH.get(page.resolutionunit, 0) for value in page.resolution]
    return make_scan(name, upright(pixels, turn), **scale_from_dpi(*dpi[:: -1 if turn > 4 else 1]))
