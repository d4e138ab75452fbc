"""The records of a file, grouped into parts: the scans that show one length of weld together."""

from pathlib import Path
from typing import Any

Record = dict[str, Any]


def parts_of(records: list[Record]) -> list[list[Record]]:
    """A file's pulse-echo beams show one length of weld together. Any other scan stands alone."""
    beams = [
        k for k in records if k["modality"] == "pulse-echo" and "angle_deg" in k["calibration"]
    ]
    together = set(map(id, beams))
    return [beams] * bool(beams) + [[k] for k in records if id(k) not in together]


def listed(scans: list[Record]) -> list[tuple[str, Record, Record]]:
    """Each indication with its scan, and its name: the beam's number too, where there are several."""
    return [
        (f"{beam}.{k['number']}" if len(scans) > 1 else str(k["number"]), k, scan)
        for beam, scan in enumerate(scans, start=1)
        for k in scan["indications"]
    ]


def title_of(scans: list[Record]) -> str:
    name = f"{len(scans)} beams" if len(scans) > 1 else scans[0]["name"]
    return Path(scans[0]["file"]).name + f" / {name}" * (name != "image")
