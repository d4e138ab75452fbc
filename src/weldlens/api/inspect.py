"""`inspect`: files to measured indications."""

from contextlib import nullcontext
from pathlib import Path

from msgspec import structs

from weldlens.core.errors import WeldlensError
from weldlens.core.options import InspectionOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.core.results import InspectResult
from weldlens.formats.inputs import Paths, as_paths, list_inputs, no_scans_error
from weldlens.inspection.examination import Examination
from weldlens.reporting.batch import Batch
from weldlens.reporting.results_folder import RESULTS_FILE, clear_totals, locked
from weldlens.reporting.watching import keep_watch
from weldlens.reporting.weld_files import WeldFiles

_MOST_REPORTED_FILES = 200


def inspect(
    paths: Paths,
    *,
    options: InspectionOptions,
    report: bool = False,
    watch: bool = False,
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    out: str | Path | None = None,
    lazy: bool = False,
    progress: Progress = silent,
) -> InspectResult:
    """Find and measure indications in files and folders. Sizes are in mm.

    A file that cannot be read goes into the result's `errors` and the rest carry on. With `out`,
    each file's result is written as it finishes, and is not worked out again by a later run. With
    `lazy` too, `scans` reads them back one at a time. `watch` ends at a `KeyboardInterrupt`.
    A run replaces the results of the last one in `out`, and is refused while another writes there.
    """
    given, folder = as_paths(paths), None if out is None else Path(out)
    files, skipped = list_inputs(given, none_ok=True)
    is_empty = not (files or watch)
    # Even a run that finds no scan must not leave the last run's verdicts standing.
    if is_empty and not (folder and (folder / RESULTS_FILE).exists()):
        raise no_scans_error(given, skipped)
    if (report or watch) and folder is None:
        raise WeldlensError("--report and --watch need --out.")
    if report and (watch or len(files) > _MOST_REPORTED_FILES):
        raise WeldlensError(
            f"--report holds at most {_MOST_REPORTED_FILES} files, and is not for --watch."
        )
    examination = Examination.of(options, device)
    welds = WeldFiles.of(given, skipped, examination.settings)
    batch = Batch(examination, folder, Workers(workers, cluster).on(device), skipped, welds)
    with locked(folder) if folder else nullcontext():
        if folder:
            batch.notes = clear_totals(folder, report=report)
        if watch:
            keep_watch(given, batch, progress)
        else:
            batch.run(files, progress)
        result = batch.write()
        if is_empty:
            raise no_scans_error(given, skipped)
        if folder and report:
            from weldlens.reporting.report.assembly import write_draft

            write_draft(result, examination, folder)
        return result if lazy else structs.replace(result, scans=list(result.scans))
