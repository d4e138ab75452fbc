"""What a report says, as plain data. Every string in it is text, never markup."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from weldlens.core.indication import GEOMETRY
from weldlens.core.parts import listed, title_of
from weldlens.core.scan import Scan
from weldlens.reporting import wording
from weldlens.reporting.display import display
from weldlens.reporting.overlay import FLAW_COLOUR, draw_overlay
from weldlens.reporting.projections import Projections
from weldlens.reporting.section import section_svg

Record = dict[str, Any]
MOST_CLOSE_UPS = 120
_CLOSE_UP_PX = 260
_WIDEST_PX = 1200
"""Any wider, and the lettering would print too small."""


@dataclass
class Report:
    title: str
    footer: str
    draft: bool = True
    blocks: list[Record] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)

    def heading(self, text: str, level: int = 1) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def notice(self, text: str) -> None:
        self.blocks.append({"kind": "notice", "text": text})

    def facts(self, rows: Iterable[tuple[str, Any]]) -> None:
        """Those that have a value."""
        shown = [[name, str(value)] for name, value in rows if value not in (None, "")]
        self.blocks += [{"kind": "facts", "rows": shown}] * bool(shown)

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str | None]],
        remarks: Sequence[str] = (),
    ) -> None:
        """Columns that are empty throughout are dropped. A remark runs under its row."""
        kept = [i for i in range(len(header)) if any(row[i] is not None for row in rows)]
        body = [
            {"cells": [row[i] or "–" for i in kept], "remark": remark}
            for row, remark in zip(rows, remarks or [""] * len(rows), strict=True)
        ]
        self.blocks += [
            {"kind": "table", "header": [header[i] for i in kept], "rows": body}
        ] * bool(rows)

    def figures(self, items: Sequence[tuple[Image.Image | str, str]], across: int = 1) -> None:
        """Pictures, or SVG drawings, with their captions."""
        shown = []
        for picture, caption in items:
            name = f"{len(self.pictures)}.{'svg' if isinstance(picture, str) else 'jpg'}"
            self.pictures[name] = picture.encode() if isinstance(picture, str) else _jpeg(picture)
            shown.append({"file": name, "caption": caption})
        self.blocks += [{"kind": "figures", "items": shown, "across": across}] * bool(shown)

    def signature(self, rows: Iterable[tuple[str, str]] = ()) -> None:
        """With no rows, lines to sign on."""
        blank = [(name, "") for name in ("Disposition", "Inspector and level", "Date", "Signature")]
        self.blocks.append(
            {"kind": "signature", "rows": [list(row) for row in list(rows) or blank]}
        )


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(stream := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return stream.getvalue()


def summary_row(scans: list[Record]) -> list[str | None]:
    first, flaws = scans[0], sum(k["class"] != GEOMETRY for _, k, _ in listed(scans))
    state = "assessed" if all(scan["assessed"] for scan in scans) else "NOT ASSESSED"
    return [
        title_of(scans),
        first["modality"],
        state,
        str(flaws),
        first["proposal"] and first["proposal"]["disposition"],
    ]


SUMMARY_HEADER = ("scan", "technique", "validity", "indications", "proposed")


def add_part(
    report: Report,
    records: list[Record],
    scans: Iterable[Scan],
    more: Iterable[tuple[str, Any]] = (),
) -> None:
    """One scan, or the beams of one array, each of which is looked at once."""
    first, entries = records[0], listed(records)
    report.heading(title_of(records))
    for reason in wording.reasons(records):
        report.notice(f"NOT ASSESSED. {reason}")
    for note in first.get("notes", []):
        report.notice(note)

    report.facts(
        [
            ("File SHA-256", first["sha256"]),
            (
                "Detector",
                "threshold detector (no trained model)"
                if first["model"] == "threshold"
                else first["model"],
            ),
            ("Classifier", first["classifier"]),
            (
                "Thickness",
                f"{first['thickness_mm']:g} mm" if first["thickness_mm"] else "not known",
            ),
            ("Calibration", wording.calibration_text(records)),
            ("Validity", wording.validity_text(records)),
            ("Not inspected", "; ".join(wording.gaps(records)) or "nothing"),
            *more,
            ("Proposed", first["proposal"] and wording.proposal_text(first["proposal"])),
        ]
    )
    flaws = [k for _, k, _ in entries if k["class"] != GEOMETRY]
    shown = set(map(id, sorted(flaws, key=lambda k: -(k["score"] or 1))[:MOST_CLOSE_UPS]))
    projections = Projections(records) if len(records) > 1 else None
    overview, close_ups = None, []
    for record, scan in zip(records, scans, strict=False):
        overview = overview or draw_overlay(scan, record, _WIDEST_PX)
        if projections:
            projections.add(scan)
        close_ups += [
            (_close_up(scan, k), f"{name} {k['class']}")
            for name, k, own in entries
            if own is record and id(k) in shown
        ]
    pictures = [
        ((projections and projections.picture()) or overview, "Overview"),
        (section_svg(records), "Cross-section"),
    ]
    report.figures([(picture, caption) for picture, caption in pictures if picture])
    if entries:
        report.heading("Indications", 2)
        report.table(*wording.indication_table(records))
    if close_ups:
        report.heading(
            "Close-ups" + f" of the {len(close_ups)} strongest" * (len(close_ups) < len(flaws)), 2
        )
        report.figures(close_ups, across=5)


def _close_up(scan: Scan, found: Record) -> Image.Image:
    box, shape = np.reshape(found["box"], (2, 2)), np.array(scan.shape[::-1])
    own = box[1] - box[0]
    size = (
        np.full(2, max(1.5 * own.max(), 96))
        if scan.modality == "rt"
        else np.maximum(own * [1.6, 3], [40, 100])
    )
    size = np.minimum(size, shape).astype(int)
    corner = ((box.sum(axis=0) - size) // 2).clip(0, shape - size)
    (x, y), (width, height) = corner, size
    part = replace(
        scan,
        data=scan.data[y : y + height, x : x + width],
        valid=scan.valid_columns[x : x + width],
        missing=None,
    )
    drawn = (
        np.maximum(size * _CLOSE_UP_PX // size.max(), 1)
        if scan.modality == "rt"
        else np.full(2, _CLOSE_UP_PX)
    )
    picture = Image.fromarray(display(part, (int(drawn[0]), int(drawn[1])))).convert("RGB")
    # A frame clear of the flaw, which an outline would hide.
    (x0, y0), (x1, y1) = (box - corner) * drawn / size
    ImageDraw.Draw(picture).rectangle([x0 - 8, y0 - 8, x1 + 8, y1 + 8], outline=FLAW_COLOUR)
    return picture
