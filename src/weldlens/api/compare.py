"""`compare`: grouped, stratified cross-validation over architectures and ablations."""

from functools import partial
from pathlib import Path

from weldlens.api.datasets import open_dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.core.serialising import to_plain, write_json
from weldlens.detect.bundle import read_card
from weldlens.formats.tables import write_csv
from weldlens.learn.comparing import CompareResult, ComparisonRow, compare_on
from weldlens.learn.grid import Grid, combinations
from weldlens.learn.options import TrainingOptions
from weldlens.reporting.comparison import plot_comparison
from weldlens.reporting.plots import plot_training


def compare(
    data: str | Path,
    *,
    out: str | Path,
    grid: Grid,
    options: TrainingOptions,
    folds: int = 5,
    iou: float = 0.5,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> CompareResult:
    """Cross-validate every combination, then train the winner and test it once on held-out groups.

    The options from `arch` to `flaw_set` may be lists. `minutes` is for each fit, and is 2 by
    default. Finished fits are kept in `out`, so calling again resumes.
    """
    if folds < 2 or not 0 < iou <= 1:
        raise WeldlensError("--folds must be 2 or more, and --iou above 0 and at most 1.")
    entries, folder = combinations(grid, options), Path(out)
    result = compare_on(
        open_dataset(Path(data).absolute(), options.modality, options.labels),
        entries,
        folder,
        progress,
        folds=folds,
        iou=iou,
        workers=Workers(workers, cluster),
        open_other=partial(open_dataset, labels=options.labels),
    )
    write_json(result, folder / "comparison.json")
    columns = [name for name in ComparisonRow.__struct_fields__ if name != "f1_folds"]
    write_csv(to_plain(result.table), columns, folder / "comparison.csv")
    plot_comparison(result.table, folder / "comparison.png")
    plot_training(read_card(Path(result.model)), Path(result.model))
    return result
