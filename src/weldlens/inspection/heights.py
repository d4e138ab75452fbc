"""A pulse-echo flaw's height, which only the echoes of its own two ends can give."""

from weldlens.core.coverage import Span
from weldlens.inspection.sightings import Sighting

_TIP_SHARE = 0.5
"""A tip only diffracts, so it is at least 6 dB weaker than the flaw's face or corner."""
_STRONGEST_TIP_DB = -12
"""Against the reference. Two stronger echoes that are alike are two reflectors."""
_SAME_END_MM = 3.0
"""How far a tip's echo may run past the flaw's own: the half-width of a usual beam."""


def could_be_tip(main: Sighting, other: Sighting) -> bool:
    """Whether the weaker echo is as weak as a tip of the stronger one's flaw would be."""
    return other.strength <= _TIP_SHARE * main.strength or _is_faint(main)


def _is_faint(echo: Sighting) -> bool:
    return echo.found.amplitude_db is not None and echo.found.amplitude_db <= _STRONGEST_TIP_DB


def tips_mm(flaw: list[list[Sighting]]) -> Span | None:
    """The depths of the flaw's top and bottom; None unless two of its echoes are those.

    `flaw` holds its reflectors, strongest first, each with the beams that show it, strongest first.
    The two ends are a corner and a tip, the tips on both sides of a face, or two tips alone.
    """
    (main, *_), *others = flaw
    ray, depth = main.ray, main.found.depth_mm
    # Echoes that run along the whole scan show nothing that ties them to one flaw.
    if main.steady or not ray.angle_deg or depth is None:
        return None
    tips = [_depth_mm(main, reflector[0]) for reflector in others if _is_tip(main, reflector)]
    above = next((tip for tip in tips if tip < depth - ray.wavelength_mm), None)
    below = next((tip for tip in tips if tip > depth + ray.wavelength_mm), None)
    if above is not None and below is not None:
        return above, below
    # A corner's echo is plotted within the beam's half-width of its surface.
    near_mm, wall = float(ray.half_width_mm(main.path)), ray.thickness_mm
    if above is not None and wall and wall - depth <= near_mm:
        return above, wall
    if below is not None and wall and depth <= near_mm:
        return 0, below
    tip = below if above is None else above
    if tip is None or not _is_faint(main):
        return None
    return min(tip, depth), max(tip, depth)


def _is_tip(main: Sighting, reflector: list[Sighting]) -> bool:
    """It must be no chance noise, be seen from the same side, and start and stop with the flaw."""
    echo = reflector[0]
    if not (echo.is_sure or len(reflector) > 1) or echo.ray.towards != main.ray.towards:
        return False
    if not (could_be_tip(main, echo) and main.found.along_mm and echo.found.along_mm):
        return False
    (start, stop), (tip_start, tip_stop) = main.found.along_mm, echo.found.along_mm
    is_inside = tip_start >= start - _SAME_END_MM and tip_stop <= stop + _SAME_END_MM
    return is_inside and tip_stop - tip_start >= (stop - start) / 2


def _depth_mm(main: Sighting, tip: Sighting) -> float:
    return tip.ray.tip_depth_mm(main.path if tip.scan == main.scan else tip.path, tip.path)
