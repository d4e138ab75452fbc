"""The evidence that a TOFD scan gives of itself."""

import numpy as np

from weldlens.core.results import Evidence
from weldlens.core.scan import Scan
from weldlens.inspection.echo_evidence import CROSSES_WELD, decibels, echo_scale, live_signal
from weldlens.inspection.evidence import unless
from weldlens.physics import tofd
from weldlens.physics.ascan import usual_trace
from weldlens.physics.landmarks import Echo, Landmarks, find_landmarks

_WALL_SHARE, _WALL_MM = 0.04, 0.4
"""How far the measured wall may be from the given one: whichever of these is more."""
_LATERAL_OVER_NOISE_DB = 12
_LOWEST_LATERAL_PERCENT = 4
"""Of the screen's height: 20 dB under the 40 % to which it is usually set."""


def tofd_evidence(scan: Scan) -> list[Evidence]:
    return [_tofd_weld(scan), live_signal(scan), echo_scale(scan), _tofd_sensitivity(scan)]


def _tofd_weld(scan: Scan) -> Evidence:
    """A flaw along the whole scan moves the lateral wave or the back wall, and so changes the wall."""
    marks, solved, given_mm = find_landmarks(scan), tofd.calibrate(scan), scan.thickness_mm
    if marks is None or marks.back_wall is None:
        return Evidence("weld", False, "The lateral wave and the back wall do not both show.")
    if solved is None or solved.derived or not given_mm or not solved.wall_mm:
        needed = "the thickness, the probe separation, the velocity and the time axis"
        unchecked = f"The back wall cannot be checked without {needed}."
        if marks.converted_row:
            unchecked += (
                f" The stronger echo at row {marks.converted_row} is taken to be mode-converted."
            )
        return Evidence("weld", False, unchecked)
    walls = f"The wall measures {solved.wall_mm:.1f} mm, and is given as {given_mm:.4g} mm."
    doubt = None
    if abs(solved.wall_mm - given_mm) > max(_WALL_SHARE * given_mm, _WALL_MM):
        doubt = f"{walls} A flaw along the whole scan would do that."
    elif _usual_level(scan, marks, marks.back_wall) < _usual_level(scan, marks, marks.lateral):
        doubt = "The back wall is weaker than the lateral wave, as if a long flaw shaded it."
    elif scan.beam.crosses_weld:
        doubt = CROSSES_WELD
    return unless("weld", doubt, f"The lateral wave and the back wall show. {walls}")


def _usual_level(scan: Scan, marks: Landmarks, echo: Echo) -> float:
    return float(np.median(np.abs(marks.wave[round(echo.row), scan.valid_columns])))


def _tofd_sensitivity(scan: Scan) -> Evidence:
    """In TOFD the gain is set on the lateral wave, so that is the reference level."""
    marks = find_landmarks(scan)
    if marks is None:
        return Evidence("sensitivity", False, "There is no lateral wave to judge the gain by.")
    usual = usual_trace(np.abs(marks.wave), scan.valid_columns)
    first = round(marks.lateral.row)
    last = round(marks.back_wall.row) if marks.back_wall else len(usual)
    margin_db = decibels(usual[first], np.percentile(usual[first : last + 1], 25))
    text = f"The lateral wave is {margin_db:.0f} dB above the noise"
    if margin_db < _LATERAL_OVER_NOISE_DB:
        return Evidence("sensitivity", False, f"{text}; {_LATERAL_OVER_NOISE_DB} dB are needed.")
    height = usual[first] * scan.amplitude.percent_per_count if scan.amplitude else None
    if height is not None and height < _LOWEST_LATERAL_PERCENT:
        doubt = f"The lateral wave is only {height:.1f} % high, so the gain or the coupling is low."
        return Evidence("sensitivity", False, doubt)
    return Evidence("sensitivity", True, f"{text}.")
