"""Curves from tables of trials: one for each table, and for each inspector in it."""

import math
from pathlib import Path
from typing import NamedTuple

from weldlens.core.errors import reading
from weldlens.formats.trials import Trials, read_trials
from weldlens.qualification.options import CurveOptions, TableOptions
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.hitmiss import false_call_rate, hit_miss
from weldlens.qualification.pod.response import signal_response

_SITES_PER_FLAW = 3


class TableStudy(NamedTuple):
    study: Study
    flawed: Trials


def study_tables(
    paths: list[Path], size: str, options: TableOptions, curve: CurveOptions
) -> tuple[dict[str, TableStudy], list[str]]:
    """Each curve by name, and notes on the tables. `size` names the column of flaw sizes."""
    studies, notes = {}, []
    for path in paths:
        trials = read_trials(
            path,
            size,
            options.columns,
            binary=bool(options.hit),
            flaw=options.flaw,
            by=options.by,
            apart=options.apart,
        )
        if skipped := trials.skipped_lines:
            notes.append(
                f"{path.name}: {len(skipped)} rows lack a value (first: line {skipped[0]})."
            )
        for inspector in dict.fromkeys(trials.inspectors[trials.sizes > 0].tolist()):
            own = trials.where(trials.inspectors == inspector)
            flawed = own.where(own.sizes > 0)
            with reading(path, "trials"):
                study = _fit(flawed, options, curve)
            _add_false_calls(study, own.where(own.sizes == 0), options)
            studies[f"{_table_name(path, paths)} {inspector}".strip()] = TableStudy(study, flawed)
    return studies, notes


def _fit(trials: Trials, options: TableOptions, curve: CurveOptions) -> Study:
    if options.threshold is not None:
        return signal_response(
            trials.sizes,
            trials.values,
            options.threshold,
            floor=-math.inf if options.floor is None else options.floor,
            ceiling=math.inf if options.ceiling is None else options.ceiling,
            flaws=trials.flaws,
            log=curve.is_log,
        )
    # One flaw at several sizes is a set of scaled copies; at one size, of repeated inspections.
    copies = len(set(zip(trials.flaws, trials.sizes, strict=True))) > len(set(trials.flaws))
    return hit_miss(
        trials.sizes,
        trials.values,
        flaws=trials.flaws,
        copies=copies,
        link=curve.link,
        log=curve.is_log,
    )


def _table_name(path: Path, paths: list[Path]) -> str:
    if len(paths) == 1:
        return ""
    return path.stem if len({other.stem for other in paths}) == len(paths) else str(path)


def _add_false_calls(study: Study, unflawed: Trials, options: TableOptions) -> None:
    calls, sites = options.false_calls, options.sites
    if calls is None or sites is None:
        is_called = unflawed.values >= (1 if options.threshold is None else options.threshold)
        calls, sites = int(is_called.sum()), len(is_called)
    if sites:
        study.add_details(false_calls=false_call_rate(calls, sites))
    if 0 < sites < _SITES_PER_FLAW * study.flaws:
        study.notes.append(f"{sites} unflawed sites; the handbook asks for three to each flaw.")
