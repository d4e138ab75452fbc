"""Keeping each shot's results in step with the other shots of its weld."""

from collections import defaultdict

from weldlens.core.technique import TECHNIQUES
from weldlens.inspection.weld_coverage import with_coverage
from weldlens.review.findings import marks_of, reviewed, shot_summary, shots_of
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Change
from weldlens.workspace.rows import Shot
from weldlens.workspace.store import Workspace


def judge_again(workspace: Workspace, change: Change, key: str) -> None:
    """Bring a shot's summary up to date with what the rules now propose for it."""
    shot = change.get(Shot, key)
    if shot.state == "ready" and shot.scans:
        marks = marks_of(change, shot)
        summary = shot_summary(
            shot, marks, reviewed(shot, marks, Setup.of(workspace, change, shot))
        )
        if summary != shot.summary:
            change.set(shot, summary=summary)


def combine_coverage(workspace: Workspace, change: Change, weld: str) -> None:
    """Give each pulse-echo shot the coverage of all of the weld's shots that now count.

    Shots that were placed at different lengths of the weld do not share a zero, and are kept apart.
    """
    headers = shots_of(change, weld)
    by_place: dict[object, list[Shot]] = defaultdict(list)
    for header in headers if len(headers) > 1 else []:
        modality = header.summary.modality if header.summary else None
        is_ultrasound = modality and TECHNIQUES[modality].is_ultrasound
        if header.active and header.state == "ready" and is_ultrasound:
            place = (header.place.mm, header.place.px) if header.place else None
            by_place[place].append(change.get(Shot, header.id))
    for shots in by_place.values():
        for shot, scans in zip(
            shots, with_coverage([own.scans or [] for own in shots]), strict=True
        ):
            if scans != shot.scans:
                change.set(shot, scans=scans)
                judge_again(workspace, change, shot.id)
