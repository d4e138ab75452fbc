"""`DATA` is a folder of labels, or a workspace."""

from pathlib import Path
from typing import Any

from weldlens.core.dataset import Dataset
from weldlens.core.files import WORKSPACE_FILE
from weldlens.formats.dataset import read_dataset


def open_dataset(root: Path, modality: str | None = None, **sizes: Any) -> Dataset:
    """Of a workspace, only the scans of `modality`."""
    if not (root / WORKSPACE_FILE).is_file():
        return read_dataset(root, **sizes)
    from weldlens.review.labels import signed_labels
    from weldlens.workspace.store import Workspace

    with Workspace(root) as workspace:
        return signed_labels(workspace, modality)
