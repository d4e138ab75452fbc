"""The commands that work on a workspace."""

from pathlib import Path
from typing import Annotated

from typer import Option

from weldlens.cli import options as flags
from weldlens.cli import views
from weldlens.cli.console import say, show, showing_progress
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.learn.options import TrainingOptions

_FOR_RETRAIN = ("modality", "minutes", "steps", "seed", "device")


def add(
    workspace: flags.WorkspaceFolder,
    paths: flags.Scans,
    *,
    options: InspectionOptions,
    labels: LabelOptions,
    job: flags.JobName = None,
    weld: flags.WeldName = None,
    welder: Annotated[str | None, Option(metavar="NAME", help="The welder.")] = None,
    specimens: Annotated[
        bool, Option("--specimens", help="Labelled folders, for blind trials.")
    ] = False,
    later: Annotated[bool, Option("--later", help="Leave the inspection to `serve`.")] = False,
    database: flags.Database = None,
    workers: flags.Processes = None,
    as_json: flags.AsJson = False,
) -> None:
    """Copy scans into a workspace, which is made if need be, and inspect them."""
    from weldlens.api.add import add

    with showing_progress() as progress:
        result = add(
            workspace,
            paths,
            options=options,
            labels=labels,
            job=job,
            weld=weld,
            welder=welder,
            specimens=specimens,
            later=later,
            database=database,
            workers=workers,
            progress=progress,
        )
    show(result, views.show_added, as_json)


def serve(
    workspace: flags.WorkspaceFolder,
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
    database: flags.Database = None,
    as_json: flags.AsJson = False,
) -> None:
    """Review, audit and sign in the browser."""
    from weldlens.web.serve import serve

    result = serve(
        workspace,
        port=port,
        host=host,
        name=name,
        certificate=certificate,
        recover=recover,
        database=database,
        announce=say,
    )
    show(result, lambda _: print("Stopped."), as_json)


def report(
    workspace: flags.WorkspaceFolder,
    out: flags.Out,
    job: flags.JobName = None,
    weld: flags.WeldName = None,
    as_json: flags.AsJson = False,
) -> None:
    """Write each weld's report."""
    from weldlens.api.report import report

    with showing_progress() as progress:
        result = report(workspace, out=out, job=job, weld=weld, progress=progress)
    show(result, views.show_reports, as_json, out)


def verify(
    workspace: flags.WorkspaceFolder,
    head: Annotated[
        str | None, Option(metavar="HASH", help="A chain head, as a report printed it.")
    ] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Find any altered record, file or model."""
    from weldlens.api.verify import verify

    with showing_progress() as progress:
        result = verify(workspace, head=head, progress=progress)
    show(result, views.show_verification, as_json)


def retrain(
    workspace: flags.WorkspaceFolder,
    *,
    options: Annotated[TrainingOptions, _FOR_RETRAIN],
    actor: Annotated[
        str | None, Option(metavar="NAME", help="Who the record says asked for it.")
    ] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Train on the signed reviews, and compare with the model in use."""
    from weldlens.api.retrain import retrain

    with showing_progress() as progress:
        result = retrain(workspace, options=options, actor=actor, progress=progress)
    show(result, views.show_retraining, as_json)


def export(
    data: flags.Data,
    out: flags.Out,
    *,
    format: Annotated[str, Option(help="coco, yolo or labelme.")] = "coco",
    modality: flags.ModalityName = None,
    labels: LabelOptions,
    as_json: flags.AsJson = False,
) -> None:
    """Write signed reviews, or any labels, for other tools."""
    from weldlens.api.export import export

    with showing_progress() as progress:
        result = export(
            data, out=out, format=format, modality=modality, labels=labels, progress=progress
        )
    show(result, views.show_export, as_json, out)
