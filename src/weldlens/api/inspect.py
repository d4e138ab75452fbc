"""`inspect`: files to measured indications."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from weldlens.api.batch import Batch
from weldlens.api.inputs import Paths, as_paths, list_inputs
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew
from weldlens.core.progress import Progress, silent
from weldlens.inspection.examination import Examination
from weldlens.inspection.records import Record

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
    watch: bool = False,
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    out: str | Path | None = None,
    lazy: bool = False,
    progress: Progress = silent,
) -> Record:
    """Find and measure indications in files and folders. Sizes are in mm.

    A file that cannot be read goes into the result's `errors` and the rest carry on. With `out`,
    each file's result is written as it finishes, and is not worked out again by a later run. With
    `lazy` too, `scans` reads them back one at a time. `watch` ends at a `KeyboardInterrupt`.
    """
    given, folder = as_paths(paths), None if out is None else Path(out)
    files, skipped = list_inputs(given, none_ok=watch)
    if (report or watch) and folder is None:
        raise WeldlensError("--report and --watch need --out.")
    if report and (watch or len(files) > _MOST_REPORTED_FILES):
        raise WeldlensError(
            f"--report holds at most {_MOST_REPORTED_FILES} files, and is not for --watch."
        )
    examination = Examination.of(
        model=model,
        classifier=classifier,
        modality=modality,
        pixel_size=pixel_size,
        thickness=thickness,
        procedure=procedure,
        rules=rules,
        device=device,
    )
    batch = Batch(examination, folder, Crew.of(workers, cluster, device), skipped)
    if watch:
        from weldlens.api.watching import keep_watch

        with suppress(KeyboardInterrupt):
            keep_watch(given, batch, progress)
    else:
        batch.run(files, progress)
    result = batch.write()
    result["scans"] = result["scans"] if lazy and not report else list(result["scans"])
    if folder and report and result["scans"]:
        from weldlens.reporting.report.assembly import write_draft

        write_draft(result, examination, folder)
    return result
