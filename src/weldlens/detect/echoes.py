"""The threshold detector for pulse-echo: the envelope against noise."""

import cv2
import numpy as np

from weldlens.core.indication import Findings, Indication
from weldlens.core.scan import Scan
from weldlens.detect.regions import components, score_of
from weldlens.physics.ascan import envelope, pulse_samples, usual_trace

# Thresholds are multiples of the median envelope; Rayleigh noise passes 4.5 once in a million.
_PULSE_ECHO_THRESHOLD = 4.5
_CANDIDATE_SHARE = 0.75
_SWELL = 2.5
"""A steady echo that grows by this factor, 8 dB, has a flaw in it."""
_OWN_PEAK = 1.25
"""A steady echo is one of its own if it rises by this factor from the valley beside it."""


def find_pulse_echo(scan: Scan) -> Findings:
    """Echoes that stand above their own time's background, and those that run the whole length."""
    valid = scan.valid_columns
    level = envelope(scan)
    pulse = pulse_samples(scan)
    level = cv2.blur(level, (1, max(1, round(pulse / 3))))
    usual = usual_trace(level, valid)
    # Grain noise is stronger in the weld than in the plate, so each time has its own level.
    reach = round(4 * pulse)
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(usual, reach, "reflect"), 2 * reach + 1
    )
    noise = np.percentile(around, 35, axis=1)[:, None].clip(min=0.005 * level.max() or 1)
    # An echo of the weld's shape wanders in time, so its neighbours share its level.
    nearby = cv2.dilate(usual[:, None], np.ones((round(pulse) | 1, 1), np.uint8))
    limit = np.maximum(_PULSE_ECHO_THRESHOLD * noise, _SWELL * nearby)
    ratio = np.divide(level, limit.astype(np.float32), out=level)
    found = echo_regions(ratio, "echo", join=(round(pulse), 3), min_area=pulse)
    return Findings(found + _steady(usual / (_PULSE_ECHO_THRESHOLD * noise[:, 0]), scan.shape[1]))


def _steady(ratio: np.ndarray, columns: int) -> list[Indication]:
    """One for each peak of the usual A-scan, so that a root echo cannot hide a flaw just before it."""
    found, free = [], ratio > _CANDIDATE_SHARE
    while free.any():
        peak = int((ratio * free).argmax())
        ends = []
        for way in (-1, 1):
            row = lowest = peak
            while 0 <= row + way < len(ratio) and free[row + way]:
                row += way
                if ratio[row] <= ratio[lowest]:
                    lowest = row
                elif ratio[row] > _OWN_PEAK * ratio[lowest]:
                    row = lowest
                    break
            ends.append(row)
        free[ends[0] : ends[1] + 1] = False
        mask = np.ones((ends[1] + 1 - ends[0], columns), bool)
        found.append(Indication("continuous", score_of(float(ratio[peak])), 0, ends[0], mask))
    return found


def echo_regions(
    ratio: np.ndarray, name: str, *, join: tuple[int, int], min_area: float = 0
) -> list[Indication]:
    """Regions of a map in which 1 is the threshold. Pieces within `join` rows and columns are one."""
    above = (ratio > _CANDIDATE_SHARE).view(np.uint8)
    rows, columns = (size | 1 for size in join)
    padded, kernel = (
        np.pad(above, ((rows, rows), (columns, columns))),
        np.ones((rows, columns), np.uint8),
    )
    joined = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[rows:-rows, columns:-columns]
    found = []
    for x, y, mask in components(joined):
        values = ratio[y : y + mask.shape[0], x : x + mask.shape[1]][mask]
        if len(values) >= min_area:
            found.append(Indication(name, score_of(float(values.max())), x, y, mask))
    return found
