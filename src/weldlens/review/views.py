"""What the pages show of the queue, of a weld and of a shot."""

from dataclasses import dataclass

from msgspec import Struct

from weldlens.core.beam_groups import BeamGroup, beam_groups
from weldlens.core.dataset import SOUND
from weldlens.core.indication import GEOMETRY, Box
from weldlens.core.results import IndicationResult, ScanResult, Span
from weldlens.core.serialising import extended
from weldlens.core.technique import Technique
from weldlens.physics.sweeps import named_sweeps
from weldlens.reporting import wording
from weldlens.review.findings import (
    ListedShot,
    SideCoverage,
    coverage,
    marks_of,
    reviewed,
    shots_of,
)
from weldlens.review.registry import model_standing
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import ForbiddenError, NotFoundError, Reader
from weldlens.workspace.queue import PastEvent, QueueFilter, QueuePage, history, queue
from weldlens.workspace.rows import (
    Account,
    Audit,
    AuditHeader,
    Mark,
    MarkState,
    Shot,
    ShotHeader,
    StoredModel,
    Weld,
)
from weldlens.workspace.store import Workspace

_USUAL_CLASSES = ("crack", "lack-of-fusion", "incomplete-penetration", "slag", "porosity", "other")


class UsedModel(Struct, frozen=True):
    name: str
    state: str
    classes: list[str]
    standing: str


class WeldLink(Struct, frozen=True):
    id: str
    name: str


class WeldLinks(Struct, frozen=True):
    replaces: WeldLink | None
    repair: WeldLink | None


class WeldRecord(Struct, frozen=True):
    weld: Weld
    shots: list[ListedShot]
    coverage: list[SideCoverage]
    models: dict[str, UsedModel]
    links: WeldLinks
    history: list[PastEvent]


class ScanWords(Struct, frozen=True):
    """The same sentences that the report prints."""

    calibration: str
    validity: str
    gaps: list[str]
    evidence: list[wording.EvidenceLine]
    proposal: str | None


class ShownScan(ScanResult, frozen=True, kw_only=True):
    """Its indications are left out, since they are the shot's marks."""

    traits: Technique
    words: ScanWords
    sweep: int
    """The index of the first scan that is shown together with it."""
    sweep_name: str


class EditablePart(Struct, frozen=True):
    """What a reviewer can change of a mark."""

    id: str
    scan: int
    state: MarkState
    name: str
    box: Box | None
    tips: Span | None
    comment: str


class ShownMark(Struct, frozen=True):
    edit: EditablePart
    drawn: bool
    found: IndicationResult
    remark: str


class ShotContents(Struct, frozen=True):
    shot: ShotHeader
    scans: list[ShownScan]
    marks: list[ShownMark]


class OpenedShot(ShotContents, frozen=True):
    classes: list[str]
    """Those that the reviewer is offered."""


def refuse_if_blind(reader: Reader, account: Account, weld: str) -> None:
    """Whoever is sitting a blind trial sees nothing of what was found in its welds."""
    if weld in _blind_welds(reader, account):
        raise ForbiddenError("This weld is in a blind trial of yours, which is still open.")


def _blind_welds(reader: Reader, account: Account) -> set[str]:
    trials = reader.where(AuditHeader, kind="blind", closed=False)
    own = (reader.get(Audit, trial.id) for trial in trials if account.id in trial.experts)
    return {case.weld for trial in own for case in trial.cases}


def queue_view(workspace: Workspace, account: Account, wanted: QueueFilter) -> QueuePage:
    with workspace.read() as reader:
        return queue(reader, wanted, hidden=_blind_welds(reader, account))


def weld_view(workspace: Workspace, account: Account, key: str) -> WeldRecord:
    with workspace.read() as reader:
        refuse_if_blind(reader, account, key)
        weld, shots = reader.get(Weld, key), shots_of(reader, key)
        keys = sorted({model for shot in shots for model in shot.models})
        used = [reader.get(StoredModel, model) for model in keys]
        replaced = reader.find(Weld, weld.replaces)
        repair = next(iter(reader.where(Weld, replaces=key)), None)
        return WeldRecord(
            weld=weld,
            shots=shots,
            coverage=coverage(weld, shots),
            models={
                model.id: extended(model, UsedModel, standing=model_standing(model))
                for model in used
            },
            links=WeldLinks(_link(replaced), _link(repair)),
            history=history(reader, key),
        )


def _link(weld: Weld | None) -> WeldLink | None:
    return WeldLink(weld.id, weld.name) if weld else None


def load_shot(workspace: Workspace, account: Account, key: str) -> tuple[Shot, list[Mark], Setup]:
    with workspace.read() as reader:
        shot = reader.get(Shot, key)
        refuse_if_blind(reader, account, shot.weld)
        return shot, marks_of(reader, shot), Setup.of(workspace, reader, shot)


@dataclass(frozen=True)
class UnmarkedScan:
    """One scan of a shot, for the pictures that show nothing of what was found in it."""

    setup: Setup
    index: int
    results: list[ScanResult]
    """Of all the shot's scans. They hold no indications, since those are stored as marks."""

    @property
    def result(self) -> ScanResult:
        return self.results[self.index]


def unmarked_scan(workspace: Workspace, key: str, index: int) -> UnmarkedScan:
    """It needs no account, since even a blind trial may see it."""
    with workspace.read() as reader:
        shot = reader.get(Shot, key)
        scans = shot.scans or []
        if not 0 <= index < len(scans):
            raise NotFoundError("There is no such inspected scan.")
        return UnmarkedScan(Setup.of(workspace, reader, shot), index, scans)


def open_shot(workspace: Workspace, account: Account, key: str) -> OpenedShot:
    shot, marks, setup = load_shot(workspace, account, key)
    rules = setup.rules.get(shot.scans[0].modality) if shot.scans else None
    learnt = setup.settings.card.classes if setup.settings.card else []
    ruled = rules.classes if rules and rules.classes else _USUAL_CLASSES
    classes = [name for name in dict.fromkeys([*learnt, *ruled, GEOMETRY]) if name != SOUND]
    contents = shot_contents(shot, marks, reviewed(shot, marks, setup))
    return extended(contents, OpenedShot, classes=classes)


def shot_contents(shot: Shot, marks: list[Mark], scans: list[ScanResult]) -> ShotContents:
    """`scans` are the shot's, as reviewed."""
    judged = {
        (index, found.number): found
        for index, scan in enumerate(scans)
        for found in scan.indications
    }
    shown_marks = []
    for mark in marks:
        if mark.state != "removed":
            found = judged.get((mark.scan, mark.number)) or mark.measurement
            edit = extended(mark, EditablePart)
            shown_marks.append(ShownMark(edit, not mark.called, found, wording.remark_text(found)))
    shown_scans = {}
    names = named_sweeps(scans)
    sweep_of = {index: indices for indices in names for index in indices}
    for group in beam_groups(scans):
        words = _words(group)
        for index, scan in zip(group.indices, group.scans, strict=True):
            shown_scans[index] = extended(
                scan,
                ShownScan,
                indications=[],
                traits=scan.technique,
                words=words,
                sweep=sweep_of[index].start,
                sweep_name=names[sweep_of[index]],
            )
    in_order = [shown_scans[index] for index in range(len(scans))]
    return ShotContents(extended(shot, ShotHeader), in_order, shown_marks)


def _words(group: BeamGroup) -> ScanWords:
    proposal = group.first.proposal
    return ScanWords(
        calibration=wording.calibration_text(group),
        validity=wording.validity_text(group),
        gaps=wording.gap_texts(group),
        evidence=wording.evidence_lines(group),
        proposal=wording.proposal_text(proposal) if proposal else None,
    )
