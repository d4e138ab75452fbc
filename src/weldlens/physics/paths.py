"""TOFD times of flight, in a flat plate."""

import math


def tofd_time_us(depth_mm: float, *, separation_mm: float, velocity_mm_us: float) -> float:
    """Arrival from a diffractor midway between the probes, without the wedge delay."""
    return 2 * math.hypot(separation_mm / 2, depth_mm) / velocity_mm_us


def tofd_depth_mm(after_lateral_us: float, *, separation_mm: float, velocity_mm_us: float) -> float:
    """Depth from the delay after the lateral wave, which needs no wedge delay."""
    extra_mm = velocity_mm_us * max(after_lateral_us, 0.0)
    return math.sqrt(extra_mm * (extra_mm + 2 * separation_mm)) / 2
