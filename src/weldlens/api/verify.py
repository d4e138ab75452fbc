"""`verify`: whether a workspace is as its chain of events left it."""

from itertools import islice
from pathlib import Path

from weldlens.core.progress import Progress, silent
from weldlens.inspection.records import Record
from weldlens.workspace.integrity import problems
from weldlens.workspace.store import Workspace

_MOST_LISTED = 1000


def verify(
    workspace: str | Path, *, head: str | None = None, progress: Progress = silent
) -> Record:
    """Check every event, record, file and model. With `head`, from a report, also that the chain holds it."""
    with Workspace(Path(workspace)) as store:
        errors = [
            {"file": what, "message": how}
            for what, how in islice(problems(store, head, progress), _MOST_LISTED)
        ]
        with store.read() as reader:
            last = reader.head()
    return {"ok": not errors, "events": last["number"], "head": last["hash"], "errors": errors}
