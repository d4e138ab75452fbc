"""The command line. A command imports its work only when it runs, so that `--help` is quick."""

import functools
from collections.abc import Callable
from typing import Any

import typer

from weldlens.cli import inspecting, learning, qualifying, station
from weldlens.cli.console import refusals
from weldlens.cli.options import with_flags

app = typer.Typer(
    help="Find flaws in ultrasonic and radiographic weld scans.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _register(command: Callable[..., None]) -> None:
    flagged = with_flags(command)

    @app.command()
    @functools.wraps(flagged)
    def guarded(**flags: Any) -> None:
        with refusals(flags["as_json"]):
            flagged(**flags)


for _command in (
    *(inspecting.inspect, inspecting.explain, inspecting.demo),
    *(station.add, station.serve, station.report, station.verify, station.retrain, station.export),
    *(learning.train, learning.search, learning.compare, learning.evaluate),
    *(qualifying.qualify, qualifying.pod, qualifying.implant, qualifying.simulate),
):
    _register(_command)
