"""Results as JSON and CSV."""

import json
from collections.abc import Iterable, Iterator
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
    "iso_6520",
    "class_probability",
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


def json_pieces(result: dict[str, Any]) -> Iterator[str]:
    """As `json.dumps`, but a long batch's scans are never all in memory."""
    for number, (key, value) in enumerate(result.items()):
        yield f"{', ' if number else '{'}{json.dumps(key)}: "
        if key == "scans" and isinstance(value, Iterable):
            yield "["
            yield from (
                ", " * bool(k) + json.dumps(scan, allow_nan=False) for k, scan in enumerate(value)
            )
            yield "]"
        else:
            yield json.dumps(value, allow_nan=False)
    yield "}\n" if result else "{}\n"


def write_json(result: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as stream:
        stream.writelines(json_pieces(result))


def indication_rows(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row per indication, and one for whatever was not inspected, lest absence read as clean."""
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
            yield where | item | corners | (item.get("proposal") or {})
    for error in result["errors"]:
        yield {"file": error["file"], "class": "not read", "note": error["message"]}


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
