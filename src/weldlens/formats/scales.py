"""From what a picture's tags say to a scale, or to none."""

from typing import Any

from weldlens.core.scan import STEP_RANGE, Axis

MM_PER_INCH = 25.4
_LOWEST_DPI = 26
"""Below this a pixel would be 1 mm or more: the tag only gives its aspect ratio."""
_LOWEST_SCANNER_DPI = 150
_PROGRAM_DPI = (72, 75, 80, 90, 96, 110, 120, 144, 168, 180, 192, 216, 220, 240, 288, 330, 360, 720)
"""Usual for screens, editors and printers, as is every multiple of 50. Detectors and most film
digitisers have a pitch in micrometres, which gives numbers such as 254 and 508."""


def pixel_scale(
    width_mm: float, height_mm: float, source: str, note: str | None = None
) -> dict[str, Any]:
    """The `Scan` fields for pixels of this size; none if no pixel can have it."""
    if not all(STEP_RANGE[0] <= size <= STEP_RANGE[1] for size in (width_mm, height_mm)):
        return {}
    return {
        "columns": Axis.of_pixels(float(width_mm)),
        "rows": Axis.of_pixels(float(height_mm)),
        "scale_source": source,
        "scale_note": note,
    }


def scale_from_dpi(
    x_dpi: float, y_dpi: float, *, software: object = "", is_scanned: bool = False
) -> dict[str, Any]:
    """The `Scan` fields that a resolution tag gives. One that may be a print setting gives no scale.

    `software` is the program that the file names, and `is_scanned` whether it names a scanner.
    """
    lowest = min(x_dpi, y_dpi)
    if not lowest >= _LOWEST_DPI or "matplotlib" in str(software).lower():
        return {}
    if _is_usual(x_dpi) or _is_usual(y_dpi):
        if round(lowest) < _LOWEST_SCANNER_DPI:
            return {}
        if not is_scanned:
            return {
                "scale_note": f"The file's {x_dpi:.0f} dpi may be only a print setting, and was not "
                f"used. If the film was scanned at that, give --pixel-size {MM_PER_INCH / x_dpi:.4g}."
            }
    return pixel_scale(MM_PER_INCH / x_dpi, MM_PER_INCH / y_dpi, "resolution tag")


def _is_usual(dpi: float) -> bool:
    return round(dpi) in _PROGRAM_DPI or round(dpi) % 50 == 0
