"""What a user can choose about a study of the probability of detection. Importing this is quick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from weldlens.core.errors import WeldlensError, check_choice
from weldlens.core.options import option

LINK_NAMES = ("logit", "probit", "cloglog", "loglog")
USUAL_TOLERANCE_PX = 3
_MOST_TOLERANCE_PX = 200


@dataclass(frozen=True)
class CurveOptions:
    """The shape of the curve that is fitted."""

    scale: str = option("log", "Of size: linear or log.")
    link: str = option("logit", f"For hit/miss: {', '.join(LINK_NAMES)}.")

    def __post_init__(self) -> None:
        check_choice("scale", self.scale, ("linear", "log"))
        check_choice("link", self.link, LINK_NAMES)

    @property
    def is_log(self) -> bool:
        return self.scale == "log"


@dataclass(frozen=True)
class TrialOptions:
    """Where a labelled set's true sizes are, and what counts as a hit."""

    sizes: str | Path | None = option(None, "True sizes of the flaws.", "TABLE")
    size: str | None = option(None, "The column of sizes to use.", "COL")
    tolerance: int = option(USUAL_TOLERANCE_PX, "How near a call must be to hit.", "PX")

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= _MOST_TOLERANCE_PX:
            raise WeldlensError(
                f"--tolerance is {self.tolerance}; it is a number of pixels, up to {_MOST_TOLERANCE_PX}."
            )


@dataclass(frozen=True)
class TableOptions:
    """How a table of trials is read."""

    hit: Sequence[str] | None = option(None, "Hit or miss; may repeat.", "COL")
    response: Sequence[str] | None = option(None, "Signal; may repeat.", "COL")
    threshold: float | None = option(None, "The signal that is a hit.", "X")
    floor: float | None = option(None, "Censor at and below this.", "X")
    ceiling: float | None = option(None, "Censor at and above this.", "X")
    flaw: str | None = option(None, "Names each row's flaw.", "COL")
    by: str | None = option(None, "A curve per value of this.", "COL")
    apart: bool = option(False, "A curve per result column.", flag="--apart")
    false_calls: int | None = option(None, "In --sites.", "N")
    sites: int | None = option(None, "Unflawed sites inspected.", "N")

    def __post_init__(self) -> None:
        levels = [
            level for level in (self.threshold, self.floor, self.ceiling) if level is not None
        ]
        if bool(self.hit) == bool(self.response):
            raise WeldlensError("Give either --hit or --response.")
        if self.response and self.threshold is None:
            raise WeldlensError("--response needs the --threshold that makes it a hit.")
        if self.hit and levels:
            raise WeldlensError("--threshold, --floor and --ceiling go with --response.")
        if not all(map(math.isfinite, levels)):
            raise WeldlensError("--threshold, --floor and --ceiling must be finite.")
        if self.floor is not None and self.ceiling is not None and self.floor >= self.ceiling:
            raise WeldlensError("--floor is not below --ceiling.")
        if (self.false_calls is None) != (self.sites is None):
            raise WeldlensError("--false-calls and --sites go together.")
        if self.sites is not None and not 0 <= (self.false_calls or 0) <= self.sites > 0:
            raise WeldlensError("--false-calls runs from 0 to --sites.")

    @property
    def columns(self) -> list[str]:
        """Those that hold the results."""
        given = self.hit or self.response or []
        return [given] if isinstance(given, str) else list(given)
