"""One indication for each flaw, however many beams, legs and tips showed it."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from weldlens.core.indication import GEOMETRY, Indication, View
from weldlens.inspection.heights import could_be_tip, tips_mm
from weldlens.inspection.sightings import Sighting
from weldlens.physics.section import Ray

_NEXT_BEAMS = 2
_VALLEY = 0.7
"""Two peaks across the beams are two reflectors if the echo between falls below this share."""
_SAME_OFFSET_MM = 5.0
_SAME_SKEW_DEG = 10.0
_TALLEST_SHARE = 0.5
"""Of the wall: echoes further apart in depth are of different flaws."""


def merge(sightings: list[Sighting], rays: dict[int, Ray]) -> list[tuple[int, Indication]]:
    """Each flaw in the scan that shows it best, with the others as its views. `rays` are by scan."""
    flaws: list[list[list[Sighting]]] = []
    placed: dict[int, list[list[list[Sighting]]]] = defaultdict(list)
    for reflector in _reflectors(sightings):
        stretches = _stretches(reflector[0])
        nearby = (flaw for stretch in stretches for flaw in placed[stretch])
        flaw = next((known for known in nearby if _one_flaw(known[0][0], reflector[0])), None)
        if flaw is None:
            flaws.append(flaw := [])
            for stretch in stretches:
                placed[stretch].append(flaw)
        flaw.append(reflector)
    return [_joined(flaw) for flaw in flaws if not _is_noise(flaw, rays)]


def _is_noise(flaw: list[list[Sighting]], rays: dict[int, Ray]) -> bool:
    """Of many beams one passes its threshold by chance. A reflector shows in those that overlap it too."""
    one, *others = (sighting for reflector in flaw for sighting in reflector)
    beside = [rays.get(one.scan + way) for way in (-1, 1)]
    reach = float(one.ray.half_width_mm(one.path))
    overlapped = any(ray and _apart_mm(ray, one.ray, one.path) < reach for ray in beside)
    return overlapped and not others and not one.is_sure


def _stretches(sighting: Sighting) -> range:
    """So that a sighting is compared only with those near it along the weld."""
    start, stop = sighting.found.along_mm or (0, 0)
    return range(math.floor(start / 50), math.floor(stop / 50) + 1)


def _reflectors(sightings: list[Sighting]) -> list[list[Sighting]]:
    """Follow each echo from beam to beam, down from its peak. Each list starts with that peak."""
    reflectors: list[list[Sighting]] = []
    placed: dict[tuple[int, int], list[Sighting]] = defaultdict(list)
    home: dict[int, list[Sighting]] = {}
    for one in sorted(sightings, key=lambda sighting: -sighting.strength):
        beams = range(one.scan - _NEXT_BEAMS, one.scan + _NEXT_BEAMS + 1)
        nearby = (
            other
            for beam in beams
            for stretch in _stretches(one)
            for other in placed[beam, stretch]
        )
        met = {id(home[id(other)]): home[id(other)] for other in nearby if _same_echo(other, one)}
        own, *others = sorted(met.values(), key=lambda reflector: -reflector[0].strength) or [[]]
        if not own:
            reflectors.append(own)
        joining = [one]
        for other in others:
            if (
                one.strength > _VALLEY * other[0].strength
                and other[0].found.name == own[0].found.name
            ):
                joining += other
                other.clear()
        own += joining
        home |= dict.fromkeys(map(id, joining), own)
        for stretch in _stretches(one):
            placed[one.scan, stretch].append(one)
    return [reflector for reflector in reflectors if reflector]


def _same_echo(first: Sighting, second: Sighting) -> bool:
    ray, other_ray = first.ray, second.ray
    if (
        first.scan == second.scan
        or first.steady != second.steady
        or ray.towards != other_ray.towards
        or abs(ray.skew_deg - other_ray.skew_deg) > _SAME_SKEW_DEG
    ):
        return False
    moved = abs((ray.exit_mm or 0) - (other_ray.exit_mm or 0))
    if _apart_mm(ray, other_ray, first.path) > 3 * float(ray.half_width_mm(first.path)):
        return False
    return (
        abs(first.path - second.path) <= 1.5 * ray.wavelength_mm + moved
        and _shared(first, second) > 0.3
    )


def _apart_mm(one: Ray, other: Ray, path_mm: float) -> float:
    """How far apart two beams' axes are, at most."""
    turned = math.radians(abs(one.towards * one.angle_deg - other.towards * other.angle_deg))
    return abs((one.exit_mm or 0) - (other.exit_mm or 0)) + turned * path_mm


def _shared(first: Sighting, second: Sighting) -> float:
    """Their overlap along the scan, as a share of the shorter."""
    (start, stop), (other_start, other_stop) = (
        sighting.found.along_mm or sighting.found.box[::2] for sighting in (first, second)
    )
    return (min(stop, other_stop) - max(start, other_start)) / (
        min(stop - start, other_stop - other_start) or 1
    )


def _one_flaw(first: Sighting, second: Sighting) -> bool:
    one, other, wall = first.found, second.found, first.ray.thickness_mm
    if (
        GEOMETRY in (one.name, other.name)
        or first.steady != second.steady
        or _shared(first, second) < 0.6
    ):
        return False
    assert one.depth_mm is not None and other.depth_mm is not None
    if one.offset_mm is None or other.offset_mm is None:
        across = math.sin(math.radians(first.ray.angle_deg)) * (first.path - second.path)
        across = across if first.scan == second.scan else math.inf
    else:
        across = one.offset_mm - other.offset_mm
    down = abs(one.depth_mm - other.depth_mm)
    is_one_spot = down <= 2 * float(first.ray.half_width_mm(first.path))
    if not (is_one_spot or could_be_tip(first, second)):
        return False
    # A flaw on a fusion face leans.
    return abs(across) <= _SAME_OFFSET_MM + 0.6 * down and down <= _TALLEST_SHARE * (wall or 20)


def _joined(flaw: list[list[Sighting]]) -> tuple[int, Indication]:
    best, *others = (sighting for reflector in flaw for sighting in reflector)
    found = replace(
        best.found,
        score=max(sighting.found.score for sighting in [best, *others]),
        views=tuple(View(other.scan, other.found.box) for other in others),
    )
    # Each beam measures to a drop from its own peak; only those near the flaw's peak count.
    ends = [
        sighting.found.along_mm
        for sighting in [best, *others]
        if sighting.found.along_mm and sighting.strength >= 0.7 * best.strength
    ]
    if len(ends) > 1:
        start, stop = min(span[0] for span in ends), max(span[1] for span in ends)
        found = replace(found, position_mm=start, along_mm=(start, stop), length_mm=stop - start)
    if tips := tips_mm(flaw):
        found = replace(found, top_mm=tips[0], height_mm=tips[1] - tips[0])
    if sides := _sides_mm(flaw[0]):
        found = replace(
            found, offset_mm=sum(sides) / 2, offset_range_mm=sides, width_mm=sides[1] - sides[0]
        )
    return best.scan, found


def _sides_mm(reflector: list[Sighting]) -> tuple[float, float] | None:
    """Where straight beams that lie side by side, as in a raster, lose the echo by 6 dB."""
    peak = reflector[0]
    straight = [one for one in reflector if one.ray.angle_deg == 0 and one.ray.exit_mm is not None]
    exits = sorted({one.ray.exit_mm or 0 for one in straight})
    if len(exits) < 2 or peak.ray.angle_deg or peak.ray.exit_mm is None:
        return None
    pitch = min(right - left for left, right in pairwise(exits))
    strong = [one.ray.exit_mm or 0 for one in straight if one.strength >= peak.strength / 2]
    return min(strong) - pitch / 2, max(strong) + pitch / 2
