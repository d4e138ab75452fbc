"""Depth, height and length in a calibrated TOFD scan. The flaw is taken to lie midway between the probes."""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Indication, box_gap
from weldlens.core.masks import filled_between
from weldlens.core.scan import Scan
from weldlens.inspection.measure.echo import measure_echo, with_amplitude, with_length
from weldlens.physics.ascan import median_trace, shift_columns
from weldlens.physics.landmarks import Landmarks, find_landmarks
from weldlens.physics.tips import fit_tips, focused
from weldlens.physics.tofd import Calibration, calibrate, diffracted, held

_CORE = 0.7
_APEX_MM = 2.0
_TOUCHING_PX = 2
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
    around = np.setdiff1d(
        near.start + np.flatnonzero(valid[near]), np.arange(columns.start, columns.stop)
    )
    sound = around if len(around) > 4 else np.flatnonzero(valid)
    along = np.zeros(scan.shape[1], np.float32)
    if marks.back_wall and rows.start < marks.lateral.row and found.name != "internal":
        change = _lateral_change(marks, near, sound)
        along[near] = np.sqrt((_sharpened(scan, calibration, change, rows) ** 2).mean(axis=0))
    else:
        straight = shift_columns(echoes[:, near], marks.couplant_lag[near])
        along[near] = _sharpened(scan, calibration, straight, rows).max(axis=0)
    sized = with_amplitude(scan, with_length(scan, found, along, along[columns]))
    if not level.any() or (marks.back_wall and rows.start > marks.back_wall.row):
        return (
            sized.noted("It comes after the back wall, so it has no depth.")
            if level.any()
            else sized
        )
    core = columns.start + _core(scan, level)
    tips = fit_tips(marks, rows, core, sound, seems_open=found.name == "near-surface")
    if tips.upper is not None and rows.start < marks.lateral.row and found.name != "internal":
        return sized.noted("The lateral wave is disturbed, but no tip could be timed.")
    top = 0.0 if tips.upper is None else calibration.depth_mm(tips.upper)
    bottom = calibration.wall_mm if tips.lower is None else calibration.depth_mm(tips.lower)
    assert bottom is not None
    if tips.upper is not None and top < 2 * calibration.pair.chord_depth_mm:
        return sized.noted(
            f"It lies within {top:.1f} mm of the surface. On this curved wall, its echo does not "
            "tell whether it is above or below the lateral wave's path."
        )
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


def _sharpened(
    scan: Scan, calibration: Calibration, straight: np.ndarray, rows: slice
) -> np.ndarray:
    """The envelope of straightened echoes in these rows, without their arcs where that can be done."""
    if scan.columns is None or scan.beam.crosses_weld:
        return np.abs(straight[rows])
    margin = round(3 * calibration.marks.period)
    top, middle = max(rows.start - margin, 0), (rows.start + rows.stop) / 2
    sharp = focused(calibration, straight[top : rows.stop + margin], middle, scan.columns.step)
    return sharp[rows.start - top : rows.stop - top]


def _lateral_change(marks: Landmarks, near: slice, sound: np.ndarray) -> np.ndarray:
    """How the signal differs from that of sound metal, with the back wall as clock and gain."""
    assert marks.back_wall is not None
    wall = held(marks.back_wall, marks)
    coupling = cv2.blur(wall.gain[None].astype(np.float32), (5, 1))[0].clip(0.5, 2)

    def levelled(columns: slice | np.ndarray) -> np.ndarray:
        return shift_columns(marks.wave[:, columns], wall.lag[columns]) / coupling[columns]

    own = levelled(near)
    return (own - median_trace(levelled(sound[:: len(sound) // 256 + 1]))[:, None]) * own.any(
        axis=0
    )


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
    """Echoes that start and end together, one above the other, are the two tips of one flaw.

    They are so however far apart they are: as two small flaws, a crack through the wall would pass.
    """
    marks = find_landmarks(scan)
    wall_row = marks.back_wall.row + marks.period if marks and marks.back_wall else scan.shape[0]
    joined: list[Indication] = []
    for one in sorted(found, key=lambda call: -call.score):
        for index, other in enumerate(joined):
            # An echo after the back wall is a mode conversion, and no tip.
            if max(one.y, other.y) < wall_row and (_are_stacked(one, other) or _touch(one, other)):
                joined[index] = _with_tip(other, one)
                break
        else:
            joined.append(one)
    return joined


def _are_stacked(first: Indication, second: Indication) -> bool:
    lengths = first.mask.shape[1], second.mask.shape[1]
    shared = min(first.box[2], second.box[2]) - max(first.x, second.x)
    is_alike = shared >= 0.7 * min(lengths) and shared >= 0.4 * max(lengths)
    return is_alike and first.outlined and second.outlined


def _touch(first: Indication, second: Indication) -> bool:
    """A tip's echo fades and returns along its length, which may break one outline in two."""
    return first.outlined and second.outlined and box_gap(first.box, second.box) <= _TOUCHING_PX


def _with_tip(flaw: Indication, tip: Indication) -> Indication:
    """Both echoes and the metal between them."""
    x, y = min(flaw.x, tip.x), min(flaw.y, tip.y)
    mask = np.zeros((max(flaw.box[3], tip.box[3]) - y, max(flaw.box[2], tip.box[2]) - x), bool)
    for part in (flaw, tip):
        mask[part.y - y :, part.x - x :][: len(part.mask), : part.mask.shape[1]] |= part.mask
    return replace(flaw, x=x, y=y, mask=filled_between(mask))
