"""What every command shares: progress on stderr, JSON or tables on stdout, and exit codes."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

from weldlens.core.errors import WeldlensError
from weldlens.core.files import RESULTS_FOLDER, make_folder
from weldlens.core.progress import Progress

if TYPE_CHECKING:
    from msgspec import Struct

Shown = TypeVar("Shown", bound="Struct")
_PLAIN_PROGRESS_EVERY_S = 15


@contextmanager
def refusals(as_json: bool) -> Iterator[None]:
    """Turn a refusal into one line and exit code 2."""
    try:
        yield
    except (WeldlensError, OSError) as error:
        say(f"Error: {error}")
        if as_json:
            print(json.dumps({"errors": [{"file": None, "message": str(error)}]}))
        raise typer.Exit(2) from None


def show(
    result: Shown, view: Callable[[Shown], None], as_json: bool, out: Path | None = None
) -> None:
    """Print the result, and its notes and errors if it has any. Errors set the exit code."""
    if as_json:
        from weldlens.core.serialising import json_pieces

        sys.stdout.writelines(json_pieces(result))
    else:
        view(result)
    for note in getattr(result, "notes", []):
        say(f"Note: {note}")
    errors = getattr(result, "errors", [])
    for error in errors:
        say(f"Error: {error.message}")
    if out and out.is_dir():
        say(f"Written to {out}")
    if errors:
        is_partly_done = bool(getattr(result, "scans", True))
        raise typer.Exit(1 if is_partly_done else 2)


def printable(text: str) -> str:
    """Names from files must not carry control codes into the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def new_results_folder() -> Path:
    """A folder of its own for each run, so that none overwrites another."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    folder, number = Path(RESULTS_FOLDER, stamp), 1
    while os.path.lexists(folder):
        number += 1
        folder = Path(RESULTS_FOLDER, f"{stamp}_{number}")
    return folder


@contextmanager
def claimed_results_folder() -> Iterator[Path]:
    """A new folder, made at once, since two runs may start in the same second. It goes if unused."""
    while True:
        folder = new_results_folder()
        make_folder(folder.parent)
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            os.removedirs(folder)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(task: str, done: float, total: float) -> None:
            nonlocal last
            if time.monotonic() - last > _PLAIN_PROGRESS_EVERY_S:
                last = time.monotonic()
                say(f"{task}: {done / total:.0%}")

        yield log
        return
    import rich.progress
    from rich.console import Console

    with rich.progress.Progress(console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task("Starting", total=None)
        yield lambda task, done, total: bar.update(
            line, description=task, completed=done, total=total
        )
