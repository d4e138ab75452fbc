"""`report`: a workspace's welds as PDF and HTML."""

from pathlib import Path

from msgspec import Struct

from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress, silent
from weldlens.core.results import FileError
from weldlens.reporting.report.render import write_report
from weldlens.reporting.tables import write_workbook
from weldlens.review.weld_report import file_stem, remove_drafts, weld_report
from weldlens.workspace.rows import Disposition, Weld
from weldlens.workspace.store import Workspace


class WrittenReport(Struct, frozen=True):
    job: str
    weld: str
    signed: bool
    disposition: Disposition | None
    pdf: str
    html: str


class ReportResult(Struct, frozen=True):
    reports: list[WrittenReport]
    head: str
    errors: list[FileError]


def report(
    workspace: str | Path,
    *,
    out: str | Path,
    job: str | None = None,
    weld: str | None = None,
    progress: Progress = silent,
) -> ReportResult:
    """Write a report for each weld, marked DRAFT unless it is signed, and one `indications.xlsx`."""
    named = {column: value for column, value in (("job", job), ("name", weld)) if value is not None}
    written, errors, scans = [], [], []
    with Workspace(Path(workspace)) as store, store.read() as reader:
        welds, head = reader.where(Weld, specimen=False, **named), reader.head()
        if not welds:
            raise WeldlensError(f"{workspace}: has no such weld.")
        for done, own in enumerate(welds):
            progress("Reporting", done, len(welds))
            stem = Path(out, file_stem(own))
            remove_drafts(Path(out), own)
            try:
                document, shown = weld_report(store, reader, own)
                write_report(document, stem)
            except WeldlensError as error:
                errors.append(FileError(own.name, f"{own.name}: {error}"))
                continue
            scans += shown
            is_signed = own.signature is not None
            written.append(
                WrittenReport(
                    own.job, own.name, is_signed, own.disposition, f"{stem}.pdf", f"{stem}.html"
                )
            )
    write_workbook(scans, errors, Path(out, "indications.xlsx"))
    return ReportResult(written, head.hash, errors)
