"""The commands that measure the probability of detection, and make flaws of known size."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weldlens.cli import options as flags
from weldlens.cli import views
from weldlens.cli.console import new_results_folder, show, showing_progress
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.qualification.options import CurveOptions, TableOptions, TrialOptions


def qualify(
    data: flags.Data,
    out: flags.Out,
    *,
    options: Annotated[InspectionOptions, flags.ALL_BUT_RULES],
    labels: LabelOptions,
    trials: TrialOptions,
    curve: CurveOptions,
    device: flags.RunOn = "cpu",
    workers: flags.Processes = None,
    cluster: flags.Cluster = None,
    as_json: flags.AsJson = False,
) -> None:
    """Measure a detector's a90/95 and false calls on unseen scans."""
    from weldlens.api.qualify import qualify

    with showing_progress() as progress:
        result = qualify(
            data,
            out=out,
            options=options,
            labels=labels,
            trials=trials,
            curve=curve,
            device=device,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    show(result, views.show_qualification, as_json, out)


def pod(
    table: Annotated[list[Path], Argument(help="CSV or xlsx; several are plotted together.")],
    size: Annotated[str, Option(metavar="COL", help="Flaw size; 0 is a site with no flaw.")],
    *,
    options: TableOptions,
    curve: CurveOptions,
    out: flags.OutOrNew = None,
    as_json: flags.AsJson = False,
) -> None:
    """Probability of detection from a table (MIL-HDBK-1823A)."""
    from weldlens.api.pod import pod

    out = out or new_results_folder()
    show(pod(table, size=size, options=options, curve=curve, out=out), views.show_pod, as_json, out)


def implant(
    data: flags.Data,
    out: flags.Out,
    count: flags.Count,
    *,
    modality: flags.ModalityName = None,
    labels: LabelOptions,
    hold_back: Annotated[float, Option(help="Share made from other groups, for testing.")] = 0.2,
    seed: flags.Seed = 0,
    as_json: flags.AsJson = False,
) -> None:
    """Make virtual flaws from labelled ones."""
    from weldlens.api.implant import implant

    with showing_progress() as progress:
        result = implant(
            data,
            out=out,
            count=count,
            modality=modality,
            labels=labels,
            hold_back=hold_back,
            seed=seed,
            progress=progress,
        )
    show(result, views.show_sets, as_json, out)


def simulate(
    modality: Annotated[str, Option(metavar="M", help="rt, tofd or pulse-echo.")],
    out: flags.Out,
    count: flags.Count,
    varied: Annotated[
        bool, Option("--varied", help="A new part and instrument each time.")
    ] = False,
    sectorial: Annotated[
        bool,
        Option("--sectorial", help="Pulse-echo fans that cover the whole weld, with no masks."),
    ] = False,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="Real sound scans to put the flaws in.")
    ] = None,
    seed: flags.Seed = 0,
    as_json: flags.AsJson = False,
) -> None:
    """Simulate labelled scans with flaws of known size."""
    from weldlens.api.simulate import simulate

    with showing_progress() as progress:
        result = simulate(
            modality=modality,
            out=out,
            count=count,
            varied=varied,
            sectorial=sectorial,
            backgrounds=backgrounds,
            seed=seed,
            progress=progress,
        )
    show(result, views.show_sets, as_json, out)
