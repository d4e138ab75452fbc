"""Which pulse-echo indications are echoes of the part's own shape, and why.

Skip arithmetic assumes flat surfaces and a thin beam, so it puts a bead's echo somewhere inside
the wall. Here an echo is judged by its sound path instead: to the beads that the beam can reach,
and to the fusion faces. Any doubt leaves it a flaw.
"""

from dataclasses import replace

from weldlens.core.indication import GEOMETRY, Indication
from weldlens.core.results import Span
from weldlens.core.scan import Scan
from weldlens.inspection.measure.echo import is_steady
from weldlens.physics.section import Ray, bead_spans, face_spans, outside_weld_mm

RINGING_WAVELENGTHS = 5
_EARLY_MM = 0.6
"""An echo any earlier than a bead's comes from something in front of it."""
_LATE_MM, _LATE_SHARE = 2.0, 0.06
"""A real bead is often wider or higher than it was drawn."""
_CLEAR_MM = 3.0
_STRONG_DB = -6
"""A local echo above this is never put down to scatter."""
_SHEAR_OVER_COMPRESSION = 0.55
_BEADS = {"root": "Root bead", "cap": "Far side of the cap"}


def explain_geometry(scan: Scan, found: list[Indication]) -> list[Indication]:
    ray = Ray.of(scan)
    return [_judged(scan, ray, call) for call in found]


def _judged(scan: Scan, ray: Ray | None, found: Indication) -> Indication:
    steady = is_steady(scan, found)
    if ray is None or found.path_mm is None:
        doubt = "The part's own shape, or a long flaw: the beam is not known."
        return found.noted(doubt) if steady else found
    strong = found.amplitude_db is None or found.amplitude_db > _STRONG_DB
    is_geometry, reason = _reason(ray, found.path_mm, steady=steady, strong=strong)
    if is_geometry:
        return replace(found, name=GEOMETRY, note=reason)
    return found.noted(reason) if reason else found


def _reason(ray: Ray, path: float, *, steady: bool, strong: bool) -> tuple[bool, str]:
    wall = ray.thickness_mm
    if path <= RINGING_WAVELENGTHS * ray.wavelength_mm:
        return True, "Wedge echo: within the ringing of the probe."
    if ray.angle_deg == 0 and wall and steady:
        times = round(path / wall)
        if times and abs(path - times * wall) <= 0.05 * times * wall + 0.5:
            return True, "Back wall." if times == 1 else "A repeat of the back wall."
    if ray.part and not ray.part.is_flat_across_weld:
        unknown = "The part's own shape, or a long flaw: on a long seam they are not told apart."
        return False, unknown if steady else ""
    if not (ray.knows_weld_shape and ray.angle_deg):
        unknown = "The part's own shape, or a long flaw: give the bevel and probe offset to tell."
        return False, unknown if ray.angle_deg and steady else ""
    beads, outside = bead_spans(ray), outside_weld_mm(ray, path)
    bead = next((name for name, span in beads if _fits(path, span)), None)
    from_face = min((_apart(path, span) for span in face_spans(ray)), default=_CLEAR_MM)
    from_bead = min((_apart(path, span) for _, span in beads), default=_CLEAR_MM)
    converted = next((name for name, span in beads if _fits(path, _converted(span, ray))), None)
    past_beads = beads and not bead and path > beads[0][1][1]
    if past_beads and min(outside, from_face) >= _CLEAR_MM and (steady or not strong):
        source = f"Mode-converted at the {converted}" if converted else "Scatter from the beads"
        return True, f"{source}: the beam has left the weld by this sound path."
    if not steady:
        return False, f"At the sound path of the {bead}, but local." if bead else ""
    if bead and from_face > from_bead + _EARLY_MM:
        return True, f"{_BEADS[bead]}: at its sound path, along the scan."
    if from_face <= _EARLY_MM or bead:
        return False, "Runs along the scan at the sound path of a fusion face."
    if converted:
        return True, f"Mode-converted at the {converted}: one crossing of the wall after its echo."
    if outside < -_CLEAR_MM and ray.depth(path)[1] == 1:
        return True, "Wedge echo: steady, and before the beam reaches the weld."
    return False, "Runs along the scan, and the weld's shape does not explain it."


def _converted(span: Span, ray: Ray) -> Span:
    """From a bead across the wall and back as a compression wave, in the shear wave's millimetres."""
    assert ray.part and ray.part.bevel
    wall, bevel = ray.part.thickness_mm, ray.part.bevel
    longest = 1.1 * (wall + bevel.cap_height_mm + bevel.root_height_mm)
    return span[0] + _SHEAR_OVER_COMPRESSION * wall, span[1] + _SHEAR_OVER_COMPRESSION * longest


def _fits(path: float, span: Span) -> bool:
    return span[0] - _EARLY_MM <= path <= span[1] + _LATE_MM + _LATE_SHARE * path


def _apart(path: float, span: Span) -> float:
    return max(span[0] - path, path - span[1], 0)
