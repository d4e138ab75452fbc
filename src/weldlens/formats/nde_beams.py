"""What an `.nde` file says of one beam: its aim, how it was fired, and its sensitivity."""

from dataclasses import dataclass
from typing import Any

from weldlens.core.parts import SQUARE_DEG
from weldlens.core.scan import Beam
from weldlens.formats.nde_parts import Json, by_id

_SET_LEVEL = ("sensitivity", "tcg", "dac", "dgs")
"""The calibrations that set a reference level."""
_LONGEST_PATH_MM = 1e5


@dataclass(frozen=True)
class NdeGroup:
    """What both versions say of a group, in version 4's words."""

    name: str
    amplitude: Json
    status: Json | None
    process: Json
    mapping: Json
    software_gain_db: float = 0.0
    software_tcg: Json | None = None
    """Unlike a beam's own TCG, it is not in the stored samples."""


def beam_of(group: NdeGroup, entry: Json, setup: Json, exit_m: float | None) -> Beam:
    """`entry` is the group's process, overridden by the beam's own settings."""
    process = group.process
    pair = process.get("tofd", {})
    modes = ("tofd", "pulseEcho", "pitchCatch", "tandem")
    firing: Json = next((process[mode] for mode in modes if mode in process), {})
    probe = by_id(setup.get("probes", []), firing.get("probeId", firing.get("pulserProbeId")))
    wedge = by_id(setup.get("wedges", []), probe.get("wedgeAssociation", {}).get("wedgeId"))
    hertz = next(
        (value["centralFrequency"] for value in probe.values() if _has_frequency(value)), None
    )
    skew_deg = _skew_deg(entry, wedge)
    is_aimed = not pair and (skew_deg is not None or entry.get("refractedAngle") == 0)
    bearing = SQUARE_DEG if skew_deg is None else skew_deg % 360
    is_straight = entry.get("refractedAngle") == 0
    return Beam(
        group=group.name,
        exit_mm=exit_m * 1e3 if is_aimed and exit_m is not None else None,
        towards=-1 if bearing > 180 else 1,
        skew_deg=SQUARE_DEG if is_straight else min(bearing, 360 - bearing),
        diameter_mm=_aperture_mm(probe, firing),
        velocity_mm_us=entry["velocity"] / 1e3 if entry.get("velocity") else None,
        angle_deg=entry.get("refractedAngle"),
        separation_mm=pair["pcs"] * 1e3 if pair.get("pcs") else None,
        frequency_mhz=hertz / 1e6 if hertz else None,
        rectified=entry["rectification"] != "None" if "rectification" in entry else None,
        unplaced=_unplaced_by_pattern(group)
        or (None if pair else _unplaced_by_firing(entry, wedge)),
        calibration_states=tuple(_calibration_states(process).items()),
        **({} if pair else _sensitivity(group, entry)),
    )


def _has_frequency(value: Any) -> bool:
    return isinstance(value, dict) and "centralFrequency" in value


def _skew_deg(entry: Json, wedge: Json) -> float | None:
    """From U towards V. A beam of the dataset gives it on the part, and a focal law against its wedge."""
    if "vCoordinateOffset" in entry:
        return entry.get("skewAngle")
    of_wedge = wedge.get("positioning", {}).get("skewAngle")
    return None if of_wedge is None else of_wedge + entry.get("skewAngle", 0)


def _aperture_mm(probe: Json, firing: Json) -> float | None:
    if array := probe.get("phasedArrayLinear"):
        axis = array.get("primaryAxis", {})
        formation: Json = next(
            (value for key, value in firing.items() if key.endswith("Formation")), {}
        )
        pitch = axis.get("elementLength", 0) + axis.get("elementGap", 0)
        return pitch * formation.get("elementAperture", 0) * 1e3 or None
    crystal = probe.get("conventionalRound") or probe.get("conventionalRectangular") or {}
    return (crystal.get("diameter") or crystal.get("length", 0)) * 1e3 or None


def _unplaced_by_pattern(group: NdeGroup) -> str | None:
    axes = [*group.amplitude["dimensions"][:-1], *group.mapping.get("dimensions", [])]
    names = {axis.get("axis") for axis in axes}
    if "allCycle" in group.mapping or "AcquisitionCycle" in names:
        return "the probe's path is not a grid"
    if "Polar" in names or any(axis.get("unit", "Meter") != "Meter" for axis in axes):
        return "the scan turns about an axis"
    if "StackedAScan" in names:
        return "the A-scans are stacked, and are not formed beams"
    return None


def _unplaced_by_firing(entry: Json, wedge: Json) -> str | None:
    pulsers, receivers = (
        {element.get("elementId") for element in entry.get(key, [])}
        for key in ("pulsers", "receivers")
    )
    if "tandem" in entry:
        return "the group is fired in tandem"
    if "pitchCatch" in entry or (pulsers and receivers and pulsers.isdisjoint(receivers)):
        return "the group is fired in pitch-catch"
    if entry.get("ascanSynchroMode", "Pulse") != "Pulse":
        return "the A-scans are timed from a gate, and not from the pulse"
    if "lawFile" in entry:
        return "the focal laws are from a custom law file"
    if "fluidColumn" in wedge:
        return "the sound first crosses a column of fluid"
    return None


def _calibration_states(process: Json) -> dict[str, bool]:
    return {
        name.removesuffix("Calibration"): bool(state["calibrated"])
        for states in process.get("calibrationStates", [])
        for name, state in states.items()
    }


def _sensitivity(group: NdeGroup, entry: Json) -> dict[str, Any]:
    """The fields of a `Beam` that say what its echoes are measured against."""
    has_tcg = bool(_tcg_points(entry.get("tcg")))
    software_points = _tcg_points(group.software_tcg)
    if not group.process.get("referenceAmplitude"):
        return {"has_tcg": has_tcg}
    if not (has_tcg or software_points) and (doubt := _why_no_reference(group.process)):
        return {"no_reference": doubt}
    percent = _reference_percent(group.process, group.software_gain_db)
    fields: dict[str, Any] = {"reference_percent": percent, "has_tcg": has_tcg}
    if software_points and entry.get("velocity"):
        # The gain that the screen adds to the samples is taken off the reference instead.
        heights = {
            point["time"] * entry["velocity"] * 1e3 / 2: percent / 10 ** (point["gain"] / 20)
            for point in software_points
        }
        curve = sorted(heights.items())
        fields["dac"] = (*curve, (_LONGEST_PATH_MM, curve[-1][1]))
    return fields


def _tcg_points(tcg: Json | None) -> list[Json]:
    return tcg.get("points", []) if tcg and tcg.get("enabled", True) else []


def _why_no_reference(process: Json) -> str | None:
    """For a beam with no TCG. An instrument writes a reference amplitude whether or not it was ever set."""
    states = _calibration_states(process)
    if states.get("dac") or states.get("dgs"):
        return "The scan was calibrated by a DAC or DGS curve, which the file does not hold."
    if states.get("tcg"):
        return "The file says that a TCG was calibrated, but the beam has none."
    if states.get("sensitivity"):
        return None
    if states.keys() & _SET_LEVEL:
        return "The file has no TCG, and says that its sensitivity was not calibrated."
    if process.get("referenceGain") == 0:
        return "The file has no TCG, and its reference gain was never set."
    return None


def _reference_percent(process: Json, software_gain_db: float) -> float:
    """In stored amplitudes, which hold the scanning gain but not the software gain.

    With no reference gain set, the reference is that height on the screen as it was shown.
    """
    reference_db = process.get("referenceGain")
    added_db = (
        process.get("gain", reference_db) - reference_db if reference_db else -software_gain_db
    )
    return process["referenceAmplitude"] * 10 ** (added_db / 20)
