"""Many files through one examination, with each result kept as it finishes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from weldlens.api.inputs import OVERLAY_SUFFIX, VIEWS_SUFFIX, output_stem
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew, WorkerDiedError, parallel_map
from weldlens.core.parts import parts_of
from weldlens.core.progress import Progress
from weldlens.core.scan import Scan
from weldlens.formats.scans import open_acquisition
from weldlens.inspection.examination import Examination, examine
from weldlens.inspection.records import Record
from weldlens.reporting.tables import write_indications, write_json

_KEPT = "scans"
Done = tuple[list[Record] | str, list[str]]
"""A file's records, or the name that they are kept under; and its errors."""


@dataclass
class Batch:
    examination: Examination
    folder: Path | None
    crew: Crew
    skipped: list[Path]
    done: dict[str, Done] = field(default_factory=dict)

    def run(self, files: Sequence[Path], progress: Progress) -> None:
        # A worker on another machine has a working directory of its own.
        work = partial(
            _inspect, self.examination, self.folder and self.folder.absolute(), Path.cwd()
        )
        for number, (path, outcome) in enumerate(
            zip(files, parallel_map(work, files, self.crew), strict=True), start=1
        ):
            died = isinstance(outcome, WorkerDiedError)
            self.done[str(path)] = ([], [f"{path.name}: {outcome}"]) if died else outcome  # type: ignore[assignment]
            progress("Inspecting", number, len(files))

    def __iter__(self) -> Iterator[Record]:
        for file, (records, _) in self.done.items():
            if isinstance(records, str) and self.folder:
                records = json.loads((self.folder / _KEPT / records).read_bytes())["scans"]
            yield from (record | {"file": file} for record in records)  # type: ignore[operator]

    def __bool__(self) -> bool:
        return any(records for records, _ in self.done.values())

    def write(self) -> Record:
        """The result, whose `scans` is this batch."""
        errors = [
            {"file": file, "message": message}
            for file, (_, own) in self.done.items()
            for message in own
        ]
        result: Record = {"scans": self, "errors": errors, "skipped": list(map(str, self.skipped))}
        if self.folder and self:
            write_json(result, self.folder / "results.json")
            write_indications(result, self.folder / "indications.csv")
        return result


def _inspect(examination: Examination, folder: Path | None, start: Path, given: Path) -> Done:
    try:
        acquisition = open_acquisition(start / given)
    except WeldlensError as error:
        return [], [str(error)]
    if folder is None:
        return examine(acquisition, examination)
    path = folder / _KEPT / f"{output_stem(given, acquisition.sha256, 0).removesuffix('-0')}.json"
    key = f"{acquisition.sha256} {examination.key}"
    with suppress(OSError, ValueError, LookupError):
        kept = json.loads(path.read_bytes())
        if kept["key"] == key and all((folder / k["overlay"]).exists() for k in kept["scans"]):
            return path.name, kept["errors"]
    path.unlink(missing_ok=True)  # Its pictures are about to be replaced.
    records, errors = examine(
        acquisition, examination, draw=partial(_draw, acquisition.path, folder)
    )
    if records:
        write_json({"key": key, "scans": records, "errors": errors}, path)
    return path.name if records else [], errors


def _draw(path: Path, folder: Path, records: list[Record], scans: Iterator[Scan]) -> None:
    from weldlens.reporting.overlay import write_overlay
    from weldlens.reporting.projections import Projections
    from weldlens.reporting.section import write_section

    parts = parts_of(records)
    projections = Projections(parts[0]) if len(parts[0]) > 1 else None
    for number, (record, scan) in enumerate(zip(records, scans, strict=False), start=1):
        record["overlay"] = output_stem(path, record["sha256"], number) + OVERLAY_SUFFIX
        write_overlay(scan, record, folder / record["overlay"])
        if projections:
            projections.add(scan)
    for part in parts:
        stem = part[0]["overlay"].removesuffix(OVERLAY_SUFFIX)
        if write_section(part, folder / f"{stem}.section.svg"):
            part[0]["cross_section"] = f"{stem}.section.svg"
        if projections and part is parts[0] and projections.write(folder / (stem + VIEWS_SUFFIX)):
            part[0]["projections"] = stem + VIEWS_SUFFIX
