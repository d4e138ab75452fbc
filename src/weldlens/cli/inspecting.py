"""The commands that look at scans."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weldlens.cli import options as flags
from weldlens.cli import views
from weldlens.cli.console import claimed_results_folder, new_results_folder, show, showing_progress
from weldlens.core.options import InspectionOptions, LabelOptions


def inspect(
    paths: flags.Scans,
    *,
    options: InspectionOptions,
    report: Annotated[
        bool, Option("--report", help="Also write a PDF, an HTML page and an xlsx file.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Carry on with new files, until Ctrl-C.")
    ] = False,
    device: flags.RunOn = "cpu",
    workers: flags.Processes = None,
    cluster: flags.Cluster = None,
    out: flags.OutOrNew = None,
    as_json: flags.AsJson = False,
) -> None:
    """Find and measure indications."""
    from weldlens.api.inspect import inspect

    chosen = nullcontext(out) if out else claimed_results_folder()
    with chosen as folder, showing_progress() as progress:
        result = inspect(
            paths,
            options=options,
            report=report,
            watch=watch,
            device=device,
            workers=workers,
            cluster=cluster,
            out=folder,
            lazy=True,
            progress=progress,
        )
        if out is None and not (result.scans or report):
            shutil.rmtree(folder)  # It was made for this run, and only repeats the errors.
    show(result, views.show_inspection, as_json, folder)


def explain(
    path: Annotated[Path, Argument(help="A scan, a folder of scans, or a labelled folder.")],
    *,
    model: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A folder that `train` or `search` wrote; by default the shipped film model.",
        ),
    ] = None,
    method: Annotated[str, Option(help="gradcam, lime, or an installed explainer.")] = "gradcam",
    modality: flags.ModalityName = None,
    labels: LabelOptions,
    samples: Annotated[int, Option(metavar="N", help="Perturbed pictures for LIME.")] = 300,
    level: Annotated[
        float, Option(metavar="X", help="Share of a map's peak that counts as marked.")
    ] = 0.5,
    seed: flags.Seed = 0,
    device: flags.RunOn = "cpu",
    out: flags.OutOrNew = None,
    as_json: flags.AsJson = False,
) -> None:
    """Show what in a scan led a model to each call."""
    from weldlens.api.explain import explain

    out = out or new_results_folder()
    with showing_progress() as progress:
        result = explain(
            path,
            model=model,
            method=method,
            modality=modality,
            labels=labels,
            samples=samples,
            level=level,
            seed=seed,
            device=device,
            out=out,
            progress=progress,
        )
    show(result, views.show_explanations, as_json, out)


def demo(out: flags.OutOrNew = None, as_json: flags.AsJson = False) -> None:
    """Simulate example scans, inspect them, and write a report."""
    from weldlens.api.demo import demo

    with showing_progress() as progress:
        result = demo(out or new_results_folder(), progress=progress)
    show(result, views.show_demo, as_json)
