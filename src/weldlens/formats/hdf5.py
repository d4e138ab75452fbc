"""Reading HDF5 from a file that may be damaged, or made to mislead."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.formats.tables import parse_json

_MAX_JSON_BYTES = 100_000_000
_BLOCK_BYTES = 120_000_000


def read_json_dataset(stored: h5py.Dataset) -> Any:
    offset = stored.id.get_offset()
    size = _heaped_size(stored, offset) if stored.dtype.kind == "O" and offset else stored.nbytes
    if size > _MAX_JSON_BYTES:
        raise WeldlensError(f"declares {size:,} bytes of JSON; the limit is {_MAX_JSON_BYTES:,}.")
    return parse_json(stored[()])


def _heaped_size(stored: h5py.Dataset, offset: int) -> int:
    """Of a variable-length string. HDF5 never returns from a heap whose free space is of size 0."""
    with Path(stored.file.filename).open("rb") as stream:
        stream.seek(offset)
        size, address = struct.unpack("<IQ", stream.read(12))
        stream.seek(place := address + stored.file.userblock_size)
        end, place = place + struct.unpack("<8xQ", stream.read(16))[0], place + 16
        while place + 16 <= end:
            stream.seek(place)
            index, length = struct.unpack("<H6xQ", stream.read(16))
            step = 16 + -(length // -8) * 8 if index else length
            if not 0 < step <= end - place:
                raise WeldlensError("has a damaged HDF5 heap. Copy or export it again.")
            place += step
    return size


def refuse_outside_data(file: h5py.File) -> None:
    """HDF5 can point into other files, and reads a missing one as zeros."""
    links: list[tuple[str, Any]] = []
    file.visititems_links(lambda name, link: links.append((name, link)))
    for name, link in links:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        stored_outside = isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)
        if stored_outside or isinstance(link, h5py.ExternalLink):
            raise WeldlensError(f'"{name}" refers to another file. Export it as a single file.')


def read_lines(
    amplitude: h5py.Dataset, along: int = 0
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each line of A-scans along one axis, with its index on the others, time apart.

    Lines that share compressed chunks are read together, as memory allows.
    """
    if amplitude.ndim == 2:
        yield (), amplitude[()]
        return
    *outer, inner = (axis for axis in range(amplitude.ndim - 1) if axis != along)
    each = amplitude.shape[along] * amplitude.shape[-1] * amplitude.dtype.itemsize
    count = min(max(_BLOCK_BYTES // each, 1), amplitude.chunks[inner] if amplitude.chunks else 8)
    for index in np.ndindex(*(amplitude.shape[axis] for axis in outer)):
        for start in range(0, amplitude.shape[inner], count):
            wanted: list[slice | int] = [*index, slice(start, start + count)]
            wanted.insert(along, slice(None))
            block = amplitude[tuple(wanted)]
            lines = block if inner < along else block.swapaxes(0, 1)
            yield from (((*index, start + number), line) for number, line in enumerate(lines))
