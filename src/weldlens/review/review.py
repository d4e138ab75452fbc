"""An inspector's work on one weld. Each edit names the version that it was made to."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from weldlens.core.errors import WeldlensError
from weldlens.core.serialising import extended
from weldlens.inspection.acceptance.verdicts import UNDECIDED, WITHIN
from weldlens.review import forms
from weldlens.review.findings import (
    ListedShot,
    coverage,
    has_flaws_in_several,
    marks_of,
    reviewed,
    revise,
    shot_summary,
    shots_of,
    sum_up,
)
from weldlens.review.intake import refuse_unusable_settings
from weldlens.review.marking import clipped_box, remeasured
from weldlens.review.setups import Setup
from weldlens.review.views import ShotContents, refuse_if_blind, shot_contents
from weldlens.review.weld_shots import combine_coverage, judge_again
from weldlens.workspace.ledger import Change, ConflictError, NotFoundError
from weldlens.workspace.queue import history
from weldlens.workspace.rows import Account, Mark, Shot, ShotHeader, ShotPlace, Signature, Weld
from weldlens.workspace.store import Workspace


class SavedMark(ShotContents, frozen=True):
    weld: Weld
    saved: str
    """The mark's key."""


@contextmanager
def _editing(
    workspace: Workspace,
    account: Account,
    action: str,
    key: str,
    edit: forms.Edit,
    *,
    signed: bool = False,
) -> Iterator[tuple[Change, Weld]]:
    """A change to the weld, if it is still as the editor saw it, and is `signed` or not as needed."""
    with workspace.change(account.id, action, key) as change:
        weld = change.get(Weld, key)
        refuse_if_blind(change, account, key)
        if weld.version != edit.version:
            last = history(change, key, 1)[0]
            raise ConflictError(
                f"{last.actor} changed this weld first ({last.action}). Your change was not saved."
            )
        if signed and not weld.signature:
            raise ConflictError("The weld is not signed.")
        if weld.signature and not signed:
            raise ConflictError("The weld is signed. Reopen it to change it.")
        yield change, weld


def save_mark(workspace: Workspace, account: Account, key: str, edit: forms.MarkEdit) -> SavedMark:
    """Confirm, reject, reclassify, resize or draw, on the shot with this key."""
    with workspace.read() as reader:
        shot = reader.get(Shot, key)
        setup = Setup.of(workspace, reader, shot)
        earlier = reader.get(Mark, edit.id) if edit.id else None
    # Measured before the workspace is locked; the version shows that nothing has moved since.
    mark = _edited(shot, setup, earlier, edit)
    with _editing(workspace, account, "", shot.weld, edit) as (change, weld):
        if earlier:
            names = ["state", "name", "box", "tips", "comment"]
            if mark.measured != earlier.measured:
                names.append("measured")
            change.set(earlier, **{name: getattr(mark, name) for name in names})
        else:
            numbers = [other.number for other in marks_of(change, shot)]
            mark = change.add(structs.replace(mark, number=max(numbers, default=0) + 1))
        marks = marks_of(change, shot)
        number = next(other.number for other in marks if other.id == mark.id)
        change.action = f"{edit.state if earlier else 'draw'} {mark.name} {number} in {shot.name}"
        scans = reviewed(shot, marks, setup)
        shot = change.set(shot, summary=shot_summary(shot, marks, scans))
        weld = revise(change, weld)
    return extended(shot_contents(shot, marks, scans), SavedMark, weld=weld, saved=mark.id)


def _edited(shot: Shot, setup: Setup, earlier: Mark | None, edit: forms.MarkEdit) -> Mark:
    mark = earlier or Mark(shot=shot.id, scan=edit.scan, number=0, state=edit.state, name=edit.name)
    scans = shot.scans or []
    if shot.state != "ready" or mark.shot != shot.id or mark.scan >= len(scans):
        raise NotFoundError("There is no such inspected scan.")
    if mark.called and edit.state == "removed":
        raise WeldlensError("A model's call is confirmed or rejected, never removed.")
    if not mark.called and (edit.box is None or edit.state == "proposed"):
        raise WeldlensError("A drawn indication needs a box, and is never only proposed.")
    box = clipped_box(edit.box, scans[mark.scan].shape) if edit.box else None
    is_moved = (box, edit.tips) != (mark.box, mark.tips)
    mark = structs.replace(
        mark, state=edit.state, name=edit.name, box=box, tips=edit.tips, comment=edit.comment
    )
    if not is_moved:
        return mark
    measured = remeasured(setup.scan(mark.scan), mark) if box or edit.tips else None
    return structs.replace(mark, measured=measured)


def save_shot(workspace: Workspace, account: Account, key: str, edit: forms.ShotEdit) -> Weld:
    """Place it, enter its IQI wire, link a reshoot, withdraw it, or have it inspected with new settings."""
    with workspace.read() as reader:
        shot = reader.get(ShotHeader, key)
    changes = {name: getattr(edit, name) for name in sorted(edit.model_fields_set - {"version"})}
    action = f"set {', '.join(changes)} of {shot.name}"
    if edit.place:
        changes["place"] = ShotPlace(**dict(edit.place))
    if "replaces" in changes:
        changes["replaces"] = edit.replaces or None
    if "settings" in changes:
        changes["state"] = "waiting"
    with _editing(workspace, account, action, shot.weld, edit) as (change, weld):
        if edit.replaces:
            other = change.get(ShotHeader, edit.replaces)
            if other.weld != weld.id or other.created >= shot.created:
                raise WeldlensError("A reshoot replaces an earlier shot of the same weld.")
        if changes:
            refuse_unusable_settings(workspace, change, change.set(shot, **changes))
        if "iqi_wire" in changes:
            judge_again(workspace, change, key)
        combine_coverage(workspace, change, weld.id)
        return revise(change, weld)


def save_weld(workspace: Workspace, account: Account, key: str, edit: forms.WeldEdit) -> Weld:
    with _editing(workspace, account, "edit the record", key, edit) as (change, weld):
        namesakes = change.where(Weld, job=edit.job, name=edit.name)
        if not edit.name or any(other.id != key for other in namesakes):
            raise WeldlensError("A weld needs a name that no other weld of its job has.")
        return revise(change, weld, **edit.model_dump(exclude={"version"}))


def sign(workspace: Workspace, account: Account, key: str, signing: forms.Signing) -> Weld:
    """The caller has checked the password."""
    action = f"sign: {signing.disposition}"
    with _editing(workspace, account, action, key, signing) as (change, weld):
        shots = shots_of(change, key)
        _refuse_if_unfinished(weld, shots, signing)
        # An earlier weldlens may have proposed more than today's evidence allows.
        for shot in shots:
            judge_again(workspace, change, shot.id)
        weld = sum_up(change, weld)
        doubt = _doubt(weld, shots)
        if doubt and signing.disposition == "accept" and not signing.comment:
            raise WeldlensError(f"Give a comment to accept this weld: {doubt}.")
        signature = Signature(
            account.id, account.name, account.level, change.at, change.number, signing.comment
        )
        return revise(change, weld, disposition=signing.disposition, signature=signature, flag=None)


def _refuse_if_unfinished(weld: Weld, shots: list[ListedShot], signing: forms.Signing) -> None:
    active = {shot.id for shot in shots if shot.active}
    if not active:
        raise WeldlensError("The weld has no shot.")
    if weld.status == "inspecting":
        raise WeldlensError("A shot is still being inspected.")
    if not active <= set(signing.seen):
        raise WeldlensError("Open every shot before signing.")
    if undecided := weld.summary.undecided:
        raise WeldlensError(f"{undecided} indications are neither confirmed nor rejected.")


def _doubt(weld: Weld, shots: list[ListedShot]) -> str | None:
    """Why accepting this weld needs a comment."""
    if weld.summary.unassessed:
        return "a shot was not assessed"
    summaries = (shot.summary for shot in shots if shot.active and shot.summary)
    if weld.summary.proposal == UNDECIDED and has_flaws_in_several(summaries):
        return "it has flaws in several shots, which the rules have not judged together"
    if weld.summary.proposal not in (None, WITHIN):
        return f"the rules propose: {weld.summary.proposal}"
    if any(side.gaps for side in coverage(weld, shots)):
        return "its shots leave gaps"
    has_gaps = any(shot.active and shot.summary and shot.summary.gaps_px for shot in shots)
    if has_gaps and weld.summary.proposal is None and not weld.length_mm:
        return "a length of it was not inspected"
    return None


def reopen(workspace: Workspace, account: Account, key: str, remark: forms.Remark) -> Weld:
    if not remark.comment:
        raise WeldlensError("Give the reason for reopening.")
    action = f"reopen: {remark.comment}"
    with _editing(workspace, account, action, key, remark, signed=True) as (change, weld):
        return revise(change, weld, disposition=None, signature=None)


def start_repair(workspace: Workspace, account: Account, key: str, edit: forms.Edit) -> Weld:
    """A new record for the repaired weld, linked to the rejected one."""
    with _editing(workspace, account, "start a repair", key, edit, signed=True) as (change, weld):
        if weld.disposition != "reject" or change.where(Weld, replaces=key):
            raise WeldlensError("A repair follows a rejected weld, once.")
        first, count = weld, 1
        while first.replaces:
            first, count = change.get(Weld, first.replaces), count + 1
        while change.where(Weld, job=weld.job, name=f"{first.name} R{count}"):
            count += 1
        revise(change, weld)
        repair = Weld(
            job=weld.job,
            name=f"{first.name} R{count}",
            welder=weld.welder,
            procedure=weld.procedure,
            specimen=weld.specimen,
            replaces=key,
        )
        return sum_up(change, change.add(repair))
