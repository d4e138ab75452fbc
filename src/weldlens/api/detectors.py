"""Which detector a command uses."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.core.indication import Detector
from weldlens.core.scan import Modality

if TYPE_CHECKING:
    from weldlens.core.card import ModelCard

THRESHOLD = "threshold"
STARTERS = Path(__file__).resolve().parents[1] / "models"


class Detectors:
    """The user's model; or by modality a starter model where one ships, else the threshold one."""

    def __init__(self, model: str | Path | None) -> None:
        self._chosen: Detector | None = None
        self.card: ModelCard | None = None
        """Of the user's model."""
        if model == THRESHOLD or (model == Path(THRESHOLD) and not Path(model).is_dir()):
            self._chosen = _threshold()
        elif model is not None:
            from weldlens.detect.bundle import load_model

            self._chosen = loaded = load_model(Path(model))
            self.card = loaded.card

    def of(self, modality: Modality | None) -> Detector:
        return self._chosen or _default(modality)


def _threshold() -> Detector:
    from weldlens.detect.threshold import ThresholdDetector

    return ThresholdDetector()


@cache
def _default(modality: Modality) -> Detector:
    if not (STARTERS / modality).is_dir():
        return _threshold()
    from weldlens.detect.bundle import load_model

    return load_model(STARTERS / modality)
