"""Apply a rule set to measured indications. What cannot be known is never taken as met."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from weldlens.core.indication import GEOMETRY
from weldlens.inspection.acceptance.rules import Band, Rule, RuleSet, limit_for

Record = dict[str, Any]
REJECT, UNDECIDED, WITHIN = "reject", "cannot be assessed", "within limits"
WORST_FIRST = (REJECT, UNDECIDED, WITHIN)
_ROUNDING = 1e-6
_NAMES = {
    "amplitude_db": "amplitude",
    "length_mm": "length",
    "width_mm": "width",
    "height_mm": "height",
}


@dataclass(frozen=True)
class _Verdict:
    disposition: str
    rule: str | None
    reason: str

    def record(self) -> Record:
        return {"disposition": self.disposition, "rule": self.rule, "reason": self.reason}


def propose(scans: list[Record], rules: RuleSet) -> None:
    """Give each scan, and each of its indications, a `proposal`. The scans show one length of weld."""
    flaws = [k for scan in scans for k in scan["indications"] if k["class"] != GEOMETRY]
    wall = scans[0]["thickness_mm"]
    lengths = [scan["validity"].get("usable_length_mm") or 0 for scan in scans]
    verdicts: list[list[_Verdict]] = [[] for _ in flaws]
    for rule in rules.rule:
        for indices, verdict in _apply(rule, rules, flaws, wall, max(lengths)):
            for index in indices:
                verdicts[index].append(verdict)
    missing = _missing(scans, rules)
    by_class = any(rule.classes is not None or rule.except_classes for rule in rules.rule)
    for flaw, own in zip(flaws, verdicts, strict=True):
        unknown = [f'"{flaw["class"]}" is not a class of the rules.'] * (
            by_class and not rules.kind_of(flaw["class"])
        )
        doubts = [_Verdict(UNDECIDED, None, reason) for reason in missing + unknown]
        worst = _worst([*doubts, *own, _Verdict(WITHIN, None, "No rule is exceeded.")])
        flaw["proposal"] = worst.record()
    whole = [_Verdict(UNDECIDED, None, reason) for reason in missing + _unseen(scans, rules)]
    whole += [
        _Verdict(**flaw["proposal"]) for flaw in flaws if flaw["proposal"]["disposition"] != WITHIN
    ]
    worst = _worst([*whole, _Verdict(WITHIN, None, "No indication exceeds a rule.")])
    for scan in scans:
        scan["proposal"] = worst.record() | {"rules": rules.title, "notice": rules.notice}


def _worst(verdicts: list[_Verdict]) -> _Verdict:
    return min(verdicts, key=lambda verdict: WORST_FIRST.index(verdict.disposition))


def _missing(scans: list[Record], rules: RuleSet) -> list[str]:
    reasons = []
    if any(scan["axes"]["columns"] is None for scan in scans):
        reasons.append("The scale is not known.")
    if any(scan["thickness_mm"] is None for scan in scans) and any(
        k.needs_thickness for k in rules.rule
    ):
        reasons.append("The thickness is not known.")
    return reasons


def _unseen(scans: list[Record], rules: RuleSet) -> list[str]:
    reasons = [reason for scan in scans for reason in scan["reasons"]]
    for scan in scans:
        if any(not weld["has_bead"] for weld in scan.get("weld_axes", [])):
            reasons.append(
                "No bead shows, so an inspector must confirm that the weld is on the film."
            )
        gaps = [k for k in scan["uninspected"] if not k["dead_zone"] and k["to_mm"] is not None]
        if (
            length := sum(k["to_mm"] - k["from_mm"] for k in gaps)
        ) > rules.uninspected_mm + _ROUNDING:
            reasons.append(f"{length:.1f} mm was not inspected ({gaps[0]['reason']}).")
    return reasons


def _apply(
    rule: Rule, rules: RuleSet, flaws: list[Record], wall: float | None, weld_mm: float
) -> list[tuple[list[int], _Verdict]]:
    """Once for the flaws that the rule surely covers, and once with those that it may cover."""
    covers = [_covers(rule, rules, flaw, wall) for flaw in flaws]
    sure = [index for index, state in enumerate(covers) if state is True]
    possible = [index for index, state in enumerate(covers) if state is not False]
    found = _judge(rule, flaws, sure, wall, weld_mm)
    if possible != sure:
        unknown = next(state for state in covers if isinstance(state, str))
        doubt = _Verdict(UNDECIDED, rule.id, f"The rule may apply: {unknown} is not known.")
        found += [(indices, doubt) for indices, _ in _judge(rule, flaws, possible, wall, weld_mm)]
    return found


def _covers(rule: Rule, rules: RuleSet, flaw: Record, wall: float | None) -> bool | str:
    """Whether the rule is about this flaw, or else what would have to be known to say."""
    tests: dict[str, bool | None] = {}
    if rule.classes is not None or rule.except_classes:
        kind = rules.kind_of(flaw["class"])
        named = rule.classes is None or kind in map(rules.kind_of, rule.classes)
        tests["the class"] = (
            None if kind is None else named and kind not in map(rules.kind_of, rule.except_classes)
        )
    if rule.shape:
        tests["the shape"] = None if flaw["shape"] is None else flaw["shape"] == rule.shape
    if rule.at_surface is not None:
        span, tests["the depth"] = _depths(flaw), None
        if span and wall:
            tests["the depth"] = (
                min(span[0], wall - span[1]) <= rules.surface_mm + _ROUNDING
            ) == rule.at_surface
    return (
        False
        if False in tests.values()
        else next((k for k, met in tests.items() if met is None), True)
    )


def _depths(flaw: Record) -> list[float] | None:
    return flaw["depth_range_mm"] or (None if flaw["depth_mm"] is None else [flaw["depth_mm"]] * 2)


def _judge(
    rule: Rule, flaws: list[Record], chosen: list[int], wall: float | None, weld_mm: float
) -> list[tuple[list[int], _Verdict]]:
    groups = [[index] for index in chosen]
    found = []
    if rule.neighbours or rule.per_mm:
        lost = [index for index in chosen if flaws[index]["along_mm"] is None]
        if lost and (rule.per_mm or len(chosen) > 1):
            found.append(
                (lost, _Verdict(UNDECIDED, rule.id, "Its length along the weld is not known."))
            )
        placed = sorted(set(chosen) - set(lost), key=lambda index: flaws[index]["along_mm"])
        if rule.per_mm:
            counted = [k for k in placed if _exceeds(rule, flaws[k], wall)]
            return found + _summed(rule, flaws, counted, wall, weld_mm)
        groups += _chains(rule, flaws, placed, wall)
    for group in groups:
        if verdict := _exceeds(rule, _as_one([flaws[index] for index in group]), wall):
            lead = f"With its neighbours ({len(group)} in all): " * (len(group) > 1)
            found.append((group, _Verdict(verdict.disposition, rule.id, lead + verdict.reason)))
    return found


def _exceeds(rule: Rule, flaw: Record, wall: float | None) -> _Verdict | None:
    said, unknown = [], []
    for key, limit in rule.limits.items():
        most, value = limit_for(limit, wall) if isinstance(limit, list) else limit, flaw[key]
        unit = "dB" if key == "amplitude_db" else "mm"
        if most is None or value is None:
            unknown.append(
                f"The {_NAMES[key]} is not known."
                if value is None
                else f"No limit of {_NAMES[key]} is known for this thickness."
            )
        elif value > most + _ROUNDING:
            said.append(f"{_NAMES[key]} {value:g} {unit} is over {most:.4g}")
        elif key == "amplitude_db" and flaw["saturated"]:
            unknown.append("The echo is saturated, so its amplitude is only a lower bound.")
        else:
            return None
    if unknown:
        return _Verdict(UNDECIDED, rule.id, unknown[0])
    reason = " and ".join(said) or f"no {flaw['class']} is allowed"
    return _Verdict(REJECT, rule.id, f"{reason[0].upper()}{reason[1:]}.")


def _as_one(group: list[Record]) -> Record:
    if len(group) == 1:
        return group[0]

    def largest(key: str) -> float | None:
        values = [flaw[key] for flaw in group]
        return None if None in values else max(values)

    def extent(spans: list[list[float]]) -> float:
        return round(max(k[1] for k in spans) - min(k[0] for k in spans), 2)

    depths = [flaw["depth_range_mm"] for flaw in group]
    return group[0] | {
        "length_mm": extent([flaw["along_mm"] for flaw in group]),
        "height_mm": None if None in depths else extent(depths),
        "width_mm": largest("width_mm"),
        "amplitude_db": largest("amplitude_db"),
        "saturated": any(flaw["saturated"] for flaw in group),
    }


def _chains(
    rule: Rule, flaws: list[Record], placed: list[int], wall: float | None
) -> list[list[int]]:
    """Runs of neighbours. Where a depth or a limit is unknown, they are taken to be near in depth."""
    near = rule.neighbours
    assert near is not None
    reach = limit_for(near.gap_mm, wall) or 0 if near.gap_mm else 0
    depth_reach = limit_for(near.depth_gap_mm, wall) if near.depth_gap_mm else None
    starts, stops = np.array([flaws[k]["along_mm"] for k in placed]).reshape(-1, 2).T
    tops, bottoms = (
        np.array([_depths(flaws[k]) or [-np.inf, np.inf] for k in placed]).reshape(-1, 2).T
    )
    chain = np.arange(len(placed))
    for one in range(len(placed)):
        allowed = np.maximum(
            reach, near.gap_lengths * np.maximum(stops - starts, stops[one] - starts[one])
        )
        close = np.maximum(starts - stops[one], starts[one] - stops) < allowed - _ROUNDING
        if depth_reach is not None:
            close &= np.maximum(tops - bottoms[one], tops[one] - bottoms) < depth_reach - _ROUNDING
        chain[np.isin(chain, chain[close])] = chain[one]
    members = ([placed[k] for k in np.flatnonzero(chain == name)] for name in np.unique(chain))
    return [group for group in members if len(group) > 1]


def _summed(
    rule: Rule, flaws: list[Record], placed: list[int], wall: float | None, weld_mm: float
) -> list[tuple[list[int], _Verdict]]:
    """Over every stretch of `per_mm`. Lengths count as far as they lie in it, and spots by their middles."""
    limit = rule.summed_length_mm or rule.summed_area_mm2 or [Band(mm=rule.count or 0)]
    assert rule.per_mm is not None
    window, most = limit_for(rule.per_mm, wall), limit_for(limit, wall)
    sizes = [flaws[k]["area_mm2"] if rule.summed_area_mm2 else 1 for k in placed]
    if not placed:
        return []
    if not window or most is None or None in sizes:
        return [
            (placed, _Verdict(UNDECIDED, rule.id, "A size or a limit of the sum is not known."))
        ]
    if rule.prorate and 0 < weld_mm < window:
        most, window = most * weld_mm / window, weld_mm
    starts, stops = np.array([flaws[k]["along_mm"] for k in placed]).T
    if rule.summed_length_mm:
        # The length so far along the weld grows by one slope for each flaw that is under way.
        knots, slopes = np.r_[starts, stops], np.repeat([1, -1], len(placed))
        order = knots.argsort()
        so_far = np.r_[0, np.cumsum(np.diff(knots[order]) * np.cumsum(slopes[order])[:-1])]
        firsts = np.r_[starts, stops - window]
        totals = np.interp(firsts + window, knots[order], so_far) - np.interp(
            firsts, knots[order], so_far
        )
    else:
        starts = stops = firsts = (starts + stops) / 2
        order = starts.argsort()
        so_far = np.r_[0, np.cumsum(np.array(sizes)[order])]
        totals = (
            so_far[np.searchsorted(starts[order], firsts + window + _ROUNDING)]
            - so_far[np.searchsorted(starts[order], firsts - _ROUNDING)]
        )
    over = np.sort(firsts[totals > most + _ROUNDING])
    slack = -_ROUNDING if rule.summed_length_mm else _ROUNDING
    inside = np.searchsorted(over, stops + slack) > np.searchsorted(over, starts - window - slack)
    what = (
        "Summed length"
        if rule.summed_length_mm
        else "Summed area"
        if rule.summed_area_mm2
        else "Count"
    )
    reason = f"{what} {totals.max():.4g} in {window:.4g} mm of weld is over {most:.4g}."
    members = [placed[k] for k in np.flatnonzero(inside)]
    sure = all(
        k and k.disposition == REJECT
        for k in (_exceeds(rule, flaws[index], wall) for index in members)
    )
    return [(members, _Verdict(REJECT if sure else UNDECIDED, rule.id, reason))] * bool(members)
