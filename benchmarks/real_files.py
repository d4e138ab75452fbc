"""Evident's example files, with no options."""

import tempfile
from pathlib import Path

from common import data, report, weldlens

with tempfile.TemporaryDirectory() as folder:
    result = weldlens("inspect", data("nde"), "--out", folder)
(tofd,) = [scan for scan in result["scans"] if scan["modality"] == "tofd"]
keys = ("class", "along_mm", "depth_mm", "depth_range_mm", "length_mm", "leg", "amplitude_db")
report(
    "real-files",
    {
        "scans": len(result["scans"]),
        "errors": result["errors"],
        "tofd_wall_mm": tofd["calibration"]["wall_mm"],
        "indications": [
            {"file": Path(scan["file"]).name} | {key: indication[key] for key in keys}
            for scan in result["scans"]
            for indication in scan["indications"]
        ],
        "tofd_uninspected": tofd["uninspected"],
    },
)
