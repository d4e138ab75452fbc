"""Results as CSV and as a workbook."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import structs

from weldlens.core.files import replacing
from weldlens.core.results import FileError, InspectResult, PixelBox, ScanResult
from weldlens.formats.tables import write_csv

Cells = dict[str, object]
"""One row, by the titles of its columns. Other keys are ignored."""

INDICATION_COLUMNS = (
    *("file", "scan", "modality", "number", "class", "score", "x0", "y0", "x1", "y1"),
    *("position_mm", "length_mm", "length_px", "depth_mm", "amplitude_percent", "saturated"),
    *("note", "height_mm", "width_mm", "shape", "offset_mm", "leg", "amplitude_db"),
    *("disposition", "rule", "iso_6520", "class_probability"),
)
_SCAN_COLUMNS = (
    *("file", "name", "modality", "sha256", "model", "assessed", "reasons"),
    *("thickness_mm", "usable_length_mm", "disposition", "rule", "reason", "notes"),
)
SKIPPED_REASON = (
    "Not inspected: not a kind of scan that weldlens reads, or hidden, empty, repeated, "
    "a mask, a workspace or an earlier result."
)


def _indication_rows(
    scans: Iterable[ScanResult], errors: list[FileError], skipped: Sequence[str]
) -> Iterator[Cells]:
    """A row per indication, and one for whatever was not inspected, lest absence read as clean."""
    for scan in scans:
        for row in _rows_of(scan):
            yield row | {"file": scan.file, "scan": scan.name, "modality": scan.modality}
    for error in errors:
        yield {"file": error.file, "class": "not read", "note": error.message}
    for file in skipped:
        yield {"file": file, "class": "skipped", "note": SKIPPED_REASON}


def _rows_of(scan: ScanResult) -> Iterator[Cells]:
    for found in scan.indications:
        proposal = structs.asdict(found.proposal) if found.proposal else {}
        yield structs.asdict(found) | proposal | _corners(found.box) | {"class": found.name}
    for gap in scan.uninspected:
        row = _corners(gap.box) | {"class": "uninspected", "note": gap.reason}
        row |= {"position_mm": gap.from_mm, "length_mm": gap.length_mm}
        if gap.depth_mm:
            top, bottom = gap.depth_mm
            row |= {"depth_mm": top, "height_mm": round(bottom - top, 2)}
        if gap.offset_mm:
            left, right = gap.offset_mm
            row |= {"offset_mm": round((left + right) / 2, 2), "width_mm": round(right - left, 2)}
        yield row
    if not scan.assessed:
        yield {"class": "not assessed", "note": " ".join(scan.reasons)}


def _corners(box: PixelBox) -> Cells:
    return dict(zip(("x0", "y0", "x1", "y1"), box, strict=True))


def _scan_row(scan: ScanResult) -> Cells:
    proposal = structs.asdict(scan.proposal) if scan.proposal else {}
    own = {"reasons": " ".join(scan.reasons), "usable_length_mm": scan.validity.usable_length_mm}
    return structs.asdict(scan) | proposal | own | {"notes": " ".join(scan.notes)}


def write_indications(result: InspectResult, path: Path) -> None:
    rows = _indication_rows(result.scans, result.errors, result.skipped)
    write_csv(rows, INDICATION_COLUMNS, path)


def write_workbook(
    scans: list[ScanResult], errors: list[FileError], path: Path, skipped: Sequence[str] = ()
) -> None:
    """The rows of the CSV file, and a sheet of the scans."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheets = (
        ("Indications", INDICATION_COLUMNS, _indication_rows(scans, errors, skipped)),
        ("Scans", _SCAN_COLUMNS, map(_scan_row, scans)),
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
