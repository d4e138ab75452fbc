"""Whether a scan can be trusted to show a flaw, and which lengths of weld it does not show."""

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Gap
from weldlens.core.masks import runs
from weldlens.core.scan import Scan
from weldlens.inspection.demands import Demands, Validity
from weldlens.inspection.film_validity import check_film
from weldlens.inspection.geometry import RINGING_WAVELENGTHS
from weldlens.inspection.measure.echo import clipped
from weldlens.physics import tofd
from weldlens.physics.ascan import envelope
from weldlens.physics.section import Ray, outside_weld_mm

_LOST = 0.25
"""A fall of 12 dB in what every position should return."""
_MOST_CLIPPED = 0.15


def check_validity(
    scan: Scan, gaps: list[Gap], demands: Demands, layout: FilmLayout | None
) -> Validity:
    """`gaps` are those that the file and the detector gave; the result's include them.

    `layout` is that of a radiograph, and None for ultrasound.
    """
    validity = Validity(gaps=list(gaps))
    share, length_mm = (
        check_film(scan, layout, validity, demands) if layout else _ultrasound(scan, validity)
    )
    validity.figures |= {
        "usable_share": round(share, 3),
        "usable_length_mm": length_mm and round(length_mm, 1),
    }
    if 1 - share - validity.partly_hidden > demands.most_uninspected:
        causes = ", ".join(sorted({gap.reason for gap in validity.gaps if not gap.dead_zone}))
        validity.reasons.append(f"Only {share:.0%} of the weld's length is usable ({causes}).")
    return validity


def _ultrasound(scan: Scan, validity: Validity) -> tuple[float, float | None]:
    (rows, columns), valid = scan.shape, scan.valid_columns
    marks = tofd.find_landmarks(scan) if scan.modality == "tofd" else None
    if marks:
        gains = [
            echo.gain / np.percentile(echo.gain[valid], 85)
            for echo in (marks.lateral, marks.back_wall)
            if echo
        ]
        zone = slice(
            round(marks.lateral.row),
            round(marks.back_wall.row - marks.period) if marks.back_wall else rows,
        )
        validity.gaps += _tofd_dead_zones(scan, marks)
    else:
        # The grain and the weld's own echoes fade together. The wedge's noise does not.
        level, zone = envelope(scan)[rows // 6 :], slice(0, rows)
        gains = [
            k / (np.percentile(k[valid], 85) or 1)
            for k in (level.mean(axis=0), np.median(level[:: rows // 512 + 1], axis=0))
        ]
        gains = gains if gains[1].any() else [np.ones(columns)]
        validity.gaps += _ringing(scan)
    lost = (np.max(gains, axis=0) < (_LOST if marks else 1.4 * _LOST)) & valid
    validity.gaps += [Gap((a, 0, b, rows), "lost coupling") for a, b in runs(lost)]
    saturated = clipped(scan.data[zone].compress(valid, axis=1))
    share = float(saturated.mean()) if saturated.size else 0.0
    validity.figures |= {
        "missing_share": round(1 - float(valid.mean()), 3),
        "lost_coupling_share": round(float(lost.mean()), 3),
        "saturated_share": round(share, 4),
        "quality": "over-exposed"
        if share > _MOST_CLIPPED / 3
        else "under-exposed"
        if lost.any()
        else "clear",
    }
    if share > _MOST_CLIPPED:
        validity.reasons.append(
            f"Saturated: {share:.0%} of the samples are clipped. Lower the gain."
        )
    usable = valid & ~lost
    has_length = scan.columns is not None and not scan.beam.crosses_weld
    return float(usable.mean()), int(
        usable.sum()
    ) * scan.columns.step if scan.columns and has_length else None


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
    placed = scan.bevel and ray.thickness_mm and ray.exit_mm is not None
    if rows <= 0 or (placed and scan.bevel and outside_weld_mm(ray, scan.bevel, path) < 0):
        return []
    return [
        Gap(
            (0, 0, scan.shape[1], rows),
            "dead zone under the probe",
            dead_zone=True,
            depth_mm=(0, ray.depth(path)[0]),
        )
    ]
