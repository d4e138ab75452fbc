"""Labels that give a whole scan one class: a folder per class, and ML-NDT's `.labels`."""

import re

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.shapes import Labelled
from weldlens.formats.scans import read_scans
from weldlens.formats.tables import read_text

_SOUND = {"sound", "good", "ok", "normal", "clean", "nd", "nodefect", "noflaw", "nodifetto"}
_NOT_CLASSES = {"images", "train", "training", "val", "valid", "validation", "test", "testing"}


def read_class_folders(folder: Folder) -> Labelled | None:
    scans = [
        path
        for path in folder.scans
        if path.parent != folder.root and path.parent.name.lower() not in _NOT_CLASSES
    ]
    if len({path.parent.name for path in scans}) < 2:
        return None
    found = Labelled()
    for path in scans:
        name = path.parent.name
        sound = re.sub(r"[\W_]", "", name).lower() in _SOUND
        found.samples.append(Sample(path, () if sound else (Label(name),)))
    return found


def read_mlndt_labels(folder: Folder) -> Labelled | None:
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
    return found if found.samples or found.orphans else None
