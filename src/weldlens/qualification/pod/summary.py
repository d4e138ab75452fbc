"""A study of the probability of detection, as it is reported."""

from msgspec import Struct


class FalseCallRate(Struct, frozen=True):
    calls: int
    sites: int
    rate: float
    upper_95: float
    """Its one-sided Clopper-Pearson bound."""


class FirthEstimate(Struct, frozen=True):
    """Where no ordinary curve fits. It has no bound."""

    a50: float | None
    a90: float | None


class PodFigures(Struct, frozen=True, kw_only=True):
    """The sizes that are found half of the time and nine times in ten, and the latter's 95 % bound."""

    a50: float | None = None
    a90: float | None = None
    a90_95: float | None = None
    mu: float | None = None
    sigma: float | None = None


class MethodDetails(Struct, frozen=True, kw_only=True):
    """What only some studies have: the first three are of hits and misses, the next five of responses."""

    link: str | None = None
    firth: FirthEstimate | None = None
    binomial_29_of_29: float | None = None
    a90_95_small_sample: float | None = None
    censored: int | None = None
    intercept: float | None = None
    slope: float | None = None
    residual_sd: float | None = None
    false_calls: FalseCallRate | None = None


class PodSummary(MethodDetails, frozen=True, kw_only=True):
    a50: float | None
    a90: float | None
    a90_95: float | None
    mu: float | None
    sigma: float | None
    method: str
    scale: str
    flaws: int
    inspections: int
    hits: int
    indicative: bool
    """There are fewer flaws than the handbook asks for."""
    withheld: str | None
    """Why there is no a90/95."""
    notes: list[str]

    @property
    def remarks(self) -> list[str]:
        return [self.withheld, *self.notes] if self.withheld else self.notes
