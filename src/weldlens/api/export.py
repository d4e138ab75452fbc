"""`export`: a workspace's signed reviews, or any labelled folder, for other tools."""

from pathlib import Path

from msgspec import Struct

from weldlens.api.datasets import open_dataset
from weldlens.core.errors import WeldlensError, check_choice
from weldlens.core.files import make_folder
from weldlens.core.options import LabelOptions
from weldlens.core.progress import Progress, silent
from weldlens.formats.labels.writers import KEEP_IGNORED, WRITERS, LabelledImage
from weldlens.formats.made import check_empty, write_png
from weldlens.formats.scans import read_sample
from weldlens.formats.tables import write_csv
from weldlens.qualification.tiles import are_tiles


class ExportResult(Struct, frozen=True):
    scans: int
    labels: int
    classes: list[str]
    notes: list[str]


def export(
    data: str | Path,
    *,
    out: str | Path,
    format: str = "coco",
    modality: str | None = None,
    labels: LabelOptions,
    progress: Progress = silent,
) -> ExportResult:
    """Write each scan as a PNG at its full bit depth, with labels in `coco`, `yolo` or `labelme` form."""
    check_choice("format", format.lower(), WRITERS)
    check_empty(folder := Path(out))
    dataset = open_dataset(Path(data), modality, labels)
    if are_tiles(dataset.samples):
        raise WeldlensError(
            f"{data}: its labels give classes and no places, which these formats need."
        )
    samples, notes = dataset.samples, list(dataset.notes)
    if format.lower() not in KEEP_IGNORED and any(sample.ignored for sample in samples):
        samples = [sample for sample in samples if sample.labels or not sample.ignored]
        notes.append(
            f"{format} cannot mark regions to ignore, so they will be read as sound metal; "
            f"{' and '.join(KEEP_IGNORED)} keep them. {len(dataset.samples) - len(samples)} scans "
            "that have such regions and no other label are left out."
        )
    images, groups, lineage = [], [], []
    for number, sample in enumerate(samples):
        progress("Exporting", number, len(samples))
        scan, name = read_sample(sample), f"{number + 1:05d}-{sample.sha256[:12]}.png"
        write_png(scan, make_folder(folder / "images") / name)
        images.append(LabelledImage(name, scan.shape, sample.labels, sample.ignored))
        groups.append({"file": name, "group": sample.group})
        # The PNG's hash is new, so a model that learnt from the original could not otherwise tell.
        lineage += [
            {"file": name, "kind": sample.kind, "source_sha256": sha256}
            for sha256 in sorted(sample.hashes)
        ]
        lineage += [
            {"file": name, "kind": sample.kind, "source_group": group}
            for group in sample.source_groups
        ]
    WRITERS[format.lower()](images, list(dataset.classes), make_folder(folder))
    write_csv(groups, ("file", "group"), folder / "groups.csv")
    write_csv(lineage, ("file", "kind", "source_group", "source_sha256"), folder / "lineage.csv")
    flaws = sum(len(sample.labels) for sample in samples)
    return ExportResult(len(images), flaws, list(dataset.classes), notes)
