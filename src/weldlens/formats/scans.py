"""Open any supported scan file."""

import re
import stat
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path

from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import file_hash
from weldlens.core.scan import Acquisition, Scan

# Readers are named, not imported: each brings a library that the others should not wait for.
_READERS = {
    "an Evident .nde file": ("nde", "read_nde", (".nde",)),
    "DICOM": ("dicom", "read_dicom", (".dcm", ".dicom", ".diconde", ".dcn")),
    "TIFF": ("tiff", "read_tiff", (".tif", ".tiff", ".btf", ".tf8")),
    "a picture": ("pictures", "read_picture", (".png", ".jpg", ".jpeg", ".bmp")),
    "a NumPy array": ("arrays", "read_npy", (".npy",)),
    "ML-NDT frames": ("mlndt", "read_bins", (".bins",)),
}
_KINDS = {suffix: kind for kind, (*_, suffixes) in _READERS.items() for suffix in suffixes}
# The mark after a preamble, or else a bare data set's first element, of group 2 or 8.
_DICOM_START = re.compile(
    rb""".{128}DICM
    | [\x02\x08]\0 \0\0 (UL|\x04\0\0\0)
    | [\x02\x08]\0 [\x01\x02\x05\x08\x12\x16]\0 (OB|UI|CS|DA|[\0-\x40]\0\0\0[ -~]{2})
    | \0\x08\0 [\0-\x16] (UL|UI|CS|DA)""",
    re.DOTALL | re.VERBOSE,
)


def _kind(path: Path) -> str | None:
    if kind := _KINDS.get(path.suffix.lower()):
        return kind
    if not path.is_file() or path.name.upper() == "DICOMDIR":
        return None
    # DICOM files often have no extension.
    with path.open("rb") as stream:
        return "DICOM" if _DICOM_START.match(stream.read(132)) else None


def is_scan_file(path: Path) -> bool:
    try:
        return _kind(path) is not None
    except OSError:
        return True  # It may be one: reading it will report the error.


def check_is_file(path: Path, name: str | None = None) -> None:
    """Raise an error that says what is at `path` instead. It starts with `name`, if one is given."""
    name = name or path.name
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        what = "is a link that leads nowhere" if path.is_symlink() else "no such file or folder"
        raise WeldlensError(f"{name}: {what} ({path}).") from None
    except OSError as error:
        raise WeldlensError(f"{name}: cannot be opened ({path}: {error.strerror}).") from error
    if stat.S_ISDIR(mode):
        raise WeldlensError(
            f"{name}: is a folder whose files could not be listed ({path}). Check its permissions."
        )
    if not stat.S_ISREG(mode):
        raise WeldlensError(f"{name}: is not an ordinary file ({path}).")


def read_scans(path: Path) -> Iterator[Scan]:
    """The file's scans, one at a time. Any damage raises `WeldlensError`."""
    check_is_file(path)
    with reading(path, "a scan"):
        kind = _kind(path)
    if kind is None:
        raise WeldlensError(f"{path.name}: not a scan. weldlens reads {', '.join(_KINDS)}.")
    module, function, _ = _READERS[kind]
    reader = getattr(import_module(f"weldlens.formats.{module}"), function)
    with reading(path, kind):
        empty = True
        for scan in reader(path):
            empty = False
            yield scan
        if empty:
            raise WeldlensError("holds no scan.")


def open_acquisition(path: Path) -> Acquisition:
    check_is_file(path)
    with reading(path, "a scan"):
        return Acquisition(path, file_hash(path), lambda: read_scans(path))


def read_sample(sample: Sample) -> Scan:
    return as_sampled(next(islice(read_scans(sample.path), sample.index, None)), sample)


def as_sampled(scan: Scan, sample: Sample) -> Scan:
    """A scan of the sample's file, with whatever else the sample knows of it."""
    return sample.set_up(scan) if sample.set_up else scan


def scan_shape(path: Path) -> tuple[int, int]:
    """Rows and columns of a file that holds one scan; from the header alone for a picture."""
    if _kind(path) == "a picture":
        from weldlens.formats.pictures import open_picture, orientation

        with reading(path, "a picture"), open_picture(path) as image:
            return image.size if orientation(image) > 4 else (image.height, image.width)
    first, *others = islice(read_scans(path), 2)
    if others:
        raise WeldlensError(
            f"{path.name}: holds several scans, and its labels do not say which they describe. "
            "Save each labelled scan as its own file."
        )
    return first.shape
