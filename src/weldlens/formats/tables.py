"""Text tables as spreadsheets save them."""

import csv
import io
from pathlib import Path

from weldlens.core.errors import WeldlensError, reading


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise WeldlensError(f"{path.name}: is not UTF-8 text. Save it as UTF-8.") from error


def read_table(path: Path, columns: tuple[str, ...]) -> list[tuple[int, dict[str, str]]]:
    """The line number and the named (lower-case) columns of each row.

    The header is the first row that holds all the names, under any usual separator, so titles
    above it, empty rows, repeated headers and letter case make no difference.
    """
    with reading(path, "a table"):
        text = read_text(path)
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = ([cell.strip() for cell in row] for row in reader)
            for row in rows:
                header = [cell.casefold() for cell in row]
                if set(columns) <= set(header):
                    places = {name: header.index(name) for name in columns}
                    return [
                        (reader.line_num, _cells(row, places))
                        for row in rows
                        if any(row) and [cell.casefold() for cell in row] != header
                    ]
        raise WeldlensError(f"no row names the columns {', '.join(columns)}. Add that header.")


def _cells(row: list[str], places: dict[str, int]) -> dict[str, str]:
    return {name: row[place] if place < len(row) else "" for name, place in places.items()}
