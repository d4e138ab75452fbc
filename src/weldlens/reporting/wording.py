"""A result in the words that the console, the report and the web page share."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.results import IndicationResult, Proposal, ScanResult, Uninspected
from weldlens.core.scan import scale_wording
from weldlens.inspection.evidence import gathered

_CALIBRATION = {
    "pixel_size_mm": "pixel {:g} mm",
    "angle_deg": "angle {:g}°",
    "skew_deg": "skew {:g}°",
    "frequency_mhz": "{:g} MHz",
    "velocity_mm_us": "velocity {:g} mm/µs",
    "probe_offset_mm": "probe offset {:g} mm",
    "separation_mm": "probe separation {:g} mm",
    "reference_percent": "reference {:g} %",
    "recording_db": "recording level {:g} dB",
    "lateral_wave_row": "lateral wave at row {:.0f}",
    "back_wall_row": "back wall at row {:.0f}",
    "wall_mm": "measured wall {:.1f} mm",
    "drop_db": "length by {:g} dB drop",
    "derived": "{} from the thickness",
}
_STATES = {
    "tcg": "TCG",
    "dac": "DAC",
    "dgs": "DGS",
    "wedgeDelay": "wedge delay",
    "tofdWedgeDelay": "TOFD wedge delay",
}
_VALIDITY = {
    "usable_length_mm": "usable length {:g} mm",
    "usable_share": "{:.0%} usable",
    "snr": "signal-to-noise ratio {:g}",
    "iqi_wires": "{} IQI wires detected",
    "missing_share": "{:.0%} missing",
    "lost_coupling_share": "{:.0%} lost coupling",
    "saturated_share": "{:.1%} saturated",
}
_EVIDENCE = {
    "weld": "Weld in view",
    "signal": "Usable signal",
    "coverage": "Coverage",
    "scale": "Scale",
    "sensitivity": "Sensitivity",
    "detector": "Detector",
    "limits": "Limits",
    "indications": "Indications",
}


class IndicationTable(NamedTuple):
    header: list[str]
    rows: list[list[str | None]]
    remarks: list[str]
    """One for each row."""


def indication_table(group: BeamGroup) -> IndicationTable:
    has_scale, listed = group.first.axes.columns is not None, group.listed
    cells = [_cells(label, found, has_scale=has_scale) for label, found, _ in listed]
    return IndicationTable(
        header=list(cells[0]) if cells else [],
        rows=[list(row.values()) for row in cells],
        remarks=[remark_text(found) for _, found, _ in listed],
    )


def _cells(label: str, found: IndicationResult, *, has_scale: bool) -> dict[str, str | None]:
    """By the titles of their columns."""
    start_mm = found.along_mm[0] if found.along_mm else found.position_mm
    at_least = "≥" if found.saturated else ""
    return {
        "#": label,
        "class": found.name,
        "score": _number(found.score, ".2f"),
        "at mm" if has_scale else "at px": _number(start_mm if has_scale else found.box[0]),
        "length mm": _number(found.length_mm),
        "width mm": _number(found.width_mm),
        "depth mm": _number(found.depth_mm),
        "height mm": _number(found.height_mm),
        "offset mm": _number(found.offset_mm),
        "length px": None if has_scale else _number(found.length_px),
        "shape": found.shape,
        "leg": _number(found.leg, "d"),
        "peak %": _number(found.amplitude_percent, ".0f", at_least),
        "dB": _number(found.amplitude_db, "+.1f", at_least),
    }


def _number(value: float | None, form: str = ".1f", lead: str = "") -> str | None:
    return None if value is None else f"{lead}{value:{form}}"


def remark_text(found: IndicationResult) -> str:
    sentences = []
    if found.saturated:
        sentences.append("Saturated.")
    if found.note:
        sentences.append(found.note)
    if (beams := len({view.scan for view in found.views})) > 1:
        sentences.append(f"Also seen in {beams} beams.")
    if found.proposal:
        sentences.append(f"Proposed: {proposal_text(found.proposal)}")
    return " ".join(sentences)


def proposal_text(proposal: Proposal) -> str:
    rule = f" by rule {proposal.rule}" if proposal.rule else ""
    return f"{proposal.disposition}{rule}. {proposal.reason}"


def reasons_not_assessed(group: BeamGroup) -> list[str]:
    """Each reason once."""
    counts = Counter(reason for scan in group.scans for reason in scan.reasons)
    if not group.is_array:
        return list(counts)
    return [f"{reason} ({count} of {len(group.scans)} beams)" for reason, count in counts.items()]


def notes(group: BeamGroup) -> list[str]:
    """Each note once."""
    return list(dict.fromkeys(note for scan in group.scans for note in scan.notes))


class EvidenceLine(Struct, frozen=True):
    title: str
    present: bool
    text: str


def evidence_lines(group: BeamGroup) -> list[EvidenceLine]:
    return [
        EvidenceLine(_EVIDENCE[item.name], item.present, item.text)
        for item in gathered(group.scans)
    ]


def gap_texts(group: BeamGroup) -> list[str]:
    texts = [_gap_text(gap, group.first) for scan in group.scans for gap in scan.uninspected]
    if group.first.technique.follows_one_beam and group.coverage is None:
        texts.append("perhaps much of the cross-section (what the beams reached is not known)")
    return list(dict.fromkeys(texts))


def _gap_text(gap: Uninspected, scan: ScanResult) -> str:
    x0, y0, x1, y1 = gap.box
    if gap.depth_mm:
        place = f"{gap.depth_mm[0]:.1f} to {gap.depth_mm[1]:.1f} mm deep"
        if gap.offset_mm:
            place += f" at offsets {gap.offset_mm[0]:.1f} to {gap.offset_mm[1]:.1f} mm"
            axis, length_mm = scan.axes.columns, gap.length_mm
            if axis and length_mm and length_mm < (scan.shape[1] - 1) * axis.step:
                place += f", from {gap.from_mm:.1f} to {gap.to_mm:.1f} mm"
    elif gap.dead_zone:
        place = f"rows {y0} to {y1}"
    elif gap.from_mm is None:
        place = f"columns {x0} to {x1}"
    else:
        place = f"{gap.from_mm:.1f} to {gap.to_mm:.1f} mm"
    return f"{place} ({gap.reason})"


def calibration_text(group: BeamGroup) -> str:
    """Across an array's beams, a value that varies is given as its range."""
    phrases = []
    for name, form in _CALIBRATION.items():
        values = sorted({getattr(scan.calibration, name) for scan in group.scans} - {None})
        if len(values) > 1 and not isinstance(values[0], str):
            phrases.append(re.sub("{.*}", f"{values[0]:g} to {values[-1]:g}", form))
        elif values:
            phrases.append(form.format(values[0]))
    if any(scan.calibration.tcg for scan in group.scans):
        phrases.append("TCG")
    if any(scan.calibration.dac for scan in group.scans):
        phrases.append("DAC curve")
    states = [state for scan in group.scans for state in (scan.calibration.states or {}).items()]
    for is_done, words in ((True, "calibrated"), (False, "not calibrated")):
        names = dict.fromkeys(_STATES.get(name, name) for name, own in states if own == is_done)
        if names:
            phrases.append(f"{words}: {', '.join(names)}")
    source = scale_wording(group.first.scale_source)
    return "; ".join([*phrases, f"scale from {source}" if source else "no scale is known"])


def validity_text(group: BeamGroup) -> str:
    """Of the beam that shows the least of the weld."""
    worst = min((scan.validity for scan in group.scans), key=lambda own: own.usable_share or 0)
    values = {name: getattr(worst, name) for name in _VALIDITY}
    return "; ".join(
        _VALIDITY[name].format(value) for name, value in values.items() if value is not None
    )
