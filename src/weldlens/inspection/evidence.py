"""The evidence that "within limits" needs. Finding no flaw is no such evidence.

Each check of a scan states its own items. `gathered` is the one list that the proposal, the console,
the page and the report are made from.
"""

import math
import re
from collections.abc import Sequence
from typing import get_args

from msgspec import structs

from weldlens.core.coverage import Coverage
from weldlens.core.results import Evidence, EvidenceName, ScanResult
from weldlens.inspection.coverage import joined
from weldlens.inspection.validity import Validity, ValidityLimits

_OF_RULES: tuple[EvidenceName, ...] = ("limits", "indications")
_FROM_ANY_BEAM: tuple[EvidenceName, ...] = ("weld",)
"""In a fan of beams, some pass the weld by."""
_MOST_DEAD_SHARE = 0.5
"""Of the wall. Every ultrasonic scan has dead zones; beyond this, it shows less than it hides."""
_NOT_KEPT = "An earlier weldlens inspected this scan, and kept no evidence. Inspect it again."


def with_evidence(result: ScanResult, validity: Validity, limits: ValidityLimits) -> ScanResult:
    """The result with what its checks stated, and with its coverage."""
    stated = restated(validity.evidence, coverage_evidence(result))
    if validity.reasons:
        stated = restated(stated, Evidence("signal", False, validity.reasons[0]))
    missing = {item.name: item.text for item in stated if not item.present}
    if limits.sensitivity_waiver and "sensitivity" in missing:
        waived = f"The procedure waives it: {limits.sensitivity_waiver}"
        stated = restated(stated, Evidence("sensitivity", True, waived))
    # Whoever uses a detector that is unfit must hear of it, even with no rules.
    notes = [*result.notes, *validity.notes]
    if "detector" in missing and missing["detector"] not in validity.reasons:
        notes.append(missing["detector"])
    return structs.replace(result, evidence=stated, notes=notes)


def gathered(scans: Sequence[ScanResult]) -> list[Evidence]:
    """Every item of evidence, for scans that are judged as one. What was never checked is missing.

    The items about the rules are left out if there are no rules.
    """
    items = []
    for name in get_args(EvidenceName):
        stated = [item for scan in scans for item in scan.evidence if item.name == name]
        if not stated and name in _OF_RULES:
            continue
        choose = max if name in _FROM_ANY_BEAM else min
        unchecked = Evidence(name, False, _why_unchecked(scans))
        items.append(choose(stated, key=lambda item: item.present, default=unchecked))
    return items


def _why_unchecked(scans: Sequence[ScanResult]) -> str:
    return next((reason for scan in scans for reason in scan.reasons), _NOT_KEPT)


def restated(evidence: list[Evidence], *items: Evidence) -> list[Evidence]:
    """With these items in place of their namesakes, and in the usual order."""
    by_name = {item.name: item for item in (*evidence, *items)}
    return [by_name[name] for name in get_args(EvidenceName) if name in by_name]


def unless(name: EvidenceName, doubt: str | None, otherwise: str) -> Evidence:
    """The item is missing if there is a `doubt`, and else is present for the reason given."""
    return Evidence(name, not doubt, doubt or otherwise)


def wire_read(wire: str) -> Evidence:
    """A wire is named by its number or its diameter. A word such as "none" names no wire."""
    doubt = None if re.search("[1-9]", wire) else f'"{wire}" does not name an IQI wire.'
    return unless("sensitivity", doubt, f"The inspector read IQI wire {wire}.")


def coverage_evidence(scan: ScanResult, allowed_mm: float = 0.0) -> Evidence:
    """Whether all of the weld was inspected, but for the length that the rules allow."""
    gaps = [gap for gap in scan.uninspected if not gap.dead_zone]
    length_mm = round(sum(gap.length_mm or 0 for gap in gaps), 2)
    causes = ", ".join(dict.fromkeys(gap.reason for gap in gaps))
    of_technique = (gap for gap in scan.uninspected if gap.dead_zone and not gap.offset_mm)
    dead = joined(gap.depth_mm for gap in of_technique if gap.depth_mm)
    depths = " and ".join(f"{top:.1f} to {bottom:.1f} mm" for top, bottom in dead)
    dead_mm = sum(bottom - top for top, bottom in dead)
    doubt = None
    if length_mm > allowed_mm:
        doubt = f"{length_mm:.1f} mm was not inspected ({causes})."
    elif any(gap.length_mm is None for gap in gaps):
        doubt = f"Part of the weld was not inspected ({causes})."
    elif scan.thickness_mm and dead_mm > _MOST_DEAD_SHARE * scan.thickness_mm:
        doubt = f"The dead zones, {depths} deep, are over half of the wall."
    elif not scan.validity.usable_share:
        doubt = "None of the weld's length is usable."
    elif scan.coverage:
        doubt = _section_doubt(scan.coverage)
    elif scan.technique.follows_one_beam and scan.section and scan.section.faces:
        doubt = None if scan.section.zone else _NOT_KEPT
    length = f"All but {length_mm:.1f} mm of the" if length_mm else "The whole"
    but_for = f", except in the dead zones {depths} deep" if dead else ""
    across = f" {_section_text(scan.coverage)}" if scan.coverage else ""
    return unless("coverage", doubt, f"{length} length was inspected{but_for}.{across}")


def _section_doubt(coverage: Coverage) -> str | None:
    zone = coverage.zone
    if coverage.reached_share < 1:
        percent = math.floor(100 * coverage.reached_share)
        return f"The beams reached only {percent} % of {zone.wording}."
    if sides := [face.side for face in coverage.faces if not face.is_met_in_zone]:
        faces = f"the {sides[0]} fusion face" if len(sides) == 1 else "each fusion face"
        return f"No beam met part of {faces} within {zone.face_tolerance_deg:g}° of its normal."
    return None


def _section_text(coverage: Coverage) -> str:
    zone = coverage.zone
    sentences = [
        f"The beams reached all of {zone.wording}, {coverage.both_sides_share:.0%} of it from both "
        f"sides, and met the fusion faces there within {zone.face_tolerance_deg:g}° of their normals "
        "or in a corner. They do not look for transverse flaws."
    ]
    if not zone.is_whole:
        sentences.append("The rest of the weld and its HAZ was not to be examined.")
    if coverage.other_scans:
        sentences.append(f"This counts {', '.join(coverage.other_scans)} too.")
    return " ".join(sentences)
