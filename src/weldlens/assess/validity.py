"""Whether a scan can be trusted to show a flaw, and which lengths of weld it does not show."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weldlens.core.indication import Gap
from weldlens.core.masks import runs
from weldlens.core.scan import Scan
from weldlens.detect.geometry import RINGING_WAVELENGTHS
from weldlens.detect.measure.echo import clipped
from weldlens.detect.measure.film import mm_along
from weldlens.physics import tofd
from weldlens.physics.ascan import envelope
from weldlens.physics.centreline import Centreline
from weldlens.physics.noise import scan_noise
from weldlens.physics.section import Ray, outside_weld_mm
from weldlens.physics.weld import centreline
from weldlens.physics.wires import find_wires

_LOST = 0.25
"""A fall of 12 dB in what every position should return."""
_MOST_CLIPPED = 0.15
_STRETCH_PX = 16


@dataclass(frozen=True)
class Demands:
    """What a scan must meet; a procedure may set each."""

    min_snr: float = 8.0
    iqi_wires: int = 0
    most_uninspected: float = 0.25
    """As a share of the weld's length."""


@dataclass
class Validity:
    figures: dict[str, Any] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    partly_hidden: float = 0.0
    """The share of the length where only a toe is hidden: not usable, but no fault of the whole scan."""


def check_validity(scan: Scan, gaps: list[Gap], demands: Demands) -> Validity:
    """`gaps` are those that the file and the detector gave; the result's include them."""
    validity = Validity(gaps=list(gaps))
    usable, step_mm = (_film if scan.modality == "rt" else _ultrasound)(scan, validity, demands)
    share = float(usable.mean())
    validity.figures |= {
        "usable_share": round(share, 3),
        "usable_length_mm": step_mm and round(float(usable.sum() * step_mm), 1),
    }
    if 1 - share - validity.partly_hidden > demands.most_uninspected:
        causes = ", ".join(sorted({gap.reason for gap in validity.gaps if not gap.dead_zone}))
        validity.reasons.append(f"Only {share:.0%} of the weld's length is usable ({causes}).")
    return validity


def _film(scan: Scan, validity: Validity, demands: Demands) -> tuple[np.ndarray, float | None]:
    line = centreline(scan) or Centreline.through_middle(scan.shape)
    count = max(1, round((line.distances[-1] - line.distances[0]) / _STRETCH_PX))
    edges = np.linspace(line.distances[0], line.distances[-1], count + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    values, _ = line.sample(scan.data, middles, np.linspace(-0.25, 0.25, 15) * line.width_px)
    black, white = _range(scan.data, values)
    hidden = [gap.box for gap in validity.gaps]
    # Where the weld is bright, as on film, more radiation is darker.
    names = {1: ("over-exposed", "under-exposed"), -1: ("under-exposed", "over-exposed")}
    rim, usable = 0.004 * (white - black), np.ones(count, bool)
    for name, burnt in zip(
        names.get(line.sign, ("black", "white")),
        (values <= black + rim, values >= white - rim),
        strict=True,
    ):
        flags = (burnt.mean(axis=0) > 0.5) & (scan.data.dtype.kind in "ui")
        usable &= ~flags
        validity.gaps += [
            Gap(_box_along(scan, line, edges[a : b + 1]), name) for a, b in runs(flags)
        ]
    (x, y), toes = line.at(middles)[0].T, np.zeros(count, bool)
    for x0, y0, x1, y1 in hidden:
        usable &= ~((x >= x0) & (x < x1) & (y >= y0) & (y < y1))
        ends = line.along(np.array([[x0, y0], [x1, y0], [x0, y1], [x1, y1]]))
        toes |= (middles >= ends.min()) & (middles <= ends.max())
    validity.partly_hidden, usable = float((usable & toes).mean()), usable & ~toes
    grey = float(np.median(values))
    signal = {1: white - grey, -1: grey - black}.get(line.sign, max(white - grey, grey - black))
    snr = signal / scan_noise(scan) if scan.data.dtype.kind in "ui" else None
    wires = len(find_wires(scan))
    validity.figures |= {"snr": snr and round(snr, 1), "iqi_wires": wires}
    if snr is not None and snr < demands.min_snr:
        validity.reasons.append(
            f"Under-exposed or noisy: the weld's signal-to-noise ratio is {snr:.1f}, below {demands.min_snr:g}."
        )
    if wires < demands.iqi_wires:
        validity.reasons.append(
            f"{wires} IQI wires were detected; the procedure needs {demands.iqi_wires}."
        )
    burnt_out = [gap.reason for gap in validity.gaps if gap.reason.endswith("-exposed")]
    noisy = snr is not None and snr < 2 * demands.min_snr
    validity.figures["quality"] = (
        max(burnt_out, key=burnt_out.count) if burnt_out else "noisy" if noisy else "clear"
    )
    return usable, (edges[1] - edges[0]) * mm_along(
        scan, line
    ) if scan.rows and scan.columns else None


def _range(data: np.ndarray, weld: np.ndarray) -> tuple[float, float]:
    """Black and white. A 16-bit file may hold 10, 12 or 14 bits."""
    if data.dtype.kind not in "ui":
        return float(weld.min()), float(weld.max())
    highest = max(int(data[::16, ::16].max()), int(weld.max()))
    depths = (8,) if data.itemsize == 1 else (8, 10, 12, 14, 16, 32, 64)
    white = next((2**bits - 1 for bits in depths if highest < 2**bits), highest)
    return min(0, int(weld.min())), min(white, np.iinfo(data.dtype).max)


def _box_along(scan: Scan, line: Centreline, along: np.ndarray) -> tuple[int, int, int, int]:
    points, ahead = line.at(along)
    aside = ahead[:, ::-1] * [-1, 1] * line.width_px / 2
    corners = (
        np.vstack([points - aside, points + aside]).clip(0, scan.shape[::-1]).round().astype(int)
    )
    return (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def _ultrasound(
    scan: Scan, validity: Validity, demands: Demands
) -> tuple[np.ndarray, float | None]:
    (rows, columns), valid = scan.shape, scan.valid_columns
    marks = tofd.find_landmarks(scan) if scan.modality == "tofd" else None
    if marks:
        gains = [
            echo.gain / np.percentile(echo.gain[valid], 85)
            for echo in (marks.lateral, marks.back_wall)
            if echo
        ]
        zone = slice(
            round(marks.lateral.row),
            round(marks.back_wall.row - marks.period) if marks.back_wall else rows,
        )
        validity.gaps += _tofd_dead_zones(scan, marks)
    else:
        # The grain and the weld's own echoes fade together. The wedge's noise does not.
        level, zone = envelope(scan)[rows // 6 :], slice(0, rows)
        gains = [
            k / (np.percentile(k[valid], 85) or 1)
            for k in (level.mean(axis=0), np.median(level[:: rows // 512 + 1], axis=0))
        ]
        gains = gains if gains[1].any() else [np.ones(columns)]
        validity.gaps += _ringing(scan)
    lost = (np.max(gains, axis=0) < (_LOST if marks else 1.4 * _LOST)) & valid
    validity.gaps += [Gap((a, 0, b, rows), "lost coupling") for a, b in runs(lost)]
    saturated = clipped(scan.data[zone].compress(valid, axis=1))
    share = float(saturated.mean()) if saturated.size else 0.0
    validity.figures |= {
        "missing_share": round(1 - float(valid.mean()), 3),
        "lost_coupling_share": round(float(lost.mean()), 3),
        "saturated_share": round(share, 4),
        "quality": "over-exposed"
        if share > _MOST_CLIPPED / 3
        else "under-exposed"
        if lost.any()
        else "clear",
    }
    if share > _MOST_CLIPPED:
        validity.reasons.append(
            f"Saturated: {share:.0%} of the samples are clipped. Lower the gain."
        )
    return valid & ~lost, scan.columns.step if scan.columns and not scan.beam.crosses_weld else None


def _tofd_dead_zones(scan: Scan, marks: tofd.Landmarks) -> list[Gap]:
    calibration, lateral, wall = tofd.calibrate(scan), marks.lateral.row, marks.back_wall
    zones = {
        "dead zone under the lateral wave": (
            lateral,
            lateral + tofd.UPPER_DEAD_CYCLES * marks.period,
        )
    }
    if wall:
        zones["dead zone above the back wall"] = (
            wall.row - tofd.LOWER_DEAD_CYCLES * marks.period,
            wall.row,
        )
    return [
        Gap(
            (0, round(first), scan.shape[1], round(last)),
            reason,
            dead_zone=True,
            depth_mm=(calibration.depth_mm(first), calibration.depth_mm(last))
            if calibration
            else None,
        )
        for reason, (first, last) in zones.items()
    ]


def _ringing(scan: Scan) -> list[Gap]:
    """Echoes within it are put down to the wedge, so it is uninspected unless it lies outside the weld."""
    ray = Ray.of(scan)
    if ray is None or not (scan.rows and scan.beam.velocity_mm_us):
        return []
    path = RINGING_WAVELENGTHS * ray.wavelength_mm
    rows = min(
        round((2 * path / scan.beam.velocity_mm_us - scan.rows.start) / scan.rows.step),
        scan.shape[0],
    )
    placed = scan.bevel and ray.thickness_mm and ray.exit_mm is not None
    if rows <= 0 or (placed and scan.bevel and outside_weld_mm(ray, scan.bevel, path) < 0):
        return []
    return [
        Gap(
            (0, 0, scan.shape[1], rows),
            "dead zone under the probe",
            dead_zone=True,
            depth_mm=(0, ray.depth(path)[0]),
        )
    ]
