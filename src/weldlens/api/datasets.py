"""`DATA` is a folder of labels, or a workspace."""

from pathlib import Path

from weldlens.core.dataset import Dataset
from weldlens.core.files import WORKSPACE_FILE
from weldlens.formats.dataset import read_dataset
from weldlens.inspection.settings import Settings


def open_dataset(
    root: Path, modality: str | None = None, *, sizes: Path | None = None, size: str = ""
) -> Dataset:
    """Of a workspace, only the scans of `modality`. `sizes` is a table with the column `size`."""
    if not (root / WORKSPACE_FILE).is_file():
        return read_dataset(root, sizes=sizes, size=size)
    from weldlens.review.labels import signed_labels
    from weldlens.workspace.store import Workspace

    with Workspace(root) as workspace:
        return signed_labels(workspace, modality)


def open_for(
    settings: Settings, root: Path, *, sizes: Path | None = None, size: str = ""
) -> Dataset:
    """Of a workspace, only the scans that these settings are for."""
    modality = settings.technique.name if settings.technique else None
    return open_dataset(root, modality, sizes=sizes, size=size)
