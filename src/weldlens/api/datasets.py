"""`DATA` is a folder of labels, or a workspace."""

from pathlib import Path

from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import WORKSPACE_FILE
from weldlens.core.options import LabelOptions
from weldlens.formats.dataset import read_dataset
from weldlens.inspection.settings import Settings


def open_dataset(
    root: Path,
    modality: str | None = None,
    labels: LabelOptions | None = None,
    *,
    sizes: Path | None = None,
    size: str = "",
) -> Dataset:
    """Of a workspace, only the scans of `modality`. `sizes` is a table with the column `size`."""
    sound_classes = labels.sound_classes if labels else []
    if not (root / WORKSPACE_FILE).is_file():
        return read_dataset(root, sizes=sizes, size=size, sound_classes=sound_classes)
    if sound_classes:
        raise WeldlensError(
            f"{root}: is a workspace, whose labels are all flaws. Leave out --sound-class."
        )
    from weldlens.review.labels import signed_labels
    from weldlens.workspace.store import Workspace

    with Workspace(root) as workspace:
        return signed_labels(workspace, modality)


def open_for(
    settings: Settings,
    root: Path,
    labels: LabelOptions,
    *,
    sizes: Path | None = None,
    size: str = "",
) -> Dataset:
    """Of a workspace, only the scans that these settings are for."""
    modality = settings.technique.name if settings.technique else None
    return open_dataset(root, modality, labels, sizes=sizes, size=size)
