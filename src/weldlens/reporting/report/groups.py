"""The part of a report that is about one scan, or about the beams of one array."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.results import IndicationResult
from weldlens.core.scan import Scan
from weldlens.detect.built_in import THRESHOLD
from weldlens.reporting import wording
from weldlens.reporting.display import display
from weldlens.reporting.overlay import FLAW_COLOUR, draw_overlay
from weldlens.reporting.projections import Projections
from weldlens.reporting.report.blocks import Fact, Report
from weldlens.reporting.section import section_svg

MOST_CLOSE_UPS = 120
_CLOSE_UP_PX = 260
_WIDEST_PX = 1200
"""Any wider, and the lettering would print too small."""


def add_group(
    report: Report, group: BeamGroup, scans: Iterable[Scan], more: Iterable[Fact]
) -> None:
    """`scans` are the group's, and each is looked at once."""
    report.heading(group.title)
    for reason in wording.reasons_not_assessed(group):
        report.notice(f"NOT ASSESSED. {reason}")
    for note in wording.notes(group):
        report.notice(note)
    report.facts(_facts(group, more))
    report.heading("Evidence", 2)
    report.facts(
        (item.title, item.text if item.present else f"MISSING. {item.text}")
        for item in wording.evidence_lines(group)
    )

    flaws = [listed for listed in group.listed if listed.indication.is_flaw]
    strongest = sorted(flaws, key=lambda listed: -(listed.indication.score or 1))[:MOST_CLOSE_UPS]
    labels = {listed.label for listed in strongest}
    shown = [listed for listed in flaws if listed.label in labels]
    projections = Projections(group) if group.is_array else None
    overview, close_ups = None, []
    for result, scan in zip(group.scans, scans, strict=False):
        overview = overview or draw_overlay(scan, result, _WIDEST_PX)
        if projections:
            projections.add(scan)
        close_ups += [
            (_close_up(scan, found), f"{label} {found.name}")
            for label, found, own in shown
            if own is result
        ]
    if projections:
        overview = projections.picture() or overview
    pictures = (overview, "Overview"), (section_svg(group), "Cross-section")
    report.figures([(picture, caption) for picture, caption in pictures if picture])
    if group.listed:
        report.heading("Indications", 2)
        report.table(*wording.indication_table(group))
    if close_ups:
        are_all = len(shown) == len(flaws)
        report.heading("Close-ups" if are_all else f"Close-ups of the {len(shown)} strongest", 2)
        report.figures(close_ups, across=5)


def _facts(group: BeamGroup, more: Iterable[Fact]) -> list[Fact]:
    first = group.first
    detector = "threshold detector (no trained model)" if first.model == THRESHOLD else first.model
    return [
        ("File SHA-256", first.sha256),
        ("Detector", detector),
        ("Classifier", first.classifier),
        ("Thickness", f"{first.thickness_mm:g} mm" if first.thickness_mm else "not known"),
        ("Calibration", wording.calibration_text(group)),
        ("Validity", wording.validity_text(group)),
        ("Not inspected", "; ".join(wording.gap_texts(group)) or "nothing"),
        *more,
        ("Proposed", wording.proposal_text(first.proposal) if first.proposal else None),
    ]


def _close_up(scan: Scan, found: IndicationResult) -> Image.Image:
    box, scan_size = np.reshape(found.box, (2, 2)), np.array(scan.shape[::-1])
    flaw_size = box[1] - box[0]
    if scan.technique.is_radiography:
        size = np.minimum(max(int(1.5 * flaw_size.max()), 96), scan_size)
        drawn = np.maximum(size * _CLOSE_UP_PX // size.max(), 1)
    else:
        size = np.minimum(np.maximum(flaw_size * [1.6, 3], [40, 100]), scan_size).astype(int)
        drawn = np.full(2, _CLOSE_UP_PX)
    corner = ((box.sum(axis=0) - size) // 2).clip(0, scan_size - size)
    (x, y), (width, height) = corner, size
    part = replace(
        scan,
        data=scan.data[y : y + height, x : x + width],
        valid=scan.valid_columns[x : x + width],
        missing=None,
    )
    picture = Image.fromarray(display(part, (int(drawn[0]), int(drawn[1])))).convert("RGB")
    # A frame clear of the flaw, which an outline would hide.
    (x0, y0), (x1, y1) = (box - corner) * drawn / size
    ImageDraw.Draw(picture).rectangle([x0 - 8, y0 - 8, x1 + 8, y1 + 8], outline=FLAW_COLOUR)
    return picture
