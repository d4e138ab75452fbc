"""The evidence that an ultrasonic scan gives of itself: of a weld, a live signal and its sensitivity."""

import math

import numpy as np

from weldlens.core.masks import runs
from weldlens.core.results import Evidence
from weldlens.core.scan import Scan, per_scan, scale_wording
from weldlens.inspection.evidence import unless
from weldlens.inspection.geometry import RINGING_WAVELENGTHS
from weldlens.physics.ascan import envelope, usual_trace
from weldlens.physics.liveness import longest_repeat, moving_positions
from weldlens.physics.section import Ray, path_mm, paths_in_weld

_LONGEST_REPEAT_POSITIONS = 3
"""An instrument may fill in a position or two that the encoder skipped."""
_LONGEST_STILL_POSITIONS = 10
_NOISE_UNDER_REFERENCE_DB = 18
"""The threshold detector calls echoes 13 dB over the noise, which is then 5 dB under the reference."""
_FAINTEST_PART_DB = 26
"""How far below the reference level a weld's own strongest echo, or its grain, may lie."""
_LEAST_REACH = 0.95
CROSSES_WELD = "The probe moved across the weld, so the scan shows no length of it."


def pulse_echo_evidence(scan: Scan) -> list[Evidence]:
    reaches = "The beam's range covers its whole path through the weld."
    return [
        unless("weld", _reach_doubt(scan), reaches),
        live_signal(scan),
        echo_scale(scan),
        _pulse_echo_sensitivity(scan),
    ]


def echo_scale(scan: Scan) -> Evidence:
    doubt = None if scan.columns else "The scale is not known."
    return unless("scale", doubt, f"The positions are from {scale_wording(scan.scale_source)}.")


def live_signal(scan: Scan) -> Evidence:
    still = max((stop - start for start, stop in runs(~moving_positions(scan))), default=0)
    doubt = None
    if (repeated := longest_repeat(scan.data)) > _LONGEST_REPEAT_POSITIONS:
        doubt = f"{repeated} A-scans in a row are copies of earlier ones."
    elif still > _LONGEST_STILL_POSITIONS:
        doubt = f"Over {still} positions only the noise changes, as if the probe stood still."
    return unless("signal", doubt, "The echoes change along the scan, and no stretch repeats.")


@per_scan
def reached_share(scan: Scan) -> float | None:
    """How much of the beam's path through the weld the range holds; None if it has no known path there."""
    ray = Ray.of(scan)
    if ray is None or not len(paths := paths_in_weld(ray)):
        return None
    first, last = path_mm(scan, 0), path_mm(scan, scan.shape[0])
    return float(np.mean((paths >= first - ray.wavelength_mm) & (paths <= last)))


def _reach_doubt(scan: Scan) -> str | None:
    ray, share = Ray.of(scan), reached_share(scan)
    if scan.beam.crosses_weld:
        return CROSSES_WELD
    if ray and ray.part and not ray.part.is_flat_across_weld:
        return "On a pipe's long seam, weldlens cannot tell whether the beam reaches the weld."
    if ray is None or not ray.knows_weld_shape:
        return (
            "Nothing shows that the beam reaches the weld. Give its angle, velocity and offset, "
            "and the wall and the bevel."
        )
    if share is None:
        return "The beam does not pass through the weld on its first two legs."
    if share < _LEAST_REACH:
        return f"The range covers only {share:.0%} of the beam's path through the weld."
    return None


def _pulse_echo_sensitivity(scan: Scan) -> Evidence:
    """A reference level says nothing if the gain has fallen since, or if the noise is as strong."""
    if not (scan.beam.reference_percent and scan.amplitude):
        return Evidence("sensitivity", False, "No reference level is known.")
    reference = scan.beam.reference_percent / scan.amplitude.percent_per_count
    usual = usual_trace(envelope(scan), scan.valid_columns)
    if ray := Ray.of(scan):
        ringing_mm = RINGING_WAVELENGTHS * ray.wavelength_mm
        first = next((row for row in range(len(usual)) if path_mm(scan, row) > ringing_mm), 0)
        usual = usual[first:]
    noise_db, part_db = (decibels(reference, level) for level in (np.median(usual), usual.max()))
    doubt = None
    if noise_db < _NOISE_UNDER_REFERENCE_DB:
        doubt = (
            f"The noise is only {noise_db:.0f} dB below the reference level; "
            f"{_NOISE_UNDER_REFERENCE_DB} dB are needed."
        )
    elif part_db > _FAINTEST_PART_DB:
        doubt = (
            f"The part's strongest steady echo is {part_db:.0f} dB below the reference level, "
            "so the gain or the coupling may be too low."
        )
    level = f"The reference level is {scan.beam.reference_percent:.3g} %"
    return unless("sensitivity", doubt, f"{level}, and the noise is {noise_db:.0f} dB below it.")


def decibels(level: float, against: float) -> float:
    """Within ±80 dB, since a drawn scan may have no noise at all."""
    floor = 1e-4 * max(level, against) or 1.0
    return 20 * math.log10(max(level, floor) / max(against, floor))
