"""How far experts agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from msgspec import Struct


class Agreement(Struct, frozen=True):
    cases: int
    agreement: float | None
    """The share of pairs of experts that agree."""
    kappa: float | None
    """How far that is from chance, towards 1."""


def fleiss_kappa(ratings: Iterable[Sequence[Hashable]]) -> Agreement:
    """From the answers given to each case. Only cases with two or more answers count."""
    cases = [Counter(answers) for answers in ratings if len(answers) > 1]
    if not cases:
        return Agreement(0, None, None)
    observed = fmean(
        sum(count * (count - 1) for count in case.values()) / (case.total() * (case.total() - 1))
        for case in cases
    )
    choices = {choice for case in cases for choice in case}
    chance = sum(fmean(case[choice] / case.total() for case in cases) ** 2 for choice in choices)
    kappa = (observed - chance) / (1 - chance) if len(choices) > 1 else None
    return Agreement(len(cases), observed, kappa)
