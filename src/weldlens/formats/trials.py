"""A table of inspection trials, as a POD study keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.formats.tables import Table, read_table

FLAW_ID = "flaw_id"
"""Names the physical flaw in the table that `qualify` writes, and is used without being asked for."""
_HITS = {"1", "hit", "h", "yes", "y", "true", "found", "detected"}
_MISSES = {"0", "miss", "m", "no", "n", "false", "missed", "not found"}


@dataclass(frozen=True)
class Trials:
    """One entry per inspection of a site. A size of 0 is a site with no flaw."""

    sizes: np.ndarray
    values: np.ndarray
    flaws: np.ndarray
    inspectors: np.ndarray
    skipped_lines: list[int]

    def where(self, chosen: np.ndarray) -> "Trials":
        parts = (self.sizes, self.values, self.flaws, self.inspectors)
        sizes, values, flaws, inspectors = (part[chosen] for part in parts)
        return Trials(sizes, values, flaws, inspectors, self.skipped_lines)


def read_trials(
    path: Path,
    size: str,
    outcomes: Sequence[str],
    *,
    binary: bool,
    flaw: str | None = None,
    by: str | None = None,
    apart: bool = False,
) -> Trials:
    """Several outcome columns, or several of one name, are repeated inspections of each row.

    With `apart` each is an inspector of its own.
    """
    table = read_table(path, [size, *outcomes, *filter(None, (flaw, by))])
    places = [place for name in dict.fromkeys(outcomes) for place in table.places(name)]
    flaw = flaw or (FLAW_ID if table.places(FLAW_ID) else None)
    lines = np.array(table.lines, int)
    flaws = (
        [name.casefold() or f"line {n}" for name, n in zip(table.cells(flaw), lines, strict=True)]
        if flaw
        else lines
    )
    who = _first_spelling(table.cells(by)) if by else [""] * len(lines)
    parts, skipped = [], set()
    sized, answered = np.zeros((2, len(lines)), bool)
    for number, place in enumerate(places, start=1):
        # A table of blocks repeats the size beside each inspection.
        nearest = max((p for p in table.places(size) if p < place), default=table.places(size)[0])
        sizes = np.array(table.numbers(nearest))
        values = np.array(_hits(table, place) if binary else table.numbers(place))
        if (sizes < 0).any():
            raise WeldlensError(f"{path.name}: line {lines[sizes < 0][0]} has a negative size.")
        known = ~np.isnan(sizes + values)
        sized |= sizes > 0
        answered |= known
        skipped |= set(lines[~known].tolist())
        column = table.header[place]
        if len(table.places(column)) > 1:
            column += f" {number}"
        names = [f"{name} {column * apart}".strip() for name in who]
        parts.append([np.array(part)[known] for part in (sizes, values, flaws, names)])
    if (blank := sized & ~answered).any():
        # Dropping a miss that was left blank would flatter the curve.
        raise WeldlensError(
            f"{path.name}: line {lines[blank][0]} has a size but no result. If the flaw was missed, "
            "enter 0 (or the --floor); if it was not inspected, delete the row."
        )
    sizes, values, flaw_names, inspectors = (
        np.concatenate(part) for part in zip(*parts, strict=True)
    )
    if not (sizes > 0).any():
        raise WeldlensError(f'{path.name}: has no row with both a "{size}" and a result.')
    return Trials(sizes, values, flaw_names, inspectors, sorted(skipped))


def _first_spelling(names: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    return [seen.setdefault(name.casefold(), name) for name in names]


def _hits(table: Table, place: int) -> list[float]:
    values = []
    for line, cell in zip(table.lines, table.cells(place), strict=True):
        word = cell.lower().replace(",", ".")
        word = word.rstrip("0").rstrip(".") if word[1:2] == "." else word
        if word and word not in _HITS | _MISSES | {"-", "na", "n/a"}:
            raise WeldlensError(
                f'{table.path.name}: line {line} has "{cell[:30]}" under "{table.header[place]}"; '
                "expected 1 or 0, hit or miss, or yes or no."
            )
        values.append(1.0 if word in _HITS else 0.0 if word in _MISSES else np.nan)
    return values
