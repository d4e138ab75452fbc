"""The values that a scan's sizes and depths were worked out from, as its result states them."""

from msgspec import structs

from weldlens.core.parts import SQUARE_DEG
from weldlens.core.results import ScanCalibration
from weldlens.core.scan import Scan
from weldlens.inspection.results import rounded
from weldlens.physics.landmarks import find_landmarks
from weldlens.physics.tofd import calibrate


def film_calibration(scan: Scan) -> ScanCalibration:
    return ScanCalibration(pixel_size_mm=round(scan.columns.step, 6) if scan.columns else None)


def beam_calibration(scan: Scan) -> ScanCalibration:
    beam = scan.beam
    return ScanCalibration(
        velocity_mm_us=rounded(beam.velocity_mm_us),
        angle_deg=rounded(beam.angle_deg),
        separation_mm=rounded(beam.separation_mm),
        frequency_mhz=rounded(beam.frequency_mhz),
        reference_percent=rounded(beam.reference_percent),
        drop_db=rounded(beam.drop_db),
        probe_offset_mm=None if scan.why_unplaced or beam.crosses_weld else rounded(beam.exit_mm),
        states=dict(beam.calibration_states) or None,
    )


def pulse_echo_calibration(scan: Scan) -> ScanCalibration:
    beam = scan.beam
    return structs.replace(
        beam_calibration(scan),
        skew_deg=None if beam.skew_deg == SQUARE_DEG else rounded(beam.skew_deg),
        probe_diameter_mm=rounded(beam.diameter_mm),
        group=beam.group,
        tcg=beam.has_tcg or None,
        dac=[(rounded(path), rounded(height)) for path, height in beam.dac] or None,
        recording_db=rounded(beam.recording_db),
    )


def tofd_calibration(scan: Scan) -> ScanCalibration:
    known = beam_calibration(scan)
    if marks := find_landmarks(scan):
        known = structs.replace(
            known,
            lateral_wave_row=rounded(marks.lateral.row),
            back_wall_row=rounded(marks.back_wall.row) if marks.back_wall else None,
        )
    if solved := calibrate(scan):
        known = structs.replace(
            known,
            separation_mm=rounded(solved.separation_mm),
            mm_per_row=rounded(solved.mm_per_row, 6),
            velocity_mm_us=rounded(solved.mm_per_row / scan.rows.step) if scan.rows else None,
            # A wall that was used to find the others has not been measured.
            wall_mm=None if solved.derived else rounded(solved.wall_mm),
            derived=solved.derived,
        )
    return known
