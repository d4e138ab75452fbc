"""`qualify`: a detector's a90/95 and false-call rate, on scans that it never saw."""

from pathlib import Path

from weldlens.api.datasets import open_for
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.inspection.examination import Examination
from weldlens.qualification.options import CurveOptions, TrialOptions
from weldlens.qualification.qualifying import QualifyResult, qualify_on
from weldlens.reporting.qualification import write_qualification


def qualify(
    data: str | Path,
    *,
    out: str | Path,
    options: InspectionOptions,
    labels: LabelOptions,
    trials: TrialOptions,
    curve: CurveOptions,
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> QualifyResult:
    """Write the hit/miss table, POD curves, false calls and the seam control to `out`.

    A hit is an indication that `inspect` lists, within `tolerance` pixels of the label, in a scan
    that is assessed. True sizes are the column `size` of the folder's `flaws.csv`, or of the table
    `sizes`.
    """
    examination = Examination.of(options, device)
    sizes = Path(trials.sizes) if trials.sizes else None
    dataset = open_for(
        examination.settings, Path(data), labels, sizes=sizes, size=trials.size or ""
    )
    processes = Workers(workers, cluster).on(device)
    qualifying = qualify_on(dataset, examination, trials, curve, progress, processes)
    write_qualification(qualifying, Path(out))
    return qualifying.result
