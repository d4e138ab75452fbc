"""Arguments and options that several commands take, and how an options dataclass becomes flags."""

from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from weldlens.core.options import InspectionOptions, spread_options

Scans = Annotated[list[Path], Argument(help="Scan files, and folders of them.")]
Data = Annotated[Path, Argument(help="A folder of labelled scans, or a workspace.")]
WorkspaceFolder = Annotated[Path, Argument(help="The workspace's folder.")]
Database = Annotated[
    str | None, Option(metavar="URL", help="For a new workspace: PostgreSQL, in place of SQLite.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see the same folders."),
]
RunOn = Annotated[str, Option(help="Where a model runs: cpu or cuda.")]
JobName = Annotated[str | None, Option(metavar="NAME", help="The job.")]
WeldName = Annotated[str | None, Option(metavar="NAME", help="The weld.")]
Processes = Annotated[
    int | None, Option(metavar="N", min=1, help="Processes; by default enough to use every core.")
]
ModalityName = Annotated[
    str | None, Option(metavar="M", help="rt, tofd or pulse-echo, for files that do not say.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
OutOrNew = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where to write; by default a new folder in weldlens-results."),
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds every random choice.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone on stdout.")]
Iou = Annotated[float, Option(help="The overlap of boxes that makes a hit.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model in --out.")]
Count = Annotated[int, Option(metavar="N", help="How many scans.")]

ALL_BUT_RULES = tuple(option.name for option in fields(InspectionOptions) if option.name != "rules")
"""For the commands that score what is found, which rules do not change."""

_AS_TYPED: dict[object, object] = {
    str | Path | None: str | None,
    Sequence[str] | None: list[str] | None,
    Sequence[float] | None: list[float] | None,
    Sequence[str | Path] | Path | None: list[str] | None,
}
"""From the types that Python callers may give to the one that a command line gives."""


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with a flag for each field of the options dataclasses that it takes."""
    return spread_options(command, _as_flag)


def _as_flag(option: Field[Any]) -> object:
    shown = option.metadata["help"]
    names = [shown.flag] if shown.flag else []
    flag = Option(*names, help=shown.text, metavar=shown.metavar)
    return Annotated[_AS_TYPED.get(option.type, option.type), flag]
