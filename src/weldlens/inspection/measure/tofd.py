"""Depth, height and length in a calibrated TOFD scan. The flaw is taken to lie midway between the probes."""

from dataclasses import replace

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.tofd.threshold import diffracted
from weldlens.inspection.measure.echo import measure_echo, with_amplitude, with_length
from weldlens.physics.ascan import median_trace, shift_columns
from weldlens.physics.tips import fit_tips, focused
from weldlens.physics.tofd import Calibration, Landmarks, calibrate

_CORE = 0.7
_APEX_MM = 2.0
_PLAIN_SHADOW = 0.25
"""Of the back wall's echo. Coupling and the surface change it by less."""
_NEIGHBOURHOOD = 150
"""How many columns on each side show what sound metal looks like."""


def measure_tofd(scan: Scan, layout: FilmLayout | None, found: Indication) -> Indication:
    calibration = calibrate(scan)
    if calibration is None or not found.outlined:
        return measure_echo(scan, layout, found)
    marks, (rows, columns), valid = calibration.marks, found.window, scan.valid_columns
    near = slice(
        max(columns.start - _NEIGHBOURHOOD, 0), min(columns.stop + _NEIGHBOURHOOD, scan.shape[1])
    )
    echoes = diffracted(scan)[0]
    level = np.abs(echoes[rows, columns]) * found.mask * valid[columns]
    along = np.zeros(scan.shape[1], np.float32)
    if marks.back_wall and rows.start < marks.lateral.row:
        along[near] = _lateral_change(marks, valid, near)
    else:
        along[near] = _strength(scan, calibration, echoes, rows, near)
    sized = with_amplitude(scan, with_length(scan, found, along, along[columns]))
    if not level.any() or (marks.back_wall and rows.start > marks.back_wall.row):
        return (
            sized.noted("It comes after the back wall, so it has no depth.")
            if level.any()
            else sized
        )
    core = columns.start + _core(scan, level)
    around = np.setdiff1d(
        near.start + np.flatnonzero(valid[near]), np.arange(columns.start, columns.stop)
    )
    tips = fit_tips(marks, rows, core, around if len(around) > 4 else np.flatnonzero(valid))
    if tips.upper is not None and rows.start < marks.lateral.row:
        return sized.noted("The lateral wave is disturbed, but no tip could be timed.")
    top = 0.0 if tips.upper is None else calibration.depth_mm(tips.upper)
    bottom = calibration.wall_mm if tips.lower is None else calibration.depth_mm(tips.lower)
    assert bottom is not None
    sized = replace(sized, depth_mm=top, top_mm=top, height_mm=max(bottom - top, 0))
    if tips.upper is None or tips.lower is None:
        return sized.noted(
            f"Open to the {'scanned surface' if tips.upper is None else 'back wall'}."
        )
    shadow = _shadow(marks, core, around)
    if shadow > _PLAIN_SHADOW and bottom - top < shadow / 2 * (calibration.wall_mm or 0):
        return replace(sized, top_mm=None, height_mm=None).noted(
            "It shades the back wall more than its tips explain. Another tip may be in a dead zone."
        )
    if tips.lower - tips.upper < marks.period:
        most = calibration.depth_mm(tips.upper + marks.period) - top
        return sized.noted(f"Its tips overlap; the height is a fit, and under {most:.1f} mm.")
    return sized


def _shadow(marks: Landmarks, core: np.ndarray, around: np.ndarray) -> float:
    """The share of the back wall's echo that is lost. A flaw takes about its own share of the wall."""
    if marks.back_wall is None or not len(around):
        return 0.0
    under, beside = (float(np.median(marks.back_wall.gain[own])) for own in (core, around))
    return 1 - under / (beside or 1)


def _strength(
    scan: Scan, calibration: Calibration, echoes: np.ndarray, rows: slice, near: slice
) -> np.ndarray:
    if scan.columns is None or scan.beam.crosses_weld:
        return np.abs(echoes[rows, near]).max(axis=0)
    marks = calibration.marks
    margin = round(3 * marks.period)
    top = max(rows.start - margin, 0)
    straight = shift_columns(echoes[top : rows.stop + margin, near], marks.couplant_lag[near])
    sharp = focused(calibration, straight, (rows.start + rows.stop) / 2, scan.columns.step)
    return sharp[rows.start - top : rows.stop - top].max(axis=0)


def _lateral_change(marks: Landmarks, valid: np.ndarray, near: slice) -> np.ndarray:
    """How far the lateral wave is from its usual size and time, with the back wall as the clock."""
    assert marks.back_wall is not None
    late = (marks.lateral.lag - marks.back_wall.lag)[near] / marks.period
    wave = marks.lateral.gain[near] * np.exp(2j * np.pi * late.clip(-0.5, 0.5))
    usual = median_trace(wave[None, valid[near]])
    return np.abs(wave - usual) * valid[near]


def _core(scan: Scan, level: np.ndarray) -> np.ndarray:
    """The strongest columns; across the weld, those at the arc's apex, nearest the probes' midline."""
    strength = level.max(axis=0)
    if not scan.beam.crosses_weld:
        return np.flatnonzero(strength >= _CORE * strength.max())
    seen = np.flatnonzero(strength >= 0.5 * strength.max())
    arrival = np.arange(len(level)) @ level[:, seen] ** 2 / (level[:, seen] ** 2).sum(axis=0)
    apex = np.median(seen[arrival <= np.percentile(arrival, 30)])
    reach = _APEX_MM / scan.columns.step if scan.columns else 2
    return seen[np.abs(seen - apex) <= max(reach, np.abs(seen - apex).min())]


def join_tips(scan: Scan, found: list[Indication]) -> list[Indication]:
    """Echoes that start and end together, one above the other, are the two tips of one flaw."""
    calibration = calibrate(scan)
    if calibration is None or calibration.marks.back_wall is None:
        return found
    # However far apart they are: as two small flaws, a crack through the wall would pass.
    gap_rows = calibration.marks.back_wall.row - calibration.marks.lateral.row
    joined: list[Indication] = []
    for one in sorted(found, key=lambda call: -call.score):
        index = next(
            (place for place, kept in enumerate(joined) if _stacked(kept, one, gap_rows)), None
        )
        if index is None:
            joined.append(one)
            continue
        other = joined[index]
        x, y = min(one.x, other.x), min(one.y, other.y)
        mask = np.zeros(
            (max(one.box[3], other.box[3]) - y, max(one.box[2], other.box[2]) - x), bool
        )
        for part in (one, other):
            mask[part.y - y :, part.x - x :][: len(part.mask), : part.mask.shape[1]] |= part.mask
        joined[index] = replace(other, x=x, y=y, mask=mask)
    return joined


def _stacked(first: Indication, second: Indication, gap_rows: float) -> bool:
    (left, top, right, bottom), (x0, y0, x1, y1) = first.box, second.box
    shared = min(right, x1) - max(left, x0)
    alike = shared >= 0.8 * min(right - left, x1 - x0) and shared >= 0.4 * max(
        right - left, x1 - x0
    )
    return alike and first.outlined and second.outlined and max(top - y1, y0 - bottom) < gap_rows
