"""Signed reviews as a data set. A scan that nobody signed for says nothing, so it is left out."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import select

from weldlens.core.dataset import Dataset, Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import box_gap
from weldlens.review.findings import is_flaw, marks_of, measurement, shots_of
from weldlens.review.marking import label_of
from weldlens.workspace.ledger import Reader, Row
from weldlens.workspace.schema import shots, welds
from weldlens.workspace.store import Workspace


def signed_labels(workspace: Workspace, modality: str | None) -> Dataset:
    with workspace.read() as reader:
        rows = reader.rows(
            select(welds).where(welds.c.specimen.is_(False)).order_by(welds.c.created)
        )
        by_id = {weld["id"]: weld for weld in rows}
        signed = [weld for weld in rows if weld["signature"] and not weld["flag"]]
        samples = [
            k for weld in signed for k in _samples(workspace, reader, weld, _group(weld, by_id))
        ]
    kinds = sorted({str(sample.modality) for sample in samples})
    if modality is None and len(kinds) > 1:
        raise WeldlensError(
            f"{workspace.root}: has signed scans of {' and '.join(kinds)}. Choose with --modality."
        )
    samples = _apart([k for k in samples if modality is None or k.modality == modality.lower()])
    if not samples:
        raise WeldlensError(
            f"{workspace.root}: has no signed review of {modality or 'any'} scans. Only those are learnt from."
        )
    spelling = {k.name.casefold(): k.name for sample in reversed(samples) for k in sample.labels}
    samples = [
        replace(k, labels=tuple(replace(f, name=spelling[f.name.casefold()]) for f in k.labels))
        for k in samples
    ]
    notes = [
        f"{len(rows) - len(signed)} welds are left out: they are not signed, or an audit faulted them."
    ] * (len(signed) < len(rows))
    return Dataset(
        workspace.root, "workspace", tuple(sorted(spelling.values())), samples, notes=notes
    )


def _group(weld: Row, by_id: dict[str, Row]) -> str:
    """A repair is still the same weld."""
    while weld["replaces"]:
        weld = by_id[weld["replaces"]]
    return "/".join(filter(None, (weld["job"], weld["name"])))


def _apart(samples: list[Sample]) -> list[Sample]:
    """A file that was added to two welds is learnt once, as last signed, lest it fall on both sides of a split."""
    return list({(sample.sha256, sample.index): sample for sample in samples}.values())


def _samples(workspace: Workspace, reader: Reader, weld: Row, group: str) -> Iterator[Sample]:
    for listed in shots_of(reader, weld["id"]):
        if not (listed["active"] and listed["state"] == "ready"):
            continue
        shot = reader.get(shots, listed["id"])
        own = marks_of(reader, shot)
        for index, record in enumerate(shot["scans"]):
            labels = [
                label_of(k, record["shape"]) for k in own if k["scan"] == index and is_flaw(k)
            ]
            labels += [
                Label(k["name"], tuple(view["box"]))
                for k in own
                if is_flaw(k)
                for view in measurement(k)["views"]
                if view["scan"] == index
            ]
            rejected = [
                tuple(k["called"]["box"])
                for k in own
                if k["scan"] == index and k["state"] == "rejected" and k["called"]
            ]
            if record["assessed"] or labels:
                axis = record["axes"]["columns"]
                yield Sample(
                    workspace.file(shot["file"]),
                    tuple(labels),
                    index,
                    group,
                    shot["file"][:64],
                    false_calls=tuple(
                        box
                        for box in rejected
                        if all(k.box and box_gap(box, k.box) > 0 for k in labels)
                    ),
                    modality=record["modality"],
                    pixel_size_mm=axis["step"]
                    if axis and record["scale_source"] != "encoder"
                    else None,
                )
