"""The C-scan and the side view: the strongest gated echo at each place along the weld."""

import math

import numpy as np

from weldlens.core.results import Span
from weldlens.physics.echoes import Echoes, Raster, span_of
from weldlens.physics.tracks import Track


def gated_rows(track: Track, gate: Span) -> np.ndarray:
    """The rows of a beam that are in a gate. A gate is a range of unfolded depths."""
    depths = track.each_row(track.unfolded_mm)
    return np.flatnonzero((depths >= gate[0]) & (depths <= gate[1]))


class Projection:
    """Takes beams one at a time, so that the volume is never in memory.

    Seen from above, its rows are offsets. Seen `from_side`, they are true depths.
    """

    def __init__(self, columns: range, cell_mm: float, gate: Span, *, from_side: bool = False):
        self._columns, self._cell_mm = columns, cell_mm
        self._gate, self._from_side = gate, from_side
        self._cells: dict[int, np.ndarray] = {}
        self._reach_mm = 0.0

    def add(self, track: Track, echoes: Echoes) -> None:
        rows = gated_rows(track, self._gate)
        if len(rows):
            strength = np.abs(echoes.window(self._columns, range(rows[0], rows[-1] + 1)))
            self.add_strength(track, strength, first_row=rows[0])

    def add_strength(self, track: Track, strength: np.ndarray, first_row: int = 0) -> None:
        """`strength` is the beam's rectified amplitude in this projection's columns."""
        rows = gated_rows(track, self._gate)
        if not len(rows):
            return
        places = track.at(rows, track.depth_mm if self._from_side else track.offset_mm)
        cells = np.floor(places / self._cell_mm).astype(int)
        starts = np.flatnonzero(np.r_[True, (np.diff(cells) != 0) | (np.diff(rows) != 1)])
        for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=True):
            run = strength[rows[start] - first_row : rows[stop - 1] - first_row + 1].max(axis=0)
            cell = int(cells[start])
            self._cells[cell] = np.fmax(self._cells.get(cell, run), run)
        # A beam that runs straight down has one offset, and shows across its width.
        is_upright = not self._from_side and np.ptp(places) < self._cell_mm
        reach_mm = track.half_width_mm[0] if is_upright else np.abs(np.diff(places)).max(initial=0)
        self._reach_mm = max(self._reach_mm, float(reach_mm))

    def picture(self, span: Span, most_rows: int) -> Raster:
        """Over these offsets or depths. An empty cell shows the nearest sample that reaches it."""
        first = math.floor(span[0] / self._cell_mm)
        wanted = np.arange(first, max(math.ceil(span[1] / self._cell_mm), first + 1))
        values = np.full((len(wanted), len(self._columns)), np.nan, np.float32)
        filled = np.array(sorted(self._cells))
        for place, cell in enumerate(wanted if len(filled) else []):
            nearest = filled[np.abs(filled - cell).argmin()]
            if abs(nearest - cell) <= math.ceil(self._reach_mm / self._cell_mm):
                values[place] = self._cells[nearest]
        runs = range(0, len(wanted), math.ceil(len(wanted) / (most_rows + 2)))
        (left, right), top = span_of(self._columns), first * self._cell_mm
        bottom = top + span_of(runs)[1] * self._cell_mm
        return Raster(np.fmax.reduceat(values, runs, axis=0), (left, top, right, bottom))
