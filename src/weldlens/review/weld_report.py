"""One weld's report, from its record."""

import re
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.results import IndicationResult, ScanResult
from weldlens.reporting.report.assembly import add_file, add_rules, add_summary, new_report
from weldlens.reporting.report.blocks import Fact, Report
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
from weldlens.workspace.ledger import Reader
from weldlens.workspace.rows import Mark, Shot, ShotPlace, StoredModel, Weld
from weldlens.workspace.store import Workspace

_DISPOSITIONS = {"accept": "ACCEPTED", "reject": "REJECTED", None: None}


@dataclass(frozen=True)
class _ReportedShot:
    shot: Shot
    setup: Setup
    marks: list[Mark]
    scans: list[ScanResult]


def file_stem(weld: Weld) -> str:
    """Safe on any system. A draft or a later signature never replaces a signed report."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", f"{weld.job} {weld.name}").strip("-")[:80] or "weld"
    state = f"signed-{weld.signature.event}" if weld.signature else "draft"
    return f"{words}-{weld.id[:8]}-{state}"


def remove_drafts(folder: Path, weld: Weld) -> None:
    """An earlier draft, under this or an earlier name of the weld, may give an outdated proposal."""
    for suffix in ("pdf", "html"):
        for path in folder.glob(f"*-{weld.id[:8]}-draft.{suffix}"):
            path.unlink()


def weld_report(
    workspace: Workspace, reader: Reader, weld: Weld
) -> tuple[Report, list[ScanResult]]:
    """The report, and the results that it shows."""
    shots, head = shots_of(reader, weld.id), reader.head()
    footer = f"Chain head at event {head.number}: {head.hash}"
    report = new_report(draft=not weld.signature, footer=footer)
    report.facts(_weld_facts(weld, shots, reader.find(Weld, weld.replaces)))
    models = {key: reader.get(StoredModel, key) for key in weld.summary.models}
    if weld.flag:
        report.notice(weld.flag)
    if not weld.signature:
        report.notice(
            "Not signed. Whatever is not marked as confirmed is only the software's proposal."
        )
    for model in models.values():
        if model.state != "approved":
            report.notice(f"The indications were proposed by {model.name}, which is not approved.")

    shown = [_reported(workspace, reader, shot.id) for shot in shots if shot.active]
    add_summary(report, [group for own in shown for group in beam_groups(own.scans)])
    for own in shown:
        if own.shot.error:
            report.notice(f"NOT READ. {own.shot.error}")
        elif not own.scans:
            report.notice(f"NOT INSPECTED YET: {own.shot.name}")
        add_file(report, own.scans, own.setup.path, own.setup.settings, _shot_facts(own, models))
    add_rules(report, [own.setup.rules.get(scan.modality) for own in shown for scan in own.scans])
    report.signature(_signature_facts(weld))
    return report, [scan for own in shown for scan in own.scans]


def _weld_facts(weld: Weld, shots: list[ListedShot], replaced: Weld | None) -> list[Fact]:
    unused = [
        f"{shot.name} ({'withdrawn' if shot.withdrawn else 'shot again'})"
        for shot in shots
        if not shot.active
    ]
    return [
        ("Job", weld.job or "not given"),
        ("Weld", weld.name or "not given"),
        ("Welder", weld.welder or "not given"),
        ("Procedure", weld.procedure or "not given"),
        ("Repair of", replaced.name if replaced else None),
        ("Disposition", _DISPOSITIONS[weld.disposition]),
        *((f"Coverage {side.side}", _coverage_text(side, weld)) for side in coverage(weld, shots)),
        ("Not used", "; ".join(unused)),
    ]


def _coverage_text(side: SideCoverage, weld: Weld) -> str:
    gaps = ", ".join(f"{start:.0f} to {stop:.0f} mm" for start, stop in side.gaps)
    return f"NOT SHOWN of {weld.length_mm:g} mm: {gaps}" if gaps else f"all {weld.length_mm:g} mm"


def _reported(workspace: Workspace, reader: Reader, key: str) -> _ReportedShot:
    shot = reader.get(Shot, key)
    setup, marks = Setup.of(workspace, reader, shot), marks_of(reader, shot)
    if not setup.path.is_file() or file_hash(setup.path) != shot.sha256:
        raise WeldlensError(
            f"The stored copy of {shot.name} is altered or missing. Run `weldlens verify`."
        )
    by_place, scans = {(mark.scan, mark.number): mark for mark in marks}, []
    for index, scan in enumerate(reviewed(shot, marks, setup) if shot.state == "ready" else []):
        noted = [_with_review(found, by_place[index, found.number]) for found in scan.indications]
        scans.append(structs.replace(scan, indications=noted))
    return _ReportedShot(shot, setup, marks, scans)


def _with_review(found: IndicationResult, mark: Mark) -> IndicationResult:
    decision = None
    if mark.called is None:
        decision = "Drawn by the reviewer."
    elif mark.state == "confirmed":
        decision = "Confirmed."
    note = " ".join(filter(None, [decision, mark.comment, found.note]))
    return structs.replace(found, note=note or None)


def _shot_facts(own: _ReportedShot, models: dict[str, StoredModel]) -> list[Fact]:
    facts: list[Fact] = []
    for model in (models[key] for key in own.shot.models):
        title = "Classifier approval" if model.kind == "classifier" else "Approval"
        facts.append((title, model_standing(model)))
    rejected = [
        f"{mark.number} {mark.name} ({mark.comment})"
        if mark.comment
        else f"{mark.number} {mark.name}"
        for mark in own.marks
        if mark.state == "rejected"
    ]
    return [
        *facts,
        ("Markers", _place_text(own.shot.place) if own.shot.place else None),
        ("IQI wire seen", own.shot.iqi_wire),
        ("Rejected calls", "; ".join(rejected)),
    ]


def _place_text(place: ShotPlace) -> str:
    markers = zip(place.names, place.mm, strict=True)
    text = " to ".join(f"{name} at {position:g} mm".strip() for name, position in markers)
    return f"{text}, side {place.side}" if place.side else text


def _signature_facts(weld: Weld) -> list[Fact]:
    signature = weld.signature
    if signature is None:
        return []
    return [
        ("Disposition", _DISPOSITIONS[weld.disposition]),
        ("Proposed at signing", weld.summary.proposal),
        ("Comment", signature.comment),
        ("Inspector and level", ", ".join(filter(None, (signature.name, signature.level)))),
        ("Date", signature.at.replace("T", " ").replace("+00:00", " UTC")),
        (
            "Signature",
            f"Signed with the inspector's password, as event {signature.event} of the chain.",
        ),
    ]
