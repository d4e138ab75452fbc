"""Results as JSON and CSV."""

import json
from pathlib import Path
from typing import Any

from weldlens.core.files import replacing
from weldlens.formats.tables import write_csv

_MEASURES = ("position_mm", "length_mm", "length_px", "depth_mm", "amplitude_percent", "saturated")
INDICATION_COLUMNS = (
    *("file", "scan", "modality", "number", "class", "score"),
    *("x0", "y0", "x1", "y1"),
    *_MEASURES,
    "note",
)


def write_json(result: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(result, allow_nan=False) + "\n", encoding="utf-8")


def indication_rows(result: dict[str, Any]) -> list[dict[str, Any]]:
    """A row per indication, and one for whatever was not inspected, lest absence read as clean."""
    rows = []
    for scan in result["scans"]:
        items = list(scan["indications"])
        for gap in scan["uninspected"]:
            length = None if gap["to_mm"] is None else round(gap["to_mm"] - gap["from_mm"], 2)
            place = {"box": gap["box"], "position_mm": gap["from_mm"], "length_mm": length}
            items.append({"class": "uninspected", "note": gap["reason"], **place})
        if not scan["assessed"]:
            items.append({"class": "not assessed", "note": " ".join(scan["reasons"])})
        where = {"file": scan["file"], "scan": scan["name"], "modality": scan["modality"]}
        for item in items:
            corners = dict(zip(("x0", "y0", "x1", "y1"), item.get("box", ()), strict=False))
            rows.append(where | item | corners)
    unread = [
        {"file": e["file"], "class": "not read", "note": e["message"]} for e in result["errors"]
    ]
    return rows + unread


def write_indications(result: dict[str, Any], path: Path) -> None:
    write_csv(indication_rows(result), INDICATION_COLUMNS, path)
