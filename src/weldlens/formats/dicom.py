"""DICOM and DICONDE (ASTM E2339), one scan a frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, as_pixel_options
from pydicom.pixels.utils import get_expected_length

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan, check_count, check_packing, check_size
from weldlens.formats.arrays import invert, make_scan, to_grey
from weldlens.formats.dicom_codecs import decoder_for
from weldlens.formats.dicom_facts import FrameFacts, dicom_scale

_RADIOGRAPHIC = {"CR", "DX", "RG", "RF", "XA", "DR"}
_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_SYNTAXES_BY_ENCODING: dict[tuple[bool | None, bool | None], uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
"""For a bare data set, which names none: by whether it is implicit, and little-endian."""


def read_dicom(path: Path) -> Iterator[Scan]:
    header = pydicom.dcmread(path, defer_size="64 KB", force=True)
    keyword = next((keyword for keyword in _PIXEL_KEYWORDS if keyword in header), None)
    if keyword is None:
        raise WeldlensError("holds no image, or is cut off. Copy or export it again.")
    check_size(header.Rows, header.Columns)
    syntax = (
        header.file_meta.get("TransferSyntaxUID") or _SYNTAXES_BY_ENCODING[header.original_encoding]
    )
    element: Any = header.get_item(keyword, keep_deferred=True)
    frames = _frame_count(header, None if syntax.is_encapsulated else element.length)
    check_count(frames)
    check_packing(frames * header.Rows * header.Columns, path.stat().st_size)
    options = as_pixel_options(
        header, number_of_frames=frames, pixel_keyword=keyword, pixel_vr=element.VR
    )
    if spare_bits := _spare_low_bits(header):
        options["bits_stored"] += spare_bits

    read = 0
    with path.open("rb") as file:
        # Frames are read one at a time. pydicom has inflated a deflated file into its buffer.
        stream: Any = header.buffer if syntax.is_deflated else file
        stream.seek(element.value_tell)
        for read, (pixels, _) in enumerate(decoder_for(syntax).iter_array(stream, **options), 1):
            if spare_bits:
                pixels = _shifted_down(pixels, header.BitsStored, spare_bits)
            name = f"frame {read}" if max(frames, read) > 1 else "image"
            yield _scan(name, pixels, header, FrameFacts.of(header, read - 1))
    if read < frames:
        raise WeldlensError(f"is cut off after {read} of {frames} frames. Export it again.")


def _frame_count(header: pydicom.Dataset, uncompressed_bytes: int | None) -> int:
    """Some files hold more frames than they declare."""
    declared = int(header.get("NumberOfFrames") or 1)
    if uncompressed_bytes is None:
        return declared
    expected_bytes = get_expected_length(header)
    if uncompressed_bytes < expected_bytes:
        raise WeldlensError(
            f"holds {uncompressed_bytes:,} of {expected_bytes:,} bytes of pixels. Export it again."
        )
    return declared * uncompressed_bytes // expected_bytes


def _spare_low_bits(header: pydicom.Dataset) -> int:
    """Older editions let the stored bits lie anywhere in a sample. pydicom ignores High Bit."""
    high_bit = header.get("HighBit")
    if high_bit and header.BitsStored <= high_bit < header.BitsAllocated:
        return high_bit + 1 - header.BitsStored
    return 0


def _shifted_down(pixels: np.ndarray, bits: int, spare_bits: int) -> np.ndarray:
    """Unless they plainly are at the low end already, as a codec or a careless writer leaves them."""
    lowest = -(2 ** (bits - 1)) if pixels.dtype.kind == "i" else 0
    fits_low = lowest <= pixels.min() and pixels.max() < lowest + 2**bits
    if fits_low and (pixels & (2**spare_bits - 1)).any():
        return pixels
    return pixels >> spare_bits


def _scan(name: str, pixels: np.ndarray, header: pydicom.Dataset, frame: FrameFacts) -> Scan:
    known = dicom_scale(frame)
    if header.get("Modality") in _RADIOGRAPHIC:
        known["modality"] = "rt"
    # A part of several thicknesses does not say which is at the weld.
    if len(thicknesses := set(frame.sizes("MaterialThickness"))) == 1:
        known["thickness_mm"] = thicknesses.pop()
    if header.PhotometricInterpretation.startswith("MONOCHROME") and pixels.dtype.kind != "f":
        # What the lowest and the highest stored value become on the way to the scan.
        bits, is_signed = header.BitsStored, pixels.dtype.kind == "i"
        ends = np.array([[0, 2**bits - 1]]) - is_signed * 2 ** (bits - 1)
        shown = _as_displayed(ends.astype(pixels.dtype), header, frame)
        known["value_range"] = float(shown.min()), float(shown.max())
    return make_scan(name, _as_displayed(pixels, header, frame), **known)


def _as_displayed(pixels: np.ndarray, header: pydicom.Dataset, frame: FrameFacts) -> np.ndarray:
    """Rescaled, and inverted once so that higher is brighter. No display window is applied."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, header)
    pixels = to_grey(pixels)
    bits = header.get("BitsStored", 0)
    if header.get("ModalityLUTSequence"):
        pixels, bits = apply_modality_lut(pixels, header), 16
        pixels = pixels.astype(np.uint16)
    else:
        # By hand, because `apply_modality_lut` makes a float64 copy even of an identity rescale.
        slope = float(next(iter(frame.values("RescaleSlope")), 1)) or 1
        intercept = float(next(iter(frame.values("RescaleIntercept")), 0))
        if (slope, intercept) != (1, 0):
            pixels = pixels * np.float32(slope)
            pixels += intercept
    # MONOCHROME1 is meant to come with the shape INVERSE: the two say the same thing.
    negative = (
        header.PhotometricInterpretation == "MONOCHROME1"
        or header.get("PresentationLUTShape") == "INVERSE"
    )
    return invert(pixels, bits) if negative else pixels
