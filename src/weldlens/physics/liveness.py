"""Signs that a scan was recorded while a probe moved over a part, which need no sound stretch to compare with."""

import cv2
import numpy as np

from weldlens.core.masks import runs
from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import envelope, usual_trace

_FADED_SHARE = 0.35
"""A fall of 9 dB. The grain and the beads of a coupled scan never fall that far together."""
_LOW_SHARE, _USUAL_LIKENESS = 0.6, 0.35
"""The instrument's own noise may keep an uncoupled A-scan this high, where a coupled one can be as low.
But noise is unlike its neighbours, where the A-scans of a part are at least this alike."""
_FINGERPRINT_SAMPLES = 48
_FAR_POSITIONS = 6
_WINDOW_POSITIONS = 15
_MOVING = 1.25
"""The change over `_FAR_POSITIONS`, over that from one position to the next, in power. It is 1 for
electronic noise, and 4 or more in the example files whose probe moved."""
_ECHO_OVER_NOISE = 2
_STEADY_SPREADS = 8
_LONGEST_ECHO_SHARE = 0.12
"""Of the range. A pulse is far shorter; the band of a radiograph's bead is longer."""


def longest_repeat(data: np.ndarray) -> int:
    """The most columns in a row that are each a copy of an earlier column. Flat columns do not count."""
    some = data[:: len(data) // _FINGERPRINT_SAMPLES + 1].astype(np.float64)
    fingerprints = np.sin(np.arange(1, len(some) + 1))[:, None] * some
    is_copy = np.ones(data.shape[1], bool)
    is_copy[np.unique(fingerprints.sum(axis=0), return_index=True)[1]] = False
    has_detail = np.count_nonzero(np.diff(some, axis=0), axis=0) > len(some) // 4
    return max((stop - start for start, stop in runs(is_copy & has_detail)), default=0)


@per_scan
def moving_positions(scan: Scan) -> np.ndarray:
    """For each column with data, whether the A-scans near it change as they do over a part.

    A part's echoes and grain fade in and out over the width of the beam. In air, or with a probe that
    stands still, only electronic noise changes, and it changes as much in one step as in several.
    """
    level = envelope(scan)[:: scan.shape[0] // 256 + 1]
    if scan.valid is not None:
        level = level[:, scan.valid]
    count = level.shape[1]
    if count < 2 * _FAR_POSITIONS:
        return np.ones(count, bool)
    changes = []
    for lag in (1, _FAR_POSITIONS):
        steps = level[:, lag:] - level[:, :-lag]
        power = np.pad(np.einsum("ij,ij->j", steps, steps), (lag // 2, lag - lag // 2), "edge")
        changes.append(cv2.blur(power[None].astype(np.float64), (_WINDOW_POSITIONS, 1))[0])
    near, far = changes
    return far > _MOVING * near + 1e-9 * far.max()


def is_only_noise(scan: Scan) -> bool:
    """Whether no echo stands out after the wedge's ringing, and nothing changes along the scan."""
    if moving_positions(scan).any():
        return False
    usual = usual_trace(envelope(scan)[scan.shape[0] // 6 :], scan.valid_columns)
    return bool(usual.max() <= _ECHO_OVER_NOISE * np.median(usual))


def has_steady_band(scan: Scan) -> bool:
    """Whether a broad band of rows keeps one level along the scan, as in a picture and in no A-scan."""
    rows = scan.shape[0]
    # A wedge's ringing is steady too, so the start of the range is left out.
    level = envelope(scan)[rows // 6 :: rows // 256 + 1]
    usual = usual_trace(level, scan.valid_columns)
    spread = 1.48 * usual_trace(np.abs(level - usual[:, None]), scan.valid_columns)
    steady = runs(usual > _STEADY_SPREADS * spread)
    return any(stop - start > _LONGEST_ECHO_SHARE * len(level) for start, stop in steady)


@per_scan
def faded_columns(scan: Scan) -> np.ndarray:
    """The columns where the grain and the weld's own echoes fade together. The wedge's noise does not."""
    rows, columns = scan.shape
    level = envelope(scan)[rows // 6 :]
    mean, median = (
        strength / (np.percentile(strength[scan.valid_columns], 85) or 1)
        for strength in (level.mean(axis=0), np.median(level[:: rows // 512 + 1], axis=0))
    )
    if not median.any():
        return np.zeros(columns, bool)
    share = np.maximum(mean, median)
    is_faded, is_low = share < _FADED_SHARE, share < _LOW_SHARE
    if (is_low & ~is_faded).any():
        likeness = _likeness(level[:: rows // 512 + 1])
        if (usual := np.median(likeness[scan.valid_columns])) > _USUAL_LIKENESS:
            is_faded |= is_low & (likeness < usual / 3)
    return is_faded


def _likeness(level: np.ndarray) -> np.ndarray:
    """Each column's correlation with the more alike of its neighbours."""
    centred = level - level.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + np.float32(1e-12)
    with_next = np.einsum("ij,ij->j", centred[:, 1:], centred[:, :-1])
    return np.maximum(np.r_[with_next, 0], np.r_[0, with_next])
