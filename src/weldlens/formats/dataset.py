"""Open a folder of labelled scans, whatever its label format."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from weldlens.core.dataset import Dataset, Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.flaw_kinds import plain_name
from weldlens.formats.folder import Folder
from weldlens.formats.groups import assign_groups
from weldlens.formats.labels.coco import read_coco
from weldlens.formats.labels.cvat import read_cvat
from weldlens.formats.labels.drawing import Labelled
from weldlens.formats.labels.label_studio import read_label_studio
from weldlens.formats.labels.labelme import read_labelme
from weldlens.formats.labels.masks import read_masks
from weldlens.formats.labels.meaning import flaws_only, is_ignore_name, is_sound_name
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
    "CVAT": read_cvat,
    "Label Studio": read_label_studio,
    "YOLO": read_yolo,
    "VOC": read_voc,
    "ML-NDT": read_mlndt_labels,
    "class folders": read_class_folders,
}


class NoLabelsError(WeldlensError):
    """The folder holds no labels of any format."""


def read_dataset(
    root: Path, *, sizes: Path | None = None, size: str = "", sound_classes: Collection[str] = ()
) -> Dataset:
    """True sizes come from its `flaws.csv`, or from the table `sizes`, with its column `size`.

    `sound_classes` names classes that mark sound metal, beyond those with the usual names.
    """
    if not root.is_dir():
        raise WeldlensError(f"{root}: no such folder. Give the folder that holds scans and labels.")
    folder = Folder(root)
    for name, reader in _READERS.items():
        if found := reader(folder):
            dataset = _assemble(folder, name, found, sound_classes)
            samples = dataset.samples
            for table in folder.all_named("lineage.csv"):
                samples = with_lineage(samples, folder, table)
            for table in [*folder.all_named("flaws.csv"), *filter(None, [sizes])]:
                samples = with_truth(
                    samples, folder, table, size if table == sizes or not sizes else ""
                )
            return replace(dataset, samples=samples)
    raise NoLabelsError(
        f"{root}: no labels found. Expected images/ with masks/ or YOLO labels/; COCO, LabelMe, "
        "CVAT, Label Studio or VOC files; or one folder per class."
    )


def _assemble(
    folder: Folder, format_name: str, found: Labelled, sound_classes: Collection[str]
) -> Dataset:
    if not found.samples:
        raise WeldlensError(
            f"{folder.root}: none of its {format_name} labels has a scan (such as "
            f"{found.orphans[0]}). Put the scans in this folder, under the labels' names."
        )
    scans = Counter((sample.path, sample.index) for sample in found.samples)
    ((path, _), times), *_ = scans.most_common(1)
    if times > 1:
        raise WeldlensError(f"{path.name}: is labelled {times} times. Keep one set of labels.")

    names, samples = _spelt_alike(found)
    chosen = set(map(plain_name, sound_classes))
    sound = tuple(name for name in names if is_sound_name(name) or plain_name(name) in chosen)
    samples = flaws_only(samples, sound)
    if not samples:
        raise WeldlensError(f"{folder.root}: every labelled scan is marked to be ignored.")
    used = {label.name for sample in samples for label in sample.labels}
    declared = {tidy(name).casefold() for name in found.classes if not is_ignore_name(name)}
    classes = tuple(
        name
        for name in names
        if name in used or (name.casefold() in declared and name not in sound)
    )

    hashes = {path: file_hash(path) for path in {sample.path for sample in samples}}
    samples = [replace(sample, sha256=hashes[sample.path]) for sample in samples]
    samples.sort(key=lambda sample: (sample.path, sample.index))
    samples, notes = assign_groups(samples, folder)
    labelled = {sample.path for sample in found.samples}
    unlabelled = [path for path in folder.scans if path not in labelled]
    notes += _notes(found, samples, unlabelled, sound)
    # Not an error: one option may serve several folders, and a mistyped name leaves a class a flaw.
    if absent := chosen - set(map(plain_name, names)):
        notes.append(f'--sound-class "{min(absent)}" is none of its classes: {", ".join(names)}.')
    return Dataset(folder.root, format_name, classes, samples, unlabelled, notes)


def _spelt_alike(found: Labelled) -> tuple[list[str], list[Sample]]:
    """The classes and the samples, with "Crack" and "crack" as one class, spelt as it first was."""
    used = sorted({label.name for sample in found.samples for label in sample.not_sound})
    spelling: dict[str, str] = {}
    for name in [*found.classes, *used]:
        spelling.setdefault(tidy(name).casefold(), tidy(name) or "unnamed")

    def respelt(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(replace(label, name=spelling[tidy(label.name).casefold()]) for label in labels)

    samples = [
        replace(sample, labels=respelt(sample.labels), ignored=respelt(sample.ignored))
        for sample in found.samples
    ]
    return list(spelling.values()), samples


def _notes(
    found: Labelled, samples: list[Sample], unlabelled: list[Path], sound: tuple[str, ...]
) -> list[str]:
    notes = list(found.notes)
    if sound:
        notes.append(f"Read as sound metal, and not as flaws: {', '.join(sound)}.")
    if ignoring := sum(bool(sample.ignored) for sample in samples):
        notes.append(f"{ignoring} scans have regions to ignore, which are neither flaw nor sound.")
    if left_out := len(found.samples) - len(samples):
        notes.append(f"{left_out} scans are marked to be ignored, and are left out.")
    if unlabelled:
        notes.append(
            f"{len(unlabelled)} scans have no label file (such as {unlabelled[0].name}) and are "
            "left out. An empty label marks a scan as flaw-free."
        )
    if found.orphans:
        notes.append(f"{len(found.orphans)} labels have no scan (such as {found.orphans[0]}).")
    return notes
