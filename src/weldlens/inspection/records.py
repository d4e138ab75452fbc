"""Results as plain data, ready for JSON."""

from typing import Any

from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.indication import Findings, Gap, Indication
from weldlens.core.scan import Axis, Scan
from weldlens.detect.regions import outline
from weldlens.inspection.demands import Validity
from weldlens.physics import tofd

Record = dict[str, Any]
NO_BEAD = "No weld bead shows, as on a ground weld, so the whole part was inspected."
_HUNDREDTHS = (
    "position_mm",
    "length_mm",
    "depth_mm",
    "height_mm",
    "width_mm",
    "offset_mm",
    "path_mm",
)
_TENTHS = ("length_px", "amplitude_percent", "amplitude_db")


def scan_record(scan: Scan, validity: Validity, findings: Findings) -> Record:
    """All but its indications."""
    return {
        "name": scan.name,
        "modality": scan.modality,
        "shape": list(scan.shape),
        "assessed": not validity.reasons,
        "reasons": validity.reasons,
        "validity": validity.figures,
        "axes": {"rows": _axis(scan.rows), "columns": _axis(scan.columns)},
        "scale_source": scan.scale_source,
        "thickness_mm": _rounded(scan.thickness_mm),
        "calibration": _calibration(scan),
        "section": _section(scan),
        "weld_axes": _weld_axes(scan, findings),
        "notes": [NO_BEAD] if findings.layout and not findings.layout.has_bead else [],
        "uninspected": [_gap(scan, gap) for gap in validity.gaps],
        "indications": [],
        "also_seen": [],
        "proposal": None,
    }


def _rounded(value: float | None, digits: int = 2) -> float | None:
    return None if value is None else round(float(value), digits) + 0.0


def _pair(values: tuple[float, float] | None) -> list[float | None] | None:
    return None if values is None else list(map(_rounded, values))


def _axis(axis: Axis | None) -> Record | None:
    if axis is None:
        return None
    return {"start": round(axis.start, 8), "step": round(axis.step, 8), "unit": axis.unit}


def _calibration(scan: Scan) -> Record:
    if scan.modality == "rt":
        return {"pixel_size_mm": round(scan.columns.step, 6)} if scan.columns else {}
    names = (
        "velocity_mm_us",
        "angle_deg",
        "separation_mm",
        "frequency_mhz",
        "reference_percent",
        "drop_db",
    )
    known: Record = {name: getattr(scan.beam, name) for name in names}
    known["probe_offset_mm"] = scan.beam.exit_mm
    marks = tofd.find_landmarks(scan) if scan.modality == "tofd" else None
    if marks:
        known |= {
            "lateral_wave_row": marks.lateral.row,
            "back_wall_row": marks.back_wall and marks.back_wall.row,
        }
    if calibration := tofd.calibrate(scan):
        known |= {"separation_mm": calibration.separation_mm, "mm_per_row": calibration.mm_per_row}
        known["velocity_mm_us"] = scan.rows and calibration.mm_per_row / scan.rows.step
        # A wall that was used to find the others has not been measured.
        known["wall_mm"] = None if calibration.derived else calibration.wall_mm
    figures: Record = {
        key: _rounded(k, 6 if key == "mm_per_row" else 2)
        for key, k in known.items()
        if k is not None
    }
    return figures | (
        {"derived": calibration.derived} if calibration and calibration.derived else {}
    )


def _section(scan: Scan) -> Record | None:
    """What it takes to draw the weld's cross-section."""
    wall = scan.thickness_mm
    if scan.modality == "rt" or not wall:
        return None
    if not (bevel := scan.bevel):
        return {"towards": scan.beam.towards, "faces": [], "cap": None, "root": None}
    faces = [[_pair(k) for k in zip(*bevel.corners(side, wall), strict=True)] for side in (-1, 1)]
    beads = {"cap": bevel.cap(wall), "root": bevel.root(wall)}
    return {"towards": scan.beam.towards, "faces": faces} | {
        name: list(map(_rounded, k)) for name, k in beads.items()
    }


def _weld_axes(scan: Scan, findings: Findings) -> list[Record]:
    """Each weld of a radiograph: its centreline and toes, and the band that was searched."""
    welds = findings.layout.welds if findings.layout else []
    records = []
    for index, weld in enumerate(welds):
        scale = scan.pixel_mm and weld.mm_per_px(scan.pixel_mm)
        searched = findings.inspected_widths_px and findings.inspected_widths_px[index]
        records.append(
            {
                "has_bead": weld.has_bead,
                "centreline": weld.points[:: max(len(weld.points) // 16, 1)].round(1).tolist(),
                "width_px": round(weld.width_px, 1),
                "inspected_width_px": _rounded(searched or None, 1),
                "along_mm": scale and _pair((weld.start_px * scale, weld.end_px * scale)),
            }
        )
    return records


def _gap(scan: Scan, gap: Gap) -> Record:
    axis = scan.columns
    along = gap.along_mm or (axis and (axis.edge(gap.box[0]), axis.edge(gap.box[2])))
    return {
        "box": list(gap.box),
        "from_mm": along and _rounded(along[0]),
        "to_mm": along and _rounded(along[1]),
        "reason": gap.reason,
        "dead_zone": gap.dead_zone,
        "depth_mm": _pair(gap.depth_mm),
    }


def indication_record(found: Indication, number: int) -> Record:
    top, height = found.top_mm, found.height_mm
    return {
        "number": number,
        "class": found.name,
        "iso_6520": iso_6520(found.name),
        "score": round(found.score, 3),
        "class_probability": _rounded(found.class_probability, 3),
        "box": list(found.box),
        **{name: _rounded(getattr(found, name)) for name in _HUNDREDTHS},
        **{name: _rounded(getattr(found, name), 1) for name in _TENTHS},
        "along_mm": _pair(found.along_mm),
        "depth_range_mm": None if top is None or height is None else _pair((top, top + height)),
        "area_mm2": _rounded(found.area_mm2, 4),
        "shape": found.shape,
        "leg": found.leg,
        "saturated": found.saturated,
        "note": found.note,
        "views": [{"scan": view.scan, "box": list(view.box)} for view in found.views],
        "proposal": None,
        "outline": outline(found.mask, found.x, found.y).tolist(),
    }
