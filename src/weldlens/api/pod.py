"""`pod`: probability of detection from a table of trials."""

from pathlib import Path

from weldlens.core.progress import Progress, silent
from weldlens.core.serialising import extended, write_json
from weldlens.formats.inputs import Paths, as_paths
from weldlens.qualification.options import CurveOptions, TableOptions
from weldlens.qualification.pod.summary import PodFigures, PodSummary
from weldlens.qualification.pod.tables import study_tables


class OneCurve(PodSummary, frozen=True, kw_only=True):
    curves: dict[str, PodSummary]


class SeveralCurves(PodFigures, frozen=True, kw_only=True):
    curves: dict[str, PodSummary]
    notes: list[str]


def pod(
    table: Paths,
    *,
    size: str,
    options: TableOptions,
    curve: CurveOptions,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> OneCurve | SeveralCurves:
    """a50, a90 and a90/95 after MIL-HDBK-1823A, from hits and misses or from responses.

    Each table, each value of the column `by` and, with `apart`, each result column is a curve of
    its own under `curves`; the top level holds the figures when there is only one.
    """
    fitted, notes = study_tables(as_paths(table), size, options, curve)
    curves = {name: own.study.summary() for name, own in fitted.items()}
    for name, summary in curves.items():
        notes += [f"{name}: {remark}" if name else remark for remark in summary.remarks]
    result: OneCurve | SeveralCurves = SeveralCurves(curves=curves, notes=notes)
    if len(curves) == 1:
        result = extended(next(iter(curves.values())), OneCurve, curves=curves, notes=notes)
    if out is not None:
        from weldlens.reporting.pod import plot_against_size, plot_pod

        write_json(result, Path(out, "pod.json"))
        plot_pod({name: own.study for name, own in fitted.items()}, size, Path(out, "pod.png"))
        if options.threshold is not None:
            points = {name: (own.flawed.sizes, own.flawed.values) for name, own in fitted.items()}
            titles = size, ", ".join(options.columns)
            plot_against_size(
                points, options.threshold, titles, Path(out, "response.png"), is_log=curve.is_log
            )
    return result
