"""Rules about several flaws at once: neighbours that count as one, and sums over a length of weld.

Flaws come as a dict by their indices, in order along the weld, and all have a place along it.
"""

import numpy as np
from msgspec import structs

from weldlens.core.results import IndicationResult, Proposal, Span
from weldlens.inspection.acceptance.rules import Band, Rule, limit_for
from weldlens.inspection.acceptance.verdicts import (
    REJECT,
    ROUNDING_MM,
    UNDECIDED,
    Verdict,
    exceeded,
)

Placed = dict[int, IndicationResult]


def judge_neighbours(rule: Rule, placed: Placed, wall_mm: float | None) -> list[Verdict]:
    verdicts = []
    for chain in _chains(rule, placed, wall_mm):
        if proposal := exceeded(rule, _as_one([placed[index] for index in chain]), wall_mm):
            reason = f"With its neighbours ({len(chain)} in all): {proposal.reason}"
            verdicts.append(Verdict(chain, structs.replace(proposal, reason=reason)))
    return verdicts


def _ends(placed: Placed) -> np.ndarray:
    """Where each flaw starts, and where each stops."""
    return np.array([flaw.along_mm for flaw in placed.values()]).reshape(-1, 2).T


def _chains(rule: Rule, placed: Placed, wall_mm: float | None) -> list[list[int]]:
    """Runs of neighbours. Where a depth or a limit is unknown, they are taken to be near in depth."""
    near = rule.neighbours
    assert near is not None
    reach = (limit_for(near.gap_mm, wall_mm) if near.gap_mm else None) or 0
    depth_reach = limit_for(near.depth_gap_mm, wall_mm) if near.depth_gap_mm else None
    starts, stops = _ends(placed)
    lengths = stops - starts
    depths = [flaw.depth_span_mm or (-np.inf, np.inf) for flaw in placed.values()]
    tops, bottoms = np.array(depths).reshape(-1, 2).T
    chain_of = np.arange(len(placed))
    for one in range(len(placed)):
        allowed = np.maximum(reach, near.gap_lengths * np.maximum(lengths, lengths[one]))
        is_close = np.maximum(starts - stops[one], starts[one] - stops) < allowed - ROUNDING_MM
        if depth_reach is not None:
            depth_gaps = np.maximum(tops - bottoms[one], tops[one] - bottoms)
            is_close &= depth_gaps < depth_reach - ROUNDING_MM
        chain_of[np.isin(chain_of, chain_of[is_close])] = chain_of[one]
    indices = np.array(list(placed))
    chains = (indices[chain_of == chain].tolist() for chain in np.unique(chain_of))
    return [chain for chain in chains if len(chain) > 1]


def _as_one(chain: list[IndicationResult]) -> IndicationResult:
    return structs.replace(
        chain[0],
        length_mm=_extent([flaw.along_mm for flaw in chain]),
        height_mm=_extent([flaw.depth_range_mm for flaw in chain]),
        width_mm=_largest([flaw.width_mm for flaw in chain]),
        amplitude_db=_largest([flaw.amplitude_db for flaw in chain]),
        saturated=any(flaw.saturated for flaw in chain),
    )


def _largest(values: list[float | None]) -> float | None:
    return None if None in values else float(np.array(values).max())


def _extent(spans: list[Span | None]) -> float | None:
    return None if None in spans else round(float(np.ptp(np.array(spans))), 2)


def judge_sums(rule: Rule, placed: Placed, wall_mm: float | None, weld_mm: float) -> list[Verdict]:
    """Over every stretch of `per_mm`. Lengths count as far as they lie in it, and spots by their middles."""
    judged = {index: exceeded(rule, flaw, wall_mm) for index, flaw in placed.items()}
    counted = {index: flaw for index, flaw in placed.items() if judged[index]}
    if not counted:
        return []
    assert rule.per_mm is not None
    if rule.summed_length_mm:
        title, limit = "Summed length", rule.summed_length_mm
    elif rule.summed_area_mm2:
        title, limit = "Summed area", rule.summed_area_mm2
    else:
        title, limit = "Count", [Band(mm=rule.count or 0)]
    window, most = limit_for(rule.per_mm, wall_mm), limit_for(limit, wall_mm)
    sizes = [flaw.area_mm2 if rule.summed_area_mm2 else 1 for flaw in counted.values()]
    if not window or most is None or None in sizes:
        doubt = Proposal(UNDECIDED, rule.id, "A size or a limit of the sum is not known.")
        return [Verdict(list(counted), doubt)]
    if rule.prorate and 0 < weld_mm < window:
        most, window = most * weld_mm / window, weld_mm

    starts, stops = _ends(counted)
    if rule.summed_length_mm:
        firsts, totals = _summed_lengths(starts, stops, window)
        slack = -ROUNDING_MM
    else:
        starts = stops = firsts = (starts + stops) / 2
        totals = _summed_spots(firsts, np.array(sizes), window)
        slack = ROUNDING_MM
    over = np.sort(firsts[totals > most + ROUNDING_MM])
    is_inside = np.searchsorted(over, stops + slack) > np.searchsorted(
        over, starts - window - slack
    )
    members = np.array(list(counted))[is_inside].tolist()
    if not members:
        return []
    is_sure = all(own and own.disposition == REJECT for own in map(judged.get, members))
    reason = f"{title} {totals.max():.4g} in {window:.4g} mm of weld is over {most:.4g}."
    return [Verdict(members, Proposal(REJECT if is_sure else UNDECIDED, rule.id, reason))]


def _summed_lengths(
    starts: np.ndarray, stops: np.ndarray, window: float
) -> tuple[np.ndarray, np.ndarray]:
    """The start of each window that could be the worst, and the length of flaw within it."""
    # The length so far along the weld grows by one slope for each flaw that is under way.
    knots, slopes = np.r_[starts, stops], np.repeat([1, -1], len(starts))
    order = knots.argsort()
    knots, slopes = knots[order], slopes[order]
    so_far = np.r_[0, np.cumsum(np.diff(knots) * np.cumsum(slopes)[:-1])]
    firsts = np.r_[starts, stops - window]
    return firsts, np.interp(firsts + window, knots, so_far) - np.interp(firsts, knots, so_far)


def _summed_spots(middles: np.ndarray, sizes: np.ndarray, window: float) -> np.ndarray:
    """For the window that starts at each spot, the sum of the sizes within it."""
    order = middles.argsort()
    so_far = np.r_[0, np.cumsum(sizes[order])]
    ends = np.searchsorted(middles[order], middles + window + ROUNDING_MM)
    return so_far[ends] - so_far[np.searchsorted(middles[order], middles - ROUNDING_MM)]
