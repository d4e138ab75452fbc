"""The evidence that an ultrasonic scan gives of itself: of a weld, a live signal and a scale."""

import math

import numpy as np

from weldlens.core.masks import runs
from weldlens.core.results import Evidence
from weldlens.core.scan import Scan, per_scan, scale_wording
from weldlens.inspection.evidence import unless
from weldlens.physics.liveness import longest_repeat, moving_positions
from weldlens.physics.section import Ray, path_mm, paths_in_weld

_LONGEST_REPEAT_POSITIONS = 3
"""An instrument may fill in a position or two that the encoder skipped."""
_LONGEST_STILL_POSITIONS = 10
_LEAST_REACH = 0.95
CROSSES_WELD = "The probe moved across the weld, so the scan shows no length of it."


def pulse_echo_evidence(scan: Scan) -> list[Evidence]:
    reaches = "The beam's range covers its whole path through the weld."
    return [
        unless("weld", _reach_doubt(scan), reaches),
        live_signal(scan),
        echo_scale(scan),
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
    if ray and ray.is_skewed:
        return "The beam is skewed, so a flaw that lies along the weld would reflect it away."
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


def decibels(level: float, against: float) -> float:
    """Within ±80 dB, since a drawn scan may have no noise at all."""
    floor = 1e-4 * max(level, against) or 1.0
    return 20 * math.log10(max(level, floor) / max(against, floor))
