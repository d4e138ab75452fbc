"""`inspect`: files to measured indications."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from weldlens.api.inputs import OVERLAY_SUFFIX, Paths, list_inputs, output_stem
from weldlens.api.records import Record, scan_record
from weldlens.api.settings import Settings, load_detector
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Detector
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Scan
from weldlens.detect.coverage import find, gaps
from weldlens.detect.measure import measure
from weldlens.formats.scans import open_acquisition
from weldlens.reporting.tables import write_indications, write_json


def inspect(
    paths: Paths,
    *,
    model: str | Path | None = None,
    classifier: str | Path | None = None,
    modality: str | None = None,
    pixel_size: float | None = None,
    thickness: float | None = None,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Record:
    """Find and measure indications in files and folders.

    A file that cannot be read goes into the result's `errors` and the rest carry on. With `out`,
    also writes `results.json`, `indications.csv` and an overlay per scan. Sizes are in mm.
    """
    files, skipped = list_inputs(paths)
    detector, card = load_detector(model, classifier)
    settings = Settings.of(modality, pixel_size=pixel_size, thickness=thickness, card=card)
    folder = None if out is None else Path(out)
    result: Record = {"scans": [], "errors": [], "skipped": list(map(str, skipped))}
    for done, path in enumerate(files):
        progress("Inspecting", done, len(files))
        try:
            result["scans"] += _inspect_file(path, detector, settings, folder)
        except WeldlensError as error:
            result["errors"].append({"file": str(path), "message": str(error)})
        except (
            ArithmeticError,
            LookupError,
            MemoryError,
            TypeError,
            ValueError,
            cv2.error,
        ) as error:
            # One strange scan must not cost a night's batch.
            message = f"{path.name}: could not be inspected ({error!r:.200}). Please report this."
            result["errors"].append({"file": str(path), "message": message})
    if folder and result["scans"]:
        write_json(result, folder / "results.json")
        write_indications(result, folder / "indications.csv")
    return result


def _inspect_file(
    path: Path, detector: Detector, settings: Settings, folder: Path | None
) -> Iterator[Record]:
    acquisition = open_acquisition(path)
    for number, stored in enumerate(acquisition.scans(), start=1):
        scan = settings.apply(stored, path)
        record: Record = {"file": str(path), "sha256": acquisition.sha256, "model": detector.name}
        record["classifier"] = getattr(detector, "classifier_name", None)
        record |= inspect_scan(scan, detector)
        if folder:
            from weldlens.reporting.overlay import write_overlay

            name = output_stem(path, acquisition.sha256, number) + OVERLAY_SUFFIX
            record["overlay"] = name
            write_overlay(scan, record, folder / name)
        yield record


def inspect_scan(scan: Scan, detector: Detector) -> Record:
    findings = find(scan, detector)
    calls = [k for k in findings.indications if k.score >= detector.threshold]
    calls = measure(scan, sorted(calls, key=lambda k: k.box))
    reasons = [findings.unassessed] if findings.unassessed else []
    return scan_record(scan, calls, gaps(scan) + findings.gaps, reasons)
