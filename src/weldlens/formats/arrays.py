"""NumPy files, and the checks that every reader's array goes through."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan, check_count, check_size


def read_npy(path: Path) -> Iterator[Scan]:
    """A 2-D array is one scan; a 3-D one is a stack of them, or a colour picture."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim == 3 and array.shape[2] in (1, 3, 4):
        array = to_grey(array)
    if array.ndim == 3:
        check_count(len(array))
        for index, frame in enumerate(array):
            yield make_scan(f"frame {index + 1}", frame)
    else:
        yield make_scan("array", array)


def make_scan(name: str, data: np.ndarray, **known: Any) -> Scan:
    """A scan whose array is 2-D, finite, and of a type that OpenCV takes without loss of depth."""
    if data.ndim != 2 or data.dtype.kind not in "buif":
        raise WeldlensError(
            f"holds {data.dtype} values of shape {data.shape}; a scan is a 2-D array of numbers."
        )
    check_size(*data.shape)
    native = data.dtype.newbyteorder("=")
    kept = native in (np.uint8, np.uint16, np.int16)
    with np.errstate(over="ignore"):
        data = np.ascontiguousarray(data, dtype=native if kept else np.float32)
    if not kept and not (finite := np.isfinite(data)).all():
        fill = np.median(data[finite]) if finite.any() else 0
        data = np.where(finite, data, np.float32(fill))
        known |= {"missing": ~finite, "valid": finite.any(axis=0) & known.get("valid", True)}
    return Scan(name, data, **known)


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Luminance at the same bit depth, from (rows, columns, channels); alpha is dropped."""
    if pixels.ndim == 2:
        return pixels
    check_size(*pixels.shape[:2])
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    grey = sum(
        pixels[..., channel] * np.float32(share)
        for channel, share in enumerate((0.299, 0.587, 0.114))
    )
    return np.asarray(grey) if pixels.dtype.kind == "f" else np.rint(grey).astype(pixels.dtype)


def invert(pixels: np.ndarray, bits: int) -> np.ndarray:
    """The negative of an image, in the same type."""
    if pixels.dtype.kind == "u":
        return pixels.dtype.type(2**bits - 1) - pixels
    return -pixels if pixels.dtype.kind == "f" else ~pixels
