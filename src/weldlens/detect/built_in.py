"""The detectors that need no training: the shipped model for film, and thresholds for ultrasound."""

from dataclasses import dataclass

from weldlens.core.indication import Detector, Findings
from weldlens.core.scan import Modality, Scan
from weldlens.detect.echoes import find_pulse_echo, find_tofd
from weldlens.detect.film.shipped import shipped_model


@dataclass
class BuiltInDetector:
    """For ultrasound, its classes describe the signal, so it names none that labels could match."""

    device: str = "cpu"
    name: str = "threshold"
    classes: tuple[str, ...] = ()
    threshold: float = 0.5

    def for_modality(self, modality: Modality) -> Detector:
        return shipped_model(self.device) if modality == "rt" else self

    def find(self, scan: Scan) -> Findings:
        if scan.modality == "rt":
            return shipped_model(self.device).find(scan)
        return find_tofd(scan) if scan.modality == "tofd" else find_pulse_echo(scan)
