"""The part of a report that is about one scan, or about the beams of one array."""

from collections.abc import Iterable, Iterator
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
from weldlens.reporting.report.blocks import Fact, Report
from weldlens.reporting.report.ultrasound import Figure, ReadScans, ultrasonic_figures
from weldlens.reporting.rereading import ReadDifferentlyError
from weldlens.reporting.section import section_svg

MOST_CLOSE_UPS, MOST_ULTRASONIC_CLOSE_UPS = 120, 45
"""Of one group. They fill about 4 pages for a radiograph, and up to 15 for ultrasound."""
_CLOSE_UP_PX = 260
_WIDEST_PX = 1200
"""Any wider, and the lettering would print too small."""


def add_group(report: Report, group: BeamGroup, read: ReadScans, more: Iterable[Fact]) -> None:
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

    is_film = group.first.technique.is_radiography
    strongest = sorted(group.flaws, key=lambda found: -(found.score or 1))
    most = MOST_CLOSE_UPS if is_film else MOST_ULTRASONIC_CLOSE_UPS
    numbers = {found.number for found in strongest[:most]}
    figures = _film_figures if is_film else ultrasonic_figures
    try:
        overviews, close_ups = figures(group, read, numbers)
    except ReadDifferentlyError as error:
        report.notice(str(error))
        overviews, close_ups, numbers = [], iter(()), set()
    report.figures(overviews)
    if drawing := section_svg(group):
        report.figures([(drawing, "Cross-section")])
    if group.listed:
        report.heading("Indications", 2)
        report.table(*wording.indication_table(group))
    if numbers:
        are_all = len(strongest) <= most
        report.heading("Close-ups" if are_all else f"Close-ups of the {most} strongest", 2)
        report.figures(close_ups, across=5 if is_film else 1)


def _film_figures(
    group: BeamGroup, read: ReadScans, numbers: set[int]
) -> tuple[list[Figure], Iterator[Figure]]:
    (scan,) = read()
    close_ups = (
        (_close_up(scan, found), f"{label} {found.name}")
        for label, found, _ in group.listed
        if found.number in numbers
    )
    return [(draw_overlay(scan, group.first, _WIDEST_PX), "Overview")], close_ups


def _facts(group: BeamGroup, more: Iterable[Fact]) -> list[Fact]:
    first = group.first
    detector = "threshold detector (no trained model)" if first.model == THRESHOLD else first.model
    first_gap, *other_gaps = wording.gap_texts(group) or ["nothing"]
    return [
        ("File SHA-256", first.sha256),
        ("Detector", detector),
        ("Classifier", first.classifier),
        ("Thickness", f"{first.thickness_mm:g} mm" if first.thickness_mm else "not known"),
        ("Calibration", wording.calibration_text(group)),
        ("Validity", wording.validity_text(group)),
        ("Not inspected", first_gap),
        *(("", gap) for gap in other_gaps),
        *more,
        ("Proposed", wording.proposal_text(first.proposal) if first.proposal else None),
    ]


def _close_up(scan: Scan, found: IndicationResult) -> Image.Image:
    box, scan_size = np.reshape(found.box, (2, 2)), np.array(scan.shape[::-1])
    flaw_size = box[1] - box[0]
    size = np.minimum(max(int(1.5 * flaw_size.max()), 96), scan_size)
    drawn = np.maximum(size * _CLOSE_UP_PX // size.max(), 1)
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
