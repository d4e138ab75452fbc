"""The commands. Each hands its options to the function of the same name in `weldlens`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from weldlens.cli import options as o
from weldlens.cli import station
from weldlens.cli.console import new_results_folder, run
from weldlens.learn.options import OPTIMISERS, Options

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
    classifier: o.Classifier = None,
    modality: o.Modality = None,
    pixel_size: o.PixelSize = None,
    thickness: o.Thickness = None,
    procedure: o.Procedure = None,
    rules: o.Rules = None,
    report: Annotated[
        bool, Option("--report", help="Also write a PDF, an HTML page and an xlsx file.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Carry on with new files, until Ctrl-C.")
    ] = False,
    device: o.RunOn = "cpu",
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Find and measure indications."""
    out = out or new_results_folder()
    run("inspect", lazy=True, **locals())


@app.command()
def train(
    data: o.Data,
    out: o.Out,
    modality: o.Modality = None,
    arch: Annotated[str, o.ARCH] = "auto",
    minutes: Annotated[
        float | None, Option(metavar="N", help="Time allowed; 10 by default.")
    ] = None,
    steps: o.Steps = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    pixel_size: o.PixelSize = None,
    refit: o.Refit = True,
    virtual: Annotated[float | None, o.VIRTUAL] = None,
    simulated: Annotated[
        float, Option(metavar="SHARE", help="Share of a radiograph's tiles with a simulated flaw.")
    ] = Options.simulated,
    boxes: Annotated[str, Option(help="How boxes become masks: ellipse or sam.")] = "ellipse",
    teacher: Annotated[Path | None, Option(metavar="DIR", help="A model to distil.")] = None,
    unlabelled: Annotated[
        Path | None, Option(metavar="DIR", help="More scans for the teacher.")
    ] = None,
    recipe: Annotated[str, o.RECIPE] = "default",
    tuning: Annotated[str | None, o.TUNING] = None,
    weights: o.Weights = None,
    gate: o.Gate = None,
    learning_rate: Annotated[float | None, o.LEARNING_RATE] = None,
    decay: Annotated[float | None, o.DECAY] = None,
    cross_entropy: Annotated[float | None, o.CROSS_ENTROPY] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Tiles a step.")] = None,
    optimiser: Annotated[str, Option(help=f"For classifiers: {', '.join(OPTIMISERS)}.")] = "adamw",
    classes: o.Classes = None,
    tile: o.Tile = None,
    resolution: o.Resolution = Options.resolution,
    overwrite: o.Overwrite = False,
    as_json: o.Json = False,
) -> None:
    """Train a model on your labels. Repeat the command to resume."""
    run("train", **locals())


@app.command()
def search(
    data: o.Data,
    out: o.Out,
    modality: o.Modality = None,
    minutes: Annotated[float, Option(metavar="N", help="Time allowed, for all of it.")] = 20,
    trials: Annotated[
        int | None, Option(metavar="N", help="Stop searching after N trials.")
    ] = None,
    arch: Annotated[list[str] | None, Option(metavar="NAME", help="Only these networks.")] = None,
    latency: Annotated[
        float | None, Option(metavar="MS", help="Longest time for one tile.")
    ] = None,
    classes: o.Classes = None,
    tile: o.Tile = None,
    resolution: o.Resolution = Options.resolution,
    weights: o.Weights = None,
    pixel_size: o.PixelSize = None,
    refit: o.Refit = True,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    storage: Annotated[
        str | None,
        Option(metavar="URL", help="PostgreSQL for the trials, in place of a journal file."),
    ] = None,
    overwrite: o.Overwrite = False,
    as_json: o.Json = False,
) -> None:
    """Search for the best tile classifier. Repeat the command to resume."""
    run("search", **locals())


@app.command()
def explain(
    path: Annotated[Path, Argument(help="A scan, a folder of scans, or a labelled folder.")],
    model: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A folder that `train` or `search` wrote; by default the shipped film model.",
        ),
    ] = None,
    method: Annotated[str, Option(help="gradcam, lime, or an installed explainer.")] = "gradcam",
    modality: o.Modality = None,
    samples: Annotated[int, Option(metavar="N", help="Perturbed pictures for LIME.")] = 300,
    level: Annotated[
        float, Option(metavar="X", help="Share of a map's peak that counts as marked.")
    ] = 0.5,
    seed: o.Seed = 0,
    device: o.RunOn = "cpu",
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Show what in a scan led a model to each call."""
    out = out or new_results_folder()
    run("explain", **locals())


@app.command()
def compare(
    data: o.Data,
    out: o.Out,
    modality: o.Modality = None,
    arch: Annotated[list[str] | None, o.ARCH] = None,
    recipe: Annotated[list[str] | None, o.RECIPE] = None,
    tuning: Annotated[list[str] | None, o.TUNING] = None,
    cross_entropy: Annotated[list[float] | None, o.CROSS_ENTROPY] = None,
    learning_rate: Annotated[list[float] | None, o.LEARNING_RATE] = None,
    decay: Annotated[list[float] | None, o.DECAY] = None,
    virtual: Annotated[list[float] | None, o.VIRTUAL] = None,
    share: Annotated[list[float] | None, Option(help="Share of the training scans.")] = None,
    flaw_set: Annotated[
        list[str] | None, Option(help="all, class=A+B, size=LOW..HIGH, flaws=N or data=FOLDER.")
    ] = None,
    folds: Annotated[int, Option(metavar="K", help="Folds of groups.")] = 5,
    minutes: Annotated[
        float | None, Option(metavar="N", help="For each fit; 2 by default.")
    ] = None,
    steps: o.Steps = None,
    iou: o.Iou = 0.5,
    weights: o.Weights = None,
    gate: o.Gate = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    as_json: o.Json = False,
) -> None:
    """Cross-validate settings. Repeat an option to compare its values, and the command to resume."""
    run("compare", **locals())


@app.command()
def evaluate(
    data: o.Data,
    model: o.Model = None,
    modality: o.Modality = None,
    iou: o.Iou = 0.5,
    device: o.RunOn = "cpu",
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Count hits, misses and false calls against labels."""
    out = out or new_results_folder()
    run("evaluate", **locals())


@app.command()
def implant(
    data: o.Data,
    out: o.Out,
    count: o.Count,
    modality: o.Modality = None,
    hold_back: Annotated[float, Option(help="Share made from other groups, for testing.")] = 0.2,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Make virtual flaws from labelled ones."""
    run("implant", **locals())


@app.command()
def simulate(
    modality: Annotated[str, Option(metavar="M", help="rt, tofd or pulse-echo.")],
    out: o.Out,
    count: o.Count,
    varied: Annotated[
        bool, Option("--varied", help="A new part and instrument each time.")
    ] = False,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="Real sound scans to put the flaws in.")
    ] = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Simulate labelled scans with flaws of known size."""
    run("simulate", **locals())


@app.command()
def pod(
    table: Annotated[list[Path], Argument(help="CSV or xlsx; several are plotted together.")],
    size: Annotated[str, Option(metavar="COL", help="Flaw size; 0 is a site with no flaw.")],
    hit: Annotated[list[str] | None, Option(metavar="COL", help="Hit or miss; may repeat.")] = None,
    response: Annotated[list[str] | None, Option(metavar="COL", help="Signal; may repeat.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="The signal that is a hit.")
    ] = None,
    floor: Annotated[float | None, Option(metavar="X", help="Censor at and below this.")] = None,
    ceiling: Annotated[float | None, Option(metavar="X", help="Censor at and above this.")] = None,
    scale: o.Scale = "log",
    link: o.Link = "logit",
    flaw: Annotated[str | None, Option(metavar="COL", help="Names each row's flaw.")] = None,
    by: Annotated[str | None, Option(metavar="COL", help="A curve per value of this.")] = None,
    apart: Annotated[bool, Option("--apart", help="A curve per result column.")] = False,
    false_calls: Annotated[int | None, Option(metavar="N", help="In --sites.")] = None,
    sites: Annotated[int | None, Option(metavar="N", help="Unflawed sites inspected.")] = None,
    out: o.Results = None,
    as_json: o.Json = False,
) -> None:
    """Probability of detection from a table (MIL-HDBK-1823A)."""
    out = out or new_results_folder()
    run("pod", **locals())


@app.command()
def qualify(
    data: o.Data,
    out: o.Out,
    model: o.Model = None,
    modality: o.Modality = None,
    sizes: Annotated[Path | None, Option(metavar="TABLE", help="True sizes of the flaws.")] = None,
    size: Annotated[str | None, Option(metavar="COL", help="The column of sizes to use.")] = None,
    tolerance: Annotated[int, Option(metavar="PX", help="How near a call must be to hit.")] = 3,
    scale: o.Scale = "log",
    link: o.Link = "logit",
    device: o.RunOn = "cpu",
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    as_json: o.Json = False,
) -> None:
    """Measure a detector's a90/95 and false calls on unseen scans."""
    run("qualify", **locals())


@app.command()
def demo(out: o.Results = None, as_json: o.Json = False) -> None:
    """Simulate example scans, inspect them, and write a report."""
    out = out or new_results_folder()
    run("demo", **locals())


for command in (
    station.add,
    station.serve,
    station.report,
    station.verify,
    station.retrain,
    station.export,
):
    app.command()(command)
