"""From a TOFD scan's landmarks to its depths, and to the echoes that are left between them."""

from dataclasses import dataclass

import numpy as np

from weldlens.core.scan import Scan, per_scan
from weldlens.physics.ascan import median_trace, shift_columns
from weldlens.physics.landmarks import Echo, Landmarks, find_landmarks
from weldlens.physics.paths import ProbePair

UPPER_DEAD_CYCLES, LOWER_DEAD_CYCLES = 0.8, 1.3
"""An echo is lost this long after the lateral wave, and this long before the back wall."""
_LEAK = 0.08
"""The share of a landmark that its removal may leave behind."""


@dataclass(frozen=True)
class Calibration:
    """What turns a TOFD scan's rows into depths. Time zero is the lateral wave."""

    marks: Landmarks
    separation_mm: float
    mm_per_row: float
    """How far sound travels in one sample."""
    pair: ProbePair
    derived: str | None = None
    """What was solved from the back wall and the known thickness, for want of a value."""

    def depth_mm(self, row: float) -> float:
        return self.pair.depth_mm((row - self.marks.lateral.row) * self.mm_per_row)

    @property
    def wall_mm(self) -> float | None:
        return self.depth_mm(self.marks.back_wall.row) if self.marks.back_wall else None


@per_scan
def calibrate(scan: Scan) -> Calibration | None:
    """Any two of probe separation, velocity with the time axis, and thickness give depths."""
    beam, part = scan.beam, scan.part
    per_row = beam.velocity_mm_us * scan.rows.step if scan.rows and beam.velocity_mm_us else None
    known = [beam.separation_mm, per_row, part]
    if not scan.technique.has_lateral_wave or scan.why_unplaced or known.count(None) > 1:
        return None
    if (marks := find_landmarks(scan)) is None:
        return None
    if beam.separation_mm and per_row:
        pair = ProbePair.on(part, beam.separation_mm)
        return Calibration(marks, beam.separation_mm, per_row, pair)
    if not (marks.back_wall and part):
        return None
    rows = marks.back_wall.row - marks.lateral.row
    if beam.separation_mm:
        pair = ProbePair.on(part, beam.separation_mm)
        per_row = pair.extra_path_mm(part.thickness_mm) / rows
        return (
            Calibration(marks, beam.separation_mm, per_row, pair, "velocity") if per_row else None
        )
    assert per_row
    separation = (4 * part.thickness_mm**2 - (per_row * rows) ** 2) / (2 * per_row * rows)
    if separation <= 0 or not part.is_flat_across_weld:
        return None
    return Calibration(
        marks, separation, per_row, ProbePair.on(part, separation), "probe separation"
    )


@per_scan
def diffracted(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """The analytic signal less the lateral wave and back wall, and how much of those may be left."""
    marks = find_landmarks(scan)
    assert marks is not None
    rest, leaks = marks.wave.copy(), np.zeros(scan.shape, np.float32)
    for echo in filter(None, (marks.lateral, marks.back_wall)):
        own = held(echo, marks)
        reach = 2 * marks.period + float(np.abs(own.lag).max()) + 2
        rows = slice(max(int(echo.row - reach), 0), int(echo.row + reach))
        usual = _usual_echo(marks, own, rows, scan.valid_columns)
        rest[rows] -= usual
        leaks[rows] += _LEAK * np.abs(usual)
    return rest, leaks


def held(echo: Echo, marks: Landmarks) -> Echo:
    """Where a flaw's echo is the stronger, following the landmark jumps onto it: hold it back."""
    jumped = np.abs(echo.lag - marks.couplant_lag) > 0.5 * marks.period
    return Echo(
        echo.row, np.where(jumped, marks.couplant_lag, echo.lag), np.where(jumped, 1, echo.gain)
    )


def _usual_echo(marks: Landmarks, echo: Echo, rows: slice, valid: np.ndarray) -> np.ndarray:
    """In `rows`, the echo as most columns have it, put back at each column's own time and size.

    It fades out within two cycles, so that a flaw running the whole length is not removed too.
    """
    band = marks.wave[rows]
    pulse = median_trace(shift_columns(band, echo.lag)[:, valid])
    cycles = np.abs(rows.start + np.arange(len(pulse)) - echo.row) / marks.period
    pulse *= np.clip((2.0 - cycles) / 0.7, 0, 1)
    spread = np.broadcast_to(pulse[:, None].astype(np.complex64), band.shape)
    return shift_columns(spread, -echo.lag) * echo.gain.clip(0.5, 1.5)
