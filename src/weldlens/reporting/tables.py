"""Results as JSON and CSV."""

import json
from pathlib import Path
from typing import Any

from weldlens.core.files import replacing
from weldlens.formats.tables import write_csv

_MEASURES = ("position_mm", "length_mm", "length_px", "depth_mm", "amplitude_percent", "saturated")
_MORE = (
    "height_mm",
    "width_mm",
    "shape",
    "offset_mm",
    "leg",
    "amplitude_db",
    "disposition",
    "rule",
)
INDICATION_COLUMNS = (
    *("file", "scan", "modality", "number", "class", "score"),
    *("x0", "y0", "x1", "y1"),
    *_MEASURES,
    "note",
    *_MORE,
)


_SCAN_COLUMNS = (
    *("file", "name", "modality", "sha256", "model", "assessed", "reasons"),
    *("thickness_mm", "usable_length_mm", "disposition", "rule", "reason"),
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
            if depths := gap["depth_mm"]:
                place |= {"depth_mm": depths[0], "height_mm": round(depths[1] - depths[0], 2)}
            items.append({"class": "uninspected", "note": gap["reason"], **place})
        if not scan["assessed"]:
            items.append({"class": "not assessed", "note": " ".join(scan["reasons"])})
        where = {"file": scan["file"], "scan": scan["name"], "modality": scan["modality"]}
        for item in items:
            corners = dict(zip(("x0", "y0", "x1", "y1"), item.get("box", ()), strict=False))
            rows.append(where | item | corners | (item.get("proposal") or {}))
    unread = [
        {"file": e["file"], "class": "not read", "note": e["message"]} for e in result["errors"]
    ]
    return rows + unread


def write_indications(result: dict[str, Any], path: Path) -> None:
    write_csv(indication_rows(result), INDICATION_COLUMNS, path)


def write_workbook(result: dict[str, Any], path: Path) -> None:
    """The rows of the CSV file, and a sheet of the scans."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    scans = [
        scan | (scan["proposal"] or {}) | scan["validity"] | {"reasons": " ".join(scan["reasons"])}
        for scan in result["scans"]
    ]
    book = Workbook(write_only=True)
    sheets = (
        ("Indications", INDICATION_COLUMNS, indication_rows(result)),
        ("Scans", _SCAN_COLUMNS, scans),
    )
    for title, columns, rows in sheets:
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        sheet.append(columns)
        for row in rows:
            cells = [row.get(column) for column in columns]
            for index, value in enumerate(cells):
                if isinstance(value, str):
                    text = ILLEGAL_CHARACTERS_RE.sub(" ", value.encode(errors="replace").decode())
                    cells[index] = cell = WriteOnlyCell(sheet, text)
                    cell.data_type = "s"  # Or a name that starts with = would be a formula.
            sheet.append(cells)
    with replacing(path) as partial:
        book.save(partial)
