"""Whether a TOFD scan can be trusted to show a flaw, and which parts of the weld it does not show."""

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Gap
from weldlens.core.scan import Scan
from weldlens.inspection.echo_validity import LOST_SHARE, faded_columns, judge_echoes
from weldlens.inspection.tofd_evidence import tofd_evidence
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.physics import tofd
from weldlens.physics.landmarks import Landmarks, find_landmarks

_FEWEST_CYCLES = 6.5
"""A TOFD range holds two pulses and the time between them. A picture's shading has fewer swings."""


def check_tofd(
    scan: Scan, layout: FilmLayout | None, validity: Validity, limits: ValidityLimits
) -> None:
    """Coupling is judged by the lateral wave and the back wall, where they show."""
    marks = find_landmarks(scan)
    validity.evidence += tofd_evidence(scan)
    if marks is None:
        judge_echoes(scan, faded_columns(scan), slice(0, scan.shape[0]), validity, limits)
        return
    if _FEWEST_CYCLES * marks.period > scan.shape[0]:
        validity.reasons.append("The signal does not swing as an ultrasonic wave does. Is it TOFD?")
    gains = [
        echo.gain / np.percentile(echo.gain[scan.valid_columns], 85)
        for echo in (marks.lateral, marks.back_wall)
        if echo
    ]
    last_row = round(marks.back_wall.row - marks.period) if marks.back_wall else scan.shape[0]
    validity.gaps += _tofd_dead_zones(scan, marks)
    is_lost = np.max(gains, axis=0) < LOST_SHARE
    judge_echoes(scan, is_lost, slice(round(marks.lateral.row), last_row), validity, limits)


def _tofd_dead_zones(scan: Scan, marks: Landmarks) -> list[Gap]:
    calibration = tofd.calibrate(scan)

    def zone(reason: str, first: float, last: float, top_mm: float | None = None) -> Gap:
        depths = None
        if calibration:
            top_mm = calibration.depth_mm(first) if top_mm is None else top_mm
            depths = top_mm, calibration.depth_mm(last)
        box = 0, round(first), scan.shape[1], round(last)
        return Gap(box, reason, dead_zone=True, depth_mm=depths)

    lateral = marks.lateral.row
    # It starts at the surface even on a curved wall, where the lateral wave runs deeper.
    last = lateral + tofd.UPPER_DEAD_CYCLES * marks.period
    zones = [zone("dead zone under the lateral wave", lateral, last, top_mm=0.0)]
    if wall := marks.back_wall:
        first = wall.row - tofd.LOWER_DEAD_CYCLES * marks.period
        zones.append(zone("dead zone above the back wall", first, wall.row))
    return zones
