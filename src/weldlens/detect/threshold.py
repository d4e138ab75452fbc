"""The detector that needs no model."""

from weldlens.core.indication import Findings
from weldlens.core.scan import Scan
from weldlens.detect.contrast import find_radiographic
from weldlens.detect.echoes import find_pulse_echo, find_tofd

_FINDERS = {"rt": find_radiographic, "tofd": find_tofd, "pulse-echo": find_pulse_echo}


class ThresholdDetector:
    """Its classes describe the signal, not the flaw, so it names none that labels could match."""

    name = "threshold"
    classes: tuple[str, ...] = ()
    threshold = 0.5

    def find(self, scan: Scan) -> Findings:
        assert scan.modality is not None
        return _FINDERS[scan.modality](scan)
