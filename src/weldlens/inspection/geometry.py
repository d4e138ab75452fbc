"""Which pulse-echo indications are echoes of the part's own shape, and why.

Skip arithmetic assumes flat surfaces and a thin beam, so it puts a bead's echo somewhere inside
the wall. Here an echo is judged by its sound path instead: to the beads that the beam can reach,
and to the fusion faces. Any doubt leaves it a flaw.
"""

from dataclasses import replace

import numpy as np

from weldlens.core.indication import GEOMETRY, Indication, box_gap
from weldlens.core.results import Span
from weldlens.core.scan import Scan
from weldlens.inspection.measure.echo import is_steady, with_amplitude
from weldlens.physics.ascan import envelope, pulse_samples
from weldlens.physics.liveness import faded_columns
from weldlens.physics.section import Ray, bead_spans, face_spans, outside_weld_mm

_EARLY_MM = 0.6
"""An echo any earlier than a bead's comes from something in front of it."""
_LATE_MM, _LATE_SHARE = 2.0, 0.06
"""A real bead is often wider or higher than it was drawn."""
_CLEAR_MM = 3.0
_STRONG_DB = -6
"""A local echo above this is never put down to scatter."""
_SHEAR_OVER_COMPRESSION = 0.55
_STOPPED_SHARE, _STOPPED_MM = 0.4, 10.0
"""An echo has stopped where it stays 8 dB under its usual level for this far. The beads of Evident's
angle-beam example fade as much only over shorter lengths."""
_BEADS = {"root": "Root bead", "cap": "Far side of the cap"}
_UNEXPLAINED = "The part's own shape, or a long flaw"


def explain_geometry(scan: Scan, found: list[Indication]) -> list[Indication]:
    ray = Ray.of(scan)
    judged = [_judged(scan, ray, call) for call in found]
    local_flaws = [call for call in judged if call.name != GEOMETRY and not is_steady(scan, call)]
    return [
        _by_itself(scan, call, local_flaws) if call.name == GEOMETRY else call for call in judged
    ]


def _judged(scan: Scan, ray: Ray | None, found: Indication) -> Indication:
    if ray is None or found.path_mm is None:
        doubt = f"{_UNEXPLAINED}: the beam is not known."
        return found.noted(doubt) if is_steady(scan, found) else found
    is_geometry, reason = _reason(scan, ray, found, found.path_mm)
    if is_geometry:
        return replace(found, name=GEOMETRY, note=reason)
    return found.noted(reason) if reason else found


def _by_itself(scan: Scan, echo: Indication, local_flaws: list[Indication]) -> Indication:
    """A geometry echo with its own amplitude, and not that of a listed flaw which lies in it."""
    inside = [flaw for flaw in local_flaws if box_gap(flaw.box, echo.box) < 0]
    if inside and is_steady(scan, echo):
        mask = echo.mask.copy()
        for flaw in inside:
            mask[:, max(flaw.x - echo.x, 0) : flaw.box[2] - echo.x] = False
        if mask.any():
            echo = replace(with_amplitude(scan, replace(echo, mask=mask)), mask=echo.mask)
    if scan.beam.angle_deg and (echo.amplitude_db or 0) > 0:
        return echo.noted("It is above the reference level, so check that no flaw lies there.")
    return echo


def _reason(scan: Scan, ray: Ray, found: Indication, path: float) -> tuple[bool, str]:
    """Whether the echo is geometry, and what to say of it."""
    wall, steady = ray.thickness_mm, is_steady(scan, found)
    if path <= ray.ringing_mm:
        return True, "Wedge echo: within the ringing of the probe."
    if ray.angle_deg == 0 and wall and steady:
        times = round(path / wall)
        if times and abs(path - times * wall) <= 0.05 * times * wall + 0.5:
            return True, "Back wall." if times == 1 else "A repeat of the back wall."
    if ray.knows_weld_shape and ray.angle_deg:
        return _reason_in_weld(scan, ray, found, path)
    if not (ray.angle_deg and steady):
        return False, ""
    if ray.is_skewed:
        return False, f"{_UNEXPLAINED}: with a skewed beam they are not told apart."
    return False, f"{_UNEXPLAINED}: give the bevel and probe offset to tell."


def _reason_in_weld(scan: Scan, ray: Ray, found: Indication, path: float) -> tuple[bool, str]:
    steady, outside = is_steady(scan, found), float(outside_weld_mm(ray, path))
    strong = found.amplitude_db is None or found.amplitude_db > _STRONG_DB
    beads = [
        ("root" if is_near == scan.from_root else "cap", span) for is_near, span in bead_spans(ray)
    ]
    bead = next((name for name, span in beads if _fits(path, span)), None)
    faces = [(mirrors, _apart(path, span)) for mirrors, span in face_spans(ray)]
    from_face = min((apart for _, apart in faces), default=_CLEAR_MM)
    from_bead = min((_apart(path, span) for _, span in beads), default=_CLEAR_MM)
    converted = next((name for name, span in beads if _fits(path, _converted(span, ray))), None)
    past_beads = beads and not bead and path > beads[0][1][1]
    if past_beads and min(outside, from_face) >= _CLEAR_MM and (steady or not strong):
        source = f"Mode-converted at the {converted}" if converted else "Scatter from the beads"
        return True, f"{source}: the beam has left the weld by this sound path."
    if not steady:
        return False, f"At the sound path of the {bead}, but local." if bead else ""
    # A face that would mirror the beam gets the benefit of the doubt, and any other only a tie.
    if bead and all(apart > from_bead + _EARLY_MM * mirrors for mirrors, apart in faces):
        if _starts_or_stops(scan, found):
            return False, f"At the sound path of the {bead}, but it starts or stops along the scan."
        return True, f"{_BEADS[bead]}: at its sound path, along the scan."
    if from_face <= _EARLY_MM or bead:
        return False, "Runs along the scan at the sound path of a fusion face."
    if converted and not _starts_or_stops(scan, found):
        return True, f"Mode-converted at the {converted}: one crossing of the wall after its echo."
    if outside < -_CLEAR_MM and ray.depth(path)[1] == 1:
        return True, "Wedge echo: steady, and before the beam reaches the weld."
    return False, "Runs along the scan, and the weld's shape does not explain it."


def _starts_or_stops(scan: Scan, found: Indication) -> bool:
    """A bead runs the whole length of a weld, so an echo that does not has something else in it."""
    rows, wander = found.window[0], round(pulse_samples(scan) / 2)
    level = envelope(scan)[max(rows.start - wander, 0) : rows.stop + wander].max(axis=0)
    level = level[scan.valid_columns & ~faded_columns(scan)]
    length = max(round(_STOPPED_MM / scan.columns.step) if scan.columns else len(level) // 15, 2)
    if len(level) <= length:
        return False
    faintest = np.lib.stride_tricks.sliding_window_view(level, length).max(axis=1).min()
    return bool(faintest < _STOPPED_SHARE * np.median(level))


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
