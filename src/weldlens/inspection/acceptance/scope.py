"""Which flaws a rule applies to, and whether the rules leave any flaw or any limit open."""

from weldlens.core.flaw_kinds import PLANAR, kind_of
from weldlens.core.results import Evidence, IndicationResult, ScanResult
from weldlens.inspection.acceptance.rules import Rule, RuleSet, limit_for
from weldlens.inspection.acceptance.verdicts import ROUNDING_MM
from weldlens.inspection.evidence import unless

_LONGEST_SIZED_SHARE = 0.5
"""Of a TOFD scan. Heights are read against the usual lateral wave and back wall, and a longer flaw
sets what is usual."""


def conditions(
    rule: Rule, rules: RuleSet, flaw: IndicationResult, wall_mm: float | None
) -> dict[str, bool | None]:
    """Whether the flaw meets each condition for being covered by the rule; None if that is unknown."""
    met: dict[str, bool | None] = {}
    if rule.is_by_class:
        kind = rules.kind_of(flaw.name)
        is_named = rule.classes is None or kind in map(rules.kind_of, rule.classes)
        is_excepted = kind in map(rules.kind_of, rule.except_classes)
        met["the class"] = None if kind is None else is_named and not is_excepted
    if rule.shape:
        met["the shape"] = None if flaw.shape is None else flaw.shape == rule.shape
    if rule.at_surface is not None:
        met["the depth"] = None
        if wall_mm and (depths := flaw.depth_span_mm):
            ligament_mm = min(depths[0], wall_mm - depths[1])
            is_at_surface = ligament_mm <= rules.surface_mm + ROUNDING_MM
            met["the depth"] = is_at_surface == rule.at_surface
    if not rule.always:
        met["the size"] = not is_non_relevant(flaw, rules)
    return met


def is_non_relevant(flaw: IndicationResult, rules: RuleSet) -> bool:
    """No crack, and no lack of fusion or penetration, is too small to matter."""
    if not rules.non_relevant_mm or flaw.length_mm is None or _is_planar(flaw, rules):
        return False
    return max(flaw.length_mm, flaw.height_mm or 0) <= rules.non_relevant_mm + ROUNDING_MM


def _is_planar(flaw: IndicationResult, rules: RuleSet) -> bool:
    return any(kind_of(name) in PLANAR for name in (flaw.name, rules.kind_of(flaw.name) or ""))


def why_unjudged(flaw: IndicationResult, scan: ScanResult, rules: RuleSet) -> str | None:
    """Why the rules' silence on this flaw says nothing; None if they do judge it."""
    if any(rule.is_by_class for rule in rules.rule) and not rules.kind_of(flaw.name):
        return f'"{flaw.name}" is not a class of the rules.'
    if is_non_relevant(flaw, rules):
        return None
    if all(
        False in conditions(rule, rules, flaw, scan.thickness_mm).values() for rule in rules.rule
    ):
        return f"No rule covers this {flaw.name}."
    # A film shows a crack's length and not its height, and often only a part of that length.
    if scan.technique.is_radiography and _is_planar(flaw, rules) and not rules.kind_of(flaw.name):
        return f"Rules of size alone cannot pass a {flaw.name}. Name it under [classes]."
    is_long = flaw.box[2] - flaw.box[0] > _LONGEST_SIZED_SHARE * scan.shape[1]
    if scan.technique.has_lateral_wave and is_long:
        return "It runs along most of the scan, so its height cannot be told from this scan."
    return None


def indications_evidence(scan: ScanResult, rules: RuleSet) -> Evidence:
    """Whether every indication falls under a rule, or under the non-relevant size."""
    doubts = [
        f"Indication {flaw.number}: {doubt}"
        for flaw in scan.flaws
        if (doubt := why_unjudged(flaw, scan, rules))
    ]
    doubts += [
        f"The rules limit {name}, and the detector was never taught to find it."
        for name in _never_sought(scan, rules)
    ]
    # A straight beam's back wall is always that strong.
    if scan.calibration.angle_deg:
        doubts += [
            f"Echo {echo.number} is taken for geometry, but is above the reference level."
            for echo in scan.indications
            if not echo.is_flaw and (echo.amplitude_db or 0) > 0
        ]
    return unless("indications", next(iter(doubts), None), "No indication is outside the rules.")


def _never_sought(scan: ScanResult, rules: RuleSet) -> list[str]:
    """The classes that a rule names, and a film's detector lacks. In ultrasound any flaw is an echo."""
    if not scan.technique.is_radiography or scan.model_classes in ([], ["flaw"]):
        return []
    taught = {own for name in scan.model_classes for own in (name, kind_of(name) or name)}
    sought = {rules.kind_of(name) for name in taught}
    named = (name for rule in rules.rule for name in rule.classes or ())
    return [
        name for name in named if rules.kind_of(name) not in sought and kind_of(name) not in taught
    ]


def limits_evidence(scan: ScanResult, rules: RuleSet) -> Evidence:
    """Whether every rule has a value for this wall."""
    wall_mm, doubt = scan.thickness_mm, rules.collision
    if wall_mm is None and any(rule.needs_thickness for rule in rules.rule):
        doubt = "The thickness is not known."
    elif wall_mm:
        for rule in rules.rule:
            if any(limit_for(limit, wall_mm) is None for limit in rule.banded_limits):
                doubt = f"Rule {rule.id} has no limit for a wall of {wall_mm:g} mm."
    return unless("limits", doubt, "Every limit of the rules has a value for this wall.")
