"""A whole search: cut the tiles, share the trials among workers, and finish the winner."""

import math
import time
from functools import partial
from pathlib import Path

from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Workers, parallel_map, unfailing
from weldlens.core.progress import Progress, part_of, silent
from weldlens.core.serialising import extended, to_plain, write_json
from weldlens.formats.tables import write_csv
from weldlens.learn.cards import caveats
from weldlens.learn.classifier import search
from weldlens.learn.classifier.tiles import tile_run
from weldlens.learn.classifier.training import export_s, finish
from weldlens.learn.devices import choose_device
from weldlens.learn.loop import Budget
from weldlens.learn.options import SearchOptions, TrainingOptions
from weldlens.learn.records import SearchResult, SearchTrial, SearchTrials
from weldlens.learn.runs import finished

_REFIT_SHARE = 0.4
_PLOTS_S, _WINNER_S = 4, 15
"""Set aside for the charts, and for reloading and exporting the winner."""


def search_on(
    dataset: Dataset,
    searching: SearchOptions,
    options: TrainingOptions,
    folder: Path,
    progress: Progress,
    *,
    workers: Workers,
    started: float,
) -> SearchResult:
    """`started`, on the monotonic clock, is when the time allowed began."""
    run = tile_run(dataset, options, folder, progress)
    if not run.validation:
        raise WeldlensError(
            f"{dataset.root}: has too few groups to hold some out, so trials cannot be compared. "
            "Name the welds or films in groups.csv, or use `train --arch densenet121`."
        )
    archs, notes = search.usable(searching.archs, run, searching.latency)
    allowed_s = 60 * searching.minutes
    left_s = max(started + allowed_s - time.monotonic() - _PLOTS_S, allowed_s / 3)
    share = 1 - _REFIT_SHARE if run.refits else 1
    trials_s = max(share * left_s - _WINNER_S, left_s / 3)
    plan = search.Search(run, archs, trials_s, searching.trials or math.inf, searching.storage)
    searched_s = _run_trials(plan, workers, part_of(progress, 0, share))

    trials = search.finished_trials(plan)
    write_json(SearchTrials(trials), folder / "trials.json")
    write_csv(to_plain(trials), SearchTrial.__struct_fields__, folder / "trials.csv")
    setting, network, history = search.winner(plan)
    refit_s = min(left_s - searched_s - export_s(setting), searched_s)
    refit = Budget(max(refit_s, min(searched_s, left_s) / 10))
    card, curves = finish(run, setting, network, history, refit, part_of(progress, share, 1))
    result = finished(card, curves, folder, started, dataset.notes + notes + caveats(card))
    return extended(result, SearchResult, best=setting, searched=archs, trials=trials)


def _run_trials(plan: search.Search, workers: Workers, progress: Progress) -> float:
    """Returns the seconds that the trials took, those before a restart included."""
    spent_s, began = search.open_search(plan), time.monotonic()
    workers = workers.on(choose_device(plan.run.options.device).type, training=True)
    numbers = range(workers.size())
    progress("Searching", 0, 1)
    shown = progress if workers.is_this_process() else silent
    # By the wall clock, which workers share, so that their start is paid for out of the budget.
    work = partial(search.run_trials, plan, time.time() - spent_s, progress=shown)
    names = (f"Trials {number + 1}" for number in numbers)
    list(unfailing(parallel_map(work, numbers, workers, slow=True), names))
    return spent_s + time.monotonic() - began
