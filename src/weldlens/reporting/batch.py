"""Many files through one examination, with each result kept in a folder as it finishes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.files import replacing
from weldlens.core.parallel import WorkerDiedError, Workers, parallel_map
from weldlens.core.progress import Progress
from weldlens.core.results import RESULT_FORMAT, FileError, InspectResult, ScanResult
from weldlens.core.scan import Scan
from weldlens.core.serialising import read_json, write_json
from weldlens.formats.inputs import OVERLAY_SUFFIX, VIEWS_SUFFIX, output_stem
from weldlens.formats.scans import open_acquisition
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine_file
from weldlens.reporting.tables import write_indications

_KEPT_FOLDER = "scans"


class _KeptFile(Struct, frozen=True):
    """One file's results on disk."""

    key: str
    """Of the file and the examination. While it matches, the file is not inspected again."""
    scans: list[ScanResult]
    errors: list[str]


@dataclass(frozen=True, slots=True)
class _DoneFile:
    errors: list[str]
    count: int = 0
    held: list[ScanResult] | None = None
    kept_as: str | None = None
    """Its results are held in memory only if there is no folder to keep them in."""


@dataclass
class Batch(Collection[ScanResult]):
    """As a collection it gives the results so far, reading them back one file at a time."""

    examination: Examination
    folder: Path | None
    workers: Workers
    skipped: list[Path]
    _done: dict[str, _DoneFile] = field(default_factory=dict)

    def run(self, files: Sequence[Path], progress: Progress) -> None:
        # A worker on another machine has a working directory of its own.
        folder = self.folder.absolute() if self.folder else None
        work = partial(_inspect, self.examination, folder, Path.cwd())
        outcomes = zip(files, parallel_map(work, files, self.workers), strict=True)
        for number, (path, outcome) in enumerate(outcomes, start=1):
            if isinstance(outcome, WorkerDiedError):
                outcome = _DoneFile([f"{path.name}: {outcome}"])
            self._done[str(path)] = outcome
            progress("Inspecting", number, len(files))

    def __iter__(self) -> Iterator[ScanResult]:
        for file, done in self._done.items():
            scans = done.held or []
            if done.kept_as and self.folder:
                scans = read_json(self.folder / _KEPT_FOLDER / done.kept_as, _KeptFile).scans
            yield from (structs.replace(scan, file=file) for scan in scans)

    def __len__(self) -> int:
        return sum(done.count for done in self._done.values())

    def __contains__(self, scan: object) -> bool:
        return any(scan == own for own in self)

    def write(self) -> InspectResult:
        """Write the totals to the folder, and return them. Their `scans` are this batch."""
        errors = [
            FileError(file, message) for file, done in self._done.items() for message in done.errors
        ]
        result = InspectResult(
            format_version=RESULT_FORMAT,
            scans=self,
            errors=errors,
            skipped=list(map(str, self.skipped)),
        )
        if self.folder and self:
            write_json(result, self.folder / "results.json")
            write_indications(self, errors, self.folder / "indications.csv")
        return result


def _inspect(examination: Examination, folder: Path | None, start: Path, given: Path) -> _DoneFile:
    try:
        acquisition = open_acquisition(start / given)
    except WeldlensError as error:
        return _DoneFile([str(error)])
    if folder is None:
        examined = examine_file(acquisition, examination)
        return _DoneFile(examined.errors, len(examined.scans), held=examined.scans)
    stem = output_stem(given, acquisition.sha256)
    path, key = folder / _KEPT_FOLDER / f"{stem}.json", f"{acquisition.sha256} {examination.key}"
    with suppress(OSError, ValueError, WeldlensError):
        kept = read_json(path, _KeptFile)
        if kept.key == key and all((folder / str(scan.overlay)).exists() for scan in kept.scans):
            return _DoneFile(kept.errors, len(kept.scans), kept_as=path.name)
    path.unlink(missing_ok=True)  # Its pictures are about to be replaced.
    examined = examine_file(acquisition, examination, draw=partial(_draw, folder, stem))
    if not examined.scans:
        return _DoneFile(examined.errors)
    write_json(_KeptFile(key, examined.scans, examined.errors), path)
    return _DoneFile(examined.errors, len(examined.scans), kept_as=path.name)


def _draw(
    folder: Path, stem: str, results: list[ScanResult], scans: Iterator[Scan]
) -> list[ScanResult]:
    """Write a file's pictures, and return its results with their names."""
    from weldlens.reporting.overlay import draw_overlay, write_jpeg
    from weldlens.reporting.projections import Projections
    from weldlens.reporting.section import section_svg

    groups, named = beam_groups(results), list(results)
    array = groups[0]
    projections = Projections(array) if array.is_array else None
    for index, (result, scan) in enumerate(zip(results, scans, strict=False)):
        name = f"{stem}-{index + 1}{OVERLAY_SUFFIX}"
        write_jpeg(draw_overlay(scan, result), folder / name)
        named[index] = structs.replace(result, overlay=name)
        if projections:
            projections.add(scan)
    for group in groups:
        index = group.indices[0]
        if drawing := section_svg(group):
            name = f"{stem}-{index + 1}.section.svg"
            with replacing(folder / name) as partial_file:
                partial_file.write_text(drawing, encoding="utf-8")
            named[index] = structs.replace(named[index], cross_section=name)
    if projections and (picture := projections.picture()):
        index = array.indices[0]
        name = f"{stem}-{index + 1}{VIEWS_SUFFIX}"
        write_jpeg(picture, folder / name)
        named[index] = structs.replace(named[index], projections=name)
    return named
