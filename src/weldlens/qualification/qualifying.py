"""A detector's qualification: its POD curves, its false calls, and the seam control."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import Struct

from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.parallel import Workers
from weldlens.core.progress import Progress, silent
from weldlens.core.serialising import extended, to_plain
from weldlens.inspection.examination import Examination
from weldlens.inspection.loading import load_scans
from weldlens.inspection.pipeline import examine
from weldlens.qualification.evaluation import (
    NotAssessed,
    detector_for,
    examine_samples,
    left_out_groups,
    new_to,
)
from weldlens.qualification.matching import Outcome
from weldlens.qualification.options import CurveOptions, TrialOptions
from weldlens.qualification.pod.curve import Study
from weldlens.qualification.pod.summary import PodSummary
from weldlens.qualification.trials import (
    LABEL_SIZE,
    FalseCalls,
    SeamControl,
    Trial,
    false_calls,
    seam_control,
    size_column,
    study_of,
    trials_of,
)
from weldlens.synth.sets import SIZE_ASSUMPTION
from weldlens.synth.virtual import Library

_ORIGINS = {"real": "real", "implanted": "virtual", "simulated": "simulated"}
"""By a sample's kind, the best evidence first."""
_CONTROL_SOURCES, _CONTROL_SCANS = 20, 40


class LeadingPod(PodSummary, frozen=True, kw_only=True):
    origin: str


class QualifiedSettings(Struct, frozen=True):
    """What the scans were inspected with besides the model. Other settings may give other figures."""

    classifier: str | None
    pixel_size_mm: float | None
    thickness_mm: float | None
    procedure: dict[str, Any] | None

    @classmethod
    def of(cls, examination: Examination) -> "QualifiedSettings":
        given = examination.settings
        procedure = to_plain(given.procedure)
        return cls(examination.classifier, given.pixel_size_mm, given.thickness_mm, procedure)


class QualifyResult(Struct, frozen=True):
    model: str
    threshold: float
    tolerance_px: int
    size: str
    pod: LeadingPod
    """That of the real flaws if there are any, else of the virtual ones, else of the simulated."""
    real: PodSummary | None
    virtual: PodSummary | None
    simulated: PodSummary | None
    false_calls: FalseCalls
    seam_control: SeamControl | None
    not_assessed: NotAssessed
    file_hashes: list[str]
    notes: list[str]
    settings: QualifiedSettings | None = None


@dataclass(frozen=True)
class Qualifying:
    """The result, and by the flaws' origin the trials and the curves behind it."""

    result: QualifyResult
    trials: dict[str, list[Trial]]
    studies: dict[str, Study]


def qualify_on(
    dataset: Dataset,
    examination: Examination,
    options: TrialOptions,
    curve: CurveOptions,
    progress: Progress,
    workers: Workers,
) -> Qualifying:
    samples = dataset.samples
    _refuse_if_seen(dataset, examination)
    column = size_column(samples, options.size)
    detector = detector_for(examination, samples[0])
    outcomes = examine_samples(samples, examination, progress, workers)
    all_trials = trials_of(outcomes, detector.threshold, options.tolerance, column)
    trials = {
        origin: own
        for kind, origin in _ORIGINS.items()
        if (own := [trial for trial in all_trials if trial.sample.kind == kind])
    }
    studies = {origin: study_of(own, curve) for origin, own in trials.items()}
    summaries = {origin: study.summary() for origin, study in studies.items()}
    control = seam_control(outcomes, detector.threshold) or seam_control(
        _control_outcomes(samples, examination), detector.threshold
    )
    leading, not_assessed = next(iter(summaries)), NotAssessed.among(outcomes)
    result = QualifyResult(
        model=detector.name,
        threshold=detector.threshold,
        tolerance_px=options.tolerance,
        size=column,
        pod=extended(summaries[leading], LeadingPod, origin=leading),
        real=summaries.get("real"),
        virtual=summaries.get("virtual"),
        simulated=summaries.get("simulated"),
        false_calls=false_calls(outcomes, detector.threshold, options.tolerance),
        seam_control=control,
        not_assessed=not_assessed,
        file_hashes=sorted({sample.sha256 for sample in samples}),
        notes=dataset.notes + _notes(summaries, column, control) + not_assessed.notes,
        settings=QualifiedSettings.of(examination),
    )
    return Qualifying(result, trials, studies)


def _refuse_if_seen(dataset: Dataset, examination: Examination) -> None:
    samples, new = dataset.samples, new_to(examination, dataset.samples)
    if len(new) < len(samples):
        seen = left_out_groups(samples, new)
        raise WeldlensError(
            f"{dataset.root}: the model learnt from {len(samples) - len(new)} of these scans or "
            f"from their sources ({', '.join(seen[:5]) or 'their sources'}). "
            "Qualify it on welds that it has never seen."
        )


def _control_outcomes(samples: list[Sample], examination: Examination) -> list[Outcome]:
    """For a set that has no controls of its own, some are made from its scans."""
    placed = [
        sample for sample in samples if sample.labels and all(label.box for label in sample.labels)
    ]
    if not placed:
        return []
    sources = load_scans(
        placed[:: len(placed) // _CONTROL_SOURCES + 1], examination.settings, silent
    )
    library, rng, outcomes = Library.of(sources), np.random.default_rng(0), []
    for kind in ("control", "cleaned") * _CONTROL_SCANS:
        made = library.make(rng, kind)
        (examined,) = examine([made.scan], examination)
        outcomes.append(Outcome.of_examined(replace(made.sources[-1], kind=made.kind), examined))
    return outcomes


def _notes(summaries: dict[str, PodSummary], column: str, control: SeamControl | None) -> list[str]:
    notes = [
        f"{origin.capitalize()} flaws: {remark}"
        for origin, summary in summaries.items()
        for remark in summary.remarks
    ]
    if column == LABEL_SIZE:
        notes.append("No true sizes were given: sizes are the labels' lengths in pixels.")
    if "virtual" in summaries:
        notes.append(SIZE_ASSUMPTION)
    if control and control.seams_raise_calls:
        notes.append("Moved sound patches raise calls: hits on virtual flaws prove nothing.")
    return notes
