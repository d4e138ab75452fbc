"""`model.json`: everything but the weights that decides a model's result, and where it came from."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from weldlens.core.technique import TECHNIQUES, Modality, Technique

CARD_FILE = "model.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx.data"

Preprocessing = Literal["noise-units", "grey"]
_Side = Annotated[int, Meta(ge=1, le=16384)]
_TileSide = Annotated[int, Meta(ge=32, le=4096, multiple_of=32)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Positive = Annotated[float, Meta(gt=0, le=1e6)]


class Tiling(Struct, frozen=True):
    rows: _TileSide
    columns: _TileSide
    overlap: Annotated[int, Meta(ge=0, multiple_of=32)]
    fixed: bool = False
    """The network takes tiles of exactly this size; otherwise any multiples of 32 up to it."""

    def __post_init__(self) -> None:
        if 2 * self.overlap > min(self.rows, self.columns):
            raise ValueError("overlap exceeds half a tile")


class Gate(Struct, frozen=True):
    """The rows that a window classifier reads: `pool` of them to each of its own, from `start`."""

    start: Annotated[int, Meta(ge=0)]
    pool: Annotated[int, Meta(ge=1, le=1024)]


class Tile(Struct, frozen=True):
    """What a tile classifier reads: `shape` pixels of a scan, resized to `input_shape`."""

    shape: tuple[_Side, _Side]
    input_shape: tuple[_Side, _Side]


class Normalising(Struct, frozen=True):
    """How a scan becomes a segmenter's or a classifier's input, in units of its own noise.

    A card that does not give these was trained with the defaults, so the defaults must not change.
    """

    knee: _Positive = 4.0
    """In units of noise. Well below it the input is linear, and well above it a square root."""
    background_sigma_px: Annotated[float, Meta(ge=1, le=4096)] = 48.0
    """A segmenter takes this blur of a radiograph away."""
    tile_blur_share: Annotated[float, Meta(gt=0, le=1)] = 0.25
    """A classifier blurs its tile over this share of the side, ..."""
    tile_blur_removed: _Share = 0.85
    """... takes this share of the blur away, ..."""
    tile_gain: _Positive = 1.5
    """... and multiplies by this over the noise, ..."""
    tile_noise_grid: Annotated[int, Meta(ge=1, le=64)] = 8
    """... which it reads from this many patches each way."""


class FilmReading(Struct, frozen=True):
    """How a film model lays a weld straight, and what it does with the flaws that it finds."""

    pixel_mm: Annotated[float, Meta(ge=0.001, le=10)] = 0.08
    """A finer film is averaged down to this."""
    usual_width_px: Annotated[float, Meta(ge=16)] = 90.0
    """With no scale, a bead that is wider than this is shrunk part of the way towards it."""
    margin_mm: Annotated[float, Meta(ge=0, le=100)] = 5.0
    """The parent metal beside each toe that is inspected too."""
    planar_odds: Annotated[float, Meta(ge=1, le=100)] = 1.0
    """The odds of a lack of fusion or penetration are multiplied by this."""
    crack_odds: Annotated[float, Meta(ge=1, le=100)] = 1.0
    """And those of a crack by this."""
    lone_odds: Annotated[float, Meta(ge=1, le=100)] = 1.0
    """Neither is favoured by more than this, unless that gives the weld at least one call."""
    refines: bool = True
    """Spots are outlined again on the film's own pixels. Not so if the labels were loose boxes."""
    groups_pores: bool = True
    """Pores that lie close together are one cluster."""


class TofdReading(Struct, frozen=True):
    """How finely a TOFD model samples a scan, once it has measured the pulse and the grain."""

    rows_per_cycle: Annotated[float, Meta(ge=2, le=16)] = 4.0
    columns_per_grain: Annotated[float, Meta(ge=1, le=64)] = 3.0
    """A scan with more is averaged down to this."""


class Outlining(Struct, frozen=True):
    """How a probability map becomes regions."""

    floor: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    """Nothing below this probability belongs to a region."""
    share_of_peak: _Share = 0.4
    """A region ends where the probability falls to this share of its peak."""
    min_area_px: Annotated[float, Meta(ge=0)] = 4.5


class Lineage(Struct, frozen=True):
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


class TileClassFigures(Struct, frozen=True):
    """How well a classifier names the tiles of one class."""

    tiles: int
    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None


class ValidationFigures(Struct, frozen=True):
    """On the validation groups. A detector has the first set, and a classifier the second."""

    scans: int | None = None
    not_assessed: int | None = None
    tp: int | None = None
    fp: int | None = None
    fn: int | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    ap: float | None = None
    dice: float | None = None
    false_calls_per_scan: float | None = None

    accuracy: float | None = None
    macro_f1: float | None = None
    calibration_error: float | None = None
    per_class: dict[str, TileClassFigures] = {}
    classes: list[str] = []
    confusion: list[list[int]] = []


class TrainingRecord(Struct, frozen=True, omit_defaults=True):
    """How the model was made. None of it changes a result."""

    scans: int | None = None
    options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    """The user's options and the recipe's settings, by name. They are only ever shown."""
    steps: int | dict[str, int] | None = None
    """For each network, where they were trained apart."""
    training_minutes: float | None = None
    refit: bool | None = None
    device: str | None = None
    parameters: int | None = None
    learnt_parameters: int | None = None
    temperature: float | None = None
    export_error: float | None = None
    torch: str | None = None
    learnt_from: str | None = None
    measured_on: str | None = None
    script: str | None = None
    seed: int | None = None


class ModelFacts(Struct, frozen=True, kw_only=True):
    """A card, but for the long lists of its lineage."""

    format_version: Literal[1, 2] = 1
    """Format 2 adds film models and TOFD models; every other kind is still format 1."""
    arch: str
    modality: Modality
    classes: Annotated[list[str], Meta(min_length=1)]
    preprocessing: Preprocessing = "noise-units"
    normalising: Normalising = Normalising()
    weld_sign: Literal[-1, 0, 1] = 0
    """Whether the training films' welds were dark or bright; 0 if they differed or did not show."""
    pixel_size_mm: _Positive | None = None
    sample_us: _Positive | None = None
    """The time step of the training scans, if they were ultrasonic and had one."""
    tiling: Tiling | None = None
    """Of a segmenter."""
    gate: Gate | None = None
    """Of a window classifier."""
    tile: Tile | None = None
    """Of a tile classifier, whose classes include `sound` if it was shown sound tiles."""
    film: FilmReading | None = None
    """Of a film model, whose graph holds a scene network and a flaw network."""
    tofd: TofdReading | None = None
    """Of a TOFD model, which reads a scan between its lateral wave and its back wall."""
    outlining: Outlining = Outlining()
    threshold: _Share = 0.5
    appearance: dict[str, tuple[float, float]] = {}
    """The range of each measure of `detect.appearance` over the training scans."""
    never_validated: list[str] = []
    """Classes that no validation group holds."""
    validation: ValidationFigures | None = None
    training: TrainingRecord = TrainingRecord()

    def __post_init__(self) -> None:
        if [self.tiling, self.gate, self.tile, self.film, self.tofd].count(None) != 4:
            raise ValueError(
                "a model has one of a tiling, a gate, a tile, a film reading and a TOFD reading"
            )

    @property
    def technique(self) -> Technique:
        return TECHNIQUES[self.modality]

    @property
    def draws_outlines(self) -> bool:
        return bool(self.tiling or self.film or self.tofd)


class ModelCard(ModelFacts, frozen=True, kw_only=True):
    lineage: Lineage = Lineage()
