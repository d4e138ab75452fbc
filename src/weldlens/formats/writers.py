"""Save a simulated scan in a format that carries its modality and scale."""

import hashlib
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation, generate_uid

from weldlens.core.scan import Scan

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


def write_nde(scan: Scan, path: Path) -> None:
    """A one-beam scan in the version 4 layout, with only the fields that weldlens reads."""
    with h5py.File(path, "w") as file:
        file[_AMPLITUDE] = np.ascontiguousarray(scan.data.T[:, None])
        file["Public/Setup"] = json.dumps(_setup(scan))


def _setup(scan: Scan) -> dict[str, Any]:
    assert scan.rows and scan.columns and scan.amplitude and scan.thickness_mm
    beam, scale = scan.beam, scan.amplitude
    process: dict[str, Any] = {
        "velocity": (beam.velocity_mm_us or 0) * 1e3,
        "rectification": "Full" if beam.rectified else "None",
        "beams": [{"id": 0, "refractedAngle": beam.angle_deg}],
    }
    process |= (
        {"tofd": {"pcs": beam.separation_mm / 1e3}} if beam.separation_mm else {"pulseEcho": {}}
    )
    axes = [
        ("UCoordinate", scan.shape[1], scan.columns.start / 1e3, scan.columns.step / 1e3),
        ("VCoordinate", 1, 0, 0.001),
        ("Ultrasound", scan.shape[0], scan.rows.start / 1e6, scan.rows.step / 1e6),
    ]
    keys = ("axis", "quantity", "offset", "resolution")
    ends = {"min": 0 if beam.rectified else -32767, "max": 32767}
    percent = {
        f"unit{k.title()}": (v - scale.zero) * scale.percent_per_count for k, v in ends.items()
    }
    dataset = {
        "dataClass": "AScanAmplitude",
        "path": _AMPLITUDE,
        "dataValue": ends | percent | {"unit": "Percent"},
        "dimensions": [dict(zip(keys, axis, strict=True)) for axis in axes],
    }
    group = {"id": 0, "name": scan.name, "datasets": [dataset]}
    return {
        "version": "4.2.0",
        "groups": [group | {"processes": [{"id": 0, "ultrasonicConventional": process}]}],
        "specimens": [{"id": 0, "plateGeometry": {"thickness": scan.thickness_mm / 1e3}}],
        "probes": [
            {"id": 0, "conventionalRound": {"centralFrequency": (beam.frequency_mhz or 0) * 1e6}}
        ],
    }
