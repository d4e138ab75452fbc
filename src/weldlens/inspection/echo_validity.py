"""Whether an ultrasonic scan can be trusted to show a flaw, and which lengths of weld it does not show."""

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Gap
from weldlens.core.masks import runs
from weldlens.core.results import Quality, ValidityFigures
from weldlens.core.scan import Scan
from weldlens.inspection.echo_evidence import pulse_echo_evidence, reached_share, tofd_evidence
from weldlens.inspection.geometry import RINGING_WAVELENGTHS
from weldlens.inspection.measure.echo import clipped
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.physics import tofd
from weldlens.physics.ascan import envelope
from weldlens.physics.liveness import has_steady_band, is_only_noise
from weldlens.physics.section import Ray, outside_weld_mm

_LOST = 0.25
"""A fall of 12 dB in what every position should return."""
_MOST_CLIPPED = 0.15
_FEWEST_CYCLES = 6.5
"""A TOFD range holds two pulses and the time between them. A picture's shading has fewer swings."""


def check_tofd(
    scan: Scan, layout: FilmLayout | None, validity: Validity, limits: ValidityLimits
) -> None:
    """Coupling is judged by the lateral wave and the back wall, where they show."""
    marks = tofd.find_landmarks(scan)
    validity.evidence += tofd_evidence(scan)
    if marks is None:
        _judge(scan, _faded(scan), slice(0, scan.shape[0]), validity, limits)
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
    is_lost = np.max(gains, axis=0) < _LOST
    _judge(scan, is_lost, slice(round(marks.lateral.row), last_row), validity, limits)


def check_pulse_echo(
    scan: Scan, layout: FilmLayout | None, validity: Validity, limits: ValidityLimits
) -> None:
    """Judge the coupling and the gain, and whether these are echoes from as far as the weld."""
    validity.evidence += pulse_echo_evidence(scan)
    validity.gaps += _ringing(scan)
    _judge(scan, _faded(scan), slice(0, scan.shape[0]), validity, limits)
    if reached_share(scan) == 0:
        validity.reasons.append("The range does not reach the weld.")
    if not validity.reasons and has_steady_band(scan):
        validity.reasons.append("It shows an even band, and no echoes. Is it a pulse-echo scan?")


def _faded(scan: Scan) -> np.ndarray:
    """The columns where the grain and the weld's own echoes fade together. The wedge's noise does not."""
    rows, columns = scan.shape
    level = envelope(scan)[rows // 6 :]
    mean, median = (
        strength / (np.percentile(strength[scan.valid_columns], 85) or 1)
        for strength in (level.mean(axis=0), np.median(level[:: rows // 512 + 1], axis=0))
    )
    return np.maximum(mean, median) < 1.4 * _LOST if median.any() else np.zeros(columns, bool)


def _judge(
    scan: Scan, is_lost: np.ndarray, zone: slice, validity: Validity, limits: ValidityLimits
) -> None:
    """`is_lost` marks the columns with no coupling, and `zone` is the rows that must not clip."""
    valid = scan.valid_columns
    is_lost = is_lost & valid
    validity.gaps += [
        Gap((start, 0, stop, scan.shape[0]), "lost coupling") for start, stop in runs(is_lost)
    ]
    saturated = clipped(scan.data[zone].compress(valid, axis=1))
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


def _tofd_dead_zones(scan: Scan, marks: tofd.Landmarks) -> list[Gap]:
    calibration, lateral, wall = tofd.calibrate(scan), marks.lateral.row, marks.back_wall
    zones = {
        "dead zone under the lateral wave": (
            lateral,
            lateral + tofd.UPPER_DEAD_CYCLES * marks.period,
        )
    }
    if wall:
        zones["dead zone above the back wall"] = (
            wall.row - tofd.LOWER_DEAD_CYCLES * marks.period,
            wall.row,
        )
    return [
        Gap(
            (0, round(first), scan.shape[1], round(last)),
            reason,
            dead_zone=True,
            depth_mm=(calibration.depth_mm(first), calibration.depth_mm(last))
            if calibration
            else None,
        )
        for reason, (first, last) in zones.items()
    ]


def _ringing(scan: Scan) -> list[Gap]:
    """Echoes within it are put down to the wedge, so it is uninspected unless it lies outside the weld."""
    ray = Ray.of(scan)
    if ray is None or not (scan.rows and scan.beam.velocity_mm_us):
        return []
    path = RINGING_WAVELENGTHS * ray.wavelength_mm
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
