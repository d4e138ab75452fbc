"""Evident `.nde`, versions 3 and 4: one scan per group, index line and beam.

The layout follows Evident's NDE Open File Format schemas. The file's units are SI.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import (
    AmplitudeScale,
    Axis,
    Beam,
    Scan,
    check_count,
    check_packing,
    check_size,
)
from weldlens.formats.arrays import make_scan
from weldlens.formats.hdf5 import read_json_dataset, read_lines, refuse_outside_data
from weldlens.formats.nde_parts import (
    aperture_mm,
    bevel_of,
    curvature_of,
    reference_percent,
    thickness_mm,
)

Json = dict[str, Any]


@dataclass(frozen=True)
class _Group:
    """What both versions say of a group, in version 4's words."""

    name: str
    amplitude: Json
    status: Json | None
    process: Json
    mapping: Json
    software_gain_db: float = 0.0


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


def _by_id(items: list[Json], wanted: int | None) -> Json:
    return next((item for item in items if item.get("id") == (wanted or 0)), {})


def _version_3(entry: Json, setup: Json) -> _Group | None:
    ascan = entry.get("dataset", {}).get("ascan", {})
    process = entry.get("ut") or entry.get("paut")
    if not (process and "amplitude" in ascan):
        return None
    value = ascan["amplitude"]["dataValue"]
    scale = ascan["amplitude"]["dataSampling"] | {"unitMin": value["min"], "unitMax": value["max"]}
    mapping = _by_id(setup.get("dataEncodings", []), process.get("dataEncodingId"))
    amplitude = ascan["amplitude"] | {"dataValue": scale}
    process = {"refractedAngle": ascan.get("refractedAngle")} | process
    return _Group(
        _name(entry),
        amplitude,
        ascan.get("status"),
        process,
        mapping.get("discreteGrid", {}),
        process.get("softwareProcess", {}).get("gain", 0),
    )


def _version_4(entry: Json, setup: Json) -> _Group | None:
    # Reversed, so that the first of a class wins.
    datasets = {item.get("dataClass"): item for item in reversed(entry.get("datasets", []))}
    for step in entry.get("processes", []):
        process = step.get("ultrasonicConventional") or step.get("ultrasonicPhasedArray")
        if process and "AScanAmplitude" in datasets:
            mapping = _by_id(setup.get("dataMappings", []), step.get("dataMappingId"))
            return _Group(
                _name(entry),
                datasets["AScanAmplitude"],
                datasets.get("AScanStatus"),
                process,
                mapping | mapping.get("discreteGrid", {}),
                sum(done.get("gain", 0) for done in entry["processes"]),
            )
    return None


def _scans(file: h5py.File, group: _Group, setup: Json) -> Iterator[Scan]:
    travel, *across, time = group.amplitude["dimensions"]
    amplitude = file[group.amplitude["path"]]
    if time["axis"] != "Ultrasound" or amplitude.ndim != len(across) + 2:
        raise WeldlensError(f"{group.name}: Setup does not describe its {amplitude.shape} array.")
    check_size(amplitude.shape[0], amplitude.shape[-1])
    check_size(*amplitude.shape[:-1])
    check_count(math.prod(amplitude.shape[1:-1]))
    check_packing(amplitude.nbytes, amplitude.id.get_storage_size())
    # Unencoded scans are circular buffers, and their columns are moments rather than places.
    grid: Json = next(iter(group.mapping.get("dimensions", [])), {})
    first = travel.get("lastCellRewrited", grid.get("lastCellRewrited"))
    valid, saturated = _status(file, group, amplitude.shape[:-1])
    specimen = _by_id(setup.get("specimens", []), group.mapping.get("specimenId"))
    for index, samples in read_lines(amplitude):
        beam = _beam_entry(group, across, index)
        start_s = beam.get("ultrasoundOffset", time.get("offset", beam.get("ascanStart", 0)))
        start_m = travel.get("offset", 0)
        if travel["axis"] == "UCoordinate":
            start_m += beam.get("uCoordinateOffset", 0)
        encoded = first is None and travel.get("unit", "Meter") == "Meter"
        line: tuple[slice | int, ...] = (slice(None), *index)
        yield make_scan(
            _scan_name(group.name, across, index, amplitude.shape[1:-1]),
            (np.roll(samples, -first, axis=0) if first else samples).T,
            modality="tofd" if "tofd" in group.process else "pulse-echo",
            rows=Axis(time["resolution"] * 1e6, start_s * 1e6, "µs"),
            columns=Axis(travel["resolution"] * 1e3, start_m * 1e3) if encoded else None,
            scale_source="encoder" if encoded else None,
            thickness_mm=thickness_mm(specimen),
            bevel=bevel_of(specimen),
            curvature=curvature_of(specimen, group.mapping.get("surfaceId")),
            beam=_beam(group, beam, setup, _exit_m(beam, across, index)),
            amplitude=_amplitude_scale(group.amplitude["dataValue"]),
            valid=np.roll(valid[line], -(first or 0)),
            saturated=np.roll(saturated[line], -(first or 0)),
        )


def _status(file: h5py.File, group: _Group, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Which A-scans hold usable data and which saturate. Each file declares its own bits."""
    if group.status is None:
        return np.ones(shape, bool), np.zeros(shape, bool)
    stored, bits = file[group.status["path"]], group.status["dataValue"]
    if stored.shape != shape:
        raise WeldlensError(f"{group.name}: has {stored.shape} statuses for {shape} A-scans.")
    status = stored[()]
    valid = (status & bits["hasData"] > 0) & (status & bits.get("noSynchro", 0) == 0)
    return valid, status & bits.get("saturated", 0) > 0


def _beam_entry(group: _Group, across: list[Json], index: tuple[int, ...]) -> Json:
    """The process's settings, overridden by the beam's own."""
    laws = group.process.get("beams") or [{}]
    number = index[-1] if index and index[-1] < len(laws) else 0
    own = across[-1]["beams"][index[-1]] if across and across[-1]["axis"] == "Beam" else {}
    return group.process | laws[number] | own


def _scan_name(
    name: str, across: list[Json], index: tuple[int, ...], sizes: tuple[int, ...]
) -> str:
    for dimension, number, size in zip(across, index, sizes, strict=True):
        if size > 1:
            name += f" {'beam' if dimension['axis'] == 'Beam' else 'line'} {number + 1}"
    return name


def _exit_m(beam: Json, across: list[Json], index: tuple[int, ...]) -> float | None:
    """V is measured from the weld's centreline: a beam's own offset, and its line's."""
    lines = [
        axis.get("offset", 0) + number * axis["resolution"]
        for axis, number in zip(across, index, strict=True)
        if axis["axis"] == "VCoordinate" and ("offset" in axis or "vCoordinateOffset" in beam)
    ]
    return (
        sum(lines) + beam.get("vCoordinateOffset", 0)
        if lines or "vCoordinateOffset" in beam
        else None
    )


def _beam(group: _Group, entry: Json, setup: Json, exit_m: float | None) -> Beam:
    pair = group.process.get("tofd", {})
    probes = pair or group.process.get("pulseEcho") or group.process.get("pitchCatch") or {}
    probe = _by_id(setup.get("probes", []), probes.get("probeId", probes.get("pulserProbeId")))
    hertz = next(
        (value.get("centralFrequency") for value in probe.values() if _has_frequency(value)), None
    )
    wedge = _by_id(setup.get("wedges", []), probe.get("wedgeAssociation", {}).get("wedgeId"))
    # A beam of the dataset gives its skew on the part; a focal law only against its wedge.
    on_part = entry if "vCoordinateOffset" in entry else wedge.get("positioning", {})
    towards = {90: 1, 270: -1}.get(round(on_part.get("skewAngle", 0)) % 360)
    aimed = not pair and (towards or entry.get("refractedAngle") == 0)
    return Beam(
        exit_mm=exit_m * 1e3 if aimed and exit_m is not None else None,
        towards=towards or 1,
        diameter_mm=aperture_mm(probe, probes),
        reference_percent=None
        if pair
        else reference_percent(group.process, group.software_gain_db),
        velocity_mm_us=entry["velocity"] / 1e3 if entry.get("velocity") else None,
        angle_deg=entry.get("refractedAngle"),
        separation_mm=pair["pcs"] * 1e3 if pair.get("pcs") else None,
        frequency_mhz=hertz / 1e6 if hertz else None,
        rectified=entry["rectification"] != "None" if "rectification" in entry else None,
        # U runs along the weld.
        crosses_weld=group.amplitude["dimensions"][0]["axis"] == "VCoordinate",
    )


def _has_frequency(value: Any) -> bool:
    return isinstance(value, dict) and "centralFrequency" in value


def _amplitude_scale(value: Json) -> AmplitudeScale:
    per_count = (value["unitMax"] - value["unitMin"]) / (value["max"] - value["min"])
    return AmplitudeScale(value["min"] - value["unitMin"] / per_count, per_count)
