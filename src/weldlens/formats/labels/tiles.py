"""Labels that give a whole scan one class: a folder per class, and ML-NDT's `.labels`."""

import re

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.drawing import Labelled
from weldlens.formats.scans import read_scans
from weldlens.formats.tables import read_text

_NOT_CLASSES = {"images", "train", "training", "val", "valid", "validation", "test", "testing"}
_LABEL_PICTURES = re.compile(
    r"(.*[\W_])?(masks?|gt|ann|labels|segmentations?|ground.?truths?)([\W_].*)?|.*annot(ations?)?",
    re.IGNORECASE,
)
"""What tools call a folder of masks, which must not be taken for a class of scans."""


def read_class_folders(folder: Folder) -> Labelled:
    scans = [
        path
        for path in folder.scans
        if path.parent != folder.root and path.parent.name.lower() not in _NOT_CLASSES
    ]
    names = {path.parent.name for path in scans}
    if len(names) < 2:
        return Labelled()
    if masks := sorted(filter(_LABEL_PICTURES.fullmatch, names)):
        raise WeldlensError(
            f'{folder.root}: the folder "{masks[0]}" seems to hold masks rather than a class of '
            "scans. Call it masks, and the scans' folder images."
        )
    return Labelled([Sample(path, (Label(path.parent.name),)) for path in scans])


def read_mlndt_labels(folder: Folder) -> Labelled:
    found = Labelled()
    for path in folder.with_suffix(".labels"):
        with reading(path, "ML-NDT labels"):
            scan = folder.scan_for(path)
            if scan is None:
                found.orphans.append(path.name)
                continue
            flags = [int(line.split()[0]) for line in read_text(path).splitlines() if line.strip()]
            frames = sum(1 for _ in read_scans(scan))
            if len(flags) != frames:
                raise WeldlensError(f"has {len(flags)} lines for {scan.name}'s {frames} frames.")
            for index, flag in enumerate(flags):
                found.samples.append(Sample(scan, (Label("flaw"),) if flag else (), index))
    return found
