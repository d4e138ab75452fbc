"""An echo's length by dB drop, its amplitude, and for an angle beam its place in the weld."""

import math
from dataclasses import replace

import numpy as np

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import STEADY_SHARE, Indication
from weldlens.core.scan import Scan
from weldlens.physics.ascan import envelope, zero_level
from weldlens.physics.section import Ray, path_mm

_ROUNDED_PEAK = 0.95
"""Of the range. An instrument's filter rounds off a clipped peak, which its flag still shows."""


def measure_echo(scan: Scan, layout: FilmLayout | None, found: Indication) -> Indication:
    if not found.outlined:
        return replace(found, position_mm=scan.columns.edge(found.x) if scan.columns else None)
    level, (rows, columns) = envelope(scan), found.window
    inside = level[rows, columns] * found.mask
    if found.name == "near-surface" and scan.technique.has_lateral_wave:
        inside[:] = 0  # A change in the lateral wave has no drop to measure.
    sized = with_length(scan, found, level[rows].max(axis=0), inside.max(axis=0))
    if ray := Ray.of(scan):
        sized = _placed(
            scan, ray, sized, path_mm(scan, rows.start + _peak_row(scan, found, inside))
        )
    return with_amplitude(scan, sized)


def _peak_row(scan: Scan, found: Indication, inside: np.ndarray) -> float:
    """A long echo's time is its usual one. A clipped peak is flat, so its middle is taken."""
    strength = (
        np.median(inside[:, scan.valid_columns[found.window[1]]], axis=1)
        if is_steady(scan, found)
        else inside.max(axis=1)
    )
    peak = int(strength.argmax())
    weights = np.maximum(strength - 0.8 * strength[peak], 0)
    run = np.cumsum(weights == 0)
    weights *= run == run[peak]
    return float(weights @ np.arange(len(weights)) / weights.sum()) if weights.any() else peak


def _placed(scan: Scan, ray: Ray, found: Indication, path: float) -> Indication:
    """From where the probe was to where the reflector is."""
    place, (depth, leg) = ray.places(path), ray.depth(path)
    found = replace(found, path_mm=path, depth_mm=depth, leg=leg, offset_mm=ray.offset_mm(path))
    along, across = float(place.along_mm), ray.towards * float(place.ahead_mm)
    if scan.beam.crosses_at_mm is not None and found.offset_range_mm:
        left, right = (end + across for end in found.offset_range_mm)
        return replace(
            found,
            position_mm=scan.beam.crosses_at_mm + along,
            offset_mm=(left + right) / 2,
            offset_range_mm=(left, right),
        )
    if found.position_mm is None or scan.beam.crosses_weld:
        return found
    ends = found.along_mm and (found.along_mm[0] + along, found.along_mm[1] + along)
    return replace(found, position_mm=found.position_mm + along, along_mm=ends)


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
    if axis and scan.beam.crosses_at_mm is not None and scan.technique.follows_one_beam:
        return replace(found, offset_range_mm=(axis.at(start), axis.at(stop)))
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
    sizes = np.abs(values - np.float32(zero_level(scan))) * found.mask
    peaks = sizes.max(axis=0) * scan.valid_columns[found.window[1]]
    percent = float(peaks.max()) * scan.amplitude.percent_per_count if scan.amplitude else None
    reference = scan.beam.reference_at(found.path_mm)
    # The instrument's flag covers a whole A-scan, so this echo must also come near the end of the range.
    is_flagged = scan.saturated is not None and scan.saturated[found.x + peaks.argmax()]
    with_data = found.mask & scan.valid_columns[found.window[1]]
    return replace(
        found,
        amplitude_percent=percent,
        amplitude_db=20 * math.log10(percent / reference) if percent and reference else None,
        saturated=bool(clipped(scan, values[with_data], _ROUNDED_PEAK if is_flagged else 1).any()),
    )


def clipped(scan: Scan, values: np.ndarray, share: float = 1.0) -> np.ndarray:
    """Which of the scan's `values` reach this share of the range that its file declares, or its type holds."""
    if scan.value_range:
        lowest, highest = scan.value_range
    elif values.dtype.kind in "ui":
        highest = np.iinfo(values.dtype).max
        lowest = -highest if values.dtype.kind == "i" else 0
    else:
        return np.zeros(values.shape, bool)
    zero = scan.amplitude.zero if scan.amplitude else 0
    # Some instruments stop one count short.
    slack = 1 if values.dtype.kind in "ui" else 1e-6 * (highest - lowest)
    is_clipped = values >= zero + share * (highest - zero) - slack
    # The bottom of a rectified range is no signal at all.
    if zero - lowest > 0.5 * (highest - zero) and not scan.beam.rectified:
        is_clipped |= values <= zero - share * (zero - lowest) + slack
    return is_clipped
