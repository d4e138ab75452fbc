"""The detectors that need no training: the shipped model for film, and thresholds for ultrasound."""

from dataclasses import dataclass

from weldlens.core.indication import Detector, Findings
from weldlens.core.scan import Scan
from weldlens.core.technique import PULSE_ECHO, TECHNIQUES, TOFD, Modality
from weldlens.detect.echoes import find_pulse_echo
from weldlens.detect.film.shipped import shipped_model
from weldlens.detect.tofd.threshold import find_tofd

THRESHOLD = "threshold"
"""The name of the detector for ultrasound, which has no model to be named by."""
_THRESHOLDS = {TOFD: find_tofd, PULSE_ECHO: find_pulse_echo}


@dataclass
class BuiltInDetector:
    """For ultrasound, its classes describe the signal, so it names none that labels could match."""

    device: str = "cpu"
    name: str = THRESHOLD
    classes: tuple[str, ...] = ()
    threshold: float = 0.5
    card: None = None

    def for_modality(self, modality: Modality) -> Detector:
        return self if TECHNIQUES[modality] in _THRESHOLDS else shipped_model(self.device)

    def find(self, scan: Scan) -> Findings:
        if scan.technique in _THRESHOLDS:
            return _THRESHOLDS[scan.technique](scan)
        return shipped_model(self.device).find(scan)
