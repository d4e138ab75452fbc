"""Files into a workspace."""

from dataclasses import fields, replace
from pathlib import Path

from msgspec import Struct, structs

from weldlens.core.errors import WeldlensError
from weldlens.detect.built_in import THRESHOLD
from weldlens.formats.scans import check_is_file, is_scan_file
from weldlens.review import forms
from weldlens.review.findings import revise
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Change, ConflictError
from weldlens.workspace.rows import Shot, ShotHeader, ShotSettings, StoredModel, TrueFlaw, Weld
from weldlens.workspace.store import Workspace

_UNSAID_WHEN_KEPT = ("model", "classifier", "modality")
"""The workspace fills in the models itself, and a modality cannot be done without."""


class TakenIn(Struct, frozen=True):
    weld: str
    shot: str
    new: bool
    """False if the weld had this very file already."""
    changed: tuple[str, ...] = ()
    """The options to which adding the file again gave new values."""
    kept: tuple[str, ...] = ()
    """The options whose earlier values stand, though they were not given, or were given otherwise."""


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
    check_is_file(source, name)
    if not is_scan_file(source):
        raise WeldlensError(f"{name}: is not a kind of scan that weldlens reads.")
    stored = workspace.keep(source, name)
    with workspace.change(actor, f"add {name}") as change:
        weld = _weld_for(change, identity, name, stored, specimen=truth is not None)
        change.subject = weld.id
        shot = Shot(weld=weld.id, name=name, file=stored, settings=settings, truth=truth)
        refuse_unusable_settings(workspace, change, shot)
        for same in change.where(ShotHeader, weld=weld.id, file=stored, withdrawn=False):
            return _take_in_again(workspace, change, weld, same, identity, settings)
        if weld.signature:
            raise ConflictError(
                f'{name}: the weld "{weld.name}" is signed. Reopen it, or start a repair.'
            )
        shot = change.add(shot)
        revise(change, weld)
    return TakenIn(weld.id, shot.id, new=True, kept=tuple(_corrections(weld, identity)))


def _take_in_again(
    workspace: Workspace,
    change: Change,
    weld: Weld,
    shot: ShotHeader,
    identity: forms.Identity,
    given: ShotSettings,
) -> TakenIn:
    """Apply the options that are given. Those that are left out keep their values."""
    earlier, names = shot.settings, [option.name for option in fields(ShotSettings)]
    settings = replace(
        earlier, **{name: getattr(given, name) for name in names if getattr(given, name)}
    )
    # Settings that failed, or that were for another technique, are no basis for the new ones.
    is_retry = shot.state == "failed" and not weld.signature
    if is_retry or earlier.modality not in (None, settings.modality):
        settings = given
    corrections = _corrections(weld, identity)
    changed = [name for name in names if getattr(settings, name) != getattr(earlier, name)]
    changed += [name for name in corrections if name not in changed]
    if changed and weld.signature:
        raise ConflictError(
            f'{shot.name}: the weld "{weld.name}" is signed, so the new {", ".join(changed)} '
            "was not applied. Reopen the weld, and add the file again."
        )
    if is_retry or settings != earlier:
        refuse_unusable_settings(workspace, change, structs.replace(shot, settings=settings))
        change.set(shot, state="waiting", settings=settings)
    if is_retry or changed:
        change.action += f" again (new: {', '.join(changed) or 'nothing'})"
        revise(change, weld, **corrections)
    kept = [name for name in names if getattr(settings, name) and not getattr(given, name)]
    said = tuple(name for name in kept if name not in _UNSAID_WHEN_KEPT)
    return TakenIn(weld.id, shot.id, new=False, changed=tuple(changed), kept=said)


def _corrections(weld: Weld, identity: forms.Identity) -> dict[str, str]:
    """What is given of the weld, and is not what its record says."""
    given = {"welder": identity.welder, "procedure": identity.procedure}
    return {name: value for name, value in given.items() if value and value != getattr(weld, name)}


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
