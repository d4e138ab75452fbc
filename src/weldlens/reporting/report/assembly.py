"""Results and their scans to a report."""

import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weldlens.core.parts import parts_of
from weldlens.core.scan import Scan
from weldlens.core.version import __version__
from weldlens.formats.scans import read_scans
from weldlens.inspection.examination import Examination
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.reporting.report.blocks import SUMMARY_HEADER, Report, add_part, summary_row
from weldlens.reporting.report.render import write_report
from weldlens.reporting.tables import write_workbook

if TYPE_CHECKING:
    from weldlens.inspection.acceptance.rules import RuleSet


def write_draft(result: Record, examination: Examination, folder: Path) -> None:
    """`report.pdf`, `report.html` and `indications.xlsx`."""
    report, procedure = new_report("Weld inspection report"), examination.settings.procedure
    job = dict(procedure.job) if procedure else {}
    asked = {name: job.get(name) or "not given" for name in ("job", "weld", "procedure")}
    report.facts((name.capitalize(), value) for name, value in (job | asked).items())
    report.notice(
        "These are the software's proposals. An inspector gives the disposition, and signs."
    )
    files = [list(own) for _, own in groupby(result["scans"], lambda scan: scan["file"])]
    report.table(SUMMARY_HEADER, [summary_row(part) for own in files for part in parts_of(own)])
    for error in result["errors"]:
        report.notice(f"NOT READ. {error['message']}")
    for own in files:
        add_file(report, own, Path(own[0]["file"]), examination.settings)
    add_rules(
        report,
        [
            examination.rules[k]
            for k in examination.rules
            if any(s["modality"] == k for s in result["scans"])
        ],
    )
    report.signature()
    write_report(report, folder / "report")
    write_workbook(result, folder / "indications.xlsx")


def new_report(title: str, *, draft: bool = True, footer: str = "") -> Report:
    made = f"weldlens {__version__}, {time.strftime('%Y-%m-%d %H:%M %Z')}"
    return Report(title, f"{made}. {footer}".strip(), draft)


def add_file(
    report: Report,
    records: list[Record],
    path: Path,
    settings: Settings,
    more: Iterable[tuple[str, Any]] = (),
) -> None:
    numbers = {id(record): number for number, record in enumerate(records)}
    stream = enumerate(read_scans(path))

    def scans_of(part: list[Record]) -> Iterator[Scan]:
        # An array's beams come first, wherever they lie in the file; the rest follow in order.
        source = enumerate(read_scans(path)) if part is parts[0] else stream
        for record in part:
            yield settings.apply(next(scan for k, scan in source if k == numbers[id(record)]), path)

    parts = parts_of(records)
    for part in parts:
        add_part(report, part, scans_of(part), more)


def add_rules(report: Report, rule_sets: "list[RuleSet]") -> None:
    for rules in rule_sets:
        report.heading(f"Rules: {rules.title}")
        if rules.notice:
            report.notice(rules.notice)
        report.facts((rule.id, rule.text or "(no text)") for rule in rules.rule)
