"""What the scans of one weld reached of its cross-section, together. It needs only their results."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import structs

from weldlens.core.beam_groups import BeamGroup, beam_groups
from weldlens.core.coverage import Coverage, CoveredArea, FaceCoverage, ReachedFrom, Span, Zone
from weldlens.core.masks import runs
from weldlens.core.parts import Plate
from weldlens.core.results import ScanResult, Uninspected
from weldlens.inspection.coverage import without
from weldlens.inspection.evidence import coverage_evidence, restated
from weldlens.inspection.results import part_of, ray_of
from weldlens.inspection.weld_grid import WeldGrid
from weldlens.physics.reach import (
    FACE_MET,
    FROM_LEFT,
    FROM_RIGHT,
    REACHED,
    RecordedBeam,
    TofdPair,
)

_SAME_WALL_MM = 0.5
_SHORTEST_STRETCH_MM = 3.0
"""Two scans seldom start at the very same place, and a beam is wider than this along the weld."""
_TO_BE_TRUSTED = ("signal", "scale", "sensitivity", "detector")
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_REACHED_FROM: dict[ReachedFrom, int] = {
    "both sides": REACHED | FROM_LEFT | FROM_RIGHT,
    "the left": REACHED | FROM_LEFT,
    "the right": REACHED | FROM_RIGHT,
    "above": REACHED,
    "nowhere": 0,
}
_NO_BOX = 0, 0, 0, 0


@dataclass(frozen=True)
class _Source:
    """A beam or a TOFD pair, and the lengths of weld over which it counts."""

    probe: RecordedBeam | TofdPair
    from_root: bool
    lengths: tuple[Span, ...]


def with_coverage(files: Sequence[Sequence[ScanResult]]) -> list[list[ScanResult]]:
    """The results of each file of one weld, with the coverage that all of the files give together.

    The first of a file's pulse-echo beams gets the `coverage` of the length that they scanned, and
    what was missed there among its `uninspected`. Any earlier coverage is replaced. Another file, or a
    TOFD scan, counts only where it has data, and only if it was assessed and shows its sensitivity.
    The files must share one zero along the weld. Proposals are left as they are.
    """
    grouped = [beam_groups(scans) for scans in files]
    trusted: dict[_Source, dict[int, BeamGroup]] = defaultdict(dict)
    if sum(map(len, grouped)) > 1:
        for group in (group for groups in grouped for group in groups):
            for scan in filter(_is_trusted, group.scans):
                if source := _source(scan, _usable_lengths(scan)):
                    trusted[source][id(group)] = group
    combined = [list(scans) for scans in files]
    for scans, groups in zip(combined, grouped, strict=True):
        for group in groups:
            if group.first.technique.follows_one_beam:
                scans[group.indices[0]] = _covered(group, trusted)
    return combined


def _covered(group: BeamGroup, trusted: dict[_Source, dict[int, BeamGroup]]) -> ScanResult:
    """The group's first scan."""
    first, section, part = group.first, group.first.section, part_of(group.first)
    if not (section and section.faces and section.zone and part):
        return first
    own = {source for scan in group.scans if (source := _source(scan, (_scanned_length(scan),)))}
    if not own:
        return first
    others = {
        source: next(iter(groups.values()))
        for source, groups in trusted.items()
        if first.axes.columns and id(group) not in groups
    }
    sources = [source for source in (*own, *others) if _is_same_part(source.probe.part, part)]
    grid = WeldGrid(section, part, section.zone)
    stretches = _stretches(sources, own, grid, part, section.from_root, section.zone)
    shown = {source for counted, _ in stretches.values() for source in counted}
    names = sorted({_name(others[source]) for source in shown - own})
    bits_along = {along: bits for along, (_, bits) in stretches.items()}
    coverage = _summed_up(grid, list(bits_along.values()), section.zone, names)
    has_positions = first.axes.columns is not None
    gaps = [gap for gap in first.uninspected if gap.offset_mm is None]
    gaps += _missed(grid, bits_along, section.zone, has_positions=has_positions)
    first = structs.replace(first, coverage=coverage, uninspected=gaps)
    return structs.replace(first, evidence=restated(first.evidence, coverage_evidence(first)))


def _name(group: BeamGroup) -> str:
    return " / ".join(filter(None, (Path(group.first.file).name, group.name)))


def _is_trusted(scan: ScanResult) -> bool:
    shown = {item.name for item in scan.evidence if item.present}
    needed = (*_TO_BE_TRUSTED, "weld") if scan.technique.has_lateral_wave else _TO_BE_TRUSTED
    return scan.assessed and shown.issuperset(needed)


def _is_same_part(one: Plate, other: Plate) -> bool:
    is_as_thick = abs(one.thickness_mm - other.thickness_mm) <= _SAME_WALL_MM
    return is_as_thick and one.is_flat_across_weld == other.is_flat_across_weld


def _scanned_length(scan: ScanResult) -> Span:
    axis = scan.axes.columns
    return (axis.edge(0), axis.edge(scan.shape[1])) if axis else (0, scan.shape[1])


def _usable_lengths(scan: ScanResult) -> tuple[Span, ...]:
    gaps = (
        (gap.from_mm, gap.to_mm)
        for gap in scan.uninspected
        if not gap.dead_zone and gap.from_mm is not None and gap.to_mm is not None
    )
    return tuple(without(_scanned_length(scan), gaps))


def _source(scan: ScanResult, lengths: tuple[Span, ...]) -> _Source | None:
    """None if it is not known where the sound went."""
    probe = _tofd_pair(scan) if scan.technique.has_lateral_wave else _recorded_beam(scan)
    return _Source(probe, scan.section.from_root, lengths) if probe and scan.section else None


def _tofd_pair(scan: ScanResult) -> TofdPair | None:
    part, separation_mm = part_of(scan), scan.calibration.separation_mm
    dead = tuple(gap.depth_mm for gap in scan.uninspected if gap.dead_zone and gap.depth_mm)
    return TofdPair(part, separation_mm, dead) if part and separation_mm and dead else None


def _recorded_beam(scan: ScanResult) -> RecordedBeam | None:
    ray, known, section, time = ray_of(scan), scan.calibration, scan.section, scan.axes.rows
    if not (ray and ray.part and section and section.cap and section.root and section.zone):
        return None
    if ray.exit_mm is None or ray.is_skewed or not (time and known.velocity_mm_us):
        return None
    first_mm, last_mm = (time.at(row) * known.velocity_mm_us / 2 for row in (0, scan.shape[0] - 1))
    if known.dac:
        last_mm = min(last_mm, known.dac[-1][0])
    near, far = (
        (middle - width / 2, middle + width / 2) if height else None
        for width, height, middle in (section.cap, section.root)
    )
    return RecordedBeam(ray, (max(first_mm, ray.ringing_mm), last_mm), (near, far))


def _stretches(
    sources: list[_Source],
    own: set[_Source],
    grid: WeldGrid,
    part: Plate,
    from_root: bool,
    zone: Zone,
) -> dict[Span, tuple[list[_Source], np.ndarray]]:
    """For each stretch of the scanned length: the sources that count there, and each target's bits."""
    targets = grid.targets
    by_lengths: dict[tuple[Span, ...], list[_Source]] = defaultdict(list)
    for source in sources:
        by_lengths[source.lengths].append(source)

    def reach(source: _Source) -> np.ndarray:
        if source.from_root == from_root:
            return source.probe.reach(targets, zone.face_tolerance_deg)
        turned = targets.turned_over(part, source.probe.part)
        bits = source.probe.reach(turned, zone.face_tolerance_deg)
        return bits & (REACHED | FACE_MET) | (bits & FROM_LEFT) << 1 | (bits & FROM_RIGHT) >> 1

    bits_of = {
        lengths: reduce(np.bitwise_or, map(reach, alike)) for lengths, alike in by_lengths.items()
    }
    own_lengths = {source.lengths for source in own}
    edges = sorted({edge for lengths in by_lengths for span in lengths for edge in span})
    stretches = {}
    for start, stop in pairwise(edges):
        here = [key for key in by_lengths if any(low <= start < high for low, high in key)]
        if own_lengths.intersection(here):
            counted = [source for lengths in here for source in by_lengths[lengths]]
            stretches[start, stop] = counted, reduce(np.bitwise_or, map(bits_of.__getitem__, here))
    # A sliver is let off only at an end. Elsewhere it is a real gap in one of the scans.
    first_mm = min((start for start, _ in stretches), default=0) + _SHORTEST_STRETCH_MM
    last_mm = max((stop for _, stop in stretches), default=0) - _SHORTEST_STRETCH_MM
    inner = {
        (start, stop): own
        for (start, stop), own in stretches.items()
        if stop > first_mm and start < last_mm
    }
    nothing = np.zeros(len(targets.offset_mm), np.uint8)
    return inner or stretches or {(0, 0): ([], nothing)}


def _summed_up(
    grid: WeldGrid, along: list[np.ndarray], zone: Zone, other_scans: list[str]
) -> Coverage:
    """What holds for every stretch."""
    always, ever = (reduce(combine, along) for combine in (np.bitwise_and, np.bitwise_or))
    sides = FROM_LEFT | FROM_RIGHT
    # A point that is reached now from one side and now from the other is drawn as from the left.
    alternates = (always & (sides | REACHED) == REACHED) & (ever & sides == sides)
    cells, faces = grid.laid_out(np.where(alternates, always | FROM_LEFT, always))
    masks = {
        name: grid.is_inside & (cells & (sides | REACHED) == bits)
        for name, bits in _REACHED_FROM.items()
    }

    def share(mask: np.ndarray) -> float:
        """Rounded down, so that 1 means all."""
        return math.floor(1000 * mask[grid.in_zone].mean()) / 1000 if grid.in_zone.any() else 0

    return Coverage(
        zone=zone,
        reached_share=share(cells & REACHED > 0),
        both_sides_share=share(masks["both sides"]),
        areas=[
            CoveredArea(name, grid.outlines(mask)) for name, mask in masks.items() if mask.any()
        ],
        faces=[
            FaceCoverage(
                side, grid.depth_spans(met), grid.depth_spans(~met), bool(met[wanted].all())
            )
            for side, met, wanted in zip(
                _SIDES, faces & FACE_MET > 0, grid.faces_in_zone, strict=True
            )
        ],
        other_scans=other_scans,
    )


def _missed(
    grid: WeldGrid, bits_along: dict[Span, np.ndarray], zone: Zone, *, has_positions: bool
) -> Iterator[Uninspected]:
    """Each region that no beam reached, and each piece of a fusion face that none met."""
    spans = np.array(list(bits_along))
    cells, faces = map(np.array, zip(*map(grid.laid_out, bits_along.values()), strict=True))
    unreached, unmet = (cells & REACHED == 0) & grid.is_inside, faces & FACE_MET == 0

    def gap(reason: str, is_missed: np.ndarray, offsets: Span, depths: Span) -> Uninspected:
        """`is_missed` has a row for each stretch."""
        where = spans[is_missed.any(axis=1)].round(2)
        from_mm, to_mm = (float(where.min()), float(where.max())) if has_positions else (None, None)
        return Uninspected(_NO_BOX, from_mm, to_mm, reason, True, depths, offsets)

    anywhere = unreached.any(axis=0)
    for name, mask in (("weld", grid.is_weld), ("HAZ", ~grid.is_weld)):
        for region in grid.regions(anywhere & mask & grid.in_zone):
            where = ", at its root" if (region & grid.is_root).any() else ""
            reason = f"no beam reached the {name} here{where}"
            yield gap(reason, unreached[:, region], *grid.extent(region))
    for region in grid.regions(anywhere & ~grid.in_zone):
        reason = "no beam reached here, outside the zone that was to be examined"
        yield gap(reason, unreached[:, region], *grid.extent(region))
    for index, side in enumerate(_SIDES):
        for start, stop in runs(unmet[:, index].any(axis=0) & grid.faces_in_zone[index]):
            offsets = grid.faces[index, start:stop].round(2)
            yield gap(
                f"no beam met the {side} fusion face within {zone.face_tolerance_deg:g}° of its normal",
                unmet[:, index, start:stop],
                (float(offsets.min()), float(offsets.max())),
                grid.depth_span(start, stop),
            )
