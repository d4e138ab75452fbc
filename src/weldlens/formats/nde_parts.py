"""The specimen, weld and probe of an `.nde` file's Setup, in millimetres."""

from typing import Any

from weldlens.core.bevel import Bevel
from weldlens.core.parts import Curvature

Json = dict[str, Any]
_SIDES = {"StraightLeft": -1, "StraightRight": 1}


def thickness_mm(specimen: Json) -> float | None:
    shape = specimen.get("plateGeometry") or specimen.get("pipeGeometry") or {}
    return shape["thickness"] * 1e3 if shape.get("thickness") else None


def curvature_of(specimen: Json, surface_id: int | None) -> Curvature | None:
    """Of a pipe. Its weld's angle is from its axis: 90° for a girth weld, and 0° for a long seam."""
    pipe = specimen.get("pipeGeometry", {})
    if not pipe.get("outerRadius"):
        return None
    surfaces = {surface.get("id"): surface.get("name") for surface in pipe.get("surfaces", [])}
    return Curvature(
        pipe["outerRadius"] * 1e3,
        is_long_seam=specimen.get("weldGeometry", {}).get("weldAngle", 90) % 180 == 0,
        from_inside=surfaces.get(surface_id or 0) == "Inside",
    )


def bevel_of(specimen: Json) -> Bevel | None:
    """`offset` is half the gap: in Evident's files a default cap spans it, the bevel and the HAZ twice."""
    if not (weld := specimen.get("weldGeometry")):
        return None
    root = weld.get("root", {})
    parts = [
        root | {"angle": -root.get("angle", 0)},
        weld.get("land", {}),
        weld.get("hotPass", {}),
        *weld.get("fills", []),
    ]
    layers = tuple(
        (part["height"] * 1e3, float(part.get("angle", 0))) for part in parts if part.get("height")
    )
    sizes = {
        f"{name}_{size}_mm": weld[key][size] * 1e3
        for name, key in (("cap", "upperCap"), ("root", "lowerCap"))
        for size in ("width", "height")
        if size in weld.get(key, {})
    }
    if "heatAffectedZoneWidth" in weld:
        sizes["haz_mm"] = weld["heatAffectedZoneWidth"] * 1e3
    return Bevel(
        layers,
        abs(weld.get("offset", 0)) * 1e3,
        straight_side=_SIDES.get(weld.get("symmetry"), 0),
        **sizes,
    )


def specimen_of(thickness: float, bevel: Bevel | None) -> Json:
    """The reverse, for a simulated single V."""
    specimen: Json = {"id": 0, "plateGeometry": {"thickness": thickness / 1e3}}
    if bevel:
        (land, _), (height, angle) = bevel.layers
        specimen["weldGeometry"] = {
            "bevelShape": "V",
            "symmetry": "Symmetric",
            "offset": bevel.half_gap_mm / 1e3,
            "land": {"height": land / 1e3},
            "hotPass": {"height": height / 1e3, "angle": angle},
        }
    return specimen


def aperture_mm(probe: Json, firing: Json) -> float | None:
    if array := probe.get("phasedArrayLinear"):
        axis = array.get("primaryAxis", {})
        formation: Json = next(
            (value for key, value in firing.items() if key.endswith("Formation")), {}
        )
        pitch = axis.get("elementLength", 0) + axis.get("elementGap", 0)
        return pitch * formation.get("elementAperture", 0) * 1e3 or None
    crystal = probe.get("conventionalRound") or probe.get("conventionalRectangular") or {}
    return (crystal.get("diameter") or crystal.get("length", 0)) * 1e3 or None


def reference_percent(process: Json, software_gain_db: float) -> float | None:
    """In stored amplitudes, which hold the scanning gain but not the software gain.

    With no reference gain set, the reference is that height on the screen as it was shown.
    """
    if not process.get("referenceAmplitude"):
        return None
    reference_db = process.get("referenceGain")
    added_db = (
        process.get("gain", reference_db) - reference_db if reference_db else -software_gain_db
    )
    return process["referenceAmplitude"] * 10 ** (added_db / 20)
