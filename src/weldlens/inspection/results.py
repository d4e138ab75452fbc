"""From what the pipeline works with to the parts of a result, rounded as they are reported."""

from typing import overload

from msgspec import structs

from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.indication import Findings, Gap, Indication
from weldlens.core.parts import SQUARE_DEG, Plate, plate_or_pipe
from weldlens.core.results import (
    CrossSection,
    FoundWeld,
    IndicationResult,
    OtherView,
    ScanResult,
    Span,
    Uninspected,
)
from weldlens.core.scan import Axis, Beam, Scan
from weldlens.detect.regions import outline
from weldlens.physics.section import Ray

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
    """None for a radiograph, or where the wall or the part's shape is not known."""
    part = scan.part
    if scan.technique.is_radiography or part is None or scan.unknown_shape:
        return None
    plain = CrossSection(scan.beam.towards, [], None, None, scan.curvature, scan.from_root)
    if part.bevel is None:
        return plain
    faces = [
        [(rounded(offset), rounded(depth)) for offset, depth in zip(*part.face(side), strict=True)]
        for side in (-1, 1)
    ]
    near, far = (
        (rounded(width), rounded(height), rounded(middle)) for width, height, middle in part.beads()
    )
    haz_mm = rounded(part.bevel.haz_mm)
    return structs.replace(plain, faces=faces, cap=near, root=far, haz_mm=haz_mm, zone=scan.zone)


def part_of(result: ScanResult) -> Plate | None:
    """The plate or the pipe that a result describes, without its bevel."""
    section = result.section
    return plate_or_pipe(result.thickness_mm, None, section.curvature) if section else None


def ray_of(result: ScanResult) -> Ray | None:
    """The beam that a pulse-echo result describes, if it gives a part for it."""
    known = result.calibration
    if result.section is None or not result.technique.follows_one_beam:
        return None
    beam = Beam(
        velocity_mm_us=known.velocity_mm_us,
        angle_deg=known.angle_deg,
        frequency_mhz=known.frequency_mhz,
        exit_mm=known.probe_offset_mm,
        towards=result.section.towards,
        diameter_mm=known.probe_diameter_mm,
        skew_deg=SQUARE_DEG if known.skew_deg is None else known.skew_deg,
    )
    return Ray.of_beam(beam, part_of(result))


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
        offset_range_mm=_span(found.offset_range_mm),
        area_mm2=rounded(found.area_mm2, 4),
        shape=found.shape,
        leg=found.leg,
        saturated=found.saturated,
        note=found.note,
        views=[OtherView(view.scan, view.box) for view in found.views],
        outline=[(x, y) for x, y in outline(found.mask, found.x, found.y).tolist()],
    )
