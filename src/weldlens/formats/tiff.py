"""TIFF: 8-bit, 16-bit and float, one scan for each plane of each page."""

import logging
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan, check_count, check_packing, check_size
from weldlens.formats.arrays import invert, make_scan, to_grey
from weldlens.formats.pictures import upright
from weldlens.formats.tiff_scale import ome_scales, tagged_scale

# It would print a page of its own about a damaged file, beside our one line.
logging.getLogger("tifffile").addHandler(logging.NullHandler())
_COLOURS = tifffile.PHOTOMETRIC
_ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)


def read_tiff(path: Path) -> Iterator[Scan]:
    with tifffile.TiffFile(path) as tiff:
        check_count(len(tiff.pages))
        pages = [page.aspage() for page in tiff.pages]
        _check_complete(tiff, pages)
        imagej, stacked = tiff.imagej_metadata or {}, _stacked(tiff)
        images = list(_images(pages, imagej, ome_scales(tiff)))
        count = sum(
            stacked.get(page.offset, 1) * page.imagedepth * len(_channels(page))
            for page, _ in images
        )
        check_count(count)
        read = 0
        for page, scale in images:
            turn = int(page.tags.valueof("Orientation", 1))
            if turn > 4 and "rows" in scale:
                scale = scale | {"rows": scale["columns"], "columns": scale["rows"]}
            for plane in _planes(page, stacked.get(page.offset, 1)):
                read += 1
                name = f"page {read}" if count > 1 else "image"
                yield make_scan(name, upright(plane, turn), **scale)
        # tifffile only logs that an ImageJ stack is cut off.
        declared = imagej.get("images", 1)
        if read < declared and pages[0].samplesperpixel * read != declared:
            raise WeldlensError(f"is cut off after {read} of {declared} images. Export it again.")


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


def _stacked(tiff: tifffile.TiffFile) -> dict[int, int]:
    """How many images lie behind one page, by its offset. ImageJ saves a stack over 4 GB so."""
    # The series of these other kinds would open the files that they name.
    if tiff.is_ome or tiff.is_micromanager or not (tiff.is_imagej or tiff.is_shaped or tiff.is_stk):
        return {}
    return {
        series.keyframe.offset: series.size // series.keyframe.size
        for series in tiff.series
        if series.is_truncated
    }


def _images(
    pages: list[tifffile.TiffPage], imagej: dict[str, Any], ome: dict[int, dict[str, Any]]
) -> Iterator[tuple[tifffile.TiffPage, dict[str, Any]]]:
    """Each page that is not a thumbnail or a mask, with its scale."""
    described: dict[str, Any] = {}
    for index, page in enumerate(pages):
        described = ome.get(index, described)
        # Smaller pages below a page are its reductions, whether or not they say so.
        below = [own.aspage() for own in page.pages or [] if own.size >= page.size]
        for own in (page, *below):
            if not (own.is_reduced or own.is_mask):
                yield own, described or tagged_scale(own, imagej)


def _channels(page: tifffile.TiffPage) -> list[int]:
    """The samples of a pixel that are each an image. Colours make one together, and alpha none."""
    if page.photometric not in (_COLOURS.MINISBLACK, _COLOURS.MINISWHITE):
        return [0]
    first_extra = page.samplesperpixel - len(page.extrasamples)
    alpha = [index for index, kind in enumerate(page.extrasamples, first_extra) if kind in _ALPHA]
    return [index for index in range(page.samplesperpixel) if index not in alpha]


def _planes(page: tifffile.TiffPage, stacked: int) -> Iterator[np.ndarray]:
    check_size(*page.shape)
    check_packing(page.nbytes, sum(page.databytecounts))
    for index in range(stacked):
        if index == 0:
            stored = page.asarray()
        else:
            stream, start = page.parent.filehandle, page.dataoffsets[0] + index * page.nbytes
            if page.dtype is None or start + page.nbytes > stream.size:
                raise WeldlensError(f"is cut off after {index} of {stacked} images. Copy it again.")
            stream.seek(start)
            stored = stream.read_array(page.parent.byteorder + page.dtype.char, page.size)
        # From (separate samples, depth, rows, columns, adjacent samples), of which one is 1.
        layers = np.moveaxis(stored.reshape(page.shaped), 0, -1)
        for layer in layers.reshape(*page.shaped[1:4], -1):
            for channel in _channels(page):
                yield _brightness(layer, channel, page)


def _brightness(pixels: np.ndarray, channel: int, page: tifffile.TiffPage) -> np.ndarray:
    """From (rows, columns, samples)."""
    colours, bits = page.photometric, page.bitspersample
    if colours == _COLOURS.PALETTE and page.colormap is not None:
        indices = pixels[..., 0].astype(np.uint8) if bits == 1 else pixels[..., 0]
        return to_grey(page.colormap.T[None])[0][indices]
    # tifffile's JPEG decoder has turned YCbCr into RGB.
    is_converted = colours == _COLOURS.YCBCR and page.compression in (6, 7, 33007, 34892)
    if colours == _COLOURS.RGB or is_converted:
        return to_grey(pixels)
    if colours == _COLOURS.SEPARATED:
        light = to_grey(invert(pixels, bits))
        if pixels.shape[2] < 4:
            return light
        black = pixels[..., 3] / np.float32(2**bits - 1)
        return (light * (1 - black)).astype(pixels.dtype)
    # The first sample of YCbCr, and of L*a*b*, is the brightness itself.
    plane = pixels[..., channel]
    return invert(plane, bits) if colours == _COLOURS.MINISWHITE else plane
