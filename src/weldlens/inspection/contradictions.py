"""Where the options or the procedure disagree with what a scan's file says."""

import math

from weldlens.core.scan import Scan
from weldlens.core.technique import Technique

_SAME_VALUE = 0.01
"""As a share: what rounding a value to three digits, or from inches, can change."""
_BEAM_VALUES = {
    "velocity_mm_us": "a velocity of {:g} mm/µs",
    "angle_deg": "a beam angle of {:g}°",
    "separation_mm": "a probe separation of {:g} mm",
    "frequency_mhz": "a frequency of {:g} MHz",
    "diameter_mm": "a probe diameter of {:g} mm",
    "skew_deg": "a skew of {:g}°",
    "exit_mm": "a probe offset of {:g} mm",
    "reference_percent": "a reference level of {:g} %",
}


def contradictions(
    stored: Scan,
    used: Scan,
    *,
    technique: Technique | None,
    pixel_size_mm: float | None,
    thickness_source: str,
) -> list[str]:
    """A sentence for each value of the `stored` scan that is different in the one that is `used`.

    `technique` and `pixel_size_mm` are those that were asked for. A file's own may overrule them.
    """
    notes = []
    if technique and technique != used.technique:
        notes.append(
            f"The file says that it is {used.modality}, so --modality {technique.name} was not used."
        )
    step_mm = _step_mm(stored)
    if used.scale_source == "encoder" and _differ(step_mm, pixel_size_mm):
        notes.append(
            f"The file's encoder gives a step of {step_mm:g} mm, so the pixel size of "
            f"{pixel_size_mm:g} mm was not used."
        )
    values = [
        ("a thickness of {:g} mm", stored.thickness_mm, used.thickness_mm, thickness_source),
        ("a pixel size of {:.4g} mm", step_mm, _step_mm(used), used.scale_source),
    ]
    if stored.rows and used.rows and stored.rows.unit == "µs":
        values.append(("a time step of {:g} µs", stored.rows.step, used.rows.step, "the procedure"))
    elif stored.rows and used.rows and _differ(stored.rows.step, step_mm):
        values.append(
            ("a pixel height of {:.4g} mm", stored.rows.step, used.rows.step, used.scale_source)
        )
    values += [
        (form, getattr(stored.beam, name), getattr(used.beam, name), "the procedure")
        for name, form in _BEAM_VALUES.items()
        # Only an instrument's file, which names its groups, gives a skew of its own.
        if name != "skew_deg" or stored.beam.group
    ]
    if stored.from_root != used.from_root and (stored.from_root or stored.beam.group):
        own, other = ("root", "cap") if stored.from_root else ("cap", "root")
        notes.append(
            f"The file says that it was scanned from the {own}, and the procedure the {other}."
        )
    if stored.curvature and stored.curvature.is_long_seam != (
        used.curvature and used.curvature.is_long_seam
    ):
        notes.append("The procedure's part was used, and is not the kind that the file gives.")
    diameters = (
        2 * scan.curvature.outer_radius_mm if scan.curvature else None for scan in (stored, used)
    )
    values.append(
        ("a pipe's diameter of {:g} mm", next(diameters), next(diameters), "the procedure")
    )
    return notes + [
        f"The file gives {form.format(own)}, but {form.format(other)} was used, from {source}."
        for form, own, other, source in values
        if _differ(own, other)
    ]


def _step_mm(scan: Scan) -> float | None:
    return scan.columns.step if scan.columns else None


def _differ(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return False
    return not math.isclose(one, other, rel_tol=_SAME_VALUE)
