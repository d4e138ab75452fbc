"""Results and their scans to a report."""

import time
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from weldlens.core.beam_groups import BeamGroup, beam_groups
from weldlens.core.results import InspectResult, ScanResult
from weldlens.core.scan import Scan
from weldlens.core.version import __version__
from weldlens.formats.procedure import JobSection
from weldlens.formats.scans import read_scans
from weldlens.inspection.acceptance.rules import RuleSet
from weldlens.inspection.examination import Examination
from weldlens.inspection.settings import Settings
from weldlens.reporting.report.blocks import Fact, Report
from weldlens.reporting.report.groups import add_group
from weldlens.reporting.report.render import write_report
from weldlens.reporting.report.ultrasound import ReadScans
from weldlens.reporting.rereading import as_inspected
from weldlens.reporting.results_folder import recording_report
from weldlens.reporting.tables import SKIPPED_REASON, write_workbook

_MOST_SKIPPED_NAMES = 200
"""About five pages."""


def write_draft(result: InspectResult, examination: Examination, folder: Path) -> None:
    """`report.pdf`, `report.html` and `indications.xlsx`."""
    report, procedure, scans = new_report(), examination.settings.procedure, list(result.scans)
    job = dict(procedure.job if procedure else JobSection())
    job |= {name: job[name] or "not given" for name in ("job", "weld", "procedure")}
    report.facts((name.capitalize(), value) for name, value in job.items())
    report.notice(
        "These are the software's proposals. An inspector gives the disposition, and signs."
    )
    files = {file: list(own) for file, own in groupby(scans, lambda scan: scan.file)}
    add_summary(report, [group for own in files.values() for group in beam_groups(own)])
    for error in result.errors:
        report.notice(f"NOT READ. {error.message}")
    _add_skipped(report, result.skipped)
    for file, own in files.items():
        add_file(report, own, Path(file), examination.settings)
    add_rules(report, [examination.rules.get(scan.modality) for scan in scans])
    report.signature()
    with recording_report(folder):
        write_report(report, folder / "report")
        write_workbook(scans, result.errors, folder / "indications.xlsx", result.skipped)


def _add_skipped(report: Report, skipped: list[str]) -> None:
    if not skipped:
        return
    text = f"FILES AND FOLDERS SKIPPED: {len(skipped)}. {SKIPPED_REASON}"
    if len(skipped) > _MOST_SKIPPED_NAMES:
        text += f" These are the first {_MOST_SKIPPED_NAMES}; indications.csv lists them all."
    report.notice(text)
    report.table(("skipped",), [[name] for name in skipped[:_MOST_SKIPPED_NAMES]])


def new_report(*, draft: bool = True, footer: str = "") -> Report:
    made = f"weldlens {__version__}, {time.strftime('%Y-%m-%d %H:%M %Z')}"
    return Report("Weld inspection report", f"{made}. {footer}".strip(), draft)


def add_summary(report: Report, groups: list[BeamGroup]) -> None:
    rows = [
        [
            group.title,
            group.first.modality,
            "assessed" if all(scan.assessed for scan in group.scans) else "NOT ASSESSED",
            str(len(group.flaws)),
            group.first.proposal.disposition if group.first.proposal else None,
        ]
        for group in groups
    ]
    report.table(("scan", "technique", "validity", "indications", "proposed"), rows)


def add_file(
    report: Report,
    results: list[ScanResult],
    path: Path,
    settings: Settings,
    more: Iterable[Fact] = (),
) -> None:
    """Each group of the file's scans, with `more` among its facts. The file is read again."""
    in_order = enumerate(read_scans(path))

    def scans_of(group: BeamGroup) -> Iterator[Scan]:
        # An array's beams come first, wherever they lie in the file; the rest follow in order.
        source = enumerate(read_scans(path)) if group is groups[0] else in_order
        for wanted, result in zip(group.indices, group.scans, strict=True):
            stored = next((scan for index, scan in source if index == wanted), None)
            yield as_inspected(stored and settings.apply(stored, path), result)

    def held(group: BeamGroup) -> ReadScans:
        return cache(lambda: list(scans_of(group)))

    groups = beam_groups(results)
    for group in groups:
        add_group(report, group, partial(scans_of, group) if group.is_array else held(group), more)


def add_rules(report: Report, used: list[RuleSet | None]) -> None:
    """Each rule set once."""
    for rules in {rules.title: rules for rules in used if rules}.values():
        report.heading(f"Rules: {rules.title}")
        if rules.notice:
            report.notice(rules.notice)
        report.facts((rule.id, rule.text or "(no text)") for rule in rules.rule)
