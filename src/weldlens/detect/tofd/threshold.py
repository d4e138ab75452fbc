"""The threshold detector for TOFD: diffracted echoes against noise."""

import cv2
import numpy as np

from weldlens.core.indication import Findings, box_gap
from weldlens.core.scan import Scan, per_scan
from weldlens.detect.echoes import echo_regions
from weldlens.physics.ascan import median_trace, shift_columns
from weldlens.physics.tofd import (
    LOWER_DEAD_CYCLES,
    UPPER_DEAD_CYCLES,
    Echo,
    Landmarks,
    find_landmarks,
)

_TOFD_THRESHOLD = 4.5
"""A multiple of the median envelope, which Rayleigh noise passes once in a million."""
_LATERAL_DELAY_CYCLES = 0.2


def find_tofd(scan: Scan) -> Findings:
    """Diffracted signals between the lateral wave and the back wall, and lateral wave delays."""
    marks = find_landmarks(scan)
    if marks is None:
        return Findings(unassessed="No lateral wave was found. Is this a coupled TOFD scan?")
    valid, period = scan.valid_columns, marks.period
    rows = np.arange(scan.shape[0], dtype=np.float32)[:, None]
    lateral, wall = _held(marks.lateral, marks), marks.back_wall and _held(marks.back_wall, marks)
    top = lateral.row + lateral.lag
    bottom = np.full_like(top, len(rows) + period) if wall is None else wall.row + wall.lag
    inside = (
        (rows > top + UPPER_DEAD_CYCLES * period)
        & (rows < bottom - LOWER_DEAD_CYCLES * period)
        & valid
    )
    if not inside.any():
        return Findings(unassessed="The lateral wave and the back wall leave no room between them.")

    rest, leaks = diffracted(scan)
    level = cv2.blur(np.abs(rest).astype(np.float32), (3, 1))
    noise = max(float(np.median(level[inside])), 0.002 * float(np.abs(marks.wave).max()))
    ratio = level / np.hypot(noise, leaks) * inside / _TOFD_THRESHOLD
    found = echo_regions(ratio, "diffraction", join=(round(1.5 * period), 9), min_area=2 * period)
    ratio[:] = 0
    ratio[max(round(lateral.row - period), 0) : round(lateral.row + period)] = _lateral_delay(
        marks, valid
    )
    delays = echo_regions(ratio, "near-surface", join=(1, 9), min_area=6 * period)
    # Where a tip's echo shows just below, it is the same flaw, and gives its depth.
    calls = [echo for echo in found if echo.score >= 0.5]
    found += [
        delay
        for delay in delays
        if all(box_gap(delay.box, call.box) > period / 2 for call in calls)
    ]
    missing = "No back wall was found, so the wall's depth range is unknown."
    return Findings(found, missing if wall is None else None)


@per_scan
def diffracted(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """The analytic signal less the lateral wave and back wall, and how much of those may be left."""
    marks = find_landmarks(scan)
    assert marks is not None
    rest, leaks = marks.wave, np.zeros(scan.shape, np.float32)
    for echo in filter(None, (marks.lateral, marks.back_wall)):
        usual = _usual_echo(marks, _held(echo, marks), scan.valid_columns)
        rest = rest - usual
        leaks += 0.08 * np.abs(usual)
    return rest, leaks


def _held(echo: Echo, marks: Landmarks) -> Echo:
    """Where a flaw's echo is the stronger, following the landmark jumps onto it: hold it back."""
    jumped = np.abs(echo.lag - marks.couplant_lag) > 0.5 * marks.period
    return Echo(
        echo.row, np.where(jumped, marks.couplant_lag, echo.lag), np.where(jumped, 1, echo.gain)
    )


def _usual_echo(marks: Landmarks, echo: Echo, valid: np.ndarray) -> np.ndarray:
    """The echo as most columns have it, put back at each column's own time and size.

    It fades out within two cycles, so that a flaw running the whole length is not removed too.
    """
    straight = shift_columns(marks.wave, echo.lag)[:, valid]
    pulse = median_trace(straight)
    cycles = np.abs(np.arange(len(pulse)) - echo.row) / marks.period
    pulse *= np.clip((2.0 - cycles) / 0.7, 0, 1)
    spread = np.broadcast_to(pulse[:, None].astype(np.complex64), marks.wave.shape)
    return shift_columns(spread, -echo.lag) * echo.gain.clip(0.5, 1.5)


def _lateral_delay(marks: Landmarks, valid: np.ndarray) -> np.ndarray:
    """Over its threshold. A flaw open to the surface delays that wave alone; couplant delays both."""
    lateral, period = marks.lateral, marks.period
    delay = lateral.lag - _early_level(lateral.lag, valid)
    if marks.back_wall is not None:
        apart = lateral.lag - marks.back_wall.lag
        # A root flaw delays the back wall, and must not make the rest of the scan look late.
        cut = valid & (marks.back_wall.gain < 0.85 * np.median(marks.back_wall.gain[valid]))
        whole = valid & (cv2.dilate(cut[None].view(np.uint8), np.ones((1, 13), np.uint8))[0] == 0)
        delay = np.minimum(delay, apart - _early_level(apart, whole if whole.any() else valid))
    return cv2.blur((delay * valid / period / _LATERAL_DELAY_CYCLES)[None], (5, 1))


def _early_level(lag: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The undelayed arrival nearby: an opening, which follows slow drift but not a flaw."""
    filled = np.interp(np.arange(len(lag)), np.flatnonzero(valid), lag[valid]).astype(np.float32)
    smooth = cv2.blur(filled[None], (9, 1))
    return cv2.morphologyEx(smooth, cv2.MORPH_OPEN, np.ones((1, 201), np.uint8))[0]
