"""The commands that train models and score them."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from weldlens.cli import options as flags
from weldlens.cli import views
from weldlens.cli.console import new_results_folder, show, showing_progress
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.learn.grid import Grid
from weldlens.learn.options import SearchOptions, TrainingOptions

_FOR_SEARCH = (
    "modality",
    "sound_class",
    "classes",
    "tile",
    "resolution",
    "weights",
    "pixel_size",
    "refit",
    "seed",
    "device",
)
_FOR_COMPARE = ("modality", "sound_class", "steps", "weights", "gate", "seed", "device")


def train(
    data: flags.Data,
    out: flags.Out,
    *,
    options: TrainingOptions,
    overwrite: flags.Overwrite = False,
    as_json: flags.AsJson = False,
) -> None:
    """Train a model on your labels. Repeat the command to resume."""
    from weldlens.api.train import train

    with showing_progress() as progress:
        result = train(data, out=out, options=options, overwrite=overwrite, progress=progress)
    show(result, views.show_training, as_json, out)


def search(
    data: flags.Data,
    out: flags.Out,
    *,
    searching: SearchOptions,
    options: Annotated[TrainingOptions, _FOR_SEARCH],
    workers: flags.Processes = None,
    cluster: flags.Cluster = None,
    overwrite: flags.Overwrite = False,
    as_json: flags.AsJson = False,
) -> None:
    """Search for the best tile classifier. Repeat the command to resume."""
    from weldlens.api.search import search

    with showing_progress() as progress:
        result = search(
            data,
            out=out,
            searching=searching,
            options=options,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, views.show_search, as_json, out)


def compare(
    data: flags.Data,
    out: flags.Out,
    *,
    grid: Grid,
    options: Annotated[TrainingOptions, _FOR_COMPARE],
    minutes: Annotated[
        float | None, Option(metavar="N", help="For each fit; 2 by default.")
    ] = None,
    folds: Annotated[int, Option(metavar="K", help="Folds of groups.")] = 5,
    iou: flags.Iou = 0.5,
    workers: flags.Processes = None,
    cluster: flags.Cluster = None,
    as_json: flags.AsJson = False,
) -> None:
    """Cross-validate settings. Repeat an option to compare its values, and the command to resume."""
    from weldlens.api.compare import compare

    options = replace(options, minutes=minutes)
    with showing_progress() as progress:
        result = compare(
            data,
            out=out,
            grid=grid,
            options=options,
            folds=folds,
            iou=iou,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    show(result, views.show_comparison, as_json, out)


def evaluate(
    data: flags.Data,
    *,
    options: Annotated[InspectionOptions, flags.ALL_BUT_RULES],
    labels: LabelOptions,
    iou: flags.Iou = 0.5,
    device: flags.RunOn = "cpu",
    workers: flags.Processes = None,
    cluster: flags.Cluster = None,
    out: flags.OutOrNew = None,
    as_json: flags.AsJson = False,
) -> None:
    """Count hits, misses and false calls against labels."""
    from weldlens.api.evaluate import evaluate

    out = out or new_results_folder()
    with showing_progress() as progress:
        result = evaluate(
            data,
            options=options,
            labels=labels,
            iou=iou,
            device=device,
            workers=workers,
            cluster=cluster,
            out=out,
            progress=progress,
        )
    show(result, views.show_evaluation, as_json, out)
