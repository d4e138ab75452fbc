"""Sizes on a radiograph, along the flaw's own axes: a box overstates a diagonal one's."""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.film.shipped import film_layout
from weldlens.detect.regions import outline

_ELONGATED = 3
"""Longer than this many widths, as the codes have it."""


def measure_on_film(scan: Scan, layout: FilmLayout | None, found: Indication) -> Indication:
    hull = cv2.convexHull(outline(found.mask).astype(np.float32))[:, 0]
    if found.outlined:
        found = _with_size(scan, found, hull)
    if scan.pixel_mm is None:
        return found
    points = hull + np.array([found.x, found.y])
    weld = (layout or film_layout(scan)).weld_at(points)
    along = weld.locate(points)[0] * weld.mm_per_px(scan.pixel_mm)
    first, last = max(float(along.min()), 0), max(float(along.max()), 0)
    return replace(found, position_mm=first, along_mm=(first, last) if found.outlined else None)


def _with_size(scan: Scan, found: Indication, hull: np.ndarray) -> Indication:
    narrow, length_px = _sides(hull)
    # A curved or branching crack fills a wide rectangle, and is still thin.
    padded = cv2.copyMakeBorder(found.mask.astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    inside = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_5)
    thickest = 2 * float(inside.max())
    # A cluster is as wide as the patch that its pores are strewn over.
    width_px = narrow if narrow < 1.5 * thickest or found.name == "cluster" else thickest
    is_elongated = length_px > _ELONGATED * width_px
    sized = replace(found, length_px=length_px, shape="elongated" if is_elongated else "rounded")
    if scan.pixel_mm is None:
        return sized
    narrow_mm, length_mm = _sides(hull * np.array(scan.pixel_mm, np.float32))
    return replace(
        sized,
        length_mm=length_mm,
        width_mm=narrow_mm * width_px / narrow,
        area_mm2=float(np.count_nonzero(found.mask) * np.prod(scan.pixel_mm)),
    )


def _sides(hull: np.ndarray) -> tuple[float, float]:
    """The shorter and the longer side of the smallest rectangle round these points."""
    shorter, longer = sorted(cv2.minAreaRect(hull)[1])
    return shorter, longer
