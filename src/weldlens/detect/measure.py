"""Position, length, depth and amplitude of indications, where the scan can give them."""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.regions import outline
from weldlens.physics import tofd
from weldlens.physics.ascan import envelope, signal
from weldlens.physics.paths import pulse_echo_depth_mm

DROP_DB = 6.0


def measure(scan: Scan, found: list[Indication]) -> list[Indication]:
    if scan.modality == "rt" or not found:
        return [_measure_on_film(scan, indication) for indication in found]
    marks = tofd.calibrate(scan)
    level = envelope(scan) if marks is None else np.abs(marks.wave)
    counts = np.abs(signal(scan))
    return [_measure_echo(scan, indication, level, counts, marks) for indication in found]


def _measure_on_film(scan: Scan, indication: Indication) -> Indication:
    """Length is taken along the flaw's own axis, since a box overstates a diagonal one's."""
    if not indication.outlined:
        return replace(indication, position_mm=scan.columns.edge(indication.x) if scan.columns else None)
    points = outline(indication.mask).astype(np.float32)
    sized = replace(indication, length_px=max(cv2.minAreaRect(points)[1]))
    if not (scan.rows and scan.columns):
        return sized
    in_mm = points * np.array([scan.columns.step, scan.rows.step], np.float32)
    return replace(
        sized,
        position_mm=scan.columns.edge(indication.x),
        length_mm=max(cv2.minAreaRect(in_mm)[1]),
    )


def _measure_echo(
    scan: Scan,
    indication: Indication,
    level: np.ndarray,
    counts: np.ndarray,
    marks: tofd.Landmarks | None,
) -> Indication:
    if not indication.outlined:
        return replace(
            indication, position_mm=scan.columns.edge(indication.x) if scan.columns else None
        )
    rows, columns = indication.window
    inside = level[rows, columns] * indication.mask
    row, column = map(int, np.unravel_index(inside.argmax(), inside.shape))
    if indication.name == "near-surface" or not inside.any():
        # It shows as a change in the lateral wave, which has no drop to measure.
        start, stop = columns.start - 0.5, columns.stop - 0.5
    else:
        start, stop = drop_ends(level[rows].max(axis=0), inside.max(axis=0), columns.start)
    peak = float((counts[rows, columns] * indication.mask).max())
    along_weld = not scan.beam.crosses_weld
    return replace(
        indication,
        position_mm=scan.columns.at(start) if scan.columns else None,
        length_px=stop - start if along_weld else None,
        length_mm=(stop - start) * scan.columns.step if scan.columns and along_weld else None,
        depth_mm=_tofd_depth_mm(scan, indication, inside, marks)
        if scan.modality == "tofd"
        else _beam_depth_mm(scan, rows.start + row),
        amplitude_percent=peak * scan.amplitude.percent_per_count if scan.amplitude else None,
        saturated=_clips(scan, indication.x + column, scan.data[rows, columns][indication.mask]),
    )


def drop_ends(along: np.ndarray, own: np.ndarray, first: int) -> tuple[float, float]:
    """Where the echo has fallen `DROP_DB` below its peak, in fractional columns.

    `own` is the indication's echo from column `first`; `along` is the echo at the same times in
    every column, which is followed when the drop lies beyond the outline.
    """
    limit = own.max() * 10 ** (-DROP_DB / 20)
    strong = first + np.flatnonzero(own >= limit)
    ends = []
    for column, way in ((int(strong[0]), -1), (int(strong[-1]), 1)):
        bound = column + way * len(own)
        while 0 <= column + way < len(along) and along[column + way] >= limit and column != bound:
            column += way
        beyond = along[column + way] if 0 <= column + way < len(along) else limit
        share = (along[column] - limit) / (along[column] - beyond) if beyond < limit else 0.5
        ends.append(column + way * float(share))
    return ends[0], ends[1]


def _tofd_depth_mm(
    scan: Scan, indication: Indication, inside: np.ndarray, marks: tofd.Landmarks | None
) -> float | None:
    """Of the upper tip at the apex of its arc, where the flaw is nearest the probes' midline."""
    if marks is None:
        return None
    padded = np.pad(inside, ((1, 1), (0, 0)))
    tips = (inside >= padded[:-2]) & (inside >= padded[2:]) & (inside >= 0.5 * inside.max())
    seen = np.flatnonzero(tips.any(axis=0))
    rows = indication.y + tips.argmax(axis=0)[seen]
    delays = rows - marks.lateral.row - marks.couplant_lag[indication.x + seen]
    return tofd.depth_mm(scan, float(np.percentile(delays, 25)))


def _beam_depth_mm(scan: Scan, row: int) -> float | None:
    beam = scan.beam
    if not (scan.rows and beam.velocity_mm_us) or beam.angle_deg is None:
        return None
    return pulse_echo_depth_mm(
        scan.rows.at(row),
        velocity_mm_us=beam.velocity_mm_us,
        angle_deg=beam.angle_deg,
        thickness_mm=scan.thickness_mm,
    )[0]


def _clips(scan: Scan, column: int, values: np.ndarray) -> bool:
    """The flag covers a whole A-scan, so this echo must also reach the end of the range."""
    flagged = scan.saturated is None or bool(scan.saturated[column])
    return (
        flagged
        and values.dtype.kind in "ui"
        and bool(values.max() >= np.iinfo(values.dtype).max - 1)
    )
