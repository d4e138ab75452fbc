"""A reviewer's box and tip cursors, measured as the model's own calls are."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from weldlens.core.dataset import Label
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Box, Indication
from weldlens.core.masks import flaw_mask, pixel_box
from weldlens.core.results import IndicationResult
from weldlens.core.scan import Scan
from weldlens.formats.labels.shapes import box_label, polygon_label
from weldlens.inspection.results import indication_result
from weldlens.inspection.steps import measure, steps_for
from weldlens.physics import tofd
from weldlens.physics.section import Ray, path_mm
from weldlens.workspace.rows import Mark

_MOST_PIXELS = 40_000_000


def clipped_box(box: Box, shape: tuple[int, int]) -> Box:
    """From any two opposite corners, the part of the box that is on the scan."""
    low, high = np.sort(np.reshape(box, (2, 2)), axis=0).clip(0, shape[::-1]).round(2)
    if not (high - low >= 1).all() or (high - low).prod() > _MOST_PIXELS:
        raise WeldlensError(f"A box lies on the scan, and holds from 1 to {_MOST_PIXELS:,} pixels.")
    (x0, y0), (x1, y1) = low.tolist(), high.tolist()
    return x0, y0, x1, y1


def label_of(mark: Mark, shape: tuple[int, int]) -> Label:
    """The reviewer's box, or else the model's outline."""
    if mark.box:
        return box_label(mark.name, mark.box, shape)
    assert mark.called is not None
    return polygon_label(mark.name, [np.array(mark.called.outline, float)], shape)


def indication_of(scan: Scan, mark: Mark) -> Indication:
    label = label_of(mark, scan.shape)
    x0, y0, x1, y1 = pixel_box(label)
    mask = flaw_mask(label, scan.data)
    # An echo fills its box, where a flaw on a film is more like the ellipse within it.
    if (scan.technique.is_ultrasound and label.mask is None) or not mask.any():
        mask = np.ones((y1 - y0, x1 - x0), bool)
    score = mark.called.score if mark.called else None
    return Indication(mark.name, 1 if score is None else score, x0, y0, mask)


def remeasured(scan: Scan, mark: Mark) -> IndicationResult:
    """The mark's sizes from its box and its tips, with whatever of the model's call is still true."""
    (found,) = measure(scan, [indication_of(scan, mark)])
    (explained,) = steps_for(scan).explain(scan, [found])
    # The reviewer's class stands, whatever the note says of the weld's shape.
    found = replace(found, note=explained.note)
    if mark.tips:
        top, bottom = sorted(_depth_mm(scan, row - 0.5, found) for row in mark.tips)
        found = replace(found, depth_mm=top, top_mm=top, height_mm=bottom - top)
        found = found.noted("Tips placed by the reviewer.")
    result = indication_result(found, mark.number)
    if mark.called is None:
        return structs.replace(result, score=None)
    return _with_what_holds(scan, result, mark.called)


def _with_what_holds(
    scan: Scan, result: IndicationResult, called: IndicationResult
) -> IndicationResult:
    """One box in one beam cannot show a call's other echoes, nor the height and width that they gave.

    Those still hold if the box is still on the same echo.
    """
    ray = Ray.of(scan)
    if ray is None or result.path_mm is None or called.path_mm is None:
        return result
    is_beside = result.box[0] < called.box[2] and called.box[0] < result.box[2]
    if not is_beside or abs(result.path_mm - called.path_mm) > ray.wavelength_mm:
        return result
    kept = structs.replace(result, views=called.views)
    if result.height_mm is None:
        kept = structs.replace(
            kept, height_mm=called.height_mm, depth_range_mm=called.depth_range_mm
        )
    if called.width_mm is not None:
        kept = structs.replace(
            kept,
            width_mm=called.width_mm,
            offset_mm=called.offset_mm,
            offset_range_mm=called.offset_range_mm,
        )
    return kept


def _depth_mm(scan: Scan, row: float, found: Indication) -> float:
    if scan.why_unplaced:
        raise WeldlensError(f"Tips give no depths in this scan: {scan.why_unplaced}.")
    if calibration := tofd.calibrate(scan):
        return calibration.depth_mm(
            row - float(np.median(calibration.marks.couplant_lag[found.window[1]]))
        )
    if (ray := Ray.of(scan)) and found.path_mm is not None:
        return ray.tip_depth_mm(found.path_mm, path_mm(scan, row))
    raise WeldlensError(
        "Tips give depths only in a calibrated ultrasonic scan. Calibrate it first."
    )
