"""Published weights: the only thing that weldlens ever downloads."""

import os
from pathlib import Path

from weldlens.core.errors import WeldlensError

_FILES = ["config.json", "*.safetensors", "*.safetensors.index.json"]


def weights_folder(name: str) -> Path:
    """A folder as it is, else the cached copy, and only then a download."""
    if Path(name).is_dir():
        return Path(name)
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import snapshot_download

    failure: Exception | None = None
    for local in (True, False):
        try:
            folder = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=local))
            if any(folder.glob("*.safetensors")):
                return folder
        except Exception as error:
            failure = error
    raise WeldlensError(
        f'The weights "{name}" are not a folder and could not be downloaded '
        f"({type(failure).__name__}). Give --weights a folder that holds them."
    ) from failure
