"""Evident's example files, with no options."""

import tempfile

from common import data, report, weldlens

with tempfile.TemporaryDirectory() as folder:
    result = weldlens("inspect", data("nde"), "--out", folder)
(tofd,) = [scan for scan in result["scans"] if scan["modality"] == "tofd"]
keys = ("class", "box", "depth_mm", "length_mm")
report(
    "real-files",
    {
        "scans": len(result["scans"]),
        "errors": result["errors"],
        "tofd_wall_mm": tofd["calibration"]["wall_mm"],
        "tofd_indications": [{key: k[key] for key in keys} for k in tofd["indications"]],
        "tofd_uninspected": tofd["uninspected"],
    },
)
