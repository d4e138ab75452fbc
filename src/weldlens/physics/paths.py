"""The sound paths between a pair of TOFD probes, over a diffractor midway between them."""

import math
from dataclasses import dataclass

from weldlens.core.parts import Pipe, Plate


@dataclass(frozen=True)
class ProbePair:
    half_chord_mm: float
    """Half of the straight line between the two index points."""
    lateral_path_mm: float
    chord_depth_mm: float = 0.0
    """How far the middle of that line lies under the surface. It is negative inside a pipe."""

    @classmethod
    def on(cls, part: Plate | None, separation_mm: float) -> "ProbePair":
        """The separation is measured along the surface, which is curved across a long seam."""
        if not isinstance(part, Pipe) or part.is_flat_across_weld:
            return cls(separation_mm / 2, separation_mm)
        from_inside = part.curvature.from_inside
        radius = max(part.curvature.outer_radius_mm - part.thickness_mm * from_inside, 1e-3)
        angle = min(separation_mm / 2 / radius, math.pi / 2)
        half_chord, rise = radius * math.sin(angle), radius * (1 - math.cos(angle))
        # The lateral wave cuts straight through a convex wall, and creeps round a concave one.
        if from_inside:
            return cls(half_chord, separation_mm, -rise)
        return cls(half_chord, 2 * half_chord, rise)

    def extra_path_mm(self, depth_mm: float) -> float:
        """How much longer the path by way of this depth is than the lateral wave's."""
        path = 2 * math.hypot(self.half_chord_mm, depth_mm - self.chord_depth_mm)
        return max(path - self.lateral_path_mm, 0.0)

    def depth_mm(self, extra_path_mm: float) -> float:
        # An echo inside the lateral wave's pulse can appear to arrive before it.
        half_path = (self.lateral_path_mm + max(extra_path_mm, 0.0)) / 2
        return self.chord_depth_mm + math.sqrt(max(half_path**2 - self.half_chord_mm**2, 0.0))
