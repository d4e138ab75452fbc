"""Many files into a workspace at once, with the models and documents that their options name."""

import getpass
from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from pathlib import Path

from pydantic import ValidationError

from weldlens.core.errors import WeldlensError
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.progress import Progress
from weldlens.core.results import FileError
from weldlens.core.serialising import extended
from weldlens.formats.dataset import read_dataset
from weldlens.formats.folder import Folder
from weldlens.formats.groups import named_groups
from weldlens.formats.procedure import JobSection, Procedure
from weldlens.formats.toml import first_problem
from weldlens.inspection.acceptance.rules import RuleSet
from weldlens.qualification.trials import size_column, size_of
from weldlens.review import forms
from weldlens.review.intake import TakenIn, take_in
from weldlens.review.registry import register_model
from weldlens.review.setups import keep_document
from weldlens.workspace.rows import ShotHeader, ShotSettings, ShotSummary, TrueFlaw
from weldlens.workspace.store import Workspace


class AddedFile(TakenIn, frozen=True, kw_only=True):
    file: str
    state: str
    summary: ShotSummary | None


@dataclass(frozen=True)
class Arrival:
    """A file, with the weld that it shows and, if it is a specimen, its true flaws."""

    path: Path
    identity: forms.Identity
    truth: list[TrueFlaw] | None


def local_user() -> str:
    """Whoever can write to the folder needs no account, and is recorded by their login."""
    try:
        return forms.storable(f"{getpass.getuser()} (command line)")
    except (KeyError, OSError):
        return "(command line)"


def identity_of(
    procedure: Procedure | None, *, job: str | None, weld: str | None, welder: str | None
) -> forms.Identity:
    """What the user gave, or else what the procedure says."""
    written = procedure.job if procedure else JobSection()
    try:
        return forms.Identity(
            job=job or written.job or "",
            name=weld or written.weld or "",
            welder=welder or written.welder or "",
            procedure=written.procedure or "",
        )
    except ValidationError as error:
        raise WeldlensError(first_problem(error.errors())) from error


def arrivals(
    given: list[Path],
    files: list[Path],
    identity: forms.Identity,
    labels: LabelOptions,
    *,
    specimens: bool,
) -> list[Arrival]:
    """`files` are those under the `given` paths. A folder's `groups.csv` may name their welds."""
    groups: dict[Path, str] = {}
    for root in given:
        if root.is_dir():
            groups |= named_groups(Folder(root))
    truths = _truths(given, labels) if specimens else {}
    found = []
    for path in files:
        name = identity.name or forms.storable(groups.get(path, ""))
        if path in truths or not specimens:
            found.append(
                Arrival(path, identity.model_copy(update={"name": name}), truths.get(path))
            )
    return found


def _truths(folders: list[Path], labels: LabelOptions) -> dict[Path, list[TrueFlaw]]:
    truths: dict[Path, list[TrueFlaw]] = defaultdict(list)
    for folder in folders:
        samples = read_dataset(folder, sound_classes=labels.sound_classes).samples
        column = size_column(samples, None)
        for sample in samples:
            if sample.ignored:
                raise WeldlensError(
                    f"{sample.path.name}: has a region to ignore, and a specimen's flaws must all "
                    "be known. Label what the region holds, or take the scan out."
                )
            truths[sample.path] += [
                TrueFlaw(
                    scan=sample.index,
                    name=label.name,
                    box=label.box,
                    size=size_of(label, column),
                    unit=column,
                    flaw=label.flaw or sample.group,
                )
                for label in sample.labels
                if label.box
            ]
    return dict(truths)


def keep_settings(
    workspace: Workspace,
    options: InspectionOptions,
    procedure: Procedure | None,
    rule_sets: list[RuleSet],
) -> ShotSettings:
    """Copy in what the options name, and return the same options with keys in place of paths."""

    def model_key(folder: str | Path | None) -> str | None:
        if folder is None:
            return None
        return register_model(workspace, local_user(), Path(folder), Path(folder).resolve().name)

    values = {option.name: getattr(options, option.name) for option in fields(options)}
    values |= {"model": model_key(options.model), "classifier": model_key(options.classifier)}
    with workspace.change(local_user(), "add a procedure or rules") as change:
        if procedure and options.procedure:
            name = forms.storable(Path(options.procedure).name)
            values["procedure"] = keep_document(change, name, procedure)
        values["rules"] = tuple(
            keep_document(change, forms.storable(rules.title), rules) for rules in rule_sets
        )
    return ShotSettings(**values)


def take_all_in(
    workspace: Workspace, files: list[Arrival], settings: ShotSettings, progress: Progress
) -> tuple[dict[Path, TakenIn], list[FileError]]:
    taken, errors, actor = {}, [], local_user()
    for done, file in enumerate(files):
        progress("Copying", done, len(files))
        try:
            taken[file.path] = take_in(
                workspace, actor, file.path, file.path.name, file.identity, settings, file.truth
            )
        except (WeldlensError, OSError) as error:
            errors.append(FileError(str(file.path), str(error)))
    return taken, errors


def states_of(
    workspace: Workspace, taken: dict[Path, TakenIn]
) -> tuple[list[AddedFile], list[FileError]]:
    """The files that wait or were inspected, and whatever went wrong with any."""
    added, errors = [], []
    with workspace.read() as reader:
        for path, own in taken.items():
            shot = reader.get(ShotHeader, own.shot)
            # One that waits to be inspected again still has the outcome of its old settings.
            is_done = shot.state != "waiting"
            if shot.error and is_done:
                errors.append(FileError(str(path), shot.error))
            if shot.state != "failed":
                summary = shot.summary if is_done else None
                added.append(
                    extended(own, AddedFile, file=str(path), state=shot.state, summary=summary)
                )
    return added, errors


def notes_on(added: list[AddedFile]) -> list[str]:
    """What the options did, and did not do, to records that were there already."""
    changed = Counter(", ".join(file.changed) for file in added if file.changed)
    kept = Counter(", ".join(file.kept) for file in added if file.kept)
    return [
        *(f"Files with a new {names}: {count}." for names, count in changed.items()),
        *(
            f"Files that keep the {names} already on record: {count}. Change it in the browser."
            for names, count in kept.items()
        ),
    ]
