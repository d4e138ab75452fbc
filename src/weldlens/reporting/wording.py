"""A result in the words that the console, the report and the web page share."""

import re
from collections import Counter
from typing import Any

from weldlens.core.parts import listed

Record = dict[str, Any]
_COLUMNS = {
    "length_mm": "length",
    "width_mm": "width",
    "depth_mm": "depth",
    "height_mm": "height",
    "offset_mm": "offset",
}
_CALIBRATION = {
    "pixel_size_mm": "pixel {:g} mm",
    "angle_deg": "angle {:g}°",
    "frequency_mhz": "{:g} MHz",
    "velocity_mm_us": "velocity {:g} mm/µs",
    "probe_offset_mm": "probe offset {:g} mm",
    "separation_mm": "probe separation {:g} mm",
    "reference_percent": "reference {:g} %",
    "lateral_wave_row": "lateral wave at row {:.0f}",
    "back_wall_row": "back wall at row {:.0f}",
    "wall_mm": "measured wall {:.1f} mm",
    "drop_db": "length by {:g} dB drop",
    "derived": "{} from the thickness",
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


def indication_table(scans: list[Record]) -> tuple[list[str], list[list[str | None]], list[str]]:
    """A part's header, rows, and the remark on each row."""
    scaled = scans[0]["axes"]["columns"] is not None
    header = [
        "#",
        "class",
        "score",
        "at mm" if scaled else "at px",
        *(f"{k} mm" for k in _COLUMNS.values()),
    ]
    header += ["length px", "shape", "leg", "peak %", "dB"]
    rows = []
    for name, k, _ in listed(scans):
        place = k["along_mm"][0] if k["along_mm"] else k["position_mm"] if scaled else k["box"][0]
        sizes = [place, *(k[key] for key in _COLUMNS), None if scaled else k["length_px"]]
        bound = "≥" * k["saturated"]
        rows.append(
            [
                *(name, k["class"], _number(k["score"], ".2f"), *map(_number, sizes)),
                *(k["shape"], k["leg"] and str(k["leg"])),
                *(
                    _number(k["amplitude_percent"], ".0f", bound),
                    _number(k["amplitude_db"], "+.1f", bound),
                ),
            ]
        )
    return header, rows, [remark_text(k) for _, k, _ in listed(scans)]


def _number(value: float | None, form: str = ".1f", lead: str = "") -> str | None:
    return None if value is None else f"{lead}{value:{form}}"


def remark_text(indication: Record) -> str:
    proposal, beams = indication["proposal"], {view["scan"] for view in indication["views"]}
    parts = [
        "Saturated." * indication["saturated"],
        indication["note"],
        f"Also seen in {len(beams)} beams." * (len(beams) > 1),
        proposal and f"Proposed: {proposal_text(proposal)}",
    ]
    return " ".join(filter(None, parts))


def proposal_text(proposal: Record) -> str:
    rule = f" by rule {proposal['rule']}" if proposal["rule"] else ""
    return f"{proposal['disposition']}{rule}. {proposal['reason']}"


def reasons(scans: list[Record]) -> list[str]:
    """Why scans were not assessed, each reason once."""
    why = Counter(reason for scan in scans for reason in scan["reasons"])
    return [
        reason + f" ({count} of {len(scans)} beams)" * (len(scans) > 1)
        for reason, count in why.items()
    ]


def gaps(scans: list[Record]) -> list[str]:
    return list(dict.fromkeys(_gap_text(gap) for scan in scans for gap in scan["uninspected"]))


def _gap_text(gap: Record) -> str:
    if depths := gap["depth_mm"]:
        place = f"{depths[0]:.1f} to {depths[1]:.1f} mm deep"
    elif gap["dead_zone"]:
        place = f"rows {gap['box'][1]} to {gap['box'][3]}"
    elif gap["from_mm"] is None:
        place = f"columns {gap['box'][0]} to {gap['box'][2]}"
    else:
        place = f"{gap['from_mm']:.1f} to {gap['to_mm']:.1f} mm"
    return f"{place} ({gap['reason']})"


def calibration_text(scans: list[Record]) -> str:
    """Across an array's beams, a value that varies is given as its range."""
    parts = []
    for key, form in _CALIBRATION.items():
        if values := sorted(
            {scan["calibration"][key] for scan in scans if key in scan["calibration"]}
        ):
            spread = len(values) > 1 and not isinstance(values[0], str)
            parts.append(
                re.sub("{.*}", f"{values[0]:g} to {values[-1]:g}", form)
                if spread
                else form.format(values[0])
            )
    source = scans[0]["scale_source"]
    source = "the user" if source == "--pixel-size" else source
    return "; ".join([*parts, f"scale from {source}" if source else "no scale is known"])


def validity_text(scans: list[Record]) -> str:
    worst = min(scans, key=lambda scan: scan["validity"].get("usable_share", 0))["validity"]
    return "; ".join(
        form.format(worst[key]) for key, form in _VALIDITY.items() if worst.get(key) is not None
    )
