"""Evident `.nde`, versions 3 and 4: one scan per group, index line and beam.

The layout follows Evident's NDE Open File Format schemas. The file's units are SI.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import (
    AmplitudeScale,
    Axis,
    Scan,
    check_count,
    check_packing,
    check_size,
)
from weldlens.formats.arrays import make_scan
from weldlens.formats.hdf5 import read_json_dataset, read_lines, refuse_outside_data
from weldlens.formats.nde_beams import NdeGroup, beam_of
from weldlens.formats.nde_parts import Json, by_id, part_fields

_OFFSET_KEYS = {"UCoordinate": "uCoordinateOffset", "VCoordinate": "vCoordinateOffset"}


def read_nde(path: Path) -> Iterator[Scan]:
    with h5py.File(path, "r") as file:
        refuse_outside_data(file)
        place = next((name for name in ("Public/Setup", "Domain/Setup") if name in file), None)
        if place is None:
            raise WeldlensError("is HDF5, but has no Setup of an Evident .nde file.")
        setup = read_json_dataset(file[place])
        describe = {"3": _version_3, "4": _version_4}.get(setup["version"].split(".")[0])
        if describe is None:
            raise WeldlensError(f"is .nde version {setup['version']}; weldlens reads 3.x and 4.x.")
        unread = []
        for entry in setup["groups"]:
            if group := describe(entry, setup):
                yield from _scans(file, group, setup)
            else:
                unread.append(_name(entry))
        if unread:
            raise WeldlensError(
                f"{', '.join(unread)} not inspected: weldlens reads A-scans of formed beams, "
                "not TFM, FMC, C-scan-only or eddy current groups."
            )


def _name(entry: Json) -> str:
    return str(entry.get("name") or f"group {entry['id']}")


def _version_3(entry: Json, setup: Json) -> NdeGroup | None:
    ascan = entry.get("dataset", {}).get("ascan", {})
    process = entry.get("ut") or entry.get("paut")
    if not (process and "amplitude" in ascan):
        return None
    value = ascan["amplitude"]["dataValue"]
    scale = ascan["amplitude"]["dataSampling"] | {"unitMin": value["min"], "unitMax": value["max"]}
    mapping = by_id(setup.get("dataEncodings", []), process.get("dataEncodingId"))
    amplitude = ascan["amplitude"] | {"dataValue": scale}
    process = {"refractedAngle": ascan.get("refractedAngle")} | process
    return NdeGroup(
        _name(entry),
        amplitude,
        ascan.get("status"),
        process,
        mapping.get("discreteGrid", {}),
        process.get("softwareProcess", {}).get("gain", 0),
        process.get("softwareProcess", {}).get("tcg"),
    )


def _version_4(entry: Json, setup: Json) -> NdeGroup | None:
    # Reversed, so that the first of a class wins.
    datasets = {item.get("dataClass"): item for item in reversed(entry.get("datasets", []))}
    for step in entry.get("processes", []):
        process = step.get("ultrasonicConventional") or step.get("ultrasonicPhasedArray")
        if process and "AScanAmplitude" in datasets:
            mapping = by_id(setup.get("dataMappings", []), step.get("dataMappingId"))
            return NdeGroup(
                _name(entry),
                datasets["AScanAmplitude"],
                datasets.get("AScanStatus"),
                process,
                mapping | mapping.get("discreteGrid", {}),
                sum(done.get("gain", 0) for done in entry["processes"]),
                next(
                    filter(None, (done.get("ultrasonicTcg") for done in entry["processes"])), None
                ),
            )
    return None


def _scans(file: h5py.File, group: NdeGroup, setup: Json) -> Iterator[Scan]:
    *axes, time = group.amplitude["dimensions"]
    amplitude = file[group.amplitude["path"]]
    if time["axis"] != "Ultrasound" or amplitude.ndim != len(axes) + 1:
        raise WeldlensError(f"{group.name}: Setup does not describe its {amplitude.shape} array.")
    # Unencoded scans are circular buffers, and their columns are moments rather than places.
    grid: Json = next(iter(group.mapping.get("dimensions", [])), {})
    first = axes[0].get("lastCellRewrited", grid.get("lastCellRewrited"))
    order = _reading_order(group, amplitude.shape, is_encoded=first is None)
    travel, *across = (axes[number] for number in order)
    positions, *sizes = (amplitude.shape[number] for number in order)
    check_size(positions, amplitude.shape[-1])
    check_size(*amplitude.shape[:-1])
    check_count(math.prod(sizes))
    check_packing(amplitude.nbytes, amplitude.id.get_storage_size())
    valid, saturated = (
        flags.transpose(order) for flags in _status(file, group, amplitude.shape[:-1])
    )
    specimen = by_id(setup.get("specimens", []), group.mapping.get("specimenId"))
    value = group.amplitude["dataValue"]
    is_encoded = first is None and _is_in_metres(travel) and "allCycle" not in group.mapping
    for index, samples in read_lines(amplitude, along=order[0]):
        entry = _beam_entry(group, across, index)
        beam = beam_of(group, entry, setup, _line_m("VCoordinate", entry, across, index))
        start_s = entry.get("ultrasoundOffset", time.get("offset", entry.get("ascanStart", 0)))
        start_m = travel.get("offset", 0) + entry.get(_OFFSET_KEYS.get(travel["axis"], ""), 0)
        # U runs along the weld.
        if travel["axis"] == "VCoordinate":
            line_m = _line_m("UCoordinate", entry, across, index)
            line_mm = line_m * 1e3 if line_m is not None and is_encoded else None
            beam = replace(beam, crosses_weld=True, crosses_at_mm=line_mm, exit_mm=None)
        line: tuple[slice | int, ...] = (slice(None), *index)
        yield make_scan(
            _scan_name(group.name, across, index, sizes),
            (np.roll(samples, -first, axis=0) if first else samples).T,
            modality="tofd" if "tofd" in group.process else "pulse-echo",
            rows=Axis(time["resolution"] * 1e6, start_s * 1e6, "µs"),
            columns=Axis(travel["resolution"] * 1e3, start_m * 1e3) if is_encoded else None,
            scale_source="encoder" if is_encoded else None,
            beam=beam,
            amplitude=_amplitude_scale(value),
            value_range=(float(value["min"]), float(value["max"])),
            valid=np.roll(valid[line], -(first or 0)),
            saturated=np.roll(saturated[line], -(first or 0)),
            **part_fields(specimen, group.mapping, beam),
        )


def _is_in_metres(axis: Json) -> bool:
    return axis["axis"] in _OFFSET_KEYS and axis.get("unit", "Meter") == "Meter"


def _reading_order(group: NdeGroup, shape: tuple[int, ...], *, is_encoded: bool) -> list[int]:
    """Of the axes before time. The first gives a scan's columns.

    A pulse-echo raster is read in lines along U, whichever way the probe travelled. Only then does an
    echo have a length, and a bead a steady sound path.
    """
    names = [axis["axis"] for axis in group.amplitude["dimensions"]]
    order = list(range(len(shape) - 1))
    is_raster_along_v = names[:2] == ["VCoordinate", "UCoordinate"] and shape[1] > 1
    if is_raster_along_v and is_encoded and "tofd" not in group.process:
        order[:2] = 1, 0
    return order


def _status(file: h5py.File, group: NdeGroup, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Which A-scans hold usable data and which saturate. Each file declares its own bits."""
    if group.status is None:
        return np.ones(shape, bool), np.zeros(shape, bool)
    stored, bits = file[group.status["path"]], group.status["dataValue"]
    if stored.shape != shape:
        raise WeldlensError(f"{group.name}: has {stored.shape} statuses for {shape} A-scans.")
    status = stored[()]
    valid = (status & bits["hasData"] > 0) & (status & bits.get("noSynchro", 0) == 0)
    return valid, status & bits.get("saturated", 0) > 0


def _beam_entry(group: NdeGroup, across: list[Json], index: tuple[int, ...]) -> Json:
    """The process's settings, overridden by the beam's own."""
    laws = group.process.get("beams") or [{}]
    number = index[-1] if index and index[-1] < len(laws) else 0
    own = across[-1]["beams"][index[-1]] if across and across[-1]["axis"] == "Beam" else {}
    return group.process | laws[number] | own


def _scan_name(name: str, across: list[Json], index: tuple[int, ...], sizes: list[int]) -> str:
    for dimension, number, size in zip(across, index, sizes, strict=True):
        if size > 1:
            name += f" {'beam' if dimension['axis'] == 'Beam' else 'line'} {number + 1}"
    return name


def _line_m(name: str, beam: Json, across: list[Json], index: tuple[int, ...]) -> float | None:
    """Where on this axis the beam enters: its own offset, and its line's. V is from the weld's centreline."""
    own = beam.get(_OFFSET_KEYS[name])
    for axis, number in zip(across, index, strict=True):
        # One line with no offset does not say where the centreline is. Any U will do as a zero.
        is_told = "offset" in axis or own is not None or axis.get("quantity", 1) > 1
        if axis["axis"] == name and (is_told or name == "UCoordinate"):
            return axis.get("offset", 0) + number * axis["resolution"] + (own or 0)
    return own


def _amplitude_scale(value: Json) -> AmplitudeScale:
    per_count = (value["unitMax"] - value["unitMin"]) / (value["max"] - value["min"])
    return AmplitudeScale(value["min"] - value["unitMin"] / per_count, per_count)
