"""`search`: the best tile classifier that the time allows."""

import time
from dataclasses import replace
from pathlib import Path

from weldlens.api.datasets import open_dataset
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.learn.options import SearchOptions, TrainingOptions
from weldlens.learn.records import SearchResult
from weldlens.learn.runs import get_ready, refuse_to_replace
from weldlens.reporting.plots import plot_training
from weldlens.reporting.search import plot_search
from weldlens.workspace.store import postgresql_url


def search(
    data: str | Path,
    *,
    out: str | Path,
    searching: SearchOptions,
    options: TrainingOptions,
    workers: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> SearchResult:
    """Search the space of Adapt-WeldNet, and write the winner to `out` as a model, with plots.

    `latency` is in ms a tile. `minutes` covers loading, refitting and export too. An interrupted
    search resumes.
    """
    started, folder = time.monotonic(), Path(out).absolute()
    options = replace(options, arch=searching.archs[0], minutes=searching.minutes)
    if searching.storage:
        searching = replace(searching, storage=postgresql_url(searching.storage))
    if not overwrite:
        refuse_to_replace(folder)
    dataset = open_dataset(Path(data), options.modality, options.labels)
    get_ready(dataset, options, folder, overwrite=overwrite)
    from weldlens.learn.classifier.searching import search_on

    processes = Workers(workers, cluster)
    result = search_on(
        dataset, searching, options, folder, progress, workers=processes, started=started
    )
    plot_search(result.trials, folder)
    plot_training(result, folder)
    return result
