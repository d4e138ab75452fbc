"""Inspecting the shots that wait, and keeping the calls as marks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs
from sqlalchemy import select

from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import WorkerDiedError, Workers, parallel_map
from weldlens.core.progress import Progress, silent
from weldlens.core.results import IndicationResult, ScanResult
from weldlens.core.version import __version__
from weldlens.detect.built_in import THRESHOLD
from weldlens.detect.shipped import SHIPPED_FOLDERS, load_shipped
from weldlens.formats.scans import open_acquisition, read_scans
from weldlens.inspection.pipeline import examine_file
from weldlens.qualification.matching import box_iou
from weldlens.review import forms
from weldlens.review.findings import marks_of, reviewed, revise, shot_summary, sum_up
from weldlens.review.marking import remeasured
from weldlens.review.setups import Setup
from weldlens.review.weld_shots import combine_coverage
from weldlens.workspace.ledger import Change, Reader
from weldlens.workspace.pyramid import keeping
from weldlens.workspace.rows import Mark, Shot, ShotHeader, ShotSettings, StoredModel, Weld
from weldlens.workspace.schema import shots
from weldlens.workspace.store import Workspace

_SAME_CALL_IOU = 0.7
_AT_A_TIME = 2000


@dataclass(frozen=True)
class _Task:
    shot: ShotHeader
    setup: Setup
    in_use: dict[str, Setup]
    """By modality, where the shot names no model of its own: the same, with the models in use."""
    edited: list[Mark]


@dataclass(frozen=True)
class _Inspected:
    scans: list[ScanResult]
    errors: list[str]
    remeasured: dict[str, IndicationResult] = field(default_factory=dict)
    """The edited marks, by key, measured under the settings as they are now."""


def inspect_waiting(
    workspace: Workspace,
    workers: Workers,
    progress: Progress = silent,
    only: Sequence[str] | None = None,
) -> int:
    """Inspect the shots that wait, or `only` those with these keys, and return how many there were."""
    with workspace.read() as reader:
        query = select(shots.c.id).where(shots.c.state == "waiting").order_by(shots.c.created)
        waiting = list(reader.connection.scalars(query))
    if only is not None:
        wanted = set(only)
        waiting = [key for key in waiting if key in wanted]
    for start in range(0, len(waiting), _AT_A_TIME):
        with workspace.read() as reader:
            in_use = reader.where(StoredModel, in_use=True)
            tasks = [
                _task(workspace, reader, reader.get(ShotHeader, key), in_use)
                for key in waiting[start : start + _AT_A_TIME]
            ]
        outcomes = zip(tasks, parallel_map(_inspect, tasks, workers), strict=True)
        for done, (task, outcome) in enumerate(outcomes, start=start + 1):
            if isinstance(outcome, WorkerDiedError):
                outcome = _Inspected([], [str(outcome)])
            _store(workspace, task.shot, outcome, in_use)
            progress("Inspecting", done, len(waiting))
    return len(waiting)


def _with_models(settings: ShotSettings, in_use: list[StoredModel], modality: str) -> ShotSettings:
    """Where the shot names no model, those in use for its modality, or else the built-in detector."""
    if settings.model:
        return settings
    by_kind = {model.kind: model.id for model in in_use if model.modality == modality}
    return replace(
        settings,
        model=by_kind.get("detector", THRESHOLD),
        classifier=settings.classifier or by_kind.get("classifier"),
    )


def _task(
    workspace: Workspace, reader: Reader, shot: ShotHeader, in_use: list[StoredModel]
) -> _Task:
    setups: dict[str, Setup] = {}
    if not shot.settings.model:
        for modality in {model.modality for model in in_use if model.modality}:
            settings = _with_models(shot.settings, in_use, modality)
            setups[modality] = Setup.of(workspace, reader, structs.replace(shot, settings=settings))
    earlier = marks_of(reader, shot) if shot.model else []
    edited = [mark for mark in earlier if mark.state != "proposed" or mark.measured]
    return _Task(shot, Setup.of(workspace, reader, shot), setups, edited)


def _inspect(task: _Task) -> _Inspected:
    """In a worker."""
    setup, name = task.setup, task.shot.name
    try:
        if task.in_use:
            modality = next(read_scans(setup.path)).modality or task.shot.settings.modality
            setup = task.in_use.get(modality or "", setup)
        stored = open_acquisition(setup.path)
        if stored.sha256 != task.shot.sha256:
            raise WeldlensError(f"The stored copy of {name} was altered. Add the file again.")
        cached = replace(stored, scans=lambda: keeping(stored.scans(), setup.cache))
        examined = examine_file(cached, setup.examination())
        measured = {
            mark.id: remeasured(setup.scan(mark.scan), mark)
            for mark in task.edited
            if mark.scan < len(examined.scans)
        }
        outcome = _Inspected(examined.scans, examined.errors, measured)
    except WeldlensError as error:
        outcome = _Inspected([], [str(error)])
    return replace(
        outcome, errors=[error.replace(setup.path.name, name) for error in outcome.errors]
    )


def _store(
    workspace: Workspace, asked: ShotHeader, outcome: _Inspected, in_use: list[StoredModel]
) -> None:
    with workspace.change("weldlens", f"inspect {asked.name}", asked.weld) as change:
        shot = change.get(Shot, asked.id)
        if shot.state != "waiting" or shot.settings != asked.settings:
            return
        marks, scans = [], []
        if outcome.scans:
            shot = _keep_results(workspace, change, shot, outcome, in_use)
            marks = marks_of(change, shot)
            scans = reviewed(shot, marks, Setup.of(workspace, change, shot))
        error = forms.storable(" ".join(outcome.errors)) or None
        summary = shot_summary(structs.replace(shot, error=error), marks, scans)
        change.set(shot, state="ready" if scans else "failed", error=error, summary=summary)
        combine_coverage(workspace, change, shot.weld)
        weld = change.get(Weld, shot.weld)
        if shot.summary:
            # Whoever has the old calls on their screen must not edit or sign by them.
            revise(change, weld)
        else:
            sum_up(change, weld)


def _keep_results(
    workspace: Workspace, change: Change, shot: Shot, outcome: _Inspected, in_use: list[StoredModel]
) -> Shot:
    first, earlier = outcome.scans[0], marks_of(change, shot)
    for key, scan in {scan.model: scan for scan in outcome.scans}.items():
        if not change.find(StoredModel, key):
            _add_built_in(workspace, change, scan)
    new: list[Mark] = []
    for index, scan in enumerate(outcome.scans):
        own = [mark for mark in earlier if mark.scan == index]
        new += _replace_marks(change, shot, index, own, scan.indications, outcome.remeasured)
    last = max((mark.number for mark in earlier), default=0)
    for number, mark in enumerate(sorted(new, key=lambda mark: mark.number), start=last + 1):
        change.add(structs.replace(mark, number=number))
    headers = [
        structs.replace(scan, file=shot.name, indications=[], also_seen=[], proposal=None)
        for scan in outcome.scans
    ]
    settings = _with_models(shot.settings, in_use, first.modality)
    return change.set(shot, scans=headers, model=first.model, settings=settings)


def _add_built_in(workspace: Workspace, change: Change, scan: ScanResult) -> None:
    """A shipped model is copied in like any other, so that it outlives an upgrade."""
    key = scan.model
    if key == THRESHOLD:
        change.add(StoredModel(id=key, name="Threshold detector", kind="threshold"))
        return
    workspace.keep_model(SHIPPED_FOLDERS[scan.modality])
    card = load_shipped(scan.modality).card
    name = f"Shipped {'film' if card.film else 'TOFD'} model {__version__}"
    change.add(
        StoredModel(
            id=key, name=name, kind="detector", modality=card.modality, classes=card.classes
        )
    )


def _replace_marks(
    change: Change,
    shot: Shot,
    index: int,
    earlier: list[Mark],
    calls: list[IndicationResult],
    measured: dict[str, IndicationResult],
) -> list[Mark]:
    """Of one scan. A call that was made before keeps its number and its decision.

    Returns the marks for the other calls, which are still to be added.
    """
    unmatched = {mark.id: mark for mark in earlier if mark.state != "removed"}
    called = [(mark, mark.called.box) for mark in unmatched.values() if mark.called]
    overlaps = box_iou([call.box for call in calls], [box for _, box in called])
    new = []
    for call, overlap in zip(calls, overlaps, strict=True):
        call = structs.replace(call, proposal=None)
        if overlap.max(initial=0) < _SAME_CALL_IOU:
            new.append(
                Mark(
                    shot=shot.id,
                    scan=index,
                    number=call.number,
                    state="proposed",
                    name=call.name,
                    called=call,
                )
            )
            continue
        best = int(overlap.argmax())
        overlaps[:, best] = 0
        mark = unmatched.pop(called[best][0].id)
        change.set(
            mark,
            called=call,
            name=call.name if mark.state == "proposed" else mark.name,
            measured=measured.get(mark.id) if mark.measured else None,
        )
    # What is no longer called goes, unless a person has decided on it.
    for mark in unmatched.values():
        if mark.state == "proposed":
            change.set(mark, state="removed")
        elif mark.id in measured:
            change.set(mark, measured=measured[mark.id])
    return new
