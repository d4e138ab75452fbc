"""Whether one flaw exceeds one rule. What cannot be known is never taken as met."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from weldlens.core.results import IndicationResult, Proposal
from weldlens.inspection.acceptance.rules import Rule, limit_for

REJECT: Final = "reject"
UNDECIDED: Final = "cannot be assessed"
WITHIN: Final = "within limits"
WORST_FIRST = (REJECT, UNDECIDED, WITHIN)
ROUNDING_MM = 1e-6
"""A size that is on its limit, but for rounding, meets it."""


class Verdict(NamedTuple):
    flaws: list[int]
    """The indices of the flaws that it is about."""
    proposal: Proposal


def worst(proposals: Iterable[Proposal]) -> Proposal:
    """The first of the worst."""
    return min(proposals, key=lambda proposal: WORST_FIRST.index(proposal.disposition))


def exceeded(rule: Rule, flaw: IndicationResult, wall_mm: float | None) -> Proposal | None:
    """None if the flaw meets one of the rule's limits; a rejection if it exceeds them all."""
    excesses, unknowns = [], []
    for measurement, limit in rule.limits.items():
        name, _, suffix = measurement.partition("_")
        is_amplitude = suffix == "db"
        most = limit_for(limit, wall_mm) if isinstance(limit, list) else limit
        value: float | None = getattr(flaw, measurement)
        if value is None:
            unknowns.append(f"The {name} is not known.")
        elif most is None:
            unknowns.append(f"No limit of {name} is known for this thickness.")
        elif value > most + ROUNDING_MM:
            excesses.append(f"{name} {value:g} {'dB' if is_amplitude else 'mm'} is over {most:.4g}")
        elif is_amplitude and flaw.saturated:
            unknowns.append("The echo is saturated, so its amplitude is only a lower bound.")
        else:
            return None
    if unknowns:
        return Proposal(UNDECIDED, rule.id, unknowns[0])
    reason = " and ".join(excesses) or f"no {flaw.name} is allowed"
    return Proposal(REJECT, rule.id, f"{reason[0].upper()}{reason[1:]}.")
