"""`add`: files into a workspace."""

import getpass
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from weldlens.api.inputs import Paths, as_paths, list_inputs
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import as_modality
from weldlens.formats.dataset import read_dataset
from weldlens.formats.folder import Folder
from weldlens.formats.groups import named_groups
from weldlens.formats.toml import first_problem
from weldlens.inspection.examination import read_procedure
from weldlens.inspection.records import Record
from weldlens.qualification.trials import size_of
from weldlens.review import forms
from weldlens.review.intake import inspect_waiting, take_in
from weldlens.review.registry import register_model
from weldlens.review.setups import keep_document
from weldlens.workspace.schema import shots
from weldlens.workspace.store import Workspace


def add(
    workspace: str | Path,
    paths: Paths,
    *,
    modality: str | None = None,
    job: str | None = None,
    weld: str | None = None,
    welder: str | None = None,
    model: str | Path | None = None,
    classifier: str | Path | None = None,
    pixel_size: float | None = None,
    thickness: float | None = None,
    procedure: str | Path | None = None,
    rules: str | Path | Sequence[str | Path] | None = None,
    specimens: bool = False,
    later: bool = False,
    database: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Record:
    """Copy files into `workspace`, which is made if need be, and inspect them (unless `later`).

    Each file is a weld of its own, unless `weld`, the procedure or a `groups.csv` names one. With
    `specimens`, `paths` are labelled folders, whose scans are kept for blind trials.
    """
    given, crew = as_paths(paths), Crew(workers)
    files, skipped = list_inputs(given)
    groups = {
        path: name
        for root in given
        if root.is_dir()
        for path, name in named_groups(Folder(root)).items()
    }
    truths = _truths(given) if specimens else None
    written, rule_sets = read_procedure(procedure, rules)
    named = dict(written.job) if written else {}
    try:
        who = {
            "job": job or named.get("job"),
            "name": weld or named.get("weld"),
            "welder": welder or named.get("welder"),
        }
        identity = forms.Identity(
            **{key: k or "" for key, k in who.items()}, procedure=named.get("procedure") or ""
        )
        settings = forms.Settings(
            modality=as_modality(modality) if modality else None,
            pixel_size=pixel_size,
            thickness=thickness,
        )
    except ValidationError as error:
        raise WeldlensError(first_problem(error.errors())) from error
    with Workspace(Path(workspace), create=True, database=database) as store:
        actor, chosen = local_user(), dict[str, object]()
        for role, folder in (("model", model), ("classifier", classifier)):
            chosen[role] = folder and register_model(
                store, actor, Path(folder), Path(folder).resolve().name
            )
        with store.change(actor, "add a procedure or rules") as change:
            chosen["procedure"] = written and keep_document(
                change, "procedure", forms.storable(Path(str(procedure)).name), written
            )
            chosen["rules"] = tuple(
                keep_document(change, "rules", forms.storable(k.title), k) for k in rule_sets
            )
        settings, added, errors = settings.model_copy(update=chosen), [], []
        for done, path in enumerate(files := [k for k in files if truths is None or k in truths]):
            progress("Copying", done, len(files))
            own = (
                identity
                if identity.name
                else identity.model_copy(update={"name": forms.storable(groups.get(path, ""))})
            )
            try:
                added.append(
                    {"file": str(path)}
                    | take_in(
                        store,
                        actor,
                        path,
                        path.name,
                        own,
                        settings,
                        truths[path] if truths else None,
                    )
                )
            except (WeldlensError, OSError) as error:
                errors.append({"file": str(path), "message": str(error)})
        if not later:
            inspect_waiting(store, crew, progress, only=[k["shot"] for k in added])
        with store.read() as reader:
            for row in added:
                shot = reader.get(shots, row["shot"])
                row |= {"state": shot["state"], "summary": shot["summary"]}
                errors += [{"file": row["file"], "message": shot["error"]}] * bool(shot["error"])
    scans = [row for row in added if row["state"] != "failed"]
    return {
        "workspace": str(workspace),
        "scans": scans,
        "errors": errors,
        "skipped": list(map(str, skipped)),
    }


def local_user() -> str:
    """Whoever can write to the folder needs no account, and is recorded by their login."""
    try:
        return forms.storable(f"{getpass.getuser()} (command line)")
    except (KeyError, OSError):
        return "(command line)"


def _truths(folders: list[Path]) -> dict[Path, list[Record]]:
    truths: dict[Path, list[Record]] = defaultdict(list)
    for samples in (read_dataset(folder).samples for folder in folders):
        from weldlens.api.qualify import size_column

        column = size_column(samples, None)
        for sample in samples:
            truths[sample.path] += [
                {
                    "scan": sample.index,
                    "class": k.name,
                    "box": list(k.box),
                    "size": size_of(k, column),
                    "unit": column,
                    "flaw": k.flaw or sample.group,
                }
                for k in sample.labels
                if k.box
            ]
    return dict(truths)
