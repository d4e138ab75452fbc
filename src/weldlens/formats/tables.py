"""Tables as spreadsheets save them: CSV under any usual separator, and xlsx."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import replacing

MAX_TABLE_BYTES = 200_000_000
MAX_TEXT_BYTES = 500_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What Windows saves in the West. Among more, a short file's accents are often guessed wrongly."""
_HEADER_WITHIN_ROWS = 100
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")

TableRow = tuple[int, list[str]]
"""A line number and its cells."""


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise WeldlensError(
            f"{path.name}: is larger than {MAX_TEXT_BYTES:,} bytes, the limit for text."
        )
    from charset_normalizer import from_bytes

    # Labels and tables are not prose, and judged as prose even good UTF-8 can lose. With nothing
    # sampled, the first encoding that decodes the file wins.
    text = from_bytes(
        path.read_bytes(),
        steps=1,
        chunk_size=0,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise WeldlensError(f"{path.name}: cannot be read as text. Save it as UTF-8.")
    return str(text)


def parse_json(text: str | bytes) -> Any:
    """The standard parser recurses, and gives up by itself at about a thousand levels."""
    try:
        return json.loads(text)
    except RecursionError:
        raise WeldlensError(
            "is JSON that is nested far deeper than any label file or setup."
        ) from None


def tidy(text: str) -> str:
    """Without the stray and no-break spaces that make two spellings of one name."""
    return " ".join(text.split())


def _key(name: str) -> str:
    """So that `Size (mm)` is the column `size_mm`."""
    return " ".join(re.sub(r"[_()\[\]]", " ", name).split()).casefold()


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[TableRow]

    @property
    def lines(self) -> list[int]:
        return [line for line, _ in self.rows]

    def places(self, name: str) -> list[int]:
        """Every column of that name, whatever its letter case."""
        return [place for place, own in enumerate(self.header) if _key(own) == _key(name)]

    def cells(self, column: str | int) -> list[str]:
        """Empty for a column that is not there."""
        places = self.places(column) if isinstance(column, str) else [column]
        cells = (row[places[0]] if places and places[0] < len(row) else "" for _, row in self.rows)
        return [cell[1:] if cell[:1] == "'" and _is_formula(cell[1:]) else cell for cell in cells]

    def numbers(self, column: str | int) -> list[float]:
        """NaN where blank. The column as a whole says whether its commas are decimal."""
        cells = [re.sub(r"[\s'’]", "", cell).replace("−", "-") for cell in self.cells(column)]
        name = column if isinstance(column, str) else self.header[column]
        with_comma = [cell for cell in cells if "," in cell]
        decimal = not all(map(_THOUSANDS.fullmatch, with_comma))
        values = []
        for line, cell in zip(self.lines, cells, strict=True):
            where = f'{self.path.name}: line {line} has "{cell[:30]}" under "{name}"'
            if "," in cell and not decimal and not any("." in other for other in cells):
                raise WeldlensError(
                    f"{where}, whose comma could be decimal or mark thousands. Save the numbers "
                    "with a decimal point and no thousands separator."
                )
            if decimal and "," in cell:
                cell = cell.replace(".", "").replace(",", ".")
            try:
                values.append(math.nan if cell.lower() in _BLANKS else float(cell.replace(",", "")))
            except ValueError:
                raise WeldlensError(f"{where}; expected a number.") from None
            if math.isinf(values[-1]):
                raise WeldlensError(f"{where}; expected a finite number.")
        return values


def read_table(path: Path, columns: Sequence[str], *, one_of: Sequence[str] = ()) -> Table:
    """The table whose header names all of `columns`, and at least `one_of` if that is given.

    Titles above the header, empty rows, repeated headers and letter case make no difference.
    """
    if not path.is_file():
        raise WeldlensError(f"{path}: no such file.")
    wanted, either = set(map(_key, columns)), set(map(_key, one_of))
    with reading(path, "a table"):
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise WeldlensError(f"is larger than {MAX_TABLE_BYTES:,} bytes, the limit for a table.")
        widest: list[str] = []
        for rows in _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _dialects(path):
            for _, (_, header) in zip(range(_HEADER_WITHIN_ROWS), rows, strict=False):
                keys = list(map(_key, header))
                if wanted <= set(keys) and (not either or either & set(keys)):
                    body = [row for row in rows if any(row[1]) and list(map(_key, row[1])) != keys]
                    return Table(path, header, body)
                widest = max(widest, list(filter(None, header)), key=len)
        names = ", ".join(filter(None, [*columns, " or ".join(one_of)]))
        raise WeldlensError(
            f"no row names the columns {names}. Its fullest has: {', '.join(widest)[:200]}"
        )


def _dialects(path: Path) -> Iterator[Iterator[TableRow]]:
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        yield ((reader.line_num, [tidy(cell) for cell in row]) for row in reader)


def _sheets(path: Path) -> Iterator[Iterator[TableRow]]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in book.worksheets:
        rows = enumerate(sheet.iter_rows(values_only=True), start=1)
        yield (
            (line, ["" if cell is None else tidy(str(cell)) for cell in row]) for line, row in rows
        )


def write_csv(rows: Iterable[dict[str, Any]], columns: Sequence[str], path: Path) -> None:
    # Without the byte-order mark, Excel garbles accents.
    with (
        replacing(path) as partial,
        partial.open("w", newline="", encoding="utf-8-sig", errors="replace") as stream,
    ):
        writer = csv.writer(stream)
        writer.writerow(columns)
        writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def _is_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(tuple("=+-@\t\r\n"))


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula; `Table.cells` undoes this."""
    return f"'{value}" if isinstance(value, str) and _is_formula(value) else value
