"""Many files through one examination, with each result kept in a folder as it finishes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from string import hexdigits

from msgspec import Struct, structs

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash, file_stamp, replacing
from weldlens.core.parallel import WorkerDiedError, Workers, parallel_map
from weldlens.core.progress import Progress
from weldlens.core.results import RESULT_FORMAT, FileError, InspectResult, ScanResult
from weldlens.core.scan import Acquisition, Scan
from weldlens.core.serialising import read_json, write_json
from weldlens.formats.inputs import OVERLAY_SUFFIX, VIEWS_SUFFIX, output_stem
from weldlens.formats.scans import open_acquisition
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import as_one_weld, examine_file
from weldlens.reporting.results_folder import (
    KEPT_FOLDER,
    RESULTS_FILE,
    TABLE_FILE,
    folded,
    is_output,
    prune_kept,
    remove_kept,
)
from weldlens.reporting.tables import write_indications
from weldlens.reporting.weld_files import WeldFiles


class _KeptFile(Struct, frozen=True):
    """One file's results on disk."""

    key: str
    """Of the file and the examination. While it matches, the file is not inspected again."""
    scans: list[ScanResult]
    errors: list[str]


@dataclass(frozen=True, slots=True)
class _DoneFile:
    errors: list[str]
    sha256: str | None = None
    """None if the file has not been opened."""
    count: int = 0
    held: list[ScanResult] | None = None
    kept_as: str | None = None
    """Its results are held in memory only if there is no folder to keep them in."""
    is_waiting: bool = False


@dataclass
class Batch(Collection[ScanResult]):
    """As a collection it gives the results so far, reading them back one file at a time."""

    examination: Examination
    folder: Path | None
    workers: Workers
    skipped: list[Path]
    welds: WeldFiles = field(default_factory=WeldFiles)
    notes: list[str] = field(default_factory=list)
    _done: dict[str, _DoneFile] = field(default_factory=dict)

    def run(self, files: Sequence[Path], progress: Progress) -> None:
        # A worker on another machine has a working directory of its own.
        folder = self.folder.absolute() if self.folder else None
        work = partial(_inspect, self.examination, folder, Path.cwd())
        outcomes = zip(files, parallel_map(work, files, self.workers), strict=True)
        for number, (path, outcome) in enumerate(outcomes, start=1):
            if isinstance(outcome, WorkerDiedError):
                outcome = _DoneFile([f"{path.name}: {outcome}"], _hash_now(path))
            self._done[str(path)] = outcome
            progress("Inspecting", number, len(files))

    def expect(self, files: Iterable[Path]) -> None:
        """Until these are run they are errors, and any earlier result of theirs is withdrawn."""
        for path in files:
            error = f"{path.name}: is new or has changed, and has not been inspected yet."
            self._done[str(path)] = _DoneFile([error], is_waiting=True)

    def forget_unopened(self, files: Iterable[Path]) -> None:
        for path in files:
            if self.hash_of(path) is None:
                self._done.pop(str(path), None)

    def hash_of(self, path: Path) -> str | None:
        """Of the file as it was when it was inspected."""
        done = self._done.get(str(path))
        return done.sha256 if done else None

    def __iter__(self) -> Iterator[ScanResult]:
        files_of: dict[Hashable, list[str]] = defaultdict(list)
        for file in self._done:
            files_of[self.welds.weld_of(file)].append(file)
        combined: dict[str, list[ScanResult]] = {}
        for file in self._done:
            scans, of_weld = self._results_of(file), files_of[self.welds.weld_of(file)]
            if len(of_weld) > 1 and any(scan.coverage for scan in scans):
                if file not in combined:
                    combined = self._as_one_weld(of_weld)
                scans = combined[file]
            yield from scans

    def _as_one_weld(self, files: list[str]) -> dict[str, list[ScanResult]]:
        """The results of those that hold ultrasound, with the coverage that they give together."""
        every = ((file, self._results_of(file)) for file in files)
        own = {file: scans for file, scans in every if scans and scans[0].technique.is_ultrasound}
        return dict(zip(own, as_one_weld(list(own.values()), self.examination.rules), strict=True))

    def _results_of(self, file: str) -> list[ScanResult]:
        done = self._done[file]
        scans = done.held or []
        if done.kept_as and self.folder:
            # The folder's lock ends with the run, and lazy results are read after that.
            key = _key(done.sha256, self.examination)
            kept = _current(self.folder / KEPT_FOLDER / done.kept_as, key)
            if kept is None:
                raise WeldlensError(
                    f"{self.folder}: the results of {file} were replaced or deleted, "
                    "perhaps by a later run. Inspect it again."
                )
            scans = kept.scans
        return [structs.replace(scan, file=file) for scan in scans]

    def __len__(self) -> int:
        return sum(done.count for done in self._done.values())

    def __contains__(self, scan: object) -> bool:
        return any(scan == own for own in self)

    def write(self) -> InspectResult:
        """Write the totals to the folder, and return them. Their `scans` are this batch."""
        errors = [
            FileError(file, message) for file, done in self._done.items() for message in done.errors
        ]
        folder = self.folder
        result = InspectResult(
            format_version=RESULT_FORMAT,
            scans=self,
            errors=errors,
            skipped=[
                str(path) for path in self.skipped if not (folder and is_output(path, folder))
            ],
            notes=self.notes + self.welds.notes,
        )
        if folder:
            write_json(result, folder / RESULTS_FILE)
            write_indications(result, folder / TABLE_FILE)
            self._prune(folder)
        return result

    def _prune(self, folder: Path) -> None:
        """Delete the kept results that are not this run's, nor of a file that it has yet to take."""
        # A mistyped path, or a share that is not mounted, must not cost an archive's results.
        if not any(done.sha256 for done in self._done.values()):
            return
        own = {folded(Path(done.kept_as).stem) for done in self._done.values() if done.kept_as}
        waiting = {
            folded(output_stem(Path(file), sha256=""))
            for file, done in self._done.items()
            if done.is_waiting
        }
        prune_kept(folder, lambda stem: stem in own or stem.rstrip(hexdigits) in waiting)


def _key(sha256: str | None, examination: Examination) -> str:
    return f"{sha256} {examination.key}"


def _current(path: Path, key: str) -> _KeptFile | None:
    with suppress(OSError, ValueError, WeldlensError):
        kept = read_json(path, _KeptFile)
        if kept.key == key:
            return kept
    return None


def _hash_now(path: Path) -> str | None:
    with suppress(OSError):
        return file_hash(path)
    return None


def _inspect(examination: Examination, folder: Path | None, start: Path, given: Path) -> _DoneFile:
    source = start / given
    stamp = file_stamp(source)
    try:
        acquisition = open_acquisition(source)
    except WeldlensError as error:
        return _DoneFile([str(error)])
    if folder:
        done = _inspect_into(folder, acquisition, examination)
    else:
        examined = examine_file(acquisition, examination)
        done = _DoneFile(examined.errors, acquisition.sha256, len(examined.scans), examined.scans)
    # Otherwise the verdict on one content would be kept under the hash of another.
    if file_stamp(source) != stamp and _hash_now(source) not in (None, acquisition.sha256):
        if folder and done.kept_as:
            remove_kept(folder / KEPT_FOLDER / done.kept_as)
        error_text = f"{source.name}: changed while it was being inspected. Inspect it again."
        return _DoneFile([error_text], acquisition.sha256)
    return done


def _inspect_into(folder: Path, acquisition: Acquisition, examination: Examination) -> _DoneFile:
    sha256 = acquisition.sha256
    stem, key = output_stem(acquisition.path, sha256), _key(sha256, examination)
    path = folder / KEPT_FOLDER / f"{stem}.json"
    kept = _current(path, key)
    if kept and all((folder / str(scan.overlay)).exists() for scan in kept.scans):
        return _DoneFile(kept.errors, sha256, len(kept.scans), kept_as=path.name)
    remove_kept(path)
    examined = examine_file(acquisition, examination, draw=partial(_draw, folder, stem))
    if not examined.scans:
        return _DoneFile(examined.errors, sha256)
    write_json(_KeptFile(key, examined.scans, examined.errors), path)
    return _DoneFile(examined.errors, sha256, len(examined.scans), kept_as=path.name)


def _draw(
    folder: Path, stem: str, results: list[ScanResult], scans: Iterator[Scan]
) -> list[ScanResult]:
    """Write a file's pictures, and return its results with their names."""
    from weldlens.reporting.overlay import draw_overlay, write_jpeg
    from weldlens.reporting.section import section_svg

    groups, named = beam_groups(results), list(results)
    overviews = []
    if groups[0].is_array:
        from weldlens.reporting.views.overview import overviews_of

        overviews = overviews_of(groups[0])
    overview_of = {index: overview for overview in overviews for index in overview.indices}
    for index, (result, scan) in enumerate(zip(results, scans, strict=False)):
        name = f"{stem}-{index + 1}{OVERLAY_SUFFIX}"
        write_jpeg(draw_overlay(scan, result), folder / name)
        named[index] = structs.replace(result, overlay=name)
        if index in overview_of:
            overview_of[index].add(scan)
    for group in groups:
        index = group.indices[0]
        if drawing := section_svg(group):
            name = f"{stem}-{index + 1}.section.svg"
            with replacing(folder / name) as partial_file:
                partial_file.write_text(drawing, encoding="utf-8")
            named[index] = structs.replace(named[index], cross_section=name)
    for overview in overviews:
        index = overview.indices.start
        name = f"{stem}-{index + 1}{VIEWS_SUFFIX}"
        write_jpeg(overview.picture(), folder / name)
        named[index] = structs.replace(named[index], projections=name)
    return named
