"""Which scans of a file show one length of weld together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from weldlens.core.coverage import Coverage
from weldlens.core.results import IndicationResult, ScanResult


class Listed(NamedTuple):
    label: str
    """Its number, which no other indication of the file has."""
    indication: IndicationResult
    scan: ScanResult


@dataclass(frozen=True)
class BeamGroup:
    """The pulse-echo beams of one file, or any other scan by itself. A group is judged as one."""

    indices: list[int]
    """Where each scan is in its file, from 0."""
    scans: list[ScanResult]

    @property
    def first(self) -> ScanResult:
        return self.scans[0]

    @property
    def is_array(self) -> bool:
        return len(self.scans) > 1

    @property
    def coverage(self) -> Coverage | None:
        return self.first.coverage

    @property
    def name(self) -> str:
        return f"{len(self.scans)} beams" if self.is_array else self.first.name

    @property
    def title(self) -> str:
        file_name = Path(self.first.file).name
        return file_name if self.name == "image" else f"{file_name} / {self.name}"

    @property
    def listed(self) -> list[Listed]:
        every = (
            Listed(str(found.number), found, scan)
            for scan in self.scans
            for found in scan.indications
        )
        return sorted(every, key=lambda listed: listed.indication.number)

    @property
    def flaws(self) -> list[IndicationResult]:
        return [flaw for scan in self.scans for flaw in scan.flaws]


def beam_groups(scans: Sequence[ScanResult]) -> list[BeamGroup]:
    """The groups of one file's scans. That of its beams comes first."""
    beams, alone = [], []
    for index, scan in enumerate(scans):
        if scan.technique.follows_one_beam and scan.calibration.angle_deg is not None:
            beams.append(index)
        else:
            alone.append([index])
    return [
        BeamGroup(indices, [scans[index] for index in indices])
        for indices in [beams, *alone]
        if indices
    ]
