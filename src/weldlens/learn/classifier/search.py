"""Adapt-WeldNet: Optuna over networks, transfer modes, optimisers, rates and batch sizes."""

import math
import secrets
import time
from dataclasses import dataclass, replace
from pathlib import Path

import optuna
import torch
from msgspec import structs
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState
from safetensors.torch import load_file, save_file

from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder, replacing
from weldlens.core.progress import Progress, silent
from weldlens.core.serialising import from_plain, to_plain
from weldlens.learn.checkpoint import WORK_FOLDER, learnt_weights
from weldlens.learn.classifier.networks import Classifier, build_classifier, pretrained
from weldlens.learn.classifier.task import FeatureCache
from weldlens.learn.classifier.training import TileRun, early_stopping_recipe
from weldlens.learn.loop import Budget, DivergedError, History, fit
from weldlens.learn.options import OPTIMISERS, TRANSFER_MODES
from weldlens.learn.records import SearchTrial, Setting

BATCH_SIZES = (16, 32, 64)
LEARNING_RATES = (1e-5, 1e-2)
STARTS = (
    Setting(),
    Setting("resnet18", learning_rate=1e-3),
    Setting("mobilenet-v2", learning_rate=1e-3),
    Setting("resnet18", "freeze-early", learning_rate=1e-3),
    Setting("efficientnet-b0", learning_rate=1e-3),
)
"""Tried first: the paper's winner, then small networks at a rate that suits a short run."""
_TRIAL_SHARE = 1 / 8
_EPOCHS_IN_A_TRIAL = 8
_USUAL_TILES_PER_S = 50
_LEAST_EPOCH_TILES = 256
_TRIAL_VIEWS = 1536
"""Few enough that frozen trials soon run on kept features alone."""
_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


@dataclass(frozen=True)
class Search:
    run: TileRun
    archs: list[str]
    seconds: float
    """For all trials, those before a restart included."""
    trials: float = math.inf
    storage: str | None = None
    """A PostgreSQL URL, in place of the journal file."""
    plain: bool = False
    """Optuna as it comes, with no first guesses, pruning or caching: the benchmark's baseline."""

    @property
    def work(self) -> Path:
        return self.run.folder / WORK_FOLDER

    def study(self, seed: int = 0) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        journal, name = str(make_folder(self.work) / "trials.journal"), self.work / "study.txt"
        if not name.exists():  # One database may hold many searches.
            name.write_text(f"weldlens-{secrets.token_hex(8)}")
        pruners = optuna.pruners
        return optuna.create_study(
            study_name=name.read_text(),
            storage=self.storage
            or JournalStorage(JournalFileBackend(journal, JournalFileOpenLock(journal))),
            sampler=optuna.samplers.TPESampler(
                seed=self.run.options.seed + (seed << 16) & 0x7FFFFFFF,
                n_startup_trials=10 if self.plain else len(STARTS) + 3,
            ),
            pruner=pruners.NopPruner() if self.plain else pruners.SuccessiveHalvingPruner(1, 2),
            direction="maximize",
            load_if_exists=True,
        )


def usable(archs: list[str], run: TileRun, latency_ms: float | None) -> tuple[list[str], list[str]]:
    """The networks that have weights and are quick enough, and why the others are left out."""
    kept, notes = [], []
    for arch in archs:
        try:
            pretrained(arch, run.options.weights)
        except WeldlensError as error:
            notes.append(f"{arch} is left out. {error}")
            continue
        if latency_ms and (took := _latency_ms(arch, run)) > latency_ms:
            notes.append(f"{arch} is left out: it takes {took:.1f} ms a tile.")
        else:
            kept.append(arch)
    if not kept:
        raise WeldlensError(f"No network can be searched. {' '.join(notes)}")
    return kept, notes


@torch.no_grad()
def _latency_ms(arch: str, run: TileRun) -> float:
    """In PyTorch on the CPU, which the exported graph is quicker than."""
    network = build_classifier(arch, run.card.classes, "full", run.options.weights).eval()
    tile, times = torch.zeros(1, 1, *run.train[0].input.shape), []
    for _ in range(6):
        started = time.perf_counter()
        network(tile)
        times.append(time.perf_counter() - started)
    return 1000 * min(times)


def open_search(search: Search) -> float:
    """Start the study, or mend one that was killed. Returns the seconds already spent on it."""
    study = search.study()
    identity = f"{search.run.identity} {' '.join(search.archs)}"
    if study.user_attrs.get("identity", identity) != identity:
        raise WeldlensError(
            f"{search.run.folder}: holds an unfinished search with other data, settings or "
            "networks. Repeat that command to resume it, choose another --out, or pass --overwrite."
        )
    if not study.trials and not search.plain:
        for setting in STARTS:
            if setting.arch in search.archs:
                study.enqueue_trial(structs.asdict(setting))
    study.set_user_attr("identity", identity)
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL)
        study.enqueue_trial(trial.params)
    return max(
        (trial.user_attrs["ended_s"] for trial in study.get_trials(states=_FINISHED)), default=0
    )


def run_trials(
    search: Search, started: float, worker: int = 0, progress: Progress = silent
) -> None:
    """Try one setting after another until the time or the trials are used up. `started` is a `time.time`."""
    study = search.study(seed=(len(search.study().trials) << 6) + worker)
    cache = FeatureCache(0) if search.plain else FeatureCache()

    def clock() -> float:
        return time.time() - started

    def report(task: str, done: float, total: float) -> None:
        progress("Searching", min(clock(), search.seconds), search.seconds)

    while True:
        begun = study.get_trials(False, (*_FINISHED, TrialState.RUNNING))
        left_s = search.seconds - clock()
        if (len(begun) >= search.trials or left_s < 0.02 * search.seconds) and begun:
            return
        trial = study.ask()
        budget = Budget(max(min(_TRIAL_SHARE * search.seconds, left_s), 1e-3))
        score = _try(search, trial, cache, budget, report)
        trial.set_user_attr("ended_s", clock())
        study.tell(trial, score, TrialState.PRUNED if score is None else TrialState.COMPLETE)
        if score is not None:
            _drop_beaten_weights(search, study)


def _try(
    search: Search, trial: optuna.Trial, cache: FeatureCache, budget: Budget, progress: Progress
) -> float | None:
    """The trial's best validation macro-F1, or None if it was pruned."""
    setting = Setting(
        trial.suggest_categorical("arch", search.archs),
        trial.suggest_categorical("tuning", TRANSFER_MODES),
        trial.suggest_categorical("optimiser", OPTIMISERS),
        trial.suggest_float("learning_rate", *LEARNING_RATES, log=True),
        trial.suggest_categorical("batch_size", BATCH_SIZES),
    )
    network, task = search.run.network(setting), search.run.task(setting, cache)
    # A short search cannot wait for a whole pass over the tiles before it judges a trial.
    rate = _USUAL_TILES_PER_S * (20 if network.head.weight.is_cuda else 1)
    affordable = max(_TRIAL_SHARE * search.seconds * rate / _EPOCHS_IN_A_TRIAL, _LEAST_EPOCH_TILES)
    steps = min(task.steps_per_epoch, math.ceil(affordable / setting.batch_size))
    scores: list[float] = []

    def judge(score: float) -> None:
        scores.append(score)
        trial.report(max(scores), len(scores))
        if trial.should_prune():
            raise optuna.TrialPruned

    task = replace(task, steps_per_epoch=steps, least_kept=_TRIAL_VIEWS, on_validation=judge)
    recipe = early_stopping_recipe(setting)
    budget = replace(budget, steps=steps * (recipe.epochs or 1))
    try:
        history = fit(network, task, recipe, budget, checkpoint=None, progress=progress)
    except (optuna.TrialPruned, DivergedError):
        if not scores:
            trial.report(0, 1)
        return None
    with replacing(search.work / f"trial-{trial.number}.safetensors") as partial:
        save_file(learnt_weights(network), partial)
    trial.set_user_attr("history", to_plain(history))
    return max(scores)


def _history(trial: FrozenTrial) -> History:
    return from_plain(trial.user_attrs["history"], History)


def _ranked(study: optuna.Study) -> list[FrozenTrial]:
    """Finished trials, best first."""

    def rank(trial: FrozenTrial) -> tuple[float, float]:
        return max(check.rank for check in _history(trial).validations)

    return sorted(study.get_trials(False, [TrialState.COMPLETE]), key=rank, reverse=True)


def _drop_beaten_weights(search: Search, study: optuna.Study) -> None:
    for trial in _ranked(study)[1:]:
        (search.work / f"trial-{trial.number}.safetensors").unlink(missing_ok=True)


def winner(search: Search) -> tuple[Setting, Classifier, History]:
    if not (ranked := _ranked(search.study())):
        raise WeldlensError("No trial finished. Search again with more --minutes or --trials.")
    setting = Setting(**ranked[0].params)
    network = search.run.network(setting)
    weights = load_file(search.work / f"trial-{ranked[0].number}.safetensors")
    network.load_state_dict(weights, strict=False)
    return setting, network, _history(ranked[0])


def finished_trials(search: Search) -> list[SearchTrial]:
    return [
        SearchTrial(
            **trial.params,
            number=trial.number,
            score=trial.value or 0.0,
            state=trial.state.name.lower(),
            epochs=len(trial.intermediate_values),
            ended_s=round(trial.user_attrs["ended_s"], 1),
        )
        for trial in search.study().get_trials(states=_FINISHED)
    ]
