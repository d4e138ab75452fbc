"""An echo as one beam shows it."""

from dataclasses import dataclass

from weldlens.core.indication import Indication
from weldlens.physics.section import Ray

_SURE = 0.57
"""The score of an echo 2.5 dB over its threshold."""


@dataclass(frozen=True)
class Sighting:
    """A measured indication of one beam."""

    scan: int
    ray: Ray
    found: Indication
    steady: bool

    @property
    def strength(self) -> float:
        return self.found.amplitude_percent or self.found.score

    @property
    def path(self) -> float:
        assert self.found.path_mm is not None
        return self.found.path_mm

    @property
    def is_sure(self) -> bool:
        """Noise passes the threshold now and then, but not by this much."""
        return self.found.score >= _SURE
