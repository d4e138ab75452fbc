"""Labelled scans."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Box, box_gap
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality

SOUND = "sound"
"""The class of a tile with no flaw."""


@dataclass(frozen=True)
class Label:
    """One flaw: its outline, or only its box, or (with neither) only that the scan holds it."""

    name: str
    box: Box | None = None
    mask: np.ndarray | None = None
    """The flaw's pixels within `box`."""
    truth: dict[str, float] = field(default_factory=dict)
    """The flaw's true sizes, such as `length_mm`, where it was made or cut open."""
    flaw: str = ""
    """Names the physical flaw, where more is known than the sample's group."""

    @classmethod
    def of_mask(cls, name: str, mask: np.ndarray, x: int = 0, y: int = 0) -> "Label":
        """From the flaw's pixels in a window whose top left is (x, y)."""
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            raise WeldlensError(f'the mask of "{name}" is empty. Delete that label.')
        box = (x + columns[0], y + rows[0], x + columns[-1] + 1, y + rows[-1] + 1)
        return cls(name, box, mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] > 0)

    def is_clear_of(self, other: "Label", gap: float) -> bool:
        assert self.box and other.box
        return box_gap(self.box, other.box) > gap


@dataclass(frozen=True)
class Sample:
    """One scan of one file. It was looked at, and is sound outside `labels` and `ignored`."""

    path: Path
    labels: tuple[Label, ...]
    index: int = 0
    group: str = ""
    sha256: str = ""
    kind: str = "real"
    """Or how it was made: `simulated`, `implanted`, `control` or `cleaned`."""
    source_groups: tuple[str, ...] = ()
    source_hashes: tuple[str, ...] = ()
    """Of the scans that gave a virtual sample its flaw and its background."""
    false_calls: tuple[Box, ...] = ()
    """Places that were called and that an inspector rejected: hard negatives."""
    modality: Modality | None = None
    set_up: Callable[[Scan], Scan] | None = None
    """Adds what a workspace knows of the scan and its file does not say, such as its calibration."""
    ignored: tuple[Label, ...] = ()
    """Regions that count as neither flaw nor sound metal, each with its mask."""

    @property
    def not_sound(self) -> tuple[Label, ...]:
        """All that must never be taken as sound metal."""
        return self.labels + self.ignored

    @property
    def groups(self) -> set[str]:
        """Every group that it shows a part of, in one letter case."""
        return {name.casefold() for name in (self.group, *self.source_groups)}

    @property
    def hashes(self) -> set[str]:
        return {self.sha256, *self.source_hashes}

    @property
    def has_sunk_flaw(self) -> bool:
        """A virtual flaw scaled below the noise: fair to test on, but wrong to learn from."""
        return any(label.truth.get("below_noise") for label in self.labels)


@dataclass(frozen=True)
class Dataset:
    root: Path
    format: str
    classes: tuple[str, ...]
    samples: list[Sample]
    unlabelled: list[Path] = field(default_factory=list)
    """Scans that no label file mentions. They are never taken as flaw-free."""
    notes: list[str] = field(default_factory=list)
