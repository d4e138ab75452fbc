"""Results as plain data, ready for JSON."""

from typing import Any

from weldlens.core.indication import Gap, Indication
from weldlens.core.scan import Axis, Scan
from weldlens.detect.regions import outline
from weldlens.physics import tofd

Record = dict[str, Any]


def scan_record(scan: Scan, found: list[Indication], gaps: list[Gap], reasons: list[str]) -> Record:
    return {
        "name": scan.name,
        "modality": scan.modality,
        "shape": list(scan.shape),
        "assessed": not reasons,
        "reasons": reasons,
        "axes": {"rows": _axis(scan.rows), "columns": _axis(scan.columns)},
        "scale_source": scan.scale_source,
        "thickness_mm": _rounded(scan.thickness_mm),
        "calibration": _calibration(scan),
        "uninspected": [_gap(scan, gap) for gap in gaps],
        "indications": [_indication(k, number) for number, k in enumerate(found, start=1)],
    }


def _rounded(value: float | None, digits: int = 2) -> float | None:
    return None if value is None else round(float(value), digits)


def _axis(axis: Axis | None) -> Record | None:
    if axis is None:
        return None
    return {"start": round(axis.start, 8), "step": round(axis.step, 8), "unit": axis.unit}


def _calibration(scan: Scan) -> Record:
    marks = tofd.calibrate(scan)
    if marks is None:
        return {}
    wall = marks.back_wall
    return {
        "lateral_wave_row": _rounded(marks.lateral.row),
        "back_wall_row": wall and _rounded(wall.row),
        "wall_mm": wall and _rounded(tofd.depth_mm(scan, wall.row - marks.lateral.row)),
    }


def _gap(scan: Scan, gap: Gap) -> Record:
    axis = scan.columns
    return {
        "box": list(gap.box),
        "from_mm": axis and _rounded(axis.edge(gap.box[0])),
        "to_mm": axis and _rounded(axis.edge(gap.box[2])),
        "reason": gap.reason,
    }


def _indication(found: Indication, number: int) -> Record:
    return {
        "number": number,
        "class": found.name,
        "score": round(found.score, 3),
        "class_probability": _rounded(found.class_probability, 3),
        "box": list(found.box),
        "position_mm": _rounded(found.position_mm),
        "length_mm": _rounded(found.length_mm),
        "length_px": _rounded(found.length_px, 1),
        "depth_mm": _rounded(found.depth_mm),
        "amplitude_percent": _rounded(found.amplitude_percent, 1),
        "saturated": found.saturated,
        "note": found.note,
        "outline": outline(found.mask, found.x, found.y).tolist(),
    }
