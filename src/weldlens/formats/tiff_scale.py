"""A TIFF page's scale: from OME's description, ImageJ's unit, or the resolution tags."""

from typing import Any
from xml.etree.ElementTree import Element

import tifffile
from defusedxml import ElementTree

from weldlens.formats.scales import MM_PER_INCH, pixel_scale, scale_from_dpi

_MM_PER_UNIT = {
    unit: size_mm
    for size_mm, units in {
        1e-6: "nm nanometer nanometre",
        # ImageJ writes the micro sign as an escape.
        1e-3: "µm μm \\u00b5m \\u03bcm um micron micrometer micrometre",
        1.0: "mm millimeter millimetre",
        10.0: "cm centimeter centimetre",
        1000.0: "m meter metre",
        MM_PER_INCH / 1000: "thou mil",
        MM_PER_INCH: "in inch inches",
    }.items()
    for unit in units.split()
}
_MM_PER_TAG_UNIT = {2: MM_PER_INCH, 3: 10.0, 4: 1.0, 5: 1e-3}


def ome_scales(tiff: tifffile.TiffFile) -> dict[int, dict[str, Any]]:
    """The scale of each image that OME describes, by the first page of each run of its planes."""
    if not tiff.ome_metadata:
        return {}
    try:
        root = ElementTree.fromstring(tiff.ome_metadata)
    except ElementTree.ParseError:
        return {}
    scales = {}
    for pixels in root.iterfind("{*}Image/{*}Pixels"):
        width_mm = _physical_mm(pixels, "PhysicalSizeX")
        height_mm = _physical_mm(pixels, "PhysicalSizeY") or width_mm
        scale = pixel_scale(width_mm, height_mm, "OME physical size")
        for planes in pixels.findall("{*}TiffData"):
            # Planes under another UUID lie in another file.
            if planes.findtext("{*}UUID") in (None, root.get("UUID")):
                scales[int(planes.get("IFD", 0))] = scale
        scales.setdefault(0, scale)
    return scales


def _physical_mm(pixels: Element, name: str) -> float:
    """0 if it is not given as a length."""
    try:
        return float(pixels.get(name, 0)) * _unit_mm(pixels.get(f"{name}Unit", "µm"))
    except ValueError:
        return 0


def tagged_scale(page: tifffile.TiffPage, imagej: dict[str, Any]) -> dict[str, Any]:
    """ImageJ keeps pixels per unit in the resolution tags, and the unit in its description."""
    across, down = page.resolution
    if min(across, down) <= 0 or (across, down) == (1, 1):
        return {}
    if "unit" in imagej:
        x_unit_mm = _unit_mm(imagej["unit"])
        y_unit_mm = _unit_mm(imagej.get("yunit", imagej["unit"]))
        # ImageJ takes over any file's print setting as a scale in inches.
        if x_unit_mm != MM_PER_INCH:
            return pixel_scale(x_unit_mm / across, y_unit_mm / down, "ImageJ calibration")
        return scale_from_dpi(across, down)
    unit_mm = _MM_PER_TAG_UNIT.get(page.resolutionunit, 0)
    if unit_mm <= 1:  # No print setting is given in such units.
        return pixel_scale(unit_mm / across, unit_mm / down, "resolution tag")
    # A camera names itself too, but adds EXIF data.
    names_scanner = ("Make" in page.tags or "Model" in page.tags) and "ExifTag" not in page.tags
    x_dpi, y_dpi = (count * MM_PER_INCH / unit_mm for count in (across, down))
    return scale_from_dpi(x_dpi, y_dpi, software=page.software, is_scanned=names_scanner)


def _unit_mm(unit: object) -> float:
    """0 for "pixel", and for whatever else is not a length."""
    name = str(unit).strip().lower()
    return _MM_PER_UNIT.get(name) or _MM_PER_UNIT.get(name.removesuffix("s"), 0)
