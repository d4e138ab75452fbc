"""An echo's length by dB drop, its amplitude, and for an angle beam its place in the weld."""

import math
from dataclasses import replace

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import STEADY_SHARE, Indication
from weldlens.core.scan import Scan
from weldlens.physics.ascan import envelope, zero_level
from weldlens.physics.section import Ray, path_mm


def measure_echo(scan: Scan, layout: FilmLayout | None, found: Indication) -> Indication:
    if not found.outlined:
        return replace(found, position_mm=scan.columns.edge(found.x) if scan.columns else None)
    level, (rows, columns) = envelope(scan), found.window
    inside = level[rows, columns] * found.mask
    if found.name == "near-surface" and scan.technique.has_lateral_wave:
        inside[:] = 0  # A change in the lateral wave has no drop to measure.
    sized = with_amplitude(
        scan, with_length(scan, found, level[rows].max(axis=0), inside.max(axis=0))
    )
    if (ray := Ray.of(scan)) is None:
        return sized
    # A long echo's time is its usual one. A clipped peak is flat, so its middle is taken.
    strength = (
        np.median(inside[:, scan.valid_columns[columns]], axis=1)
        if is_steady(scan, found)
        else inside.max(axis=1)
    )
    peak = int(strength.argmax())
    weights = np.maximum(strength - 0.8 * strength[peak], 0)
    run = np.cumsum(weights == 0)
    weights *= run == run[peak]
    path = path_mm(
        scan,
        rows.start
        + (float(weights @ np.arange(len(weights)) / weights.sum()) if weights.any() else peak),
    )
    depth, leg = ray.depth(path)
    return replace(sized, path_mm=path, depth_mm=depth, leg=leg, offset_mm=ray.offset_mm(path))


def is_steady(scan: Scan, found: Indication) -> bool:
    return found.mask.shape[1] >= STEADY_SHARE * scan.shape[1] and bool(
        scan.valid_columns[found.window[1]].any()
    )


def with_length(scan: Scan, found: Indication, along: np.ndarray, own: np.ndarray) -> Indication:
    """`own` is the indication's echo in its columns, and `along` that at the same times in all."""
    if not own.any():
        start, stop = found.x - 0.5, found.x + len(own) - 0.5
    elif found.name == "continuous":
        # A long echo comes and goes, and one bright spot must not make it short.
        start, stop = drop_ends(
            along, np.minimum(own, np.median(own) or own.max()), found.x, scan.beam.drop_db
        )
    else:
        start, stop = drop_ends(along, own, found.x, scan.beam.drop_db)
    axis = scan.columns
    found = replace(found, position_mm=axis.at(start) if axis else None)
    if scan.beam.crosses_weld or scan.shape[1] < 2:
        return found
    if start < 0 or stop > scan.shape[1] - 1:
        found = found.noted("It reaches an end of the scan, so it may be longer.")
    found = replace(found, length_px=stop - start)
    return (
        replace(
            found, length_mm=(stop - start) * axis.step, along_mm=(axis.at(start), axis.at(stop))
        )
        if axis
        else found
    )


def drop_ends(
    along: np.ndarray, own: np.ndarray, first: int, drop_db: float
) -> tuple[float, float]:
    """Where the echo has fallen `drop_db` below its peak, in fractional columns.

    `along` is followed when the drop lies beyond the outline.
    """
    limit = own.max() * 10 ** (-drop_db / 20)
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


def with_amplitude(scan: Scan, found: Indication) -> Indication:
    values = scan.data[found.window]
    peaks = (np.abs(values - np.float32(zero_level(scan))) * found.mask).max(
        axis=0
    ) * scan.valid_columns[found.window[1]]
    percent = float(peaks.max()) * scan.amplitude.percent_per_count if scan.amplitude else None
    reference = scan.beam.reference_percent
    # The instrument's flag covers a whole A-scan, so this echo must also reach the end of the range.
    flagged = scan.saturated is None or bool(scan.saturated[found.x + peaks.argmax()])
    return replace(
        found,
        amplitude_percent=percent,
        amplitude_db=20 * math.log10(percent / reference) if percent and reference else None,
        saturated=flagged and bool(clipped(values[found.mask]).any()),
    )


def clipped(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "ui":
        return np.zeros(values.shape, bool)
    top = np.iinfo(values.dtype).max - 1
    return (values >= top) | (values <= -top) if values.dtype.kind == "i" else values >= top
