"""Open a folder of labelled scans, whatever its label format."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.formats.folder import Folder
from weldlens.formats.groups import assign_groups
from weldlens.formats.labels.coco import read_coco
from weldlens.formats.labels.labelme import read_labelme
from weldlens.formats.labels.masks import read_masks
from weldlens.formats.labels.shapes import Labelled
from weldlens.formats.labels.tiles import read_class_folders, read_mlndt_labels
from weldlens.formats.labels.voc import read_voc
from weldlens.formats.labels.yolo import read_yolo
from weldlens.formats.tables import tidy
from weldlens.formats.truth import with_lineage, with_truth

# Where a folder holds several, the first of these is used.
_READERS = {
    "masks": read_masks,
    "COCO": read_coco,
    "LabelMe": read_labelme,
    "YOLO": read_yolo,
    "VOC": read_voc,
    "ML-NDT": read_mlndt_labels,
    "class folders": read_class_folders,
}


class NoLabelsError(WeldlensError):
    """The folder holds no labels of any format."""


def read_dataset(root: Path, *, sizes: Path | None = None, size: str = "") -> Dataset:
    """True sizes come from its `flaws.csv`, or from the table `sizes`, with its column `size`."""
    if not root.is_dir():
        raise WeldlensError(f"{root}: no such folder. Give the folder that holds scans and labels.")
    folder = Folder(root)
    for name, reader in _READERS.items():
        if found := reader(folder):
            dataset = _assemble(folder, name, found)
            samples = dataset.samples
            for table in folder.all_named("lineage.csv"):
                samples = with_lineage(samples, folder, table)
            for table in [*folder.all_named("flaws.csv"), *filter(None, [sizes])]:
                samples = with_truth(
                    samples, folder, table, size if table == sizes or not sizes else ""
                )
            return replace(dataset, samples=samples)
    raise NoLabelsError(
        f"{root}: no labels found. Expected images/ with masks/ or YOLO labels/; LabelMe, COCO "
        "or VOC files; or one folder per class."
    )


def _assemble(folder: Folder, format_name: str, found: Labelled) -> Dataset:
    if not found.samples:
        raise WeldlensError(
            f"{folder.root}: none of its {format_name} labels has a scan (such as "
            f"{found.orphans[0]}). Put the scans in this folder, under the labels' names."
        )
    (path, _), times = Counter((sample.path, sample.index) for sample in found.samples).most_common(
        1
    )[0]
    if times > 1:
        raise WeldlensError(f"{path.name}: is labelled {times} times. Keep one set of labels.")
    hashes = {path: file_hash(path) for path in {sample.path for sample in found.samples}}
    samples = [replace(sample, sha256=hashes[sample.path]) for sample in found.samples]
    samples.sort(key=lambda sample: (sample.path, sample.index))

    # "Crack" and "crack" are one class, spelt as it first was.
    used = sorted({label.name for sample in samples for label in sample.labels})
    spelling: dict[str, str] = {}
    for name in [*found.classes, *used]:
        spelling.setdefault(tidy(name).casefold(), tidy(name) or "unnamed")
    samples = [
        replace(
            sample,
            labels=tuple(
                replace(label, name=spelling[tidy(label.name).casefold()])
                for label in sample.labels
            ),
        )
        for sample in samples
    ]

    samples, notes = assign_groups(samples, folder)
    unlabelled = [path for path in folder.scans if path not in hashes]
    if unlabelled:
        notes.append(
            f"{len(unlabelled)} scans have no label file (such as {unlabelled[0].name}) and are "
            "left out. An empty label marks a scan as flaw-free."
        )
    if found.orphans:
        notes.append(f"{len(found.orphans)} labels have no scan (such as {found.orphans[0]}).")
    return Dataset(folder.root, format_name, tuple(spelling.values()), samples, unlabelled, notes)
