"""`model.json`: everything but the weights that decides a model's result, and where it came from."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from weldlens.core.scan import Modality

CARD_FILE = "model.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx.data"

Preprocessing = Literal["noise-units", "grey"]
Side = Annotated[int, Field(ge=1, le=16384)]


class Tiling(BaseModel, frozen=True):
    rows: int = Field(ge=32, le=4096, multiple_of=32)
    columns: int = Field(ge=32, le=4096, multiple_of=32)
    overlap: int = Field(ge=0, multiple_of=32)
    fixed: bool = False
    """The network takes tiles of exactly this size; otherwise any multiples of 32 up to it."""

    @model_validator(mode="after")
    def _overlap_fits(self) -> "Tiling":
        if 2 * self.overlap > min(self.rows, self.columns):
            raise ValueError("overlap exceeds half a tile")
        return self


class Gate(BaseModel, frozen=True):
    """The rows that a window classifier reads: `pool` of them to each of its own, from `start`."""

    start: int = Field(ge=0)
    pool: int = Field(ge=1, le=1024)


class Tile(BaseModel, frozen=True):
    """What a tile classifier reads: `shape` pixels of a scan, resized to `input_shape`."""

    shape: tuple[Side, Side]
    input_shape: tuple[Side, Side]


class FilmReading(BaseModel, frozen=True):
    """How a film model lays a weld straight, and what it does with the flaws that it finds."""

    pixel_mm: float = Field(default=0.08, ge=0.001, le=10)
    """A finer film is averaged down to this."""
    usual_width_px: float = Field(default=150, ge=16)
    """With no scale, a bead that is wider than this is shrunk part of the way towards it."""
    margin_mm: float = Field(default=5, ge=0, le=100)
    """The parent metal beside each toe that is inspected too."""
    planar_odds: float = Field(default=1, ge=1, le=100)
    """The odds of a crack, or of a lack of fusion or penetration, are multiplied by this."""
    refines: bool = True
    """Spots are outlined again on the film's own pixels. Not so if the labels were loose boxes."""
    groups_pores: bool = True
    """Pores that lie close together are one cluster."""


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
    inherited_groups: list[str] = []
    """Seen by a teacher, or the source of a virtual flaw or its background."""

    @property
    def groups(self) -> set[str]:
        names = (*self.train_groups, *self.validation_groups, *self.inherited_groups)
        return {name.casefold() for name in names}


class ModelCard(BaseModel, frozen=True):
    format_version: Literal[1, 2] = 1
    """Format 2 adds film models; every other kind is still format 1."""
    arch: str
    modality: Modality
    classes: list[str] = Field(min_length=1)
    preprocessing: Preprocessing = "noise-units"
    weld_sign: Literal[-1, 0, 1] = 0
    """Whether the training films' welds were dark or bright; 0 if they differed or did not show."""
    pixel_size_mm: float | None = Field(default=None, gt=0)
    sample_us: float | None = Field(default=None, gt=0)
    """The time step of the training scans, if they were ultrasonic and had one."""
    tiling: Tiling | None = None
    """Of a segmenter."""
    gate: Gate | None = None
    """Of a window classifier."""
    tile: Tile | None = None
    """Of a tile classifier, whose classes include `sound` if it was shown sound tiles."""
    film: FilmReading | None = None
    """Of a film model, whose graph holds a scene network and a flaw network."""
    outlining: Outlining = Outlining()
    threshold: float = Field(default=0.5, ge=0, le=1)
    appearance: dict[str, tuple[float, float]] = {}
    """The range of each measure of `detect.appearance` over the training scans."""
    never_validated: list[str] = []
    """Classes that no validation group holds."""
    validation: dict[str, Any] | None = None
    training: dict[str, Any] = {}
    lineage: Lineage = Lineage()

    @model_validator(mode="after")
    def _is_one_kind(self) -> "ModelCard":
        if [self.tiling, self.gate, self.tile, self.film].count(None) != 3:
            raise ValueError("a model has one of a tiling, a gate, a tile and a film reading")
        return self
