"""A sweep with its echoes, from which any view can be cut at any place."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import Struct

from weldlens.core.indication import Box
from weldlens.core.results import PixelBox, Span
from weldlens.physics.echoes import Echoes, Raster, runs_over
from weldlens.physics.projection import Projection, gated_rows
from weldlens.physics.sector import Sector
from weldlens.physics.sweeps import Sweep

_FINEST_CELL_MM = 0.05
"""Of a C-scan. No beam is nearly this narrow."""
_ECHO_SHARE = 0.25
"""A box that is put round an echo reaches to 12 dB below its peak, so it holds the 6 dB drop."""
_NULL_MM = 1.0
"""A rectified echo dips between its half-cycles. At 1 MHz and above, they are within this path."""
_LONGEST_ECHO = 4096
"""How many positions an echo is followed for, each way from its peak."""


class Region(NamedTuple):
    """A part of the volume."""

    columns: Span
    offsets: Span
    depths: Span
    """Unfolded."""


class SamplePlace(Struct, frozen=True):
    """One sample of a file: its scan, its position and its time."""

    scan: int
    column: int
    row: int


@dataclass(frozen=True, eq=False)
class Volume:
    sweep: Sweep
    beams: list[Echoes]

    def beam(self, index: int) -> Echoes:
        return self.beams[index - self.sweep.indices.start]

    @cached_property
    def sector(self) -> Sector:
        return Sector.of(self.sweep)

    def s_scan(self, column: int) -> Raster:
        return self.sector.picture(np.stack([beam.a_scan(column) for beam in self.beams]))

    def c_scan(self, box: Box, size: tuple[int, int], gate: Span) -> Raster:
        """`box` is in columns and offsets, and `size` is the width and the height in cells."""
        left, top, right, bottom = box
        columns = runs_over((left, right), self.beams[0].shape[1], size[0])
        plan = Projection(columns, max((bottom - top) / size[1], _FINEST_CELL_MM), gate)
        for track, beam in zip(self.sweep.tracks, self.beams, strict=True):
            plan.add(track, beam)
        return plan.picture((top, bottom), size[1])

    def strongest(self, region: Region) -> SamplePlace | None:
        """Where no beam's axis is at the region's offsets, the nearest stand for it.

        None if no beam reaches its depths.
        """
        peaks = {
            index: self.beam(index).peak(region.columns, rows)
            for index, rows in self._rows_in(region).items()
        }
        if not peaks:
            return None
        index = max(peaks, key=lambda index: peaks[index].amplitude)
        return SamplePlace(index, peaks[index].column, peaks[index].row)

    def echo_box(self, peak: SamplePlace) -> PixelBox:
        """The box round the echo that has this peak, in the pixels of its beam."""
        beam, track = self.beam(peak.scan), self.sweep.track(peak.scan)
        paths = track.each_row(track.path_mm)
        null_rows = int(np.sum(np.abs(paths - paths[peak.row]) <= _NULL_MM / 2)) | 1
        trace = np.nan_to_num(np.abs(beam.a_scan(peak.column)))
        smooth = cv2.dilate(trace[None], np.ones((1, null_rows), np.uint8))[0]
        top, bottom = _run_about(smooth, peak.row)
        around = (peak.column - _LONGEST_ECHO, peak.column + _LONGEST_ECHO)
        columns = runs_over(around, beam.shape[1], beam.shape[1])
        along = np.nan_to_num(np.abs(beam.window(columns, range(top, bottom)))).max(axis=0)
        left, right = _run_about(along, peak.column - columns.start)
        return columns.start + left, top, columns.start + right, bottom

    def _rows_in(self, region: Region) -> dict[int, np.ndarray]:
        """By the indices of the beams that have any."""
        low, high = region.offsets
        gated, aside = {}, {}
        for index, track in zip(self.sweep.indices, self.sweep.tracks, strict=True):
            if len(rows := gated_rows(track, region.depths)):
                offsets = track.at(rows, track.offset_mm)
                gated[index], aside[index] = rows, np.abs(offsets - offsets.clip(low, high))
        least = min((own.min() for own in aside.values()), default=0)
        nearest = {index: rows[aside[index] <= least] for index, rows in gated.items()}
        return {index: rows for index, rows in nearest.items() if len(rows)}


def _run_about(strength: np.ndarray, peak: int) -> tuple[int, int]:
    weak = np.flatnonzero(strength < _ECHO_SHARE * strength[peak])
    return int(weak[weak < peak].max(initial=-1)) + 1, int(
        weak[weak > peak].min(initial=len(strength))
    )
