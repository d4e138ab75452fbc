"""Which parts of a weld's cross-section were to be examined, and which the beams reached.

Points are (offset, depth) in mm, as in the result's `section`. Left is towards lesser offsets.
"""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from weldlens.core.errors import WeldlensError, check_ranges

Span = tuple[float, float]
ZoneName = Literal["weld and HAZ", "weld", "root"]
ReachedFrom = Literal["both sides", "the left", "the right", "above", "nowhere"]
"""From above means only by a straight beam or by TOFD."""


@dataclass(frozen=True)
class Zone:
    """The part of the cross-section that must be examined. The spans cut it down further."""

    name: ZoneName = "weld and HAZ"
    depth_mm: Span | None = None
    offset_mm: Span | None = None
    face_tolerance_deg: float = 10.0
    """How far from its normal a beam may meet a fusion face. Scan plans commonly allow this much."""

    def __post_init__(self) -> None:
        check_ranges(self, face_tolerance_deg=(0, 90))
        for key, span in (("depth_mm", self.depth_mm), ("offset_mm", self.offset_mm)):
            if span and not span[0] < span[1]:
                raise WeldlensError(
                    f"gives the zone's {key} as {list(span)}; put the lesser value first."
                )

    @property
    def is_whole(self) -> bool:
        return self.name == "weld and HAZ" and not (self.depth_mm or self.offset_mm)

    @property
    def wording(self) -> str:
        phrases = [f"the {self.name}"]
        if self.depth_mm:
            phrases.append("{:g} to {:g} mm deep".format(*self.depth_mm))
        if self.offset_mm:
            phrases.append("{:g} to {:g} mm from the centreline".format(*self.offset_mm))
        return ", ".join(phrases)


class CoveredArea(Struct, frozen=True):
    """The part of the weld and its HAZ that was reached in one way."""

    reached_from: ReachedFrom
    outlines: list[list[tuple[float, float]]]
    """Closed polygons. One that lies inside another is a hole in it."""


class FaceCoverage(Struct, frozen=True):
    """The depths at which one fusion face was met near its normal, and those at which it was not."""

    side: Literal["left", "right"]
    met_mm: list[Span]
    missed_mm: list[Span]
    is_met_in_zone: bool


class Coverage(Struct, frozen=True):
    """What the beams reached along the whole of a scanned length."""

    zone: Zone
    reached_share: float
    """Of the zone's area. It is 1 only if all of it was reached."""
    both_sides_share: float
    areas: list[CoveredArea]
    faces: list[FaceCoverage]
    other_scans: list[str] = []
    """The other files of the weld, and the TOFD scans, that were counted too."""

    @property
    def is_complete(self) -> bool:
        return self.reached_share == 1 and all(face.is_met_in_zone for face in self.faces)
