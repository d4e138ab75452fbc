"""DICOM and DICONDE (ASTM E2339), one scan a frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, iter_pixels
from pydicom.pixels.utils import pixel_dtype

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Axis, Scan, check_count, check_packing, check_size
from weldlens.formats.arrays import invert, make_scan, to_grey

_RADIOGRAPHIC = {"CR", "DX", "RG", "RF", "XA", "DR"}
# In order of trust. The last two are measured at the detector, so magnification inflates sizes.
_SPACINGS = {
    "PixelSpacing": "DICOM pixel spacing",
    "ImagerPixelSpacing": "DICOM imager pixel spacing (at the detector)",
    "NominalScannedPixelSpacing": "DICOM scanned pixel spacing (on the film)",
}


def read_dicom(path: Path) -> Iterator[Scan]:
    header = pydicom.dcmread(path, defer_size="64 KB")
    if not any(key in header for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise WeldlensError("holds no image, or is cut off. Copy or export it again.")
    check_size(header.Rows, header.Columns)
    frames = int(header.get("NumberOfFrames") or 1)
    check_count(frames)
    check_packing(frames * header.Rows * header.Columns, path.stat().st_size)
    known = _scale(header) | {"modality": "rt" if header.get("Modality") in _RADIOGRAPHIC else None}
    known["value_range"] = _value_range(header)
    # Only the data set's own reader inflates a deflated file; from the path, frames stream.
    source = header if header.file_meta.TransferSyntaxUID.is_deflated else path
    read = 0
    for read, pixels in enumerate(iter_pixels(source), start=1):
        name = f"frame {read}" if frames > 1 else "image"
        yield make_scan(name, _as_displayed(pixels, header), **known)
    if read < frames:
        raise WeldlensError(f"is cut off after {read} of {frames} frames. Export it again.")


def _as_displayed(pixels: np.ndarray, header: pydicom.Dataset) -> np.ndarray:
    """Rescaled, and inverted once so that higher is brighter. No display window is applied."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, header)
    pixels = to_grey(pixels)
    bits = header.get("BitsStored", 0)
    if "ModalityLUTSequence" in header:
        pixels, bits = apply_modality_lut(pixels, header), 16
        pixels = pixels.astype(np.uint16)
    else:
        # By hand, because `apply_modality_lut` makes a float64 copy even of an identity rescale.
        slope = float(header.get("RescaleSlope") or 1)
        intercept = float(header.get("RescaleIntercept") or 0)
        if (slope, intercept) != (1, 0):
            pixels = pixels * np.float32(slope)
            pixels += intercept
    # MONOCHROME1 is meant to come with the shape INVERSE: the two say the same thing.
    negative = (
        header.PhotometricInterpretation == "MONOCHROME1"
        or header.get("PresentationLUTShape") == "INVERSE"
    )
    return invert(pixels, bits) if negative else pixels


def _value_range(header: pydicom.Dataset) -> tuple[float, float] | None:
    """What the lowest and the highest stored value become on the way to the scan."""
    if "PixelData" not in header or header.get("SamplesPerPixel", 1) > 1:
        return None
    bits, is_signed = header.BitsStored, header.get("PixelRepresentation") == 1
    ends = np.array([[0, 2**bits - 1]]) - is_signed * 2 ** (bits - 1)
    shown = _as_displayed(ends.astype(pixel_dtype(header)), header)
    return float(shown.min()), float(shown.max())


def _scale(header: pydicom.Dataset) -> dict[str, Any]:
    for keyword, source in _SPACINGS.items():
        if header.get(keyword):
            row_mm, column_mm = map(float, header[keyword].value)
            if row_mm > 0 and column_mm > 0:
                rows, columns = Axis.of_pixels(row_mm), Axis.of_pixels(column_mm)
                return {"rows": rows, "columns": columns, "scale_source": source}
    return {}
