"""`report`: a workspace's welds as PDF and HTML."""

import re
from pathlib import Path

from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress, silent
from weldlens.inspection.records import Record
from weldlens.reporting.report.render import write_report
from weldlens.reporting.tables import write_workbook
from weldlens.review.weld_report import weld_report
from weldlens.workspace.schema import welds
from weldlens.workspace.store import Workspace


def report(
    workspace: str | Path,
    *,
    out: str | Path,
    job: str | None = None,
    weld: str | None = None,
    progress: Progress = silent,
) -> Record:
    """Write a report for each weld, marked DRAFT unless it is signed, and one `indications.xlsx`."""
    wanted = {key: k for key, k in (("job", job), ("name", weld)) if k is not None}
    written, errors, records = [], [], []
    with Workspace(Path(workspace)) as store, store.read() as reader:
        rows, head = reader.where(welds, specimen=False, **wanted), reader.head()  # type: ignore[arg-type]
        if not rows:
            raise WeldlensError(f"{workspace}: has no such weld.")
        for done, row in enumerate(rows):
            progress("Reporting", done, len(rows))
            try:
                document, shown = weld_report(store, reader, row["id"])
                write_report(document, stem := Path(out, file_stem(row)))
            except WeldlensError as error:
                errors.append({"file": row["name"], "message": f"{row['name']}: {error}"})
                continue
            records += shown
            facts = {
                "job": row["job"],
                "weld": row["name"],
                "signed": bool(row["signature"]),
                "disposition": row["disposition"],
            }
            written.append(facts | {"pdf": f"{stem}.pdf", "html": f"{stem}.html"})
    write_workbook({"scans": records, "errors": errors}, Path(out, "indications.xlsx"))
    return {"reports": written, "head": head["hash"], "errors": errors}


def file_stem(weld: Record) -> str:
    """Safe on any system. A draft or a later signature never replaces a signed report."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", f"{weld['job']} {weld['name']}").strip("-")[:80] or "weld"
    return f"{words}-{weld['id'][:8]}-" + (
        f"signed-{weld['signature']['event']}" if weld["signature"] else "draft"
    )
