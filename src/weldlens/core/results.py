"""What an inspection gives. `docs/results.schema.json` is made from these types.

A size or a place that is not known is None. Boxes are x0, y0, x1, y1 in pixel edges from 0.
"""

from collections.abc import Collection
from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType, field

from weldlens.core.coverage import Coverage, Span, Zone
from weldlens.core.indication import GEOMETRY
from weldlens.core.parts import Curvature
from weldlens.core.scan import Axis
from weldlens.core.technique import TECHNIQUES, Modality, Technique

RESULT_FORMAT: Final = 1
"""A result with no `format_version` is of format 0, which lacks the fields that have defaults."""

PixelBox = tuple[int, int, int, int]
ProposedDisposition = Literal["reject", "cannot be assessed", "within limits"]
Quality = Literal["clear", "under-exposed", "over-exposed", "noisy"]
EvidenceName = Literal[
    "weld", "signal", "coverage", "scale", "sensitivity", "detector", "limits", "indications"
]


class Evidence(Struct, frozen=True):
    """One of the things that must be shown before a scan can be within limits."""

    name: EvidenceName
    present: bool
    text: str
    """What shows it, or why it is missing."""


class Proposal(Struct, frozen=True):
    """What the acceptance rules propose. Only an inspector gives a disposition."""

    disposition: ProposedDisposition
    rule: str | None
    reason: str


class ScanProposal(Proposal, frozen=True):
    """The worst proposal of a scan, with the title and the notice of the rule set."""

    rules: str
    notice: str


class OtherView(Struct, frozen=True):
    """Another echo of the same flaw. `scan` counts the file's scans from 0."""

    scan: int
    box: PixelBox


class IndicationResult(Struct, frozen=True, kw_only=True):
    """One listed indication, with its sizes."""

    number: int
    name: str = field(name="class")
    iso_6520: str | None = None
    score: float | None
    """None for one that a reviewer drew."""
    class_probability: float | None = None
    box: PixelBox
    position_mm: float | None
    length_mm: float | None
    depth_mm: float | None
    height_mm: float | None
    width_mm: float | None
    offset_mm: float | None
    path_mm: float | None
    length_px: float | None
    amplitude_percent: float | None
    amplitude_db: float | None
    along_mm: Span | None
    depth_range_mm: Span | None
    offset_range_mm: Span | None = None
    area_mm2: float | None
    shape: Literal["rounded", "elongated"] | None
    leg: int | None
    saturated: bool
    note: str | None
    views: list[OtherView]
    proposal: Proposal | None = None
    outline: list[tuple[int, int]]

    @property
    def is_flaw(self) -> bool:
        """An echo of the weld's own shape is listed, and is not a flaw."""
        return self.name != GEOMETRY

    @property
    def depth_span_mm(self) -> Span | None:
        """From its top to its bottom, or else its one depth twice."""
        if self.depth_range_mm or self.depth_mm is None:
            return self.depth_range_mm
        return self.depth_mm, self.depth_mm


class AlsoSeen(Struct, frozen=True):
    """An echo in this scan of an indication that is listed where it is strongest."""

    scan: int
    number: int
    name: str = field(name="class")
    box: PixelBox


class Uninspected(Struct, frozen=True):
    """A part of the scan that was not inspected. A dead zone is a range of depths."""

    box: PixelBox
    from_mm: float | None
    to_mm: float | None
    reason: str
    dead_zone: bool
    depth_mm: Span | None
    offset_mm: Span | None = None
    """Only for a part of the cross-section that the beams missed. That is a dead zone with an empty box."""

    @property
    def length_mm(self) -> float | None:
        if self.from_mm is None or self.to_mm is None:
            return None
        return round(self.to_mm - self.from_mm, 2)


class ValidityFigures(Struct, frozen=True):
    """The measurements by which a scan was found fit to assess, or not."""

    usable_share: float | None = None
    usable_length_mm: float | None = None
    quality: Quality | None = None
    snr: float | None = None
    iqi_wires: int | None = None
    sharp: bool | None = None
    missing_share: float | None = None
    lost_coupling_share: float | None = None
    saturated_share: float | None = None
    steady_echo_db: float | None = None
    strongest_echo_db: float | None = None
    """These two are the part's strongest echoes in pulse-echo, against the reference level."""


class ScanCalibration(Struct, frozen=True, omit_defaults=True):
    """The values that sizes and depths were worked out from. Unknown ones are left out."""

    pixel_size_mm: float | None = None
    velocity_mm_us: float | None = None
    angle_deg: float | None = None
    separation_mm: float | None = None
    frequency_mhz: float | None = None
    reference_percent: float | None = None
    drop_db: float | None = None
    probe_offset_mm: float | None = None
    lateral_wave_row: float | None = None
    back_wall_row: float | None = None
    mm_per_row: float | None = None
    wall_mm: float | None = None
    derived: str | None = None
    skew_deg: float | None = None
    """Left out for a beam that is square to the weld."""
    probe_diameter_mm: float | None = None
    group: str | None = None
    tcg: bool | None = None
    dac: list[tuple[float, float]] | None = None
    recording_db: float | None = None
    states: dict[str, bool] | None = None
    """Each calibration that the file names, and whether it was done."""


class CrossSection(Struct, frozen=True):
    """What it takes to draw the weld. A face is (offset, depth) corners; a bead is width, height, offset.

    The scanned surface is on top, and `cap` is the bead on it, even in a scan `from_root`.
    """

    towards: int
    faces: list[list[tuple[float, float]]]
    cap: tuple[float, float, float] | None
    root: tuple[float, float, float] | None
    curvature: Curvature | None = None
    from_root: bool = False
    haz_mm: float | None = None
    zone: Zone | None = None


class FoundWeld(Struct, frozen=True):
    """One weld of a radiograph, and the band round it that was searched."""

    has_bead: bool
    centreline: list[tuple[float, float]]
    width_px: float
    inspected_width_px: float | None
    along_mm: Span | None


class Axes(Struct, frozen=True):
    """None for an axis that has no known scale."""

    rows: Axis | None
    columns: Axis | None


class ScanResult(Struct, frozen=True, kw_only=True):
    """One radiograph, frame or beam of a file."""

    format_version: Literal[0, 1] = 0
    file: str
    sha256: str
    classifier: str | None
    model: str
    model_classes: list[str] = []
    """What the detector was taught to find; empty for the threshold detector."""
    name: str
    modality: Modality
    shape: tuple[int, int]
    assessed: bool
    reasons: list[str]
    validity: ValidityFigures
    axes: Axes
    scale_source: str | None
    thickness_mm: float | None
    calibration: ScanCalibration
    section: CrossSection | None
    weld_axes: list[FoundWeld] = []
    notes: list[str] = []
    uninspected: list[Uninspected]
    coverage: Coverage | None = None
    """Of all of a file's pulse-echo beams. The first of them holds it."""
    evidence: list[Evidence] = []
    indications: list[IndicationResult] = []
    also_seen: list[AlsoSeen] = []
    proposal: ScanProposal | None = None
    overlay: str | UnsetType = UNSET
    cross_section: str | UnsetType = UNSET
    projections: str | UnsetType = UNSET
    """These three name the pictures that were written beside the results, if any were."""

    @property
    def technique(self) -> Technique:
        return TECHNIQUES[self.modality]

    @property
    def probe(self) -> tuple[str | None, int]:
        """What the beams of one probe share, and no others of the file: their group and their direction."""
        return self.calibration.group, self.section.towards if self.section else 1

    @property
    def flaws(self) -> list[IndicationResult]:
        return [indication for indication in self.indications if indication.is_flaw]


class FileError(Struct, frozen=True):
    """An input that failed, while the others were done."""

    file: str | None
    message: str


class InspectResult(Struct, frozen=True, kw_only=True):
    """The results of `weldlens inspect`."""

    format_version: Literal[0, 1] = 0
    scans: Collection[ScanResult]
    """They may be read from disk each time that they are gone through."""
    errors: list[FileError]
    skipped: list[str]
    """Files and folders that were met and passed over."""
    notes: list[str] = []
