"""`flaws.csv` and `lineage.csv`: flaws' true sizes, and where a made scan came from."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.indication import box_gap
from weldlens.formats.folder import Folder
from weldlens.formats.groups import named_groups
from weldlens.formats.tables import read_table

SIZES = ("size", "size_mm", "size_px", "height_mm", "length_mm", "label_px")
"""The columns that can be a flaw's size, in order of preference."""
TRUTH = (*SIZES, "position_mm", "depth_mm", "factor", "below_noise")
KINDS = ("real", "simulated", "implanted", "control", "cleaned")


def with_truth(samples: list[Sample], folder: Folder, table: Path, extra: str = "") -> list[Sample]:
    """A row describes the flaws of a `file` or a `group`, or with `x` and `y` the nearest one.

    `extra` names one more column of numbers to take.
    """
    with reading(table, "a table"):
        rows = read_table(table, [extra] if extra else [], one_of=("file", "group"))
        if rows.rows and not any(rows.places(name) for name in (*SIZES, extra) if name):
            raise WeldlensError(f"has no column of sizes. Name one {' or '.join(SIZES[:5])}.")
        columns = {name: rows.numbers(name) for name in (*TRUTH, extra) if name}
        xs, ys, names = rows.numbers("x"), rows.numbers("y"), rows.cells("flaw")
        files, groups = rows.cells("file"), rows.cells("group")
        names_of_groups = [*named_groups(folder).values(), *(sample.group for sample in samples)]
        known_groups = {group.casefold() for group in names_of_groups}
        by_scan: dict[Path | str, list[int]] = defaultdict(list)
        for index, (line, file, group) in enumerate(zip(rows.lines, files, groups, strict=True)):
            if file:
                by_scan[folder.scan_in_row(table, line, file)].append(index)
            elif group.casefold() in known_groups:
                by_scan[group.casefold()].append(index)
            else:
                raise WeldlensError(
                    f'line {line} names no file, and no scan is in the group "{group}". '
                    "Correct the name, or delete the row."
                )

        def described(sample: Sample, label: Label) -> Label:
            own = by_scan.get(sample.path) or by_scan.get(sample.group.casefold())
            if not own:
                return label
            if len(own) > 1 and any(math.isnan(xs[row] + ys[row]) for row in own):
                raise WeldlensError(
                    f"has {len(own)} rows for {sample.path.name}. Give each the x and y of its flaw."
                )
            points = {row: (xs[row], ys[row], xs[row], ys[row]) for row in own}
            index = min(own, key=lambda row: box_gap(points[row], label.box or points[row]))
            known = {
                name: values[index]
                for name, values in columns.items()
                if not math.isnan(values[index])
            }
            return replace(label, truth=label.truth | known, flaw=names[index] or label.flaw)

        return [
            replace(sample, labels=tuple(described(sample, label) for label in sample.labels))
            for sample in samples
        ]


def with_lineage(samples: list[Sample], folder: Folder, table: Path) -> list[Sample]:
    """A row per source of each made scan."""
    with reading(table, "a table"):
        names = ("file", "kind", "source_group", "source_sha256")
        rows = read_table(table, names)
        sources = defaultdict(list)
        for line, file, kind, *source in zip(rows.lines, *map(rows.cells, names), strict=True):
            if kind.lower() not in KINDS:
                raise WeldlensError(
                    f'line {line} has the kind "{kind}"; expected {", ".join(KINDS)}.'
                )
            sources[folder.scan_in_row(table, line, file)].append((kind.lower(), *source))
    return [_with_sources(sample, sources.get(sample.path)) for sample in samples]


def _with_sources(sample: Sample, rows: list[tuple[str, ...]] | None) -> Sample:
    if not rows:
        return sample
    kinds, groups, hashes = zip(*rows, strict=True)
    groups, hashes = tuple(filter(None, groups)), tuple(filter(None, hashes))
    return replace(sample, kind=kinds[0], source_groups=groups, source_hashes=hashes)
