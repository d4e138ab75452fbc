"""Apply a rule set to the scans that show one length of weld."""

from msgspec import structs

from weldlens.core.results import IndicationResult, Proposal, ScanProposal, ScanResult
from weldlens.core.serialising import extended
from weldlens.inspection.acceptance.rules import Rule, RuleSet
from weldlens.inspection.acceptance.together import judge_neighbours, judge_sums
from weldlens.inspection.acceptance.verdicts import (
    ROUNDING_MM,
    UNDECIDED,
    WITHIN,
    Verdict,
    exceeded,
    worst,
)

_NO_BEAD = "No bead shows, so an inspector must confirm that the weld is on the film."


def with_proposals(scans: list[ScanResult], rules: RuleSet) -> list[ScanResult]:
    """The same scans, with a proposal for each flaw and one that they all share."""
    missing = _doubts(_missing_facts(scans, rules))
    proposals = _flaw_proposals(scans, rules, missing)
    overall = worst(
        [
            *missing,
            *_doubts(_unseen_parts(scans, rules)),
            *(proposal for proposal in proposals if proposal.disposition != WITHIN),
            Proposal(WITHIN, None, "No indication exceeds a rule."),
        ]
    )
    shared = extended(overall, ScanProposal, rules=rules.title, notice=rules.notice)
    in_order, judged = iter(proposals), []
    for scan in scans:
        indications = [
            structs.replace(found, proposal=next(in_order) if found.is_flaw else None)
            for found in scan.indications
        ]
        judged.append(structs.replace(scan, indications=indications, proposal=shared))
    return judged


def _doubts(reasons: list[str]) -> list[Proposal]:
    return [Proposal(UNDECIDED, None, reason) for reason in reasons]


def _flaw_proposals(
    scans: list[ScanResult], rules: RuleSet, missing: list[Proposal]
) -> list[Proposal]:
    flaws = [flaw for scan in scans for flaw in scan.flaws]
    weld_mm = max(scan.validity.usable_length_mm or 0 for scan in scans)
    is_by_class = any(rule.is_by_class for rule in rules.rule)
    candidates = [list(missing) for _ in flaws]
    for flaw, own in zip(flaws, candidates, strict=True):
        if is_by_class and not rules.kind_of(flaw.name):
            own += _doubts([f'"{flaw.name}" is not a class of the rules.'])
    for rule in rules.rule:
        for verdict in _apply(rule, rules, flaws, scans[0].thickness_mm, weld_mm):
            for index in verdict.flaws:
                candidates[index].append(verdict.proposal)
    return [worst([*own, Proposal(WITHIN, None, "No rule is exceeded.")]) for own in candidates]


def _missing_facts(scans: list[ScanResult], rules: RuleSet) -> list[str]:
    reasons = []
    if any(scan.axes.columns is None for scan in scans):
        reasons.append("The scale is not known.")
    needs_thickness = any(rule.needs_thickness for rule in rules.rule)
    if needs_thickness and any(scan.thickness_mm is None for scan in scans):
        reasons.append("The thickness is not known.")
    return reasons


def _unseen_parts(scans: list[ScanResult], rules: RuleSet) -> list[str]:
    reasons = [reason for scan in scans for reason in scan.reasons]
    for scan in scans:
        if not all(weld.has_bead for weld in scan.weld_axes):
            reasons.append(_NO_BEAD)
        gaps = [gap for gap in scan.uninspected if gap.length_mm and not gap.dead_zone]
        length_mm = sum(gap.length_mm or 0 for gap in gaps)
        if length_mm > rules.uninspected_mm + ROUNDING_MM:
            reasons.append(f"{length_mm:.1f} mm was not inspected ({gaps[0].reason}).")
    return reasons


def _apply(
    rule: Rule, rules: RuleSet, flaws: list[IndicationResult], wall_mm: float | None, weld_mm: float
) -> list[Verdict]:
    """Once for the flaws that the rule surely covers, and once with those that it may cover."""
    sure, possible, unknowns = {}, {}, []
    for index, flaw in enumerate(flaws):
        conditions = _conditions(rule, rules, flaw, wall_mm)
        if False not in conditions.values():
            possible[index] = flaw
            unknowns += [subject for subject, is_met in conditions.items() if is_met is None]
        if all(conditions.values()):
            sure[index] = flaw
    verdicts = _judge(rule, sure, wall_mm, weld_mm)
    if unknowns:
        doubt = Proposal(UNDECIDED, rule.id, f"The rule may apply: {unknowns[0]} is not known.")
        verdicts += [Verdict(own, doubt) for own, _ in _judge(rule, possible, wall_mm, weld_mm)]
    return verdicts


def _conditions(
    rule: Rule, rules: RuleSet, flaw: IndicationResult, wall_mm: float | None
) -> dict[str, bool | None]:
    """Whether the flaw meets each condition for being covered by the rule; None if that is unknown."""
    conditions: dict[str, bool | None] = {}
    if rule.is_by_class:
        kind = rules.kind_of(flaw.name)
        is_named = rule.classes is None or kind in map(rules.kind_of, rule.classes)
        is_excepted = kind in map(rules.kind_of, rule.except_classes)
        conditions["the class"] = None if kind is None else is_named and not is_excepted
    if rule.shape:
        conditions["the shape"] = None if flaw.shape is None else flaw.shape == rule.shape
    if rule.at_surface is not None:
        conditions["the depth"] = None
        if wall_mm and (depths := flaw.depth_span_mm):
            ligament_mm = min(depths[0], wall_mm - depths[1])
            is_at_surface = ligament_mm <= rules.surface_mm + ROUNDING_MM
            conditions["the depth"] = is_at_surface == rule.at_surface
    return conditions


def _judge(
    rule: Rule, flaws: dict[int, IndicationResult], wall_mm: float | None, weld_mm: float
) -> list[Verdict]:
    verdicts = []
    unplaced = [index for index, flaw in flaws.items() if flaw.along_mm is None]
    if unplaced and (rule.per_mm or (rule.neighbours and len(flaws) > 1)):
        doubt = Proposal(UNDECIDED, rule.id, "Its length along the weld is not known.")
        verdicts.append(Verdict(unplaced, doubt))
    places = sorted((flaw.along_mm, index) for index, flaw in flaws.items() if flaw.along_mm)
    placed = {index: flaws[index] for _, index in places}
    if rule.per_mm:
        return verdicts + judge_sums(rule, placed, wall_mm, weld_mm)
    for index, flaw in flaws.items():
        if proposal := exceeded(rule, flaw, wall_mm):
            verdicts.append(Verdict([index], proposal))
    if rule.neighbours:
        verdicts += judge_neighbours(rule, placed, wall_mm)
    return verdicts
