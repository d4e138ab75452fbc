"""`inspect`: files to measured indications."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2

from weldlens.api.examination import Examination
from weldlens.api.inputs import OVERLAY_SUFFIX, VIEWS_SUFFIX, Paths, list_inputs, output_stem
from weldlens.api.records import Record
from weldlens.core.errors import WeldlensError
from weldlens.core.parts import parts_of
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Scan
from weldlens.formats.scans import open_acquisition
from weldlens.reporting.tables import write_indications, write_json

_MOST_REPORTED_FILES = 200


def inspect(
    paths: Paths,
    *,
    model: str | Path | None = None,
    classifier: str | Path | None = None,
    modality: str | None = None,
    pixel_size: float | None = None,
    thickness: float | None = None,
    procedure: str | Path | None = None,
    rules: str | Path | Sequence[str | Path] | None = None,
    report: bool = False,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Record:
    """Find and measure indications in files and folders.

    A file that cannot be read goes into the result's `errors` and the rest carry on. With `out`,
    also writes `results.json`, `indications.csv` and an overlay per scan. Sizes are in mm.
    """
    files, skipped = list_inputs(paths)
    folder = None if out is None else Path(out)
    if report and (folder is None or len(files) > _MOST_REPORTED_FILES):
        raise WeldlensError(
            f"--report needs --out, and holds at most {_MOST_REPORTED_FILES} files."
        )
    examination = Examination.of(
        model=model,
        classifier=classifier,
        modality=modality,
        pixel_size=pixel_size,
        thickness=thickness,
        procedure=procedure,
        rules=rules,
    )
    result: Record = {"scans": [], "errors": [], "skipped": list(map(str, skipped))}
    for done, path in enumerate(files):
        progress("Inspecting", done, len(files))
        outcome = inspect_file(path, examination, folder)
        result["scans"] += outcome["scans"]
        result["errors"] += outcome["errors"]
    if folder and result["scans"]:
        write_json(result, folder / "results.json")
        write_indications(result, folder / "indications.csv")
        if report:
            from weldlens.api.reports import write_draft

            write_draft(result, examination, folder)
    return result


def inspect_file(path: Path, examination: Examination, folder: Path | None) -> Record:
    """Its `scans` and its `errors`. A file that fails part of the way has both."""
    errors = []

    def failed(message: str) -> None:
        errors.append(
            {
                "file": str(path),
                "message": message if message.startswith(path.name) else f"{path.name}: {message}",
            }
        )

    try:
        return {"scans": _records(path, examination, folder, failed), "errors": errors}
    except WeldlensError as error:
        failed(str(error))
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError, cv2.error) as error:
        # One strange scan must not cost a night's batch.
        failed(f"could not be inspected ({error!r:.200}). Please report this.")
    return {"scans": [], "errors": errors}


def _records(
    path: Path, examination: Examination, folder: Path | None, failed: Callable[[str], None]
) -> list[Record]:
    acquisition = open_acquisition(path)
    last: list[Scan] = []

    def scans(failed: Callable[[str], None]) -> Iterator[Scan]:
        try:
            for stored in acquisition.scans():
                last[:] = [examination.settings.apply(stored, path)]
                yield last[0]
        except WeldlensError as error:
            failed(str(error))

    detector = examination.detector
    head = {"file": str(path), "sha256": acquisition.sha256, "model": detector.name}
    classifier = {"classifier": getattr(detector, "classifier_name", None)}
    records = [head | classifier | record for record in examination.records(scans(failed))]
    if folder and records:
        # A flaw is settled only once every beam is in, so a file of many scans is read again.
        _draw(path, records, iter(last) if len(records) == 1 else scans(lambda _: None), folder)
    return records


def _draw(path: Path, records: list[Record], scans: Iterator[Scan], folder: Path) -> None:
    from weldlens.reporting.overlay import write_overlay
    from weldlens.reporting.projections import Projections
    from weldlens.reporting.section import write_section

    first = parts_of(records)[0]
    projections = Projections(first) if len(first) > 1 else None
    for number, (record, scan) in enumerate(zip(records, scans, strict=False), start=1):
        record["overlay"] = output_stem(path, record["sha256"], number) + OVERLAY_SUFFIX
        write_overlay(scan, record, folder / record["overlay"])
        if projections:
            projections.add(scan)
    for part in parts_of(records):
        stem = part[0]["overlay"].removesuffix(OVERLAY_SUFFIX)
        if write_section(part, folder / f"{stem}.section.svg"):
            part[0]["cross_section"] = f"{stem}.section.svg"
        if (
            projections
            and part[0] is first[0]
            and projections.write(folder / (stem + VIEWS_SUFFIX))
        ):
            part[0]["projections"] = stem + VIEWS_SUFFIX
