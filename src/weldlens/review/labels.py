"""Signed reviews as a data set. A scan that nobody signed for says nothing, so it is left out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from weldlens.core.dataset import Dataset, Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Box, box_gap
from weldlens.core.results import ScanResult
from weldlens.review.findings import marks_of, shots_of
from weldlens.review.marking import label_of
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Reader
from weldlens.workspace.rows import Mark, Shot, Weld
from weldlens.workspace.store import Workspace


def signed_labels(workspace: Workspace, modality: str | None) -> Dataset:
    """The scans of one modality, which need not be named if there is only one."""
    by_modality: dict[str, list[Sample]] = {}
    with workspace.read() as reader:
        welds = {weld.id: weld for weld in reader.where(Weld, specimen=False)}
        signed = [weld for weld in welds.values() if weld.signature and not weld.flag]
        for weld in signed:
            for sample in _samples(workspace, reader, weld, _group(weld, welds)):
                by_modality.setdefault(str(sample.modality), []).append(sample)
    if modality is None and len(by_modality) > 1:
        raise WeldlensError(
            f"{workspace.root}: has signed scans of {' and '.join(sorted(by_modality))}. "
            "Choose with --modality."
        )
    samples = by_modality.get((modality or next(iter(by_modality), "")).lower())
    if not samples:
        raise WeldlensError(
            f"{workspace.root}: has no signed review of {modality or 'any'} scans. Only those are learnt from."
        )
    samples = _spelt_alike(_each_once(samples))
    classes = sorted({label.name for sample in samples for label in sample.labels})
    notes = []
    if left_out := len(welds) - len(signed):
        notes.append(
            f"{left_out} welds are left out: they are not signed, or an audit faulted them."
        )
    return Dataset(workspace.root, "workspace", tuple(classes), samples, notes=notes)


def _group(weld: Weld, welds: dict[str, Weld]) -> str:
    """A repair is still the same weld."""
    while weld.replaces:
        weld = welds[weld.replaces]
    return "/".join(filter(None, (weld.job, weld.name)))


def _each_once(samples: list[Sample]) -> list[Sample]:
    """A file that is in two welds is learnt as last signed, lest it fall on both sides of a split."""
    return list({(sample.sha256, sample.index): sample for sample in samples}.values())


def _spelt_alike(samples: list[Sample]) -> list[Sample]:
    """Classes that differ only in letter case take the first spelling."""
    spellings: dict[str, str] = {}

    def respelt(label: Label) -> Label:
        return replace(label, name=spellings.setdefault(label.name.casefold(), label.name))

    return [replace(sample, labels=tuple(map(respelt, sample.labels))) for sample in samples]


def _samples(workspace: Workspace, reader: Reader, weld: Weld, group: str) -> Iterator[Sample]:
    for listed in shots_of(reader, weld.id):
        if not (listed.active and listed.state == "ready"):
            continue
        shot = reader.get(Shot, listed.id)
        marks, settings = marks_of(reader, shot), Setup.of(workspace, reader, shot).settings
        for index, scan in enumerate(shot.scans or []):
            labels = _labels(marks, index, scan)
            # Without the card, which belongs to whichever model reads the sample next.
            own = replace(settings, card=None, technique=scan.technique)
            if scan.assessed or labels:
                yield Sample(
                    workspace.file(shot.file),
                    tuple(labels),
                    index,
                    group,
                    shot.sha256,
                    false_calls=tuple(_false_calls(marks, index, labels)),
                    modality=scan.modality,
                    set_up=partial(own.apply, path=Path(shot.name)),
                )


def _labels(marks: list[Mark], index: int, scan: ScanResult) -> list[Label]:
    """The flaws that are listed in this scan, and its echoes of those that are listed in others."""
    flaws = [mark for mark in marks if mark.is_flaw]
    return [label_of(mark, scan.shape) for mark in flaws if mark.scan == index] + [
        Label(mark.name, view.box)
        for mark in flaws
        for view in mark.measurement.views
        if view.scan == index
    ]


def _false_calls(marks: list[Mark], index: int, labels: list[Label]) -> Iterator[Box]:
    """The rejected calls of this scan that are clear of every flaw."""
    rejected = [mark.called for mark in marks if mark.scan == index and mark.state == "rejected"]
    for call in filter(None, rejected):
        if all(label.box and box_gap(call.box, label.box) > 0 for label in labels):
            yield call.box
