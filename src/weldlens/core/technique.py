"""The techniques that weldlens reads, and how they differ. No other module compares their names."""

from dataclasses import dataclass
from typing import Literal

from weldlens.core.errors import check_choice

Modality = Literal["rt", "tofd", "pulse-echo"]
"""A technique's name, in options and in files."""


@dataclass(frozen=True)
class Technique:
    """What any layer may need to know. `inspection.steps` gives each technique its pipeline."""

    name: Modality
    is_ultrasound: bool
    """Rows are time and columns are position, so a scan cannot be turned or inverted."""
    has_lateral_wave: bool
    """The signal is unrectified, and depths are timed from the lateral wave."""
    follows_one_beam: bool
    """An echo lies on the axis of a beam that is reflected at each surface."""
    tile_px: int
    """The side of a classifier's tile, unless the user gives one."""
    virtual_share: float
    """The share of training tiles that get a virtual flaw. It is 0 unless real scans showed a gain."""

    @property
    def is_radiography(self) -> bool:
        return not self.is_ultrasound


RADIOGRAPHY = Technique(
    "rt",
    is_ultrasound=False,
    has_lateral_wave=False,
    follows_one_beam=False,
    tile_px=224,
    virtual_share=0.25,
)
TOFD = Technique(
    "tofd",
    is_ultrasound=True,
    has_lateral_wave=True,
    follows_one_beam=False,
    tile_px=64,
    virtual_share=0.5,
)
PULSE_ECHO = Technique(
    "pulse-echo",
    is_ultrasound=True,
    has_lateral_wave=False,
    follows_one_beam=True,
    tile_px=64,
    virtual_share=0.0,
)
TECHNIQUES: dict[str, Technique] = {
    technique.name: technique for technique in (RADIOGRAPHY, TOFD, PULSE_ECHO)
}


def as_modality(name: str) -> Modality:
    """The name that a user gave, in any letter case."""
    check_choice("modality", name.lower(), TECHNIQUES)
    return TECHNIQUES[name.lower()].name
