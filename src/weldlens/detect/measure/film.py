"""Sizes on a radiograph, along the flaw's own axes: a box overstates a diagonal one's."""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.regions import outline
from weldlens.physics.centreline import Centreline
from weldlens.physics.weld import centreline

_ELONGATED = 3
"""Longer than this many widths, as the codes have it."""


def measure_on_film(scan: Scan, found: Indication) -> Indication:
    points = outline(found.mask).astype(np.float32)
    narrow, length_px = sorted(cv2.minAreaRect(points)[1])
    # A curved or branching crack fills a wide rectangle, and is still thin.
    inside = cv2.distanceTransform(
        np.pad(found.mask, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    thickest = 2 * float(inside.max())
    width_px = narrow if narrow < 1.5 * thickest else thickest
    shape = "elongated" if length_px > _ELONGATED * width_px else "rounded"
    sized = replace(found, length_px=length_px, shape=shape)
    if not (scan.rows and scan.columns):
        return sized
    steps = np.array([scan.columns.step, scan.rows.step], np.float32)
    narrow_mm, length_mm = sorted(cv2.minAreaRect(points * steps)[1])
    line = centreline(scan) or Centreline.through_middle(scan.shape)
    hull = cv2.convexHull(points)[:, 0] + np.array([found.x, found.y])
    along = line.along(hull) * mm_along(scan, line)
    return replace(
        sized,
        position_mm=scan.columns.edge(found.x),
        along_mm=(float(along.min()), float(along.max())),
        length_mm=length_mm,
        width_mm=narrow_mm * width_px / narrow,
        area_mm2=float(np.count_nonzero(found.mask) * steps.prod()),
    )


def mm_along(scan: Scan, line: Centreline) -> float:
    """The length of one pixel's travel along the weld."""
    assert scan.rows and scan.columns
    steps = np.diff(line.points, axis=0)
    return float(
        np.hypot(*(steps * [scan.columns.step, scan.rows.step]).T).sum() / np.hypot(*steps.T).sum()
    )
