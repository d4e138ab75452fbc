"""The detectors that need no training: shipped models for film and TOFD, and a threshold for pulse-echo."""

from dataclasses import dataclass

from weldlens.core.indication import Detector, Findings
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality
from weldlens.detect.echoes import find_pulse_echo
from weldlens.detect.shipped import SHIPPED_FOLDERS, load_shipped

THRESHOLD = "threshold"
"""The name of the detector for pulse-echo, which has no model to be named by."""


@dataclass
class BuiltInDetector:
    """For pulse-echo, its classes describe the signal, so it names none that labels could match."""

    device: str = "cpu"
    name: str = THRESHOLD
    classes: tuple[str, ...] = ()
    threshold: float = 0.5
    card: None = None

    def for_modality(self, modality: Modality) -> Detector:
        return load_shipped(modality, self.device) if modality in SHIPPED_FOLDERS else self

    def find(self, scan: Scan) -> Findings:
        detector = self.for_modality(scan.technique.name)
        return find_pulse_echo(scan) if detector is self else detector.find(scan)
