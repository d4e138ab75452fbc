"""Time of flight to depth, for a flat plate."""

import math


def tofd_time_us(depth_mm: float, *, separation_mm: float, velocity_mm_us: float) -> float:
    """Arrival from a diffractor midway between the probes, without the wedge delay."""
    return 2 * math.hypot(separation_mm / 2, depth_mm) / velocity_mm_us


def tofd_depth_mm(after_lateral_us: float, *, separation_mm: float, velocity_mm_us: float) -> float:
    """Depth from the delay after the lateral wave, which needs no wedge delay."""
    extra_mm = velocity_mm_us * max(after_lateral_us, 0.0)
    return math.sqrt(extra_mm * (extra_mm + 2 * separation_mm)) / 2


def pulse_echo_depth_mm(
    time_us: float, *, velocity_mm_us: float, angle_deg: float, thickness_mm: float | None
) -> tuple[float, int | None]:
    """Depth and leg of a reflector. An angle beam is folded at each surface of a known wall."""
    unfolded = max(time_us, 0.0) * velocity_mm_us / 2 * math.cos(math.radians(angle_deg))
    if thickness_mm is None or angle_deg == 0:
        return unfolded, None
    skips, rest = divmod(unfolded, thickness_mm)
    return (thickness_mm - rest if skips % 2 else rest), int(skips) + 1
