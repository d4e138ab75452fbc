"""`pod`: probability of detection from a table of trials."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from weldlens.core.errors import WeldlensError, check_choice, reading
from weldlens.core.progress import Progress, silent
from weldlens.formats.trials import Trials, read_trials
from weldlens.inspection.records import Record
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.hitmiss import false_call_rate, hit_miss
from weldlens.qualification.pod.links import LINKS
from weldlens.qualification.pod.response import signal_response
from weldlens.reporting.tables import write_json

Names = str | Sequence[str] | None


def pod(
    table: str | Path | Sequence[str | Path],
    *,
    size: str,
    hit: Names = None,
    response: Names = None,
    threshold: float | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    scale: str = "log",
    link: str = "logit",
    flaw: str | None = None,
    by: str | None = None,
    apart: bool = False,
    false_calls: int | None = None,
    sites: int | None = None,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Record:
    """a50, a90 and a90/95 after MIL-HDBK-1823A, from hits and misses or from responses.

    Each table, each value of the column `by` and, with `apart`, each result column is a curve of
    its own under `curves`; the top level holds the figures when there is only one.
    """
    _check(hit, response, threshold, (floor, ceiling), (false_calls, sites))
    check_choice("scale", scale, ("linear", "log"))
    check_choice("link", link, LINKS)
    given = hit or response or []
    columns = [given] if isinstance(given, str) else list(given)
    paths = [Path(name) for name in ([table] if isinstance(table, str | Path) else table)]
    fit: Callable[[Trials], Study] = partial(_hit_miss, link=link, log=scale == "log")
    if threshold is not None:
        fit = partial(
            _response, threshold=threshold, floor=floor, ceiling=ceiling, log=scale == "log"
        )
    studies: dict[str, Study] = {}
    points, notes = {}, []
    for path in paths:
        trials = read_trials(path, size, columns, binary=bool(hit), flaw=flaw, by=by, apart=apart)
        if skipped := trials.skipped_lines:
            notes.append(
                f"{path.name}: {len(skipped)} rows lack a value (first: line {skipped[0]})."
            )
        for inspector in dict.fromkeys(trials.inspectors[trials.sizes > 0].tolist()):
            own = trials.where(trials.inspectors == inspector)
            flawed, blanks = own.where(own.sizes > 0), own.where(own.sizes == 0)
            name = f"{_table_name(path, paths)} {inspector}".strip()
            with reading(path, "trials"):
                studies[name], points[name] = fit(flawed), (flawed.sizes, flawed.values)
            called = blanks.values >= (1 if threshold is None else threshold)
            _add_false_calls(studies[name], called, false_calls, sites)
    result = _result(studies, notes)
    if out is not None:
        from weldlens.reporting.pod import plot_against_size, plot_pod

        write_json(result, Path(out) / "pod.json")
        plot_pod(studies, size, Path(out) / "pod.png")
        if threshold is not None:
            names = size, ", ".join(columns)
            plot_against_size(
                points, threshold, names, Path(out) / "response.png", is_log=scale == "log"
            )
    return result


def _hit_miss(trials: Trials, *, link: str, log: bool) -> Study:
    """One flaw at several sizes is a set of scaled copies; at one size, of repeated inspections."""
    copies = len(set(zip(trials.flaws, trials.sizes, strict=True))) > len(set(trials.flaws))
    return hit_miss(
        trials.sizes, trials.values, flaws=trials.flaws, copies=copies, link=link, log=log
    )


def _response(
    trials: Trials, *, threshold: float, floor: float | None, ceiling: float | None, log: bool
) -> Study:
    return signal_response(
        trials.sizes,
        trials.values,
        threshold,
        floor=-math.inf if floor is None else floor,
        ceiling=math.inf if ceiling is None else ceiling,
        flaws=trials.flaws,
        log=log,
    )


def _check(
    hit: Names,
    response: Names,
    threshold: float | None,
    limits: tuple[float | None, float | None],
    counts: tuple[int | None, int | None],
) -> None:
    (floor, ceiling), (calls, sites) = limits, counts
    numbers = [value for value in (threshold, floor, ceiling) if value is not None]
    for wrong, message in (
        (bool(hit) == bool(response), "Give either --hit or --response"),
        (response and threshold is None, "--response needs the --threshold that makes it a hit"),
        (hit and numbers, "--threshold, --floor and --ceiling go with --response"),
        (not all(map(math.isfinite, numbers)), "--threshold, --floor and --ceiling must be finite"),
        (
            floor is not None and ceiling is not None and floor >= ceiling,
            "--floor is not below --ceiling",
        ),
        ((calls is None) != (sites is None), "--false-calls and --sites go together"),
        (
            sites is not None and not 0 <= (calls or 0) <= sites > 0,
            "--false-calls runs from 0 to --sites",
        ),
    ):
        if wrong:
            raise WeldlensError(f"{message}.")


def _table_name(path: Path, paths: list[Path]) -> str:
    if len(paths) == 1:
        return ""
    return path.stem if len({other.stem for other in paths}) == len(paths) else str(path)


def _add_false_calls(
    study: Study, blanks: np.ndarray, calls: int | None, sites: int | None
) -> None:
    if calls is None or sites is None:
        calls, sites = int(blanks.sum()), len(blanks)
    study.extras["false_calls"] = false_call_rate(calls, sites) if sites else None
    if 0 < sites < 3 * study.flaws:
        study.notes.append(f"{sites} unflawed sites; the handbook asks for three to each flaw.")


def _result(studies: dict[str, Study], notes: list[str]) -> Record:
    curves = {name: study.summary() for name, study in studies.items()}
    notes = notes + [
        f"{name}: {note}".lstrip(": ")
        for name, curve in curves.items()
        for note in filter(None, [curve["withheld"], *curve["notes"]])
    ]
    only = next(iter(curves.values()))
    top = only if len(curves) == 1 else dict.fromkeys(("a50", "a90", "a90_95", "mu", "sigma"))
    return top | {"curves": curves, "notes": notes}
