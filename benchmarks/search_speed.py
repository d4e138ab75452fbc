"""How soon `search` reaches the best validation score of plain Optuna, on `pipe/train`.

python benchmarks/search_speed.py MINUTES [DEVICE [SEED...]]

Both search one space, on the same tiles, with the same early stopping and limit on a trial.
Plain Optuna has no pruning, no cached features and no first guesses.
"""

import contextlib
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from common import PIPE_CLASSES, data, report

from weldlens.core.progress import silent
from weldlens.core.serialising import to_plain
from weldlens.formats.dataset import read_dataset
from weldlens.learn.classifier import search
from weldlens.learn.classifier.tiles import tile_run
from weldlens.learn.options import CLASSIFIER_ARCHS, TrainingOptions

minutes, device, *seeds = (*sys.argv[1:], "cpu")[: max(2, len(sys.argv) - 1)]
dataset = read_dataset(data("pipe") / "train")


def trials(plan, enough=2.0):
    def stop_when_reached(*_):
        if any(
            trial.value >= enough for trial in study.get_trials(False, [search.TrialState.COMPLETE])
        ):
            raise StopIteration

    search.open_search(plan)
    study = plan.study()
    with contextlib.suppress(StopIteration):
        search.run_trials(plan, time.time(), progress=stop_when_reached)
    return to_plain(search.finished_trials(plan))


for seed in map(int, seeds or range(3)):
    with tempfile.TemporaryDirectory() as folder:
        options = TrainingOptions(
            "rt", arch="resnet18", classes=PIPE_CLASSES, seed=seed, device=device
        )
        run = tile_run(dataset, options, Path(folder, "ours"), silent)
        plan = search.Search(
            run, search.usable(CLASSIFIER_ARCHS, run, None)[0], 60 * float(minutes)
        )
        plain = trials(replace(plan, run=replace(run, folder=Path(folder, "plain")), plain=True))
        best = max(plain, key=lambda row: row["score"] or 0)
        ours = trials(plan, best["score"])
        reached = [row["ended_s"] for row in ours if row["score"] >= best["score"]]
        report(
            f"search-speed-{device}-{seed}",
            {
                "networks": plan.archs,
                "plain": {"best": best["score"], "at_s": best["ended_s"], "trials": len(plain)},
                "plain_total_s": plain[-1]["ended_s"],
                "reached_at_s": min(reached, default=None),
                "ours": {"best": max(row["score"] for row in ours), "trials": len(ours)},
            },
        )
