"""`search`: the best tile classifier that the time allows."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from weldlens.api.cards import caveats
from weldlens.api.classifiers import tile_run
from weldlens.api.datasets import open_dataset
from weldlens.api.train import begin, outcome, refuse_to_replace
from weldlens.core.errors import WeldlensError, check_choice, check_positive
from weldlens.core.parallel import Crew, parallel_map, unfailing
from weldlens.core.progress import Progress, part_of, silent
from weldlens.formats.tables import write_csv
from weldlens.inspection.records import Record
from weldlens.learn.options import CLASSIFIER_ARCHS, Options
from weldlens.reporting.tables import write_json
from weldlens.workspace.store import postgresql_url

_REFIT_SHARE = 0.4
_PLOTS_S = 4


def search(
    data: str | Path,
    *,
    out: str | Path,
    minutes: float = 20,
    trials: int | None = None,
    arch: str | Sequence[str] | None = None,
    latency: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    storage: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Record:
    """Search the space of Adapt-WeldNet, and write the winner to `out` as a model, with plots.

    `options` are those that `train` takes for a classifier's data. `latency` is in ms a tile.
    `minutes` covers loading, refitting and export too. An interrupted search resumes.
    """
    started, folder = time.monotonic(), Path(out).absolute()
    archs = list(dict.fromkeys([arch] if isinstance(arch, str) else arch or CLASSIFIER_ARCHS))
    for name in archs:
        check_choice("arch", name, CLASSIFIER_ARCHS)
    check_positive(trials=trials, latency=latency)
    chosen = Options(arch=archs[0], minutes=minutes, **options)
    refuse_to_replace(folder, overwrite=overwrite)
    dataset = open_dataset(Path(data), chosen.modality)
    begin(dataset, chosen, folder, overwrite=overwrite)
    from weldlens.learn.classifier import search as searching
    from weldlens.learn.classifier.training import finish
    from weldlens.learn.devices import choose_device
    from weldlens.learn.loop import Budget
    from weldlens.reporting.search import plot_search

    run = tile_run(dataset, chosen, folder, progress)
    if not run.validation:
        raise WeldlensError(
            f"{data}: has too few groups to hold some out, so trials cannot be compared. "
            "Name the welds or films in groups.csv, or use `train --arch densenet121`."
        )
    archs, notes = searching.usable(archs, run, latency)
    left_s = max(started + 60 * minutes - time.monotonic() - _PLOTS_S, 20 * minutes)
    share = 1 - _REFIT_SHARE * run.refits
    plan = searching.Search(run, archs, max(share * left_s - 15, left_s / 3), trials or math.inf)
    plan = replace(plan, storage=storage and postgresql_url(storage))
    spent_s, began = searching.open_search(plan), time.monotonic()
    crew = Crew.of(workers, cluster, choose_device(chosen.device).type, training=True)
    hands = range(crew.size())
    shown = part_of(progress, 0, share) if len(hands) == 1 and not cluster else silent
    progress("Searching", 0, 1)
    # By the wall clock, which workers share, so that their start is paid for out of the budget.
    work = partial(searching.run_trials, plan, time.time() - spent_s, progress=shown)
    list(unfailing(parallel_map(work, hands, crew, slow=True), (f"Trials {k + 1}" for k in hands)))
    rows, (setting, network, history) = searching.trial_rows(plan), searching.winner(plan)
    searched_s = spent_s + time.monotonic() - began
    refit_s = min(left_s - searched_s - setting.export_s, searched_s)
    refit = Budget(max(refit_s, min(searched_s, left_s) / 10))
    write_json({"trials": rows}, folder / "trials.json")
    write_csv(rows, list(rows[0]), folder / "trials.csv")
    card, curves = finish(run, setting, network, history, refit, part_of(progress, share, 1))
    plot_search(rows, folder)
    result = outcome(card, curves, folder, started, dataset.notes + notes + caveats(card))
    return result | {"best": card.training["settings"], "searched": archs, "trials": rows}
