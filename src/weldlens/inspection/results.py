"""From what the pipeline works with to the parts of a result, rounded as they are reported."""

from typing import overload

from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.indication import Findings, Gap, Indication
from weldlens.core.results import (
    CrossSection,
    FoundWeld,
    IndicationResult,
    OtherView,
    Span,
    Uninspected,
)
from weldlens.core.scan import Axis, Scan
from weldlens.detect.regions import outline

_CENTRELINE_POINTS = 16


@overload
def rounded(value: float, digits: int = 2) -> float: ...
@overload
def rounded(value: float | None, digits: int = 2) -> float | None: ...
def rounded(value: float | None, digits: int = 2) -> float | None:
    # Adding zero turns −0.0 into 0.0.
    return None if value is None else round(float(value), digits) + 0.0


def _span(ends: Span | None) -> Span | None:
    return None if ends is None else (rounded(ends[0]), rounded(ends[1]))


def rounded_axis(axis: Axis | None) -> Axis | None:
    return None if axis is None else Axis(rounded(axis.step, 8), rounded(axis.start, 8), axis.unit)


def cross_section(scan: Scan) -> CrossSection | None:
    """None for a radiograph, or where the wall is not known."""
    wall, bevel, towards = scan.thickness_mm, scan.bevel, scan.beam.towards
    if scan.technique.is_radiography or not wall:
        return None
    if bevel is None:
        return CrossSection(towards, [], None, None, scan.curvature)
    faces = [
        [
            (rounded(offset), rounded(depth))
            for offset, depth in zip(*bevel.corners(side, wall), strict=True)
        ]
        for side in (-1, 1)
    ]
    cap, root = (
        (rounded(width), rounded(height), rounded(middle))
        for width, height, middle in (bevel.cap(wall), bevel.root(wall))
    )
    return CrossSection(towards, faces, cap, root, scan.curvature)


def found_welds(scan: Scan, findings: Findings) -> list[FoundWeld]:
    found = []
    for index, weld in enumerate(findings.layout.welds if findings.layout else []):
        along_mm = None
        if scan.pixel_mm:
            scale = weld.mm_per_px(scan.pixel_mm)
            along_mm = weld.start_px * scale, weld.end_px * scale
        searched = findings.inspected_widths_px
        points = weld.points[:: max(len(weld.points) // _CENTRELINE_POINTS, 1)]
        found.append(
            FoundWeld(
                has_bead=weld.has_bead,
                centreline=[(rounded(x, 1), rounded(y, 1)) for x, y in points],
                width_px=rounded(weld.width_px, 1),
                inspected_width_px=rounded(searched[index], 1) if searched else None,
                along_mm=_span(along_mm),
            )
        )
    return found


def uninspected(scan: Scan, gap: Gap) -> Uninspected:
    along = gap.along_mm
    if along is None and scan.columns:
        along = scan.columns.edge(gap.box[0]), scan.columns.edge(gap.box[2])
    from_mm, to_mm = _span(along) or (None, None)
    return Uninspected(gap.box, from_mm, to_mm, gap.reason, gap.dead_zone, _span(gap.depth_mm))


def indication_result(found: Indication, number: int) -> IndicationResult:
    top, height = found.top_mm, found.height_mm
    return IndicationResult(
        number=number,
        name=found.name,
        iso_6520=iso_6520(found.name),
        score=rounded(found.score, 3),
        class_probability=rounded(found.class_probability, 3),
        box=found.box,
        position_mm=rounded(found.position_mm),
        length_mm=rounded(found.length_mm),
        depth_mm=rounded(found.depth_mm),
        height_mm=rounded(found.height_mm),
        width_mm=rounded(found.width_mm),
        offset_mm=rounded(found.offset_mm),
        path_mm=rounded(found.path_mm),
        length_px=rounded(found.length_px, 1),
        amplitude_percent=rounded(found.amplitude_percent, 1),
        amplitude_db=rounded(found.amplitude_db, 1),
        along_mm=_span(found.along_mm),
        depth_range_mm=None if top is None or height is None else _span((top, top + height)),
        area_mm2=rounded(found.area_mm2, 4),
        shape=found.shape,
        leg=found.leg,
        saturated=found.saturated,
        note=found.note,
        views=[OtherView(view.scan, view.box) for view in found.views],
        outline=[(x, y) for x, y in outline(found.mask, found.x, found.y).tolist()],
    )
