"""Apply a rule set to the scans that show one length of weld."""

from msgspec import structs

from weldlens.core.results import IndicationResult, Proposal, ScanProposal, ScanResult
from weldlens.core.serialising import extended
from weldlens.inspection.acceptance.rules import Rule, RuleSet
from weldlens.inspection.acceptance.scope import (
    conditions,
    indications_evidence,
    limits_evidence,
    why_unjudged,
)
from weldlens.inspection.acceptance.together import judge_neighbours, judge_sums
from weldlens.inspection.acceptance.verdicts import UNDECIDED, WITHIN, Verdict, exceeded, worst
from weldlens.inspection.evidence import coverage_evidence, gathered, restated

_NEEDED_FOR_ANY_SIZE = ("scale", "limits")


def with_proposals(scans: list[ScanResult], rules: RuleSet) -> list[ScanResult]:
    """The same scans, with a proposal for each flaw and one that they all share.

    That one is "within limits" only if no rule is exceeded and every item of evidence is present.
    """
    scans = [_with_rules_evidence(scan, rules) for scan in scans]
    missing = {
        item.name: Proposal(UNDECIDED, None, item.text)
        for item in gathered(scans)
        if not item.present
    }
    unsized = [missing[name] for name in _NEEDED_FOR_ANY_SIZE if name in missing]
    proposals = _flaw_proposals(scans, rules, unsized)
    overall = worst(
        [
            *unsized,
            *(Proposal(UNDECIDED, None, reason) for scan in scans for reason in scan.reasons),
            *missing.values(),
            *(proposal for proposal in proposals if proposal.disposition != WITHIN),
            Proposal(WITHIN, None, _why_within(scans[0])),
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


def _why_within(first: ScanResult) -> str:
    reason = "No indication exceeds a rule."
    if first.coverage and not first.coverage.zone.is_whole:
        return f"{reason} This speaks only for {first.coverage.zone.wording}."
    return reason


def _with_rules_evidence(scan: ScanResult, rules: RuleSet) -> ScanResult:
    evidence = restated(
        scan.evidence,
        coverage_evidence(scan, rules.uninspected_mm),
        limits_evidence(scan, rules),
        indications_evidence(scan, rules),
    )
    return structs.replace(scan, evidence=evidence)


def _flaw_proposals(
    scans: list[ScanResult], rules: RuleSet, unsized: list[Proposal]
) -> list[Proposal]:
    flaws, candidates = [], []
    for scan in scans:
        for flaw in scan.flaws:
            flaws.append(flaw)
            candidates.append(list(unsized))
            if doubt := why_unjudged(flaw, scan, rules):
                candidates[-1].append(Proposal(UNDECIDED, None, doubt))
    weld_mm = max(scan.validity.usable_length_mm or 0 for scan in scans)
    for rule in rules.rule:
        for verdict in _apply(rule, rules, flaws, scans[0].thickness_mm, weld_mm):
            for index in verdict.flaws:
                candidates[index].append(verdict.proposal)
    return [worst([*own, Proposal(WITHIN, None, "No rule is exceeded.")]) for own in candidates]


def _apply(
    rule: Rule, rules: RuleSet, flaws: list[IndicationResult], wall_mm: float | None, weld_mm: float
) -> list[Verdict]:
    """Once for the flaws that the rule surely covers, and once with those that it may cover."""
    sure, possible, unknowns = {}, {}, []
    for index, flaw in enumerate(flaws):
        met = conditions(rule, rules, flaw, wall_mm)
        if False not in met.values():
            possible[index] = flaw
            unknowns += [subject for subject, is_met in met.items() if is_met is None]
        if all(met.values()):
            sure[index] = flaw
    verdicts = _judge(rule, sure, wall_mm, weld_mm)
    if unknowns:
        doubt = Proposal(UNDECIDED, rule.id, f"The rule may apply: {unknowns[0]} is not known.")
        verdicts += [Verdict(own, doubt) for own, _ in _judge(rule, possible, wall_mm, weld_mm)]
    return verdicts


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
