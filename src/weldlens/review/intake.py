"""Files into a workspace, and their inspection."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Crew, WorkerDiedError, parallel_map
from weldlens.core.progress import Progress, silent
from weldlens.core.version import __version__
from weldlens.detect.film.shipped import SHIPPED_FOLDER, shipped_model
from weldlens.formats.scans import is_scan_file, open_acquisition, read_scans
from weldlens.inspection.examination import examine
from weldlens.qualification.matching import box_iou
from weldlens.review import forms
from weldlens.review.findings import marks_of, reviewed, revise, shot_summary, sum_up
from weldlens.review.marking import remeasured
from weldlens.review.setups import THRESHOLD, Setup
from weldlens.workspace.ledger import Change, ConflictError, Reader, Row
from weldlens.workspace.pyramid import keeping
from weldlens.workspace.schema import marks, models, shots, welds
from weldlens.workspace.store import Workspace

_SAME_CALL_IOU = 0.7
_AT_A_TIME = 2000


def take_in(
    workspace: Workspace,
    actor: str,
    source: Path,
    name: str,
    weld: forms.Identity,
    settings: forms.Settings,
    truth: list[Row] | None = None,
) -> Row:
    """Store a file as a shot of a weld, which is made if need be. With `truth`, it is a trial's specimen."""
    name = forms.storable(name.replace("\\", "/").rpartition("/")[2])[-200:]
    if not source.is_file():
        raise WeldlensError(f"{name}: no such file or folder ({source}).")
    if not is_scan_file(source):
        raise WeldlensError(f"{name}: is not a kind of scan that weldlens reads.")
    stored, chosen = (
        workspace.keep(source, name),
        settings.model_dump(mode="json", exclude_defaults=True),
    )
    with workspace.change(actor, f"add {name}") as change:
        for key in filter(None, (settings.model, settings.classifier)):
            change.get(models, key)
        Setup.of(workspace, change, {"file": stored, "settings": chosen}).settings  # noqa: B018 (refuses a bad choice)
        row = _weld_for(change, weld, name, stored, specimen=truth is not None)
        change.subject = row["id"]
        if same := change.where(
            shots, without=("scans",), weld=row["id"], file=stored, withdrawn=False
        ):
            if same[0]["state"] == "failed" and not row["signature"]:
                change.set(shots, same[0]["id"], state="waiting", settings=chosen)
                revise(change, row)
            return {"weld": row["id"], "shot": same[0]["id"], "new": False}
        if row["signature"]:
            raise ConflictError(
                f'{name}: the weld "{row["name"]}" is signed. Reopen it, or start a repair.'
            )
        shot = change.add(
            shots,
            weld=row["id"],
            name=name,
            file=stored,
            settings=chosen,
            state="waiting",
            withdrawn=False,
            truth=truth,
        )
        revise(change, row)
    return {"weld": row["id"], "shot": shot, "new": True}


def _weld_for(
    change: Change, weld: forms.Identity, file_name: str, stored: str, *, specimen: bool
) -> Row:
    """With no name given it takes the file's, but never joins another file that merely shares that."""
    stem = " ".join(Path(file_name).stem.split()) or stored[:8]
    for name in [weld.name] if weld.name else [stem, f"{stem} ({stored[:12]})"]:
        found = change.where(welds, job=weld.job, name=name)
        if not found:
            return new_weld(change, **weld.model_dump() | {"name": name}, specimen=specimen)
        if found[0]["specimen"] == specimen and (
            weld.name or change.where(shots, without=("scans",), weld=found[0]["id"], file=stored)
        ):
            return found[0]
    raise ConflictError(f'"{name}" is already the name of another kind of weld in this job.')


def new_weld(change: Change, **values: object) -> Row:
    return change.get(welds, change.add(welds, version=0, **values))


@dataclass(frozen=True)
class _Task:
    shot: Row
    setup: Setup
    in_use: dict[str, Setup]
    """By modality, where the shot names no model of its own: the same, with the models in use."""
    edited: list[Row]


def inspect_waiting(
    workspace: Workspace, crew: Crew, progress: Progress = silent, only: Sequence[str] | None = None
) -> int:
    """Inspect the shots that wait, and return how many there were."""
    with workspace.read() as reader:
        waiting = list(
            reader.connection.scalars(
                select(shots.c.id).where(shots.c.state == "waiting").order_by(shots.c.created)
            )
        )
    waiting = (
        waiting
        if only is None
        else sorted(set(waiting) & set(only), key={k: i for i, k in enumerate(only)}.__getitem__)
    )
    for start in range(0, len(waiting), _AT_A_TIME):
        with workspace.read() as reader:
            in_use = reader.where(models, in_use=True)
            tasks = [
                _task(workspace, reader, reader.get(shots, key), in_use)
                for key in waiting[start : start + _AT_A_TIME]
            ]
        for done, (task, outcome) in enumerate(
            zip(tasks, parallel_map(_inspect, tasks, crew), strict=True), start=start
        ):
            if isinstance(outcome, WorkerDiedError):
                outcome = {"scans": [], "errors": [str(outcome)], "modality": None, "measured": {}}
            _store(workspace, task, outcome, in_use)
            progress("Inspecting", done + 1, len(waiting))
    return len(waiting)


def _with_models(settings: Row, in_use: list[Row], modality: str | None) -> Row:
    chosen = {
        "classifier" if k["kind"] == "classifier" else "model": k["id"]
        for k in in_use
        if k["modality"] == modality
    }
    return settings if settings.get("model") else {"model": THRESHOLD} | chosen | settings


def _task(workspace: Workspace, reader: Reader, shot: Row, in_use: list[Row]) -> _Task:
    modalities = [] if shot["settings"].get("model") else {k["modality"] for k in in_use}
    setups = {
        k: Setup.of(
            workspace, reader, shot | {"settings": _with_models(shot["settings"], in_use, k)}
        )
        for k in modalities
    }
    edited = (
        [mark for mark in marks_of(reader, shot) if mark["state"] != "proposed" or mark["measured"]]
        if shot["scans"]
        else []
    )
    return _Task(
        shot | {"scans": None, "truth": None}, Setup.of(workspace, reader, shot), setups, edited
    )


def _inspect(task: _Task) -> Row:
    """In a worker. What was already decided is measured again, under the settings as they are now."""
    setup, modality, name = task.setup, None, task.shot["name"]
    try:
        if task.in_use:
            modality = next(read_scans(setup.path)).modality or task.shot["settings"].get(
                "modality"
            )
            setup = task.in_use.get(modality or "", setup)
        acquisition = open_acquisition(setup.path)
        if acquisition.sha256 != task.shot["file"][:64]:
            raise WeldlensError(f"The stored copy of {name} was altered. Add the file again.")
        records, errors = examine(
            acquisition, setup.examination(), through=lambda scans: keeping(scans, setup.cache)
        )
        shown = [mark for mark in task.edited if mark["scan"] < len(records)]
        measured = {k["id"]: remeasured(setup.scan(k["scan"]), k) for k in shown}
    except WeldlensError as error:
        records, errors, measured = [], [str(error)], {}
    errors = [message.replace(setup.path.name, name) for message in errors]
    return {"scans": records, "errors": errors, "modality": modality, "measured": measured}


def _store(workspace: Workspace, task: _Task, outcome: Row, in_use: list[Row]) -> None:
    with workspace.change("weldlens", f"inspect {task.shot['name']}", task.shot["weld"]) as change:
        shot, records = change.get(shots, task.shot["id"]), outcome["scans"]
        if shot["state"] != "waiting" or shot["settings"] != task.shot["settings"]:
            return
        values: Row = {
            "state": "ready" if records else "failed",
            "error": forms.storable(" ".join(outcome["errors"])) or None,
        }
        own: list[Row] = []
        if records:
            _replace_marks(change, shot, records, outcome["measured"])
            own = marks_of(change, shot)
            dropped = ("indications", "also_seen", "proposal")
            headers = [
                {key: v for key, v in k.items() if key not in dropped}
                | {"file": shot["name"], "proposal": None}
                for k in records
            ]
            settings = _with_models(shot["settings"], in_use, outcome["modality"])
            values |= {"scans": headers, "model": records[0]["model"], "settings": settings}
            if not change.find(models, values["model"]):
                _add_built_in(workspace, change, values["model"])
        shot |= values
        judged = reviewed(shot, own, Setup.of(workspace, change, shot)) if records else []
        change.set(shots, shot["id"], **values, summary=shot_summary(shot, own, judged))
        weld = change.get(welds, shot["weld"])
        # Whoever has the old calls on their screen must not edit or sign by them.
        (revise if shot["summary"] else sum_up)(change, weld)


def _add_built_in(workspace: Workspace, change: Change, key: str) -> None:
    """The shipped film model is copied in like any other, so that it outlives an upgrade."""
    standing = {"in_use": False, "state": "unapproved"}
    if key == THRESHOLD:
        change.add(models, key, name="Threshold detector", kind=THRESHOLD, classes=[], **standing)
        return
    workspace.keep_model(SHIPPED_FOLDER)
    name, classes = f"Shipped film model {__version__}", list(shipped_model("cpu").classes)
    change.add(models, key, name=name, kind="detector", modality="rt", classes=classes, **standing)


def _replace_marks(change: Change, shot: Row, records: list[Row], measured: dict[str, Row]) -> None:
    """A call that was made before keeps its number and its decision. No decision is dropped."""
    earlier = marks_of(change, shot)
    for index, record in enumerate(records):
        own = [mark for mark in earlier if mark["scan"] == index]
        free = [mark for mark in own if mark["called"] and mark["state"] != "removed"]
        overlaps = box_iou(
            [k["box"] for k in record["indications"]], [k["called"]["box"] for k in free]
        )
        number, matched = max((mark["number"] for mark in own), default=0), set()
        for found, row in zip(record["indications"], overlaps, strict=True):
            found = found | {"proposal": None}
            if len(row) and row.max() >= _SAME_CALL_IOU:
                mark, overlaps[:, row.argmax()] = free[int(row.argmax())], 0
                matched.add(mark["id"])
                name = found["class"] if mark["state"] == "proposed" else mark["name"]
                change.set(
                    marks,
                    mark["id"],
                    called=found,
                    name=name,
                    measured=mark["measured"] and measured.get(mark["id"]),
                )
            else:
                number += 1
                change.add(
                    marks,
                    shot=shot["id"],
                    scan=index,
                    number=number,
                    state="proposed",
                    name=found["class"],
                    comment="",
                    called=found,
                )
        for mark in own:
            if mark["id"] in matched or mark["state"] == "removed":
                continue
            if mark["state"] == "proposed":
                change.set(marks, mark["id"], state="removed")
            elif mark["id"] in measured:
                change.set(marks, mark["id"], measured=measured[mark["id"]])
