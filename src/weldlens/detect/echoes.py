"""The threshold detector for pulse-echo: the envelope against noise."""

import cv2
import numpy as np

from weldlens.core.indication import Findings, Indication
from weldlens.core.scan import Scan
from weldlens.detect.regions import components, score_of
from weldlens.physics.ascan import envelope, pulse_samples, usual_trace

ECHO, STEADY_ECHO = "echo", "continuous"
"""The classes that it gives."""
# Thresholds are multiples of the median envelope; Rayleigh noise passes 4.5 once in a million.
_PULSE_ECHO_THRESHOLD = 4.5
_SURE = 5.0
"""Noise passes this 25 times less often. It is the threshold where that loses no echo that counts."""
_INVESTIGATED_DB = -14
"""20 % of the reference, above which codes such as ASME's have an echo investigated."""
_CANDIDATE_SHARE = 0.75
_SWELL = 2.5
"""A steady echo that grows by this factor, 8 dB, has a flaw in it."""
_SAMPLED_COLUMNS = 256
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
    nearby = _steady_level(level, usual, valid, pulse, _PULSE_ECHO_THRESHOLD * noise)
    clear_of_noise = np.clip(_unrecorded_level(scan), _PULSE_ECHO_THRESHOLD * noise, _SURE * noise)
    limit = np.maximum(clear_of_noise, _SWELL * nearby)
    ratio = np.divide(level, limit.astype(np.float32), out=level)
    found = echo_regions(ratio, ECHO, join=(round(pulse), 3), min_area=pulse)
    return Findings(found + _steady(usual / (_PULSE_ECHO_THRESHOLD * noise[:, 0]), scan.shape[1]))


def _steady_level(
    level: np.ndarray, usual: np.ndarray, valid: np.ndarray, pulse: float, threshold: np.ndarray
) -> np.ndarray:
    """For each row, the level of whatever runs along the scan within half a pulse of it."""
    within_pulse = np.ones((round(pulse) | 1, 1), np.uint8)
    nearby = cv2.dilate(usual[:, None], within_pulse)
    # A bead's echo wanders in time, so its usual peak is higher than any one row's usual level.
    some = level.take(np.flatnonzero(valid)[:: int(valid.sum()) // _SAMPLED_COLUMNS + 1], axis=1)
    peaks = np.median(cv2.dilate(some, within_pulse), axis=1)[:, None]
    return np.where(nearby > _CANDIDATE_SHARE * threshold, peaks, nearby)


def _unrecorded_level(scan: Scan) -> float:
    """In counts, a level under which no echo need be recorded; 0 unless a reference holds at every path."""
    beam = scan.beam
    if not (beam.reference_percent and scan.amplitude and (beam.has_tcg or beam.dac)):
        return 0.0
    lowest_percent = min((height for _, height in beam.dac), default=beam.reference_percent)
    level_db = min(_INVESTIGATED_DB, beam.recording_db or 0)
    return lowest_percent * 10 ** (level_db / 20) / scan.amplitude.percent_per_count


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
        found.append(Indication(STEADY_ECHO, score_of(float(ratio[peak])), 0, ends[0], mask))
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
