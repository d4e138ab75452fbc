"""Whether a scan can be trusted to show a flaw: what it must meet, and what a check of it gives."""

from dataclasses import dataclass, field

from msgspec import structs

from weldlens.core.indication import Gap
from weldlens.core.results import Evidence, ValidityFigures


@dataclass(frozen=True)
class ValidityLimits:
    """A procedure may set each of these."""

    min_snr: float = 8.0
    iqi_wires: int = 0
    most_uninspected: float = 0.25
    """As a share of the weld's length."""
    min_recall: float = 0.7
    """The share of its validation flaws that a trained model must have found."""
    iqi_wire_seen: str | None = None
    """The thinnest wire that the radiographer can see."""
    sensitivity_waiver: str | None = None
    """Why no IQI or reference level is needed."""
    ground_flush: bool = False


@dataclass
class Validity:
    """A technique's check adds to it. The scan is assessed only if there are no `reasons`."""

    figures: ValidityFigures = field(default_factory=ValidityFigures)
    reasons: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Doubts that the user must hear of, even with no rules."""

    def record_usable(
        self, share: float, length_mm: float | None, limits: ValidityLimits, excused: float = 0.0
    ) -> None:
        """`excused` is a share of the length that is not usable, but is no fault of the whole scan."""
        self.figures = structs.replace(
            self.figures,
            usable_share=round(share, 3),
            usable_length_mm=None if length_mm is None else round(length_mm, 1),
        )
        if 1 - share - excused > limits.most_uninspected:
            causes = ", ".join(sorted({gap.reason for gap in self.gaps if not gap.dead_zone}))
            self.reasons.append(f"Only {share:.0%} of the weld's length is usable ({causes}).")
