"""What a valid scan must meet, and what a check of it gives."""

from dataclasses import dataclass, field
from typing import Any

from weldlens.core.indication import Gap


@dataclass(frozen=True)
class Demands:
    """What a scan must meet; a procedure may set each."""

    min_snr: float = 8.0
    iqi_wires: int = 0
    most_uninspected: float = 0.25
    """As a share of the weld's length."""


@dataclass
class Validity:
    figures: dict[str, Any] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    partly_hidden: float = 0.0
    """The share of the length where only a toe is hidden: not usable, but no fault of the whole scan."""
