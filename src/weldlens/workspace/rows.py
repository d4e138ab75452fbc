"""The tables' rows, and the values in their JSON columns.

A row that an earlier release wrote is never rewritten, since the chain of events vouches for it.
So a new field needs a default.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Struct, field, structs
from pydantic import ConfigDict, Field
from sqlalchemy import Table

from weldlens.core.errors import check_ranges
from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.indication import GEOMETRY, Box
from weldlens.core.options import InspectionOptions
from weldlens.core.results import IndicationResult, ProposedDisposition, ScanResult, Span
from weldlens.core.technique import Modality
from weldlens.formats.procedure import Procedure
from weldlens.workspace import schema

Role = Literal["inspector", "approver", "admin"]
Disposition = Literal["accept", "reject"]
MarkState = Literal["proposed", "confirmed", "rejected", "removed"]
AuditKind = Literal["ddia", "blind"]
_Key = Annotated[str, Field(pattern=r"^[0-9a-z]{0,64}$")]


class Row(Struct, frozen=True, kw_only=True):
    """A subclass may name only some of its table's columns, and then only those are read."""

    table: ClassVar[Table]
    id: str = ""
    """Left empty, it is drawn when the row is added."""


class Head(Row, frozen=True, kw_only=True):
    """The last event of the chain."""

    table = schema.head
    number: int
    hash: str


class Account(Row, frozen=True, kw_only=True):
    table = schema.accounts
    name: str
    role: Role
    level: str
    """The certification level, which may be empty."""
    active: bool


class Credential(Row, frozen=True, kw_only=True):
    table = schema.credentials
    password: str
    """Its hash."""


class Document(Row, frozen=True, kw_only=True):
    """A procedure or a rule set, under the hash of its content."""

    table = schema.documents
    kind: Literal["procedure", "rules"]
    name: str
    content: dict[str, Any]
    """As its author wrote it. `Procedure` or `RuleSet` reads it."""


class Decision(Struct, frozen=True):
    name: str
    level: str
    at: str
    comment: str
    audits: list[str]
    """Those that were closed at the time."""


class Qualification(Struct, frozen=True):
    a90: float | None
    a90_95: float | None
    flaws: float
    false_calls_per_scan: float
    size: str
    origin: str
    notes: list[str]


class HeldOutScores(Struct, frozen=True):
    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None
    ap: float | None
    false_calls_per_scan: float | None
    f1_95: Span | None


class Comparison(Struct, frozen=True):
    """A newly trained model against the one that was in use, on welds that neither saw."""

    welds: int
    scans: int
    against: str
    current: HeldOutScores
    new: HeldOutScores


class StoredModel(Row, frozen=True, kw_only=True):
    table = schema.models
    name: str
    kind: Literal["detector", "classifier", "threshold"]
    modality: Modality | None = None
    classes: list[str] = []
    in_use: bool = False
    state: Literal["unapproved", "approved", "rejected"] = "unapproved"
    decision: Decision | None = None
    qualification: Qualification | None = None
    comparison: Comparison | None = None
    created: int = 0
    """The number of the event that added it."""


class WeldSummary(Struct, frozen=True):
    """Counts over a weld's active shots."""

    shots: int = 0
    flaws: int = 0
    undecided: int = 0
    unassessed: int = 0
    proposal: ProposedDisposition | None = None
    models: list[str] = []


class Signature(Struct, frozen=True):
    account: str
    name: str
    level: str
    at: str
    event: int
    comment: str


class Weld(Row, frozen=True, kw_only=True):
    table = schema.welds
    job: str
    name: str
    welder: str
    procedure: str
    specimen: bool
    length_mm: float | None = None
    replaces: str | None = None
    """The rejected weld of which this is the repair."""
    version: int = 0
    created: int = 0
    status: Literal["inspecting", "review", "signed"] = "review"
    open: bool = True
    severity: float = 0.0
    summary: WeldSummary = field(default_factory=WeldSummary)
    flag: str | None = None
    """A sentence that names the audit which faulted the weld."""
    disposition: Disposition | None = None
    signature: Signature | None = None


@dataclass(frozen=True)
class ShotSettings(InspectionOptions):
    """In a workspace, the options name models, the procedure and rules by their hashes."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: _Key | None = None
    classifier: _Key | None = None
    procedure: _Key | None = None
    rules: Annotated[tuple[_Key, ...], Field(max_length=3)] = ()
    calibration: Procedure | None = None
    """The reviewer's own values, over the procedure's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, pixel_size=(1e-6, 1e7), thickness=(1e-6, 1e7))


class ShotSummary(Struct, frozen=True):
    modality: Modality | None
    assessed: bool
    flaws: int
    undecided: int
    score: float
    proposal: ProposedDisposition | None
    extent_px: int
    gaps_px: list[Span]
    detectors: list[str] = []
    """A file that holds two techniques has a detector for each."""


class ShotPlace(Struct, frozen=True):
    """Where on the weld a shot's two markers are, and where on the shot."""

    side: str
    names: tuple[str, str]
    mm: Span
    px: Span | None


class TrueFlaw(Struct, frozen=True):
    """A flaw that a blind trial's inspectors should find."""

    scan: int
    name: str = field(name="class")
    box: Box
    size: float | None
    unit: str
    flaw: str


class ShotHeader(Row, frozen=True, kw_only=True):
    """One file of a weld, without its long columns."""

    table = schema.shots
    weld: str
    name: str
    file: str
    """Its stored name: its hash, and the suffix that says its format."""
    settings: ShotSettings
    state: Literal["waiting", "ready", "failed"] = "waiting"
    error: str | None = None
    model: str | None = None
    summary: ShotSummary | None = None
    place: ShotPlace | None = None
    iqi_wire: str | None = None
    replaces: str | None = None
    withdrawn: bool = False
    created: int = 0

    @property
    def sha256(self) -> str:
        return self.file[:64]

    @property
    def models(self) -> list[str]:
        """The detectors that inspected it, and then the classifier if there was one."""
        if not self.model:
            return []
        detectors = self.summary.detectors if self.summary else []
        return list(dict.fromkeys(filter(None, (self.model, *detectors, self.settings.classifier))))


class Shot(ShotHeader, frozen=True, kw_only=True):
    scans: list[ScanResult] | None = None
    """Without their indications, which are the shot's marks."""
    truth: list[TrueFlaw] | None = None


class Mark(Row, frozen=True, kw_only=True):
    """An indication, with what the reviewer has made of it."""

    table = schema.marks
    shot: str
    scan: int
    number: int
    state: MarkState
    name: str
    box: Box | None = None
    """The reviewer's own, in place of the model's outline."""
    tips: Span | None = None
    comment: str = ""
    called: IndicationResult | None = None
    """As the model called it; None for one that was drawn."""
    measured: IndicationResult | None = None
    """As the reviewer's box or tips measure it."""

    @property
    def stands(self) -> bool:
        return self.state in ("proposed", "confirmed")

    @property
    def is_flaw(self) -> bool:
        return self.stands and self.name != GEOMETRY

    @property
    def measurement(self) -> IndicationResult:
        """The latest sizes, under the mark's own number and class."""
        latest = self.measured or self.called
        assert latest is not None
        return structs.replace(
            latest, name=self.name, iso_6520=iso_6520(self.name), number=self.number
        )


class AuditCase(Struct, frozen=True, kw_only=True):
    """A mark that experts are asked about, or in a blind trial a whole scan."""

    weld: str
    shot: str
    scan: int
    name: str = field(name="class")
    quality: str
    order: str
    """Sorts the cases, so that a seed draws the same ones in any workspace."""
    mark: str | None = None
    called: bool = False
    truth: list[TrueFlaw] = []
    calls: list[Box] = []
    shape: tuple[int, int] = (0, 0)
    specimen: bool = False


class AuditHeader(Row, frozen=True, kw_only=True):
    table = schema.audits
    kind: AuditKind
    title: str
    model: str
    seed: int
    experts: list[str]
    explainers: list[str]
    closed: bool = False
    created: int = 0


class Audit(AuditHeader, frozen=True, kw_only=True):
    cases: list[AuditCase]


class Opinion(Struct, frozen=True):
    """Of one explainer's map."""

    found: bool
    visibility: str
    confidence: int


class ExpertAnswer(Struct, frozen=True, omit_defaults=True):
    """A questionnaire, or in a blind trial only `boxes`."""

    quality: str | None = None
    flaw: str | None = None
    explainers: dict[str, Opinion] = {}
    comment: str | None = None
    boxes: list[Box] | None = None


class Answer(Row, frozen=True, kw_only=True):
    table = schema.answers
    audit: str
    case: int
    account: str
    level: str
    answer: ExpertAnswer


class Job(Row, frozen=True, kw_only=True):
    """A training that a server runs. It is outside the chain: only its model enters that."""

    table = schema.jobs
    account: str
    modality: Modality
    minutes: float
    asked: float
    heard: float = 0.0
    """When it was asked for, and when its process last reported, in seconds since 1970."""
    state: Literal["running", "cancelled", "finished", "failed"] = "running"
    message: str = "Starting"
    starts: int = 0
