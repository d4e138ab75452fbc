"""The evidence that a radiograph gives of itself: of a weld, a true picture, its scale and its sensitivity."""

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.results import Evidence, ValidityFigures
from weldlens.core.scan import Scan, scale_wording
from weldlens.core.weld_axis import WeldAxis, is_in_picture
from weldlens.inspection.evidence import unless, wire_read
from weldlens.inspection.validity import ValidityLimits
from weldlens.physics.liveness import longest_repeat

_ACROSS = np.array([-0.62, -0.25, 0, 0.25, 0.62])
"""In widths of the bead: the parent metal beside each toe, and three places on the bead."""
_LEAST_FRAMED_SHARE = 0.85
"""Of the weld's length. Where it leaves the picture aslant, one toe goes first."""
_LEAST_SHOWN_SHARE = 0.85
"""Of a long film's length. The borders of the development films take less than the rest."""
_LEAST_PROUD_SHARE = 0.7
_LONGEST_REPEAT_PX = 16
_BEAD_WIDTHS_MM = (1.5, 100)
_NARROWEST_BEAD_WALLS = 0.15
"""No arc weld is narrower or wider than these, so a scale that says so is wrong."""


def film_evidence(
    scan: Scan, layout: FilmLayout, figures: ValidityFigures, limits: ValidityLimits
) -> list[Evidence]:
    repeated = max(longest_repeat(scan.data), longest_repeat(scan.data.T))
    copies = f"{repeated} lines of pixels in a row are copies of earlier ones."
    source = scale_wording(scan.scale_source)
    return [
        _weld_shown(layout, limits),
        unless(
            "signal",
            copies if repeated > _LONGEST_REPEAT_PX else None,
            "The film is sharp and well exposed, and no part of it repeats.",
        ),
        unless("scale", _scale_doubt(scan, layout), f"The pixel size is from {source}."),
        _sensitivity(figures, limits),
    ]


def _weld_shown(layout: FilmLayout, limits: ValidityLimits) -> Evidence:
    if layout.has_bead:
        doubts = (_bead_doubt(layout, weld) for weld in layout.welds)
        return unless("weld", next(filter(None, doubts), None), "A bead shows, with both its toes.")
    if limits.ground_flush:
        return Evidence("weld", True, "No bead shows. The procedure says that it is ground flush.")
    doubt = "No bead shows, so an inspector must confirm that the weld is on the film."
    return Evidence("weld", False, doubt)


def _bead_doubt(layout: FilmLayout, weld: WeldAxis) -> str | None:
    x, y = weld.grid(weld.distances, _ACROSS * weld.width_px)
    is_framed = (is_in_picture(x, y, layout.shape) & ~layout.at(layout.outside, x, y)).all(axis=0)
    if is_framed.mean() < _LEAST_FRAMED_SHARE:
        return f"Both toes are on the film along only {is_framed.mean():.0%} of the weld."
    run_x, run_y = np.ptp(weld.points, axis=0)
    rows, columns = layout.shape
    # A small pipe's weld ends in the air beside it. One along a strip of film should go on.
    is_along_strip = columns > 2 * rows if run_x > run_y else rows > 2 * columns
    shown_share = weld.length_px / max(rows, columns)
    if is_along_strip and len(layout.welds) == 1 and shown_share < _LEAST_SHOWN_SHARE:
        return f"The weld shows along only {shown_share:.0%} of the film. Is the rest burnt out?"
    metal = layout.sign * layout.at(layout.thumbnail, x, y)
    is_proud = metal[1:-1].max(axis=0) > metal[[0, -1]].mean(axis=0)
    if is_proud.mean() < _LEAST_PROUD_SHARE:
        return f"A bead stands above the parent metal along only {is_proud.mean():.0%} of the weld."
    return None


def _scale_doubt(scan: Scan, layout: FilmLayout) -> str | None:
    if scan.pixel_mm is None:
        return "The scale is not known."
    weld = layout.welds[0]
    width_mm = weld.width_px * weld.mm_per_px(scan.pixel_mm)
    narrowest = max(_BEAD_WIDTHS_MM[0], _NARROWEST_BEAD_WALLS * (scan.thickness_mm or 0))
    if weld.has_bead and not narrowest <= width_mm <= _BEAD_WIDTHS_MM[1]:
        return f"At this pixel size the weld is {width_mm:.3g} mm wide. Is the scale right?"
    return None


def _sensitivity(figures: ValidityFigures, limits: ValidityLimits) -> Evidence:
    if limits.iqi_wire_seen:
        return wire_read(limits.iqi_wire_seen)
    wires, doubt = figures.iqi_wires or 0, None
    if not wires:
        doubt = "No IQI wires were detected. If you can see one, give the thinnest that shows."
    elif wires < limits.iqi_wires:
        doubt = f"{wires} IQI wires were detected; the procedure needs {limits.iqi_wires}."
    elif figures.quality == "noisy":
        doubt = "The film is noisy, and may show only thick wires. Give the thinnest that shows."
    return unless("sensitivity", doubt, f"{wires} IQI wires were detected across the weld.")
