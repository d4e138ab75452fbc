"""The commands that work on a workspace."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weldlens.cli import options as o
from weldlens.cli.console import run, say


def add(
    workspace: o.Workspace,
    paths: Annotated[list[Path], Argument(help="Scan files, and folders of them.")],
    modality: o.Modality = None,
    job: o.Job = None,
    weld: o.Weld = None,
    welder: Annotated[str | None, Option(metavar="NAME", help="The welder.")] = None,
    model: o.Model = None,
    classifier: o.Classifier = None,
    pixel_size: o.PixelSize = None,
    thickness: o.Thickness = None,
    procedure: o.Procedure = None,
    rules: o.Rules = None,
    specimens: Annotated[
        bool, Option("--specimens", help="Labelled folders, for blind trials.")
    ] = False,
    later: Annotated[bool, Option("--later", help="Leave the inspection to `serve`.")] = False,
    database: o.Database = None,
    workers: o.Workers = None,
    as_json: o.Json = False,
) -> None:
    """Copy scans into a workspace, which is made if need be, and inspect them."""
    run("add", **locals())


def serve(
    workspace: o.Workspace,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes any free one.")
    ] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="To listen on; any but loopback needs --certificate.")
    ] = "127.0.0.1",
    name: Annotated[
        list[str] | None,
        Option(metavar="HOST", help="A name by which browsers reach it; may repeat."),
    ] = None,
    certificate: Annotated[
        Path | None, Option(metavar="PEM", help="A TLS certificate, with its key.")
    ] = None,
    recover: Annotated[
        bool, Option("--recover", help="Print a one-time link that makes an admin.")
    ] = False,
    database: o.Database = None,
    as_json: o.Json = False,
) -> None:
    """Review, audit and sign in the browser."""
    run("serve", announce=say, **locals())


def report(
    workspace: o.Workspace,
    out: o.Out,
    job: o.Job = None,
    weld: o.Weld = None,
    as_json: o.Json = False,
) -> None:
    """Write each weld's report."""
    run("report", **locals())


def verify(
    workspace: o.Workspace,
    head: Annotated[
        str | None, Option(metavar="HASH", help="A chain head, as a report printed it.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Find any altered record, file or model."""
    run("verify", **locals())


def retrain(
    workspace: o.Workspace,
    modality: o.Modality = None,
    minutes: Annotated[
        float | None, Option(metavar="N", help="Time allowed; 10 by default.")
    ] = None,
    steps: o.Steps = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    actor: Annotated[
        str | None, Option(metavar="NAME", help="Who the record says asked for it.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Train on the signed reviews, and compare with the model in use."""
    run("retrain", **locals())


def export(
    data: o.Data,
    out: o.Out,
    format: Annotated[str, Option(help="coco, yolo or labelme.")] = "coco",
    modality: o.Modality = None,
    as_json: o.Json = False,
) -> None:
    """Write signed reviews, or any labels, for other tools."""
    run("export", **locals())
