"""`verify`: whether a workspace is as its chain of events left it."""

from itertools import islice
from pathlib import Path

from msgspec import Struct

from weldlens.core.progress import Progress, silent
from weldlens.core.results import FileError
from weldlens.workspace.integrity import problems
from weldlens.workspace.store import Workspace

_MOST_LISTED = 1000


class VerifyResult(Struct, frozen=True):
    ok: bool
    events: int
    head: str
    errors: list[FileError]


def verify(
    workspace: str | Path, *, head: str | None = None, progress: Progress = silent
) -> VerifyResult:
    """Check every event, record, file and model. With `head`, from a report, also that the chain holds it."""
    with Workspace(Path(workspace)) as store:
        errors = [
            FileError(what, how)
            for what, how in islice(problems(store, head, progress), _MOST_LISTED)
        ]
        with store.read() as reader:
            last = reader.head()
    return VerifyResult(not errors, last.number, last.hash, errors)
