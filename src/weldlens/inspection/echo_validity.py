"""Whether an ultrasonic scan can be trusted to show a flaw, and which lengths of weld it does not show."""

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Gap
from weldlens.core.masks import runs
from weldlens.core.results import Quality, ValidityFigures
from weldlens.core.scan import Scan
from weldlens.inspection.echo_evidence import pulse_echo_evidence, reached_share
from weldlens.inspection.measure.echo import clipped
from weldlens.inspection.sensitivity import check_sensitivity
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.physics.liveness import faded_columns, has_steady_band, is_only_noise
from weldlens.physics.section import Ray, outside_weld_mm

LOST_SHARE = 0.25
"""A fall of 12 dB in what every position should return."""
_MOST_CLIPPED = 0.15


def check_pulse_echo(
    scan: Scan, layout: FilmLayout | None, validity: Validity, limits: ValidityLimits
) -> None:
    """Judge the coupling and the gain, and whether these are echoes from as far as the weld."""
    validity.evidence += pulse_echo_evidence(scan)
    validity.gaps += _ringing(scan)
    judge_echoes(scan, faded_columns(scan), slice(0, scan.shape[0]), validity, limits)
    check_sensitivity(scan, validity)
    if reached_share(scan) == 0:
        validity.reasons.append("The range does not reach the weld.")
    if not validity.reasons and has_steady_band(scan):
        validity.reasons.append(
            "It is the same all along its length. Did the probe move, and is it a pulse-echo scan?"
        )


def judge_echoes(
    scan: Scan, is_lost: np.ndarray, zone: slice, validity: Validity, limits: ValidityLimits
) -> None:
    """`is_lost` marks the columns with no coupling, and `zone` is the rows that must not clip."""
    valid = scan.valid_columns
    is_lost = is_lost & valid
    validity.gaps += [
        Gap((start, 0, stop, scan.shape[0]), "lost coupling") for start, stop in runs(is_lost)
    ]
    saturated = clipped(scan, scan.data[zone].compress(valid, axis=1))
    saturated_share = float(saturated.mean()) if saturated.size else 0.0
    quality: Quality = "clear"
    if saturated_share > _MOST_CLIPPED / 3:
        quality = "over-exposed"
    elif is_lost.any():
        quality = "under-exposed"
    validity.figures = ValidityFigures(
        missing_share=round(1 - float(valid.mean()), 3),
        lost_coupling_share=round(float(is_lost.mean()), 3),
        saturated_share=round(saturated_share, 4),
        quality=quality,
    )
    if saturated_share > _MOST_CLIPPED:
        validity.reasons.append(
            f"Saturated: {saturated_share:.0%} of the samples are clipped. Lower the gain."
        )
    if is_only_noise(scan):
        validity.reasons.append("It holds nothing but noise. Was the probe coupled to the part?")
    usable, length_mm = valid & ~is_lost, None
    if scan.columns and not scan.beam.crosses_weld:
        length_mm = int(usable.sum()) * scan.columns.step
    validity.record_usable(float(usable.mean()), length_mm, limits)


def _ringing(scan: Scan) -> list[Gap]:
    """Echoes within it are put down to the wedge, so it is uninspected unless it lies outside the weld."""
    ray = Ray.of(scan)
    if ray is None or not (scan.rows and scan.beam.velocity_mm_us):
        return []
    path = ray.ringing_mm
    rows = min(
        round((2 * path / scan.beam.velocity_mm_us - scan.rows.start) / scan.rows.step),
        scan.shape[0],
    )
    if rows <= 0 or (ray.knows_weld_shape and outside_weld_mm(ray, path) < 0):
        return []
    return [
        Gap(
            (0, 0, scan.shape[1], rows),
            "dead zone under the probe",
            dead_zone=True,
            depth_mm=(0, ray.depth(path)[0]),
        )
    ]
