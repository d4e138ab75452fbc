"""`train`: a model from the user's own labels."""

import time
from pathlib import Path

from weldlens.api.datasets import open_dataset
from weldlens.core.progress import Progress, silent
from weldlens.learn.options import TrainingOptions
from weldlens.learn.records import TrainResult
from weldlens.learn.runs import refuse_to_replace, train_on
from weldlens.reporting.plots import plot_training


def train(
    data: str | Path,
    *,
    out: str | Path,
    options: TrainingOptions,
    overwrite: bool = False,
    progress: Progress = silent,
) -> TrainResult:
    """Fit a detector to masks or boxes, or a classifier to tiles, and write it to `out`.

    `minutes` covers loading and export too. An interrupted run resumes when called again.
    """
    started, folder = time.monotonic(), Path(out)
    options.refuse_unsuited()
    if not overwrite:
        refuse_to_replace(folder)
    dataset = open_dataset(Path(data), options.modality, options.labels)
    result = train_on(dataset, options, folder, progress, overwrite=overwrite, started=started)
    plot_training(result, folder)
    return result
