"""Pulse-echo scans in which coarse grain passes the detector's threshold all over."""

import numpy as np

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.echoes import ECHO, STEADY_ECHO
from weldlens.detect.regions import score_of
from weldlens.inspection.validity import Validity
from weldlens.physics.ascan import pulse_samples

_STANDS_OUT = score_of(2.0)
"""6 dB over the threshold. In ML-NDT's austenitic weld, the grain reaches 4 dB over it."""
_KEPT_DB = -6
"""An echo this near a known reference level is listed, whatever surrounds it."""
_FEWEST_ECHOES = 8
_LEAST_SHARE_OF_LENGTH = 0.15
"""ML-NDT's frames have 10 to 19 such echoes, over 18 % of their length or more."""
_LEAST_SPREAD_PULSES = 2
"""Echoes at one sound path are a line of flaws, or a bead that comes and goes."""


def without_grain(scan: Scan, calls: list[Indication], validity: Validity) -> list[Indication]:
    """The calls that stand out from the grain. If any do not, the scan is not assessed, and says why."""
    faint = [call for call in calls if call.name == ECHO and _is_faint(call)]
    if len(faint) < _FEWEST_ECHOES:
        return calls
    is_called = np.zeros(scan.shape[1], bool)
    for call in faint:
        is_called[call.window[1]] = True
    rows = [call.y + len(call.mask) / 2 for call in faint]
    spread = np.ptp(np.percentile(rows, [15, 85])) / pulse_samples(scan)
    if is_called.mean() < _LEAST_SHARE_OF_LENGTH or spread < _LEAST_SPREAD_PULSES:
        return calls
    validity.reasons.append(
        "It is full of grain noise, or of small flaws: faint echoes pass the threshold all over it. "
        "Only those that stand out are listed, and the rest may hide a flaw."
    )
    return [call for call in calls if not (call.name in (ECHO, STEADY_ECHO) and _is_faint(call))]


def _is_faint(call: Indication) -> bool:
    return call.score < _STANDS_OUT and (call.amplitude_db is None or call.amplitude_db < _KEPT_DB)
