"""Files into a workspace."""

from pathlib import Path

from msgspec import Struct

from weldlens.core.errors import WeldlensError
from weldlens.detect.built_in import THRESHOLD
from weldlens.formats.scans import is_scan_file
from weldlens.review import forms
from weldlens.review.findings import revise
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Change, ConflictError
from weldlens.workspace.rows import Shot, ShotHeader, ShotSettings, StoredModel, TrueFlaw, Weld
from weldlens.workspace.store import Workspace


class TakenIn(Struct, frozen=True):
    weld: str
    shot: str
    new: bool
    """False if the weld had this very file already."""


def take_in(
    workspace: Workspace,
    actor: str,
    source: Path,
    name: str,
    identity: forms.Identity,
    settings: ShotSettings,
    truth: list[TrueFlaw] | None = None,
) -> TakenIn:
    """Store a file as a shot of a weld, which is made if need be. With `truth`, it is a trial's specimen."""
    name = forms.storable(name.replace("\\", "/").rpartition("/")[2])[-200:]
    if not source.is_file():
        raise WeldlensError(f"{name}: no such file or folder ({source}).")
    if not is_scan_file(source):
        raise WeldlensError(f"{name}: is not a kind of scan that weldlens reads.")
    stored = workspace.keep(source, name)
    with workspace.change(actor, f"add {name}") as change:
        weld = _weld_for(change, identity, name, stored, specimen=truth is not None)
        change.subject = weld.id
        shot = Shot(weld=weld.id, name=name, file=stored, settings=settings, truth=truth)
        refuse_unusable_settings(workspace, change, shot)
        for same in change.where(ShotHeader, weld=weld.id, file=stored, withdrawn=False):
            if same.state == "failed" and not weld.signature:
                change.set(same, state="waiting", settings=settings)
                revise(change, weld)
            return TakenIn(weld.id, same.id, new=False)
        if weld.signature:
            raise ConflictError(
                f'{name}: the weld "{weld.name}" is signed. Reopen it, or start a repair.'
            )
        shot = change.add(shot)
        revise(change, weld)
    return TakenIn(weld.id, shot.id, new=True)


def refuse_unusable_settings(workspace: Workspace, change: Change, shot: ShotHeader) -> None:
    for key in (shot.settings.model, shot.settings.classifier):
        if key and key != THRESHOLD:
            change.get(StoredModel, key)
    Setup.of(workspace, change, shot).refuse_if_unusable()


def _weld_for(
    change: Change, identity: forms.Identity, file_name: str, stored: str, *, specimen: bool
) -> Weld:
    """With no name given it takes the file's, but never joins another file that merely shares that."""
    stem = " ".join(Path(file_name).stem.split()) or stored[:8]
    for name in [identity.name] if identity.name else [stem, f"{stem} ({stored[:12]})"]:
        found = change.where(Weld, job=identity.job, name=name)
        if not found:
            return change.add(
                Weld(
                    job=identity.job,
                    name=name,
                    welder=identity.welder,
                    procedure=identity.procedure,
                    specimen=specimen,
                )
            )
        is_meant = identity.name or change.where(ShotHeader, weld=found[0].id, file=stored)
        if is_meant and found[0].specimen == specimen:
            return found[0]
    raise ConflictError(f'"{name}" is already the name of another kind of weld in this job.')
