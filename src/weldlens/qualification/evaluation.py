"""Labelled scans through the inspection pipeline, and the scores of what it lists."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct

from weldlens.core.card import Lineage
from weldlens.core.dataset import Sample
from weldlens.core.indication import Detector
from weldlens.core.parallel import Workers, parallel_map, unfailing
from weldlens.core.progress import Progress
from weldlens.core.serialising import extended
from weldlens.formats.scans import as_sampled, read_sample, read_scans
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.qualification.matching import Outcome, match
from weldlens.qualification.metrics import DetectionFigures, Intervals, figures, intervals, tally


class NotAssessed(Struct, frozen=True):
    """Scans that were not fit to assess. Their flaws are among the misses, whatever was called."""

    scans: int
    flaws: int
    reasons: dict[str, int]
    """The commonest, with how many scans had each."""

    @classmethod
    def among(cls, outcomes: list[Outcome]) -> "NotAssessed":
        unfit = [outcome for outcome in outcomes if not outcome.assessed]
        reasons = Counter(outcome.reasons[0] for outcome in unfit)
        flaws = sum(len(outcome.sample.labels) for outcome in unfit)
        return cls(len(unfit), flaws, dict(reasons.most_common(5)))

    @property
    def notes(self) -> list[str]:
        if not self.scans:
            return []
        return [
            f"{self.scans} scans were not assessed, so their {self.flaws} flaws count as misses. "
            f"The commonest reason: {next(iter(self.reasons))}"
        ]


class ClassScores(Struct, frozen=True):
    """`found` counts hits under any name. The other figures need the right name too.

    For a class that the detector cannot name, only `tp`, `fn` and `recall` are given, by any name.
    """

    flaws: int
    found: int
    tp: int
    fn: int
    recall: float | None
    fp: int | None = None
    precision: float | None = None
    f1: float | None = None
    accuracy: float | None = None
    ap: float | None = None
    dice: float | None = None
    false_calls_per_scan: float | None = None
    intervals: Intervals | None = None


class DetectionScores(DetectionFigures, frozen=True):
    """The figures at the top ignore class."""

    intervals: Intervals
    per_class: dict[str, ClassScores]
    not_assessed: NotAssessed


def unseen(samples: list[Sample], lineage: Lineage) -> list[Sample]:
    """The samples of groups that share neither a name nor a file with what a model has seen."""
    hashes = set(lineage.file_hashes)
    seen = lineage.groups | {
        sample.group.casefold() for sample in samples if sample.hashes & hashes
    }
    return [sample for sample in samples if not sample.groups & seen]


def new_to(examination: Examination, samples: list[Sample]) -> list[Sample]:
    """The samples that neither the detector nor its classifier has learnt from."""
    for card in examination.cards:
        samples = unseen(samples, card.lineage)
    return samples


def left_out_groups(samples: list[Sample], kept: list[Sample]) -> list[str]:
    return sorted({sample.group for sample in samples} - {sample.group for sample in kept})


def left_out_notes(groups: list[str]) -> list[str]:
    return [f"Left out, because the model learnt from them: {', '.join(groups)}."] if groups else []


def detector_for(examination: Examination, sample: Sample) -> Detector:
    """The detector that reads scans like this one, whose name and threshold then hold."""
    scan = examination.settings.apply(read_sample(sample), sample.path)
    return examination.detector.for_modality(scan.technique.name)


def examine_samples(
    samples: list[Sample], examination: Examination, progress: Progress, workers: Workers
) -> list[Outcome]:
    """Each sample's outcome. A file's scans are examined together, as `inspect` examines them."""
    by_file: dict[Path, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_file[sample.path].append(sample)
    # A worker on another machine has a working directory of its own.
    work = partial(_examine_file, replace(examination, rules={}), Path.cwd())
    outcomes: list[Outcome] = []
    for own in unfailing(parallel_map(work, list(by_file.values()), workers), by_file):
        outcomes += own
        progress("Evaluating", len(outcomes), len(samples))
    return outcomes


def _examine_file(examination: Examination, start: Path, samples: list[Sample]) -> list[Outcome]:
    path = start / samples[0].path
    scans = (
        examination.settings.apply(as_sampled(scan, samples[0]), path) for scan in read_scans(path)
    )
    examined = examine(scans, examination, keep_doubtful=True)
    return [Outcome.of_examined(sample, examined[sample.index], sample.index) for sample in samples]


def score(outcomes: list[Outcome], detector: Detector, iou: float) -> DetectionScores:
    """At the detector's own threshold. A hit's box overlaps its label's by `iou` or more."""
    threshold = detector.threshold
    labelled = Counter(label.name for outcome in outcomes for label in outcome.sample.labels)
    found: Counter[str] = Counter()
    called = set()
    for outcome in outcomes:
        calls, labels = outcome.calls(threshold), outcome.sample.labels
        called |= {call.name for call in calls} & set(detector.classes)
        if outcome.assessed:
            found.update(labels[hit].name for hit in match(calls, labels, iou=iou) if hit >= 0)

    known = {name.casefold() for name in detector.classes}
    spellings = {name.casefold(): name for name in [*sorted(called), *sorted(labelled)]}
    per_class = {}
    for name in sorted(spellings.values()):
        flaws, hits = labelled[name], found[name]
        if name.casefold() in known:
            counts = tally(outcomes, iou=iou, threshold=threshold, name=name)
            per_class[name] = extended(
                figures(counts, threshold),
                ClassScores,
                intervals=intervals(counts, threshold),
                flaws=flaws,
                found=hits,
            )
        else:
            per_class[name] = ClassScores(
                flaws, hits, tp=hits, fn=flaws - hits, recall=hits / flaws
            )
    counts = tally(outcomes, iou=iou, threshold=threshold)
    return extended(
        figures(counts, threshold),
        DetectionScores,
        intervals=intervals(counts, threshold),
        per_class=per_class,
        not_assessed=NotAssessed.among(outcomes),
    )
