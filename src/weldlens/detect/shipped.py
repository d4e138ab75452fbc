"""The models that come with weldlens. They learnt from simulation alone."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.core.card import CARD_FILE
from weldlens.core.files import file_hash
from weldlens.core.technique import Modality

if TYPE_CHECKING:
    from weldlens.detect.model import Model

SHIPPED_FOLDERS: dict[Modality, Path] = {
    "rt": Path(__file__).parent / "film" / "weights",
    "tofd": Path(__file__).parent / "tofd" / "weights",
}


def shipped_card_hashes() -> list[str]:
    """They change whenever a shipped model does, and are known without loading one."""
    return [file_hash(folder / CARD_FILE) for folder in SHIPPED_FOLDERS.values()]


def load_shipped(modality: Modality, device: str = "cpu") -> "Model":
    return _load_once(modality, device)


@cache
def _load_once(modality: Modality, device: str) -> "Model":
    # Imported here, so that pulse-echo with no model never waits for ONNX Runtime.
    from weldlens.detect.bundle import load_model

    return load_model(SHIPPED_FOLDERS[modality], device)
