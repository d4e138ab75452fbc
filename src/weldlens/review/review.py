"""An inspector's work on one weld. Each edit names the version that it was made to."""

from collections.abc import Iterator
from contextlib import contextmanager

from weldlens.core.errors import WeldlensError
from weldlens.inspection.acceptance.proposals import WITHIN
from weldlens.review import forms
from weldlens.review.findings import (
    coverage,
    marks_of,
    reviewed,
    revise,
    shot_summary,
    shots_of,
    sum_up,
)
from weldlens.review.intake import new_weld
from weldlens.review.marking import clipped_box, remeasured
from weldlens.review.setups import THRESHOLD, Setup
from weldlens.review.views import refuse_if_blind, shot_view
from weldlens.workspace.ledger import Change, ConflictError, NotFoundError, Row
from weldlens.workspace.queue import history
from weldlens.workspace.schema import marks, models, shots, welds
from weldlens.workspace.store import Workspace


@contextmanager
def _editing(
    workspace: Workspace,
    account: Row,
    action: str,
    key: str,
    edit: forms.Edit,
    *,
    signed: bool = False,
) -> Iterator[tuple[Change, Row]]:
    with workspace.change(account["id"], action, key) as change:
        weld = change.get(welds, key)
        refuse_if_blind(change, account, key)
        if weld["version"] != edit.version:
            last = history(change, key, 1)[0]
            raise ConflictError(
                f"{last['actor']} changed this weld first ({last['action']}). Your change was not saved."
            )
        if bool(weld["signature"]) != signed:
            raise ConflictError(
                "The weld is not signed."
                if signed
                else "The weld is signed. Reopen it to change it."
            )
        yield change, weld


def save_mark(workspace: Workspace, account: Row, key: str, edit: forms.MarkEdit) -> Row:
    """Confirm, reject, reclassify, resize or draw. Returns the shot as it now stands."""
    with workspace.read() as reader:
        shot = reader.get(shots, key)
        setup, earlier = (
            Setup.of(workspace, reader, shot),
            reader.get(marks, edit.id) if edit.id else None,
        )
    index = earlier["scan"] if earlier else edit.scan
    if (
        shot["state"] != "ready"
        or index >= len(shot["scans"])
        or (earlier and earlier["shot"] != key)
    ):
        raise NotFoundError("There is no such inspected scan.")
    called = earlier and earlier["called"]
    if edit.state == "removed" if called else edit.box is None or edit.state == "proposed":
        raise WeldlensError(
            "A model's call is confirmed or rejected, never removed; a drawn one needs a box."
        )
    values = edit.model_dump(mode="json", include={"state", "name", "tips", "comment"})
    values["box"] = edit.box and clipped_box(edit.box, shot["scans"][index]["shape"])
    # Measured before the workspace is locked; the version shows that nothing has moved since.
    if not earlier or any(values[name] != earlier[name] for name in ("box", "tips")):
        moved = values["box"] or values["tips"]
        values["measured"] = (
            remeasured(setup.scan(index), values | {"called": called, "number": 0})
            if moved
            else None
        )
    with _editing(workspace, account, "", shot["weld"], edit) as (change, weld):
        if earlier:
            change.set(marks, saved := earlier["id"], **values)
        else:
            number = 1 + max(
                (
                    k["number"]
                    for k in change.where(
                        marks, without=("called", "measured"), shot=key, scan=index
                    )
                ),
                default=0,
            )
            saved = change.add(marks, shot=key, scan=index, number=number, **values)
        own = marks_of(change, shot)
        number = next(mark["number"] for mark in own if mark["id"] == saved)
        change.action = (
            f"{'draw' if not earlier else edit.state} {edit.name} {number} in {shot['name']}"
        )
        records = reviewed(shot, own, setup)
        shot["summary"] = shot_summary(shot, own, records)
        change.set(shots, key, summary=shot["summary"])
        weld = revise(change, weld)
    return shot_view(shot, own, records) | {"weld": weld, "saved": saved}


def save_shot(workspace: Workspace, account: Row, key: str, edit: forms.ShotEdit) -> Row:
    """Place it, enter its IQI wire, link a reshoot, withdraw it, or have it inspected with new settings."""
    with workspace.read() as reader:
        shot = reader.get(shots, key)
    values = edit.model_dump(mode="json", include=edit.model_fields_set - {"version", "settings"})
    if "settings" in edit.model_fields_set:
        values |= {
            "settings": edit.settings.model_dump(mode="json", exclude_defaults=True),
            "state": "waiting",
        }
    action = f"set {', '.join(sorted(set(values) - {'state'}))} of {shot['name']}"
    with _editing(workspace, account, action, shot["weld"], edit) as (change, weld):
        if edit.replaces:
            other = change.get(shots, edit.replaces)
            if other["weld"] != weld["id"] or other["created"] >= shot["created"]:
                raise WeldlensError("A reshoot replaces an earlier shot of the same weld.")
        for model in {edit.settings.model, edit.settings.classifier} - {None, THRESHOLD}:
            change.get(models, str(model))
        Setup.of(workspace, change, shot | values).settings  # noqa: B018 (refuses a bad choice)
        if values:
            change.set(shots, key, **values)
        return revise(change, weld)


def save_weld(workspace: Workspace, account: Row, key: str, edit: forms.WeldEdit) -> Row:
    with _editing(workspace, account, "edit the record", key, edit) as (change, weld):
        if not edit.name or any(
            k["id"] != key for k in change.where(welds, job=edit.job, name=edit.name)
        ):
            raise WeldlensError("A weld needs a name that no other weld of its job has.")
        return revise(change, weld, **edit.model_dump(exclude={"version"}))


def sign(workspace: Workspace, account: Row, key: str, signing: forms.Signing) -> Row:
    """The caller has checked the password."""
    with _editing(workspace, account, f"sign: {signing.disposition}", key, signing) as (
        change,
        weld,
    ):
        own = shots_of(change, key)
        active, summary = [k for k in own if k["active"]], weld["summary"]
        for lacking, message in (
            (not active, "The weld has no shot."),
            (weld["status"] == "inspecting", "A shot is still being inspected."),
            ({k["id"] for k in active} - set(signing.seen), "Open every shot before signing."),
            (
                summary["undecided"],
                f"{summary['undecided']} indications are neither confirmed nor rejected.",
            ),
        ):
            if lacking:
                raise WeldlensError(message)
        doubts = {
            "a shot was not assessed": summary["unassessed"],
            f"the rules propose: {summary['proposal']}": summary["proposal"] not in (None, WITHIN),
            "its shots leave gaps": any(side["gaps"] for side in coverage(weld, own)),
        }
        if signing.disposition == "accept" and not signing.comment and any(doubts.values()):
            raise WeldlensError(
                f"Give a comment to accept this weld: {next(k for k in doubts if doubts[k])}."
            )
        signature = {
            "account": account["id"],
            "name": account["name"],
            "level": account["level"],
            "at": change.at,
        }
        signature |= {"event": change.number, "comment": signing.comment}
        return revise(change, weld, disposition=signing.disposition, signature=signature, flag=None)


def reopen(workspace: Workspace, account: Row, key: str, remark: forms.Remark) -> Row:
    if not remark.comment:
        raise WeldlensError("Give the reason for reopening.")
    with _editing(workspace, account, f"reopen: {remark.comment}", key, remark, signed=True) as (
        change,
        weld,
    ):
        return revise(change, weld, disposition=None, signature=None)


def start_repair(workspace: Workspace, account: Row, key: str, edit: forms.Edit) -> Row:
    """A new record for the repaired weld, linked to the rejected one."""
    with _editing(workspace, account, "start a repair", key, edit, signed=True) as (change, weld):
        if weld["disposition"] != "reject" or change.where(welds, replaces=key):
            raise WeldlensError("A repair follows a rejected weld, once.")
        first, count = weld, 1
        while first["replaces"]:
            first, count = change.get(welds, first["replaces"]), count + 1
        while change.where(welds, job=weld["job"], name=f"{first['name']} R{count}"):
            count += 1
        same = {name: weld[name] for name in ("job", "welder", "procedure", "specimen")}
        revise(change, weld)
        return sum_up(
            change, new_weld(change, **same, name=f"{first['name']} R{count}", replaces=key)
        )
