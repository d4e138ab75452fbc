"""How far experts agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def fleiss_kappa(ratings: Iterable[Sequence[Hashable]]) -> dict[str, float | None]:
    """From the answers given to each case, of which those with two or more count.

    `agreement` is the share of pairs of experts that agree, and `kappa` how far that is from chance.
    """
    cases = [Counter(answers) for answers in ratings if len(answers) > 1]
    if not cases:
        return {"cases": 0, "agreement": None, "kappa": None}
    observed = sum(
        sum(n * (n - 1) for n in k.values()) / (k.total() * (k.total() - 1)) for k in cases
    ) / len(cases)
    choices = {choice for k in cases for choice in k}
    chance = sum(
        (sum(k[choice] / k.total() for k in cases) / len(cases)) ** 2 for choice in choices
    )
    kappa = (observed - chance) / (1 - chance) if len(choices) > 1 else None
    return {"cases": len(cases), "agreement": observed, "kappa": kappa}
