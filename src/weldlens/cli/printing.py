"""Lines and tables on stdout. rich is imported on first use, since `--json` and `--help` need none."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from weldlens.cli.console import printable

if TYPE_CHECKING:
    from rich.console import Console


@cache
def _console() -> "Console":
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    return console


def _encodable(text: str) -> str:
    # A legacy Windows code page has no µ or –, and the user's names may be in any script.
    encoding = _console().encoding
    return printable(text).encode(encoding, "replace").decode(encoding)


def line(text: str, style: str | None = None) -> None:
    _console().print(_encodable(text), style=style, soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that are empty throughout are dropped."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    kept = [column for column in range(len(header)) if any(row[column] is not None for row in rows)]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in kept:
        is_text = any(isinstance(row[column], str) for row in rows)
        grid.add_column(header[column], justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_encodable(_cell(row[column]))) for column in kept))
    _console().print(grid)


def figures_table(title: str, columns: dict[str, str], rows: Iterable[tuple[str, object]]) -> None:
    """A row for each named object. `columns` gives the heading of each of its attributes."""
    cells = ([name, *(getattr(row, field, None) for field in columns)] for name, row in rows)
    table([title, *columns.values()], cells)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, tuple):
        return "{:.2f}-{:.2f}".format(*value)
    return f"{value:.3f}" if isinstance(value, float) else str(value)
