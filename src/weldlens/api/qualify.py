"""`qualify`: a detector's a90/95 and false-call rate, on scans that it never saw."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from weldlens.api.evaluate import prepare, run_detector
from weldlens.api.examples import load_scans
from weldlens.api.implant import SIZE_ASSUMPTION
from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError, check_choice
from weldlens.core.indication import Detector
from weldlens.core.parallel import Crew
from weldlens.core.progress import Progress, silent
from weldlens.formats.tables import write_csv
from weldlens.formats.trials import FLAW_ID
from weldlens.formats.truth import SIZES
from weldlens.inspection.gaps import find
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.qualification.matching import Outcome
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.links import LINKS
from weldlens.qualification.trials import (
    Trial,
    false_calls,
    seam_control,
    size_of,
    study_of,
    trials_of,
)
from weldlens.reporting.pod import plot_against_size, plot_pod
from weldlens.reporting.tables import write_json
from weldlens.synth.virtual import Library

_ORIGINS = {"real": "real", "implanted": "virtual", "simulated": "simulated"}
_CONTROL_SOURCES, _CONTROL_SCANS = 20, 40


def qualify(
    data: str | Path,
    *,
    out: str | Path,
    model: str | Path | None = None,
    modality: str | None = None,
    sizes: str | Path | None = None,
    size: str | None = None,
    tolerance: int = 3,
    scale: str = "log",
    link: str = "logit",
    device: str = "cpu",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Record:
    """Write the hit/miss table, POD curves, false calls and the seam control to `out`.

    A hit is a call, at the detector's own threshold, within `tolerance` pixels of the label. True
    sizes are the column `size` of the folder's `flaws.csv`, or of the table `sizes`.
    """
    check_choice("scale", scale, ("linear", "log"))
    check_choice("link", link, LINKS)
    if not 0 <= tolerance <= 200:
        raise WeldlensError(f"--tolerance is {tolerance}; it is a number of pixels, up to 200.")
    table = Path(sizes) if sizes else None
    detector, settings, dataset, new = prepare(
        Path(data), model, modality, device, sizes=table, size=size or ""
    )
    samples = dataset.samples
    if len(new) < len(samples):
        seen = sorted({k.group for k in samples} - {k.group for k in new} or {"their sources"})
        raise WeldlensError(
            f"{data}: the model learnt from {len(samples) - len(new)} of these scans or from their "
            f"sources ({', '.join(seen[:5])}). Qualify it on welds that it has never seen."
        )
    column = size_column(samples, size)
    outcomes, unassessed = run_detector(
        samples, detector, settings, progress, Crew.of(workers, cluster, device)
    )
    trials = trials_of(outcomes, detector.threshold, tolerance, column)
    by_origin = {
        name: [k for k in trials if k.sample.kind == kind] for kind, name in _ORIGINS.items()
    }
    by_origin = {name: own for name, own in by_origin.items() if own}
    studies = {
        name: study_of(own, link=link, log=scale == "log") for name, own in by_origin.items()
    }
    summaries = {name: study.summary() for name, study in studies.items()}
    control = seam_control(outcomes, detector.threshold) or seam_control(
        _control_outcomes(samples, detector, settings), detector.threshold
    )
    lengths = [outcome.length_mm for outcome in outcomes]
    result = {
        "model": detector.name,
        "threshold": detector.threshold,
        "tolerance_px": tolerance,
        "size": column,
        "pod": next(iter(summaries.values())) | {"origin": next(iter(summaries))},
        **{name: summaries.get(name) for name in _ORIGINS.values()},
        "false_calls": false_calls(outcomes, lengths, detector.threshold, tolerance),
        "seam_control": control,
        "file_hashes": sorted({sample.sha256 for sample in samples}),
        "notes": dataset.notes + _notes(summaries, column, control, unassessed),
    }
    _write(result, by_origin, studies, Path(out))
    return result


def size_column(samples: list[Sample], wanted: str | None) -> str:
    """The column asked for, or the best that any flaw has. Every flaw must have it."""
    flaws = [(sample, label) for sample in samples for label in sample.labels]
    if not flaws:
        raise WeldlensError("These scans hold no labelled flaw, so there is nothing to detect.")
    column = wanted or next(
        (k for k in SIZES if any(k in label.truth for _, label in flaws)), "label_px"
    )
    for sample, label in flaws:
        if not 0 < size_of(label, column) < math.inf:
            raise WeldlensError(
                f'{sample.path.name}: its {label.name} has no "{column}" above 0. '
                "Give it a row in flaws.csv, or in the --sizes table."
            )
    return column


def _control_outcomes(
    samples: list[Sample], detector: Detector, settings: Settings
) -> list[Outcome]:
    """For a set that has no controls of its own, some are made from its scans."""
    placed = [k for k in samples if k.labels and all(label.box for label in k.labels)]
    if not placed:
        return []
    some = placed[:: len(placed) // _CONTROL_SOURCES + 1]
    library, rng = Library.of(load_scans(some, settings, silent)[1]), np.random.default_rng(0)
    made = (library.make(rng, kind) for kind in ("control", "cleaned") * _CONTROL_SCANS)
    return [
        Outcome.of(
            replace(k.sources[-1], kind=k.kind), k.scan.shape, find(k.scan, detector).indications
        )
        for k in made
    ]


def _notes(summaries: Record, column: str, control: Record | None, unassessed: int) -> list[str]:
    notes = [
        f"{name.capitalize()} flaws: {note}"
        for name, summary in summaries.items()
        for note in filter(None, [summary["withheld"], *summary["notes"]])
    ]
    for applies, note in (
        (
            column == "label_px",
            "No true sizes were given: sizes are the labels' lengths in pixels.",
        ),
        ("virtual" in summaries, SIZE_ASSUMPTION),
        (unassessed, f"{unassessed} scans could not be assessed; their flaws count as misses."),
        (
            control and control["seams_raise_calls"],
            "Moved sound patches raise calls: hits on virtual flaws prove nothing.",
        ),
    ):
        notes += [note] * bool(applies)
    return notes


def _write(
    result: Record, trials: dict[str, list[Trial]], studies: dict[str, Study], folder: Path
) -> None:
    write_json(result, folder / "qualification.json")
    rows = [
        {"file": k.sample.path.name, "origin": origin, FLAW_ID: k.flaw, "class": k.label.name}
        | {"size": k.size, "score": round(k.score, 4), "hit": int(k.hit), "model": result["model"]}
        for origin, own in trials.items()
        for k in own
    ]
    write_csv(rows, list(rows[0]), folder / "hits.csv")
    plot_pod(studies, result["size"], folder / "pod.png")
    points = {
        name: (studies[name].sizes, np.array([k.score for k in own]))
        for name, own in trials.items()
    }
    is_log = next(iter(studies.values())).scale.is_log
    plot_against_size(
        points, result["threshold"], (result["size"], "score"), folder / "scores.png", is_log=is_log
    )
