"""A scan at the scale that a model learnt, and its findings back at the scan's own."""

import math
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.card import ModelCard
from weldlens.core.indication import Box, Findings, Indication
from weldlens.core.scan import MAX_SAMPLES, Scan

Shape = tuple[int, int]
_SAME_SCALE = 1.12
"""Training varies the scale by about this much."""
_MOST_ZOOM = 4


def _zooms(scan: Scan, card: ModelCard) -> list[float]:
    learnt = (
        card.pixel_size_mm if scan.technique.is_radiography else card.sample_us,
        card.pixel_size_mm,
    )
    zooms = [
        axis.step / step if axis and step else 1
        for axis, step in zip((scan.rows, scan.columns), learnt, strict=True)
    ]
    return [1 if 1 / _SAME_SCALE < zoom < _SAME_SCALE else zoom for zoom in zooms]


def too_far(scan: Scan, card: ModelCard) -> str | None:
    """Detail that was never sampled cannot be made up."""
    zooms = _zooms(scan, card)
    if max(zooms) > _MOST_ZOOM or scan.data.size * math.prod(zooms) > MAX_SAMPLES:
        return f"The scan is sampled {max(zooms):.1f} times more coarsely than those that the model learnt from."
    if min(side * zoom for side, zoom in zip(scan.shape, zooms, strict=True)) < min(8, *scan.shape):
        return "At the model's scale the scan is only a few samples across. Is its scale right?"
    return None


def resampled(scan: Scan, card: ModelCard) -> Scan:
    """It has no axes, so that it cannot be resampled twice."""
    zooms = _zooms(scan, card)
    if zooms == [1, 1] or too_far(scan, card):
        return scan
    if (key := tuple(zooms)) not in scan.worked_out:
        rows, columns = (
            max(round(side * zoom), 1) for side, zoom in zip(scan.shape, zooms, strict=True)
        )
        smaller = min(columns, scan.shape[1]), min(rows, scan.shape[0])
        data = cv2.resize(
            cv2.resize(scan.data, smaller, interpolation=cv2.INTER_AREA),
            (columns, rows),
            interpolation=cv2.INTER_CUBIC,
        )
        valid = None if scan.valid is None else _stretched(scan.valid[None], (1, columns))[0]
        missing = None if scan.missing is None else _stretched(scan.missing, (rows, columns))
        scan.worked_out[key] = replace(
            scan, data=data, rows=None, columns=None, valid=valid, saturated=None, missing=missing
        )
    return scan.worked_out[key]


def _stretched(mask: np.ndarray, shape: Shape) -> np.ndarray:
    values = cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
    return values >= max(0.4 * values.max(), 1e-6)


def rescaled_box(box: Box, old: Shape, new: Shape) -> tuple[int, int, int, int]:
    """Never empty, and on the new scan if it was on the old."""
    x0, y0, x1, y1 = (
        np.rint(np.multiply(box, np.tile(np.divide(new, old)[::-1], 2))).astype(int).tolist()
    )
    x0, y0 = min(x0, new[1] - 1), min(y0, new[0] - 1)
    return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def rescaled(found: Indication, old: Shape, new: Shape) -> Indication:
    if old == new:
        return found
    x0, y0, x1, y1 = rescaled_box(found.box, old, new)
    return replace(found, x=x0, y=y0, mask=_stretched(found.mask, (y1 - y0, x1 - x0)))


def restored(findings: Findings, old: Shape, new: Shape) -> Findings:
    gaps = [replace(gap, box=rescaled_box(gap.box, old, new)) for gap in findings.gaps]
    return replace(
        findings,
        indications=[rescaled(found, old, new) for found in findings.indications],
        gaps=gaps,
    )
