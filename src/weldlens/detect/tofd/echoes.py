"""What needs no learning in a TOFD scan: its landmarks, and strong echoes between them."""

import cv2
import numpy as np

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.echoes import echo_regions
from weldlens.detect.regions import score_of
from weldlens.physics.landmarks import find_landmarks
from weldlens.physics.tofd import LOWER_DEAD_CYCLES, UPPER_DEAD_CYCLES, diffracted, held

_OVER_NOISE = 9
"""Of the median envelope: twice what Rayleigh noise passes once in a million."""
_OF_LATERAL_WAVE = 0.4
"""In a very quiet scan, a speck or a landmark's ringing is far above the noise too."""


def missing_landmark(scan: Scan) -> str | None:
    """Why a search between the lateral wave and the back wall would not cover the wall."""
    marks = find_landmarks(scan)
    if marks is None:
        return "No lateral wave was found. Is this a coupled TOFD scan?"
    if marks.back_wall is None:
        return "No back wall was found, so the wall's depth range is unknown."
    dead_rows = (UPPER_DEAD_CYCLES + LOWER_DEAD_CYCLES) * marks.period
    if marks.back_wall.row - marks.lateral.row <= dead_rows:
        return "The lateral wave and the back wall leave no room between them."
    return None


def plain_echoes(scan: Scan) -> list[Indication]:
    """Those outside the dead zones that stand far above the noise, whatever they look like."""
    if (marks := find_landmarks(scan)) is None:
        return []
    period, lateral = marks.period, held(marks.lateral, marks)
    rows = np.arange(scan.shape[0], dtype=np.float32)[:, None]
    inside = (rows > lateral.row + lateral.lag + UPPER_DEAD_CYCLES * period) & scan.valid_columns
    if marks.back_wall:
        wall = held(marks.back_wall, marks)
        inside &= rows < wall.row + wall.lag - LOWER_DEAD_CYCLES * period
    if not inside.any():
        return []
    rest, leaks = diffracted(scan)
    level = cv2.blur(np.abs(rest).astype(np.float32), (3, 1))
    least = max(
        _OVER_NOISE * float(np.median(level[inside])),
        _OF_LATERAL_WAVE * float(np.median(np.abs(marks.wave[round(lateral.row)]))),
    )
    ratio = level / np.hypot(least, _OVER_NOISE * leaks) * inside
    found = echo_regions(ratio, "diffraction", join=(round(1.5 * period), 9), min_area=2 * period)
    return [echo for echo in found if echo.score >= score_of(1)]
