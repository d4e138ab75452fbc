"""The commands. Each hands its options to the function of the same name in `weldlens`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from weldlens.cli import options as o
from weldlens.cli.console import new_results_folder, run

app = typer.Typer(
    help="Find flaws in ultrasonic and radiographic weld scans.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command()
def inspect(
    paths: Annotated[list[Path], Argument(help="Scan files, and folders of them.")],
    model: o.Model = None,
    modality: o.Modality = None,
    pixel_size: o.PixelSize = None,
    thickness: o.Thickness = None,
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Find and measure indications."""
    out = out or new_results_folder()
    run("inspect", **locals())


@app.command()
def train(
    data: o.Data,
    out: o.Out,
    modality: o.Modality = None,
    arch: Annotated[str, Option(metavar="NAME", help="The network.")] = "compact",
    minutes: Annotated[
        float | None, Option(metavar="N", help="Time allowed; 10 by default.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Stop after N steps, repeatably.")
    ] = None,
    learning_rate: Annotated[float | None, Option(help="In place of the recipe's.")] = None,
    refit: Annotated[
        bool, Option(help="Finish by learning from the validation groups too.")
    ] = True,
    pixel_size: o.PixelSize = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    seed: o.Seed = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in --out.")] = False,
    as_json: o.Json = False,
) -> None:
    """Train a model on your labels. Repeat the command to resume."""
    run("train", **locals())


@app.command()
def evaluate(
    data: o.Data,
    model: o.Model = None,
    modality: o.Modality = None,
    iou: Annotated[float, Option(help="The overlap of boxes that makes a hit.")] = 0.5,
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Count hits, misses and false calls against labels."""
    out = out or new_results_folder()
    run("evaluate", **locals())


@app.command()
def demo(out: o.Results = None, as_json: o.Json = False) -> None:
    """Simulate one scan of each modality and inspect them."""
    out = out or new_results_folder()
    run("demo", **locals())
