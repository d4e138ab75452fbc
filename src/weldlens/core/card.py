"""`model.json`: everything but the weights that decides a model's result, and where it came from."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from weldlens.core.scan import Modality

CARD_FILE = "model.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx.data"


class Tiling(BaseModel, frozen=True):
    size: int = Field(ge=32, le=4096, multiple_of=32)
    overlap: int = Field(ge=0, multiple_of=32)
    fixed: bool = False
    """The network takes tiles of exactly `size`; otherwise any multiple of 32 up to it."""

    @model_validator(mode="after")
    def _overlap_fits(self) -> "Tiling":
        if 2 * self.overlap > self.size:
            raise ValueError("overlap exceeds half a tile")
        return self


class Outlining(BaseModel, frozen=True):
    """How a probability map becomes regions."""

    floor: float = Field(default=0.1, gt=0, lt=1)
    """Nothing below this probability belongs to a region."""
    share_of_peak: float = Field(default=0.4, ge=0, le=1)
    """A region ends where the probability falls to this share of its peak."""
    min_area_px: float = Field(default=4.5, ge=0)


class Lineage(BaseModel, frozen=True):
    """What the weights and the threshold have seen. Evaluation leaves all of it out."""

    train_groups: list[str] = []
    validation_groups: list[str] = []
    file_hashes: list[str] = []


class ModelCard(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    arch: str
    modality: Modality
    classes: list[str] = Field(min_length=1)
    preprocessing: Literal["noise-units"] = "noise-units"
    pixel_size_mm: float | None = Field(default=None, gt=0)
    tiling: Tiling
    outlining: Outlining = Outlining()
    threshold: float = Field(default=0.5, ge=0, le=1)
    never_validated: list[str] = []
    """Classes that no validation group holds."""
    validation: dict[str, Any] | None = None
    training: dict[str, Any] = {}
    lineage: Lineage = Lineage()
