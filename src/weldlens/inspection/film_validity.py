"""Whether a radiograph can be trusted to show a flaw, and which lengths of weld it does not show.

Nothing here depends on how the picture's values are scaled or stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Box, Gap, box_corners
from weldlens.core.masks import runs
from weldlens.core.results import Quality, ValidityFigures
from weldlens.core.scan import Scan
from weldlens.core.weld_axis import WeldAxis
from weldlens.detect.film.shipped import film_layout
from weldlens.inspection.film_evidence import film_evidence
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.physics.noise import scan_noise
from weldlens.physics.sharpness import edge_blur_px, has_fine_grain, marker_blur_px
from weldlens.physics.wires import find_wires

_STRETCH_PX = 8
"""A weld is judged in lengths of this."""
_ACROSS = np.linspace(-0.46, 0.46, 25)
"""Where each stretch is sampled, in widths of the bead from its centreline."""
_CORE = np.abs(_ACROSS) <= 0.25
_CLIPPED_GRAINS = 0.3
"""Real grain never keeps half of a stretch's samples this near to the picture's extreme value."""
_BURNT_OUT: tuple[Quality, ...] = ("under-exposed", "over-exposed")
_BORDER_SHARE = 0.015
_EDGE_SEARCH_PX = 1024
_JUDGING_MM, _JUDGING_WIDTH_PX = 0.1, 150
"""Sharpness is judged at this pixel size, or with no scale at this width of the bead."""
_MOST_EDGE_BLUR, _MOST_MARKER_BLUR = 1.2, 3.5
"""In those pixels. The markers of the development films are blurred by 2 at most."""


@dataclass(frozen=True)
class _Stretches:
    """One weld, cut into short lengths and sampled across each."""

    weld: WeldAxis
    edges: np.ndarray
    values: np.ndarray
    x: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, scan: Scan, weld: WeldAxis) -> "_Stretches":
        count = max(1, round(weld.length_px / _STRETCH_PX))
        edges = np.linspace(weld.start_px, weld.end_px, count + 1)
        # With no bead, the weld is taken to lie in the middle half of the picture.
        grid = (edges[1:] + edges[:-1]) / 2, _ACROSS * weld.width_px * (1 if weld.has_bead else 0.5)
        return cls(
            weld, edges, weld.sample(scan.data, *grid)[0].astype(np.float64), *weld.grid(*grid)
        )


def check_film(
    scan: Scan, layout: FilmLayout | None, validity: Validity, limits: ValidityLimits
) -> None:
    """Judge exposure, sharpness and the IQI, and list the lengths of weld that do not show."""
    layout = layout or film_layout(scan)
    welds = [_Stretches.of(scan, weld) for weld in layout.welds]
    noise = scan_noise(scan)
    validity.gaps[:] = [_placed(scan, layout, gap) for gap in validity.gaps]
    given = [gap.box for gap in validity.gaps]
    total_px = usable_px = toes_px = usable_mm = 0.0
    for stretches in welds:
        lost, toe_hidden = _add_gaps(scan, layout, stretches, given, noise, validity)
        length = stretches.weld.length_px
        usable = length * float(np.mean(~lost & ~toe_hidden))
        total_px += length
        usable_px += usable
        toes_px += length * float(np.mean(toe_hidden & ~lost))
        usable_mm += usable * (stretches.weld.mm_per_px(scan.pixel_mm) if scan.pixel_mm else 0)

    contrast = _contrast(layout) / noise
    snr = max(_exposure(scan, layout, welds[0]) / noise, contrast)
    wires = len(find_wires(scan, layout))
    is_sharp = _is_sharp(scan, layout)
    if not layout.has_bead and contrast < 1:
        validity.reasons.append("The picture shows nothing but noise.")
    if snr < limits.min_snr:
        validity.reasons.append(
            f"Under-exposed or noisy: the weld's signal-to-noise ratio is {snr:.1f}, below {limits.min_snr:g}."
        )
    if not is_sharp:
        validity.reasons.append("Unsharp: the picture is too blurred to show a fine crack.")
    if wires < limits.iqi_wires and not limits.iqi_wire_seen:
        validity.reasons.append(
            f"{wires} IQI wires were detected; the procedure needs {limits.iqi_wires}."
        )
    quality: Quality = "noisy" if snr < 2 * limits.min_snr else "clear"
    burnt_out = [kind for gap in validity.gaps for kind in _BURNT_OUT if gap.reason == kind]
    if burnt_out:
        quality = max(burnt_out, key=burnt_out.count)
    validity.figures = ValidityFigures(
        snr=round(snr, 1), iqi_wires=wires, sharp=is_sharp, quality=quality
    )
    validity.evidence += film_evidence(scan, layout, validity.figures, limits)
    # Where only a toe is hidden the length is not usable, but the film as a whole is not at fault.
    validity.record_usable(
        usable_px / total_px, usable_mm if scan.pixel_mm else None, limits, toes_px / total_px
    )


def _add_gaps(
    scan: Scan,
    layout: FilmLayout,
    stretches: _Stretches,
    given: Sequence[Box],
    noise: float,
    validity: Validity,
) -> tuple[np.ndarray, np.ndarray]:
    """List this weld's gaps. Returns which stretches are lost, and which have only a toe hidden."""
    metal = stretches.values * layout.sign
    tolerance = _CLIPPED_GRAINS * noise
    # Where the most metal is, the least radiation came through.
    flags = {
        "under-exposed": (metal[_CORE] >= metal.max() - tolerance).mean(axis=0) > 0.5,
        "over-exposed": (metal[_CORE] <= metal.min() + tolerance).mean(axis=0) > 0.5,
    }
    lost = flags["under-exposed"] | flags["over-exposed"]
    for start, stop in runs(lost):
        # A sliver at either end is the film's border, which a thumbnail cannot place exactly.
        if (start == 0 or stop == len(lost)) and stop - start <= _BORDER_SHARE * len(lost):
            flags["under-exposed"][start:stop] = flags["over-exposed"][start:stop] = False
    covered = layout.at(layout.hidden, stretches.x, stretches.y) & ~lost
    flags["under a marker or ink"] = covered.any(axis=0)
    for reason, own in flags.items():
        validity.gaps += [
            _gap(scan, stretches.weld, stretches.edges[start], stretches.edges[stop], reason)
            for start, stop in runs(own)
        ]
    for x0, y0, x1, y1 in given:
        covered |= (
            (stretches.x >= x0) & (stretches.x < x1) & (stretches.y >= y0) & (stretches.y < y1)
        )
    return lost | covered[len(covered) // 2], covered.any(axis=0)


def _gap(scan: Scan, weld: WeldAxis, first_px: float, last_px: float, reason: str) -> Gap:
    corners = (
        weld.band(first_px, last_px, weld.width_px / 2)
        .clip(0, scan.shape[::-1])
        .round()
        .astype(int)
    )
    (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return Gap((x0, y0, x1, y1), reason, along_mm=_along_mm(scan, weld, first_px, last_px))


def _placed(scan: Scan, layout: FilmLayout, gap: Gap) -> Gap:
    """A gap that the file gave as a box, with its place along the nearest weld."""
    corners = box_corners(gap.box)
    weld = layout.weld_at(corners)
    along = weld.locate(corners)[0].clip(0, weld.end_px)
    return replace(gap, along_mm=_along_mm(scan, weld, along.min(), along.max()))


def _along_mm(
    scan: Scan, weld: WeldAxis, first_px: float, last_px: float
) -> tuple[float, float] | None:
    if scan.pixel_mm is None:
        return None
    scale = weld.mm_per_px(scan.pixel_mm)
    return float(first_px * scale), float(last_px * scale)


def _contrast(layout: FilmLayout) -> float:
    """The range of levels that the part itself spans."""
    size = layout.outside.shape[::-1]
    levels = cv2.blur(cv2.resize(layout.thumbnail, size, interpolation=cv2.INTER_AREA), (5, 5))
    on_part = levels[~layout.outside] if not layout.outside.all() else levels
    return float(np.ptp(np.percentile(on_part, [1, 99])))


def _exposure(scan: Scan, layout: FilmLayout, stretches: _Stretches) -> float:
    """How far the weld's level is from that of a part which no radiation reached."""
    sample = scan.data[:: scan.shape[0] // 200 + 1, :: scan.shape[1] // 200 + 1]
    lowest, highest = scan.value_range or _likely_range(
        np.r_[sample.ravel(), stretches.values.ravel()], scan.data.dtype
    )
    level = float(np.median(stretches.values[_CORE]))
    return highest - level if layout.sign > 0 else level - lowest


def _likely_range(values: np.ndarray, stored_as: np.dtype) -> tuple[float, float]:
    """Of a file that does not say. One of 16 bits may hold 8, 10, 12 or 14; floats may run to 1."""
    lowest, highest = float(values.min()), float(values.max())
    if lowest < 0:
        return (-(2**15), 2**15 - 1) if stored_as == np.int16 else (lowest, highest)
    tops = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
    if stored_as.kind == "f":
        tops.insert(0, 1)
    return 0, next((top for top in tops if highest <= top), highest)


def _is_sharp(scan: Scan, layout: FilmLayout) -> bool:
    """Fine grain or a crisp edge must show it, and blurred markers disprove it."""
    weld = layout.welds[0]
    if scan.pixel_mm:
        judged_px = _JUDGING_MM / min(scan.pixel_mm)
    else:
        judged_px = weld.width_px / (_JUDGING_WIDTH_PX if weld.has_bead else 4 * _JUDGING_WIDTH_PX)
    judged_px = min(max(judged_px, 1), max(min(scan.shape) / 64, 1))
    binning = round(judged_px)
    marker_blur = marker_blur_px(scan.data, layout, binning)
    if marker_blur is not None and marker_blur > _MOST_MARKER_BLUR * judged_px:
        return False
    if has_fine_grain(scan.data, layout, binning):
        return True
    x, y = weld.points[len(weld.points) // 2].astype(int)
    reach = _EDGE_SEARCH_PX * binning
    middle = scan.data[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    return edge_blur_px(middle, binning) < _MOST_EDGE_BLUR * judged_px
