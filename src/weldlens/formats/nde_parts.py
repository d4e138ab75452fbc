"""The specimen and the weld of an `.nde` file's Setup, in millimetres."""

from typing import Any

from weldlens.core.bevel import Bevel, curved_layers
from weldlens.core.parts import SQUARE_DEG, Curvature
from weldlens.core.scan import Beam, Scan

Json = dict[str, Any]
_SIDES = {"StraightLeft": -1, "StraightRight": 1}
_ROOT_SURFACES = ("Bottom", "Inside")
_WELD_ANGLES = {"Along": 0, "ScanAlong": 0, "Around": 90, "ScanAround": 90}
"""From a pipe's axis, by the way that U runs. A weld lies along U."""


def by_id(items: list[Json], wanted: int | None) -> Json:
    return next((item for item in items if item.get("id") == (wanted or 0)), {})


def part_fields(specimen: Json, mapping: Json, beam: Beam) -> dict[str, Any]:
    """The fields of a `Scan` that describe the part, for the surface that `mapping` names."""
    shape = specimen.get("plateGeometry") or specimen.get("pipeGeometry") or {}
    surface = by_id(shape.get("surfaces", []), mapping.get("surfaceId")).get("name")
    fields = {
        "thickness_mm": shape["thickness"] * 1e3 if shape.get("thickness") else None,
        "bevel": bevel_of(specimen),
        "from_root": surface in _ROOT_SURFACES,
    }
    if "barGeometry" in specimen:
        return fields | {"unknown_shape": "the part is a bar"}
    if "unspecifiedGeometry" in specimen:
        return fields | {"unknown_shape": "the file does not give the part's shape"}
    if "pipeGeometry" not in specimen:
        return fields
    along_u = _WELD_ANGLES.get(mapping.get("uCoordinateOrientation", ""))
    weld_deg = specimen.get("weldGeometry", {}).get("weldAngle", along_u)
    if weld_deg is None:
        doubt = "the file does not say how the weld lies on the pipe"
    elif weld_deg % 90:
        doubt = f"the weld is helical, at {weld_deg:g}° to the pipe's axis"
    elif radius_m := shape.get("outerRadius"):
        curvature = Curvature(radius_m * 1e3, weld_deg % 180 == 0, surface == "Inside")
        return fields | {"curvature": curvature}
    elif weld_deg % 180 and beam.skew_deg == SQUARE_DEG:
        # Straight across a girth weld, a pipe of any radius is flat.
        return fields
    else:
        doubt = "the file does not give the pipe's radius"
    # A straight beam never travels round the curve.
    return fields if beam.angle_deg == 0 else fields | {"unknown_shape": doubt}


def bevel_of(specimen: Json) -> Bevel | None:
    """`offset` is half the gap: in Evident's files a default cap spans it, the bevel and the HAZ twice."""
    if not (weld := specimen.get("weldGeometry")):
        return None
    root = [(height, -angle) for height, angle in _layers(weld.get("root", {}))]
    hot_pass, fills = _layers(weld.get("hotPass", {})), _layers(*weld.get("fills", []))
    if weld.get("bevelShape") == "U" and hot_pass and fills:
        hot_pass = _rounded(*hot_pass[0], fills[0][1])
    sizes = {
        f"{name}_{size}_mm": weld[key][size] * 1e3
        for name, key in (("cap", "upperCap"), ("root", "lowerCap"))
        for size in ("width", "height")
        if size in weld.get(key, {})
    }
    if "heatAffectedZoneWidth" in weld:
        sizes["haz_mm"] = weld["heatAffectedZoneWidth"] * 1e3
    return Bevel(
        (*root, *_layers(weld.get("land", {})), *hot_pass, *fills),
        abs(weld.get("offset", 0)) * 1e3,
        straight_side=_SIDES.get(weld.get("symmetry"), 0),
        **sizes,
    )


def _layers(*passes: Json) -> list[tuple[float, float]]:
    return [
        (own["height"] * 1e3, float(own.get("angle", 0))) for own in passes if own.get("height")
    ]


def _rounded(height_mm: float, angle_deg: float, fill_deg: float) -> list[tuple[float, float]]:
    """The schema gives a U no radius, so this is the arc between the pass's ends that best joins the fill."""
    turn_deg = max(min(angle_deg - fill_deg, 89 - angle_deg), 0)
    return list(curved_layers(height_mm, angle_deg + turn_deg, angle_deg - turn_deg))


def specimen_of(scan: Scan) -> Json:
    """The reverse, for a simulated single V."""
    assert scan.thickness_mm
    shape: Json = {"thickness": scan.thickness_mm / 1e3}
    kind, surface, weld_deg = "plateGeometry", "Bottom" if scan.from_root else "Top", 0
    if pipe := scan.curvature:
        shape["outerRadius"] = pipe.outer_radius_mm / 1e3
        kind, surface = "pipeGeometry", "Inside" if pipe.from_inside else "Outside"
        weld_deg = 0 if pipe.is_long_seam else 90
    specimen: Json = {"id": 0, kind: shape | {"surfaces": [{"id": 0, "name": surface}]}}
    if bevel := scan.bevel:
        (land, _), (height, angle) = bevel.layers
        specimen["weldGeometry"] = {
            "weldAngle": weld_deg,
            "bevelShape": "V",
            "symmetry": "Symmetric",
            "offset": bevel.half_gap_mm / 1e3,
            "land": {"height": land / 1e3},
            "hotPass": {"height": height / 1e3, "angle": angle},
        }
    return specimen
