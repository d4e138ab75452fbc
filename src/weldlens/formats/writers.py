"""Save a simulated scan in a format that carries its modality and scale."""

import hashlib
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation, generate_uid

from weldlens.core.scan import Axis, Beam, Scan
from weldlens.formats.nde_parts import specimen_of

_AMPLITUDE = "/Public/Groups/0/Datasets/0-AScanAmplitude"


def write_diconde(scan: Scan, path: Path) -> None:
    """An 8- or 16-bit radiograph."""
    file = Dataset()
    file.SOPClassUID = DigitalXRayImageStorageForPresentation
    file.Modality = "DX"
    file.SoftwareVersions = "DICONDE11"
    file.ImageComments = "Simulated by weldlens"
    if scan.rows and scan.columns:
        file.PixelSpacing = [f"{scan.rows.step:.8g}", f"{scan.columns.step:.8g}"]
    file.set_pixel_data(scan.data, "MONOCHROME2", 8 * scan.data.itemsize)
    file.SOPInstanceUID = generate_uid(entropy_srcs=[hashlib.sha256(scan.data.data).hexdigest()])
    file.save_as(path, enforce_file_format=True)


def write_nde(scans: Scan | list[Scan], path: Path) -> None:
    """One group of beams in the version 4 layout, with only the fields that weldlens reads."""
    beams = [scans] if isinstance(scans, Scan) else scans
    with h5py.File(path, "w") as file:
        file[_AMPLITUDE] = np.stack([scan.data.T for scan in beams], axis=1)
        file["Public/Setup"] = json.dumps(nde_setup(beams))


def nde_setup(beams: list[Scan]) -> dict[str, Any]:
    scan = beams[0]
    assert scan.rows and scan.columns and scan.amplitude and scan.thickness_mm
    beam, scale = scan.beam, scan.amplitude
    process: dict[str, Any] = {
        "velocity": (beam.velocity_mm_us or 0) * 1e3,
        "rectification": "Full" if beam.rectified else "None",
        "referenceAmplitude": beam.reference_percent or 0,
    }
    if beam.has_tcg:
        # A simulated beam does not weaken with distance, so its TCG is flat.
        process["beams"] = [{"tcg": {"points": [{"time": 0, "gain": 0}]}} for _ in beams]
    process |= (
        {"tofd": {"pcs": beam.separation_mm / 1e3}} if beam.separation_mm else {"pulseEcho": {}}
    )

    def axis(name: str, count: int, own: Axis, per_unit: float) -> dict[str, Any]:
        return {
            "axis": name,
            "quantity": count,
            "offset": own.start / per_unit,
            "resolution": own.step / per_unit,
        }

    ends = {"min": 0 if beam.rectified else -32767, "max": 32767}
    percent = {
        f"unit{end.title()}": (count - scale.zero) * scale.percent_per_count
        for end, count in ends.items()
    }
    dataset = {
        "dataClass": "AScanAmplitude",
        "path": _AMPLITUDE,
        "dataValue": ends | percent | {"unit": "Percent"},
        "dimensions": [
            axis("UCoordinate", scan.shape[1], scan.columns, 1e3),
            {"axis": "Beam", "beams": [_beam_entry(own.beam) for own in beams]},
            axis("Ultrasound", scan.shape[0], scan.rows, 1e6),
        ],
    }
    group = {"id": 0, "name": scan.name if len(beams) == 1 else "array", "datasets": [dataset]}
    kind = "ultrasonicConventional" if len(beams) == 1 else "ultrasonicPhasedArray"
    crystal = {
        "centralFrequency": (beam.frequency_mhz or 0) * 1e6,
        "diameter": (beam.diameter_mm or 0) / 1e3,
    }
    return {
        "version": "4.2.0",
        "groups": [group | {"processes": [{"id": 0, kind: process}]}],
        "specimens": [specimen_of(scan)],
        "probes": [{"id": 0, "conventionalRound": crystal}],
    }


def _beam_entry(beam: Beam) -> dict[str, Any]:
    entry = {"refractedAngle": beam.angle_deg, "skewAngle": beam.towards * beam.skew_deg % 360}
    return entry | ({} if beam.exit_mm is None else {"vCoordinateOffset": beam.exit_mm / 1e3})
