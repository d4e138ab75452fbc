"""What every command shares: progress on stderr, JSON or tables on stdout, and exit codes."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

import weldlens
from weldlens.core.progress import Progress

Result = dict[str, Any]
_PLAIN_PROGRESS_EVERY_S = 15


def run(command: str, *, as_json: bool, **options: Any) -> None:
    """Call the API's function, and show its result with the view of the same name."""
    try:
        with _progress() as progress:
            result = getattr(weldlens, command)(progress=progress, **options)
    except (weldlens.WeldlensError, OSError) as error:
        say(f"Error: {error}")
        if as_json:
            print(json.dumps({"errors": [{"file": None, "message": str(error)}]}))
        raise typer.Exit(2) from None
    if as_json:
        from weldlens.reporting.tables import json_pieces

        sys.stdout.writelines(json_pieces(result))
    else:
        from weldlens.cli import views

        view: Callable[[Result], None] = getattr(views, command)
        view(result)
    for note in result.get("notes", []):
        say(f"Note: {note}")
    for failure in result.get("errors", []):
        say(f"Error: {failure['message']}")
    if command != "demo" and options.get("out") and Path(options["out"]).is_dir():
        say(f"Written to {options['out']}")
    if result.get("errors"):
        raise typer.Exit(1 if result.get("scans", True) else 2)


def printable(text: str) -> str:
    """Names from files must not carry control codes into the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def new_results_folder() -> Path:
    """A folder of its own for each run, so that none overwrites another."""
    from weldlens.api.inputs import RESULTS_FOLDER

    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    folder, number = Path(RESULTS_FOLDER, stamp), 1
    while folder.exists():
        number += 1
        folder = Path(RESULTS_FOLDER, f"{stamp}_{number}")
    return folder


@contextmanager
def _progress() -> Iterator[Progress]:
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
