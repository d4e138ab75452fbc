"""`add`: files into a workspace."""

from pathlib import Path

from msgspec import Struct

from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.core.results import FileError
from weldlens.formats.inputs import Paths, as_paths, list_inputs
from weldlens.inspection.examination import read_procedure
from weldlens.review import adding
from weldlens.review.inspecting import inspect_waiting
from weldlens.workspace.store import Workspace


class AddResult(Struct, frozen=True):
    workspace: str
    scans: list[adding.AddedFile]
    errors: list[FileError]
    skipped: list[str]
    notes: list[str]


def add(
    workspace: str | Path,
    paths: Paths,
    *,
    options: InspectionOptions,
    labels: LabelOptions,
    job: str | None = None,
    weld: str | None = None,
    welder: str | None = None,
    specimens: bool = False,
    later: bool = False,
    database: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> AddResult:
    """Copy files into `workspace`, which is made if need be, and inspect them (unless `later`).

    Each file is a weld of its own, unless `weld`, the procedure or a `groups.csv` names one. With
    `specimens`, `paths` are labelled folders, whose scans are kept for blind trials.

    A file that is there already takes the options that are given, and is inspected again if they
    differ. If its weld is signed, that is an error and nothing changes.
    """
    given, processes = as_paths(paths), Workers(workers)
    files, skipped = list_inputs(given)
    procedure, rule_sets = read_procedure(options)
    identity = adding.identity_of(procedure, job=job, weld=weld, welder=welder)
    arrivals = adding.arrivals(given, files, identity, labels, specimens=specimens)
    if specimens:
        skipped += sorted(set(files).difference(arrival.path for arrival in arrivals))
    with Workspace(Path(workspace), create=True, database=database) as store:
        settings = adding.keep_settings(store, options, procedure, rule_sets)
        taken, refused = adding.take_all_in(store, arrivals, settings, progress)
        if not later:
            inspect_waiting(store, processes, progress, only=[own.shot for own in taken.values()])
        added, failed = adding.states_of(store, taken)
    passed_over, notes = list(map(str, skipped)), adding.notes_on(added)
    return AddResult(str(workspace), added, refused + failed, passed_over, notes)
