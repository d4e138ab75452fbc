"""A procedure file: what the inspector knows of the job, the weld and the setup. It overrides the scan's file."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from weldlens.core.bevel import Bevel
from weldlens.core.errors import WeldlensError
from weldlens.core.scan import AmplitudeScale, Axis, Scan
from weldlens.formats.toml import Strict

Positive = Annotated[float, Field(gt=0, le=1e5)] | None
Size = Annotated[float, Field(ge=0, le=1e4)]
Text = Annotated[str, BeforeValidator(str), Field(max_length=500)] | None
Statement = Annotated[str, Field(pattern=r"\S", max_length=500)] | None
"""Only text, so that `false` cannot be taken for a reason."""


class JobSection(Strict):
    client: Text = None
    job: Text = None
    weld: Text = None
    welder: Text = None
    procedure: Text = None
    material: Text = None
    date: Text = None


class WeldSection(Strict):
    thickness_mm: Positive = None
    bevel: Annotated[Literal["V", "X"], BeforeValidator(lambda letter: str(letter).upper())] = "V"
    bevel_angle_deg: Annotated[float, Field(ge=0, lt=80)] | None = None
    """Of each face, from the vertical: half the included angle."""
    gap_mm: Size = 2.0
    land_mm: Size = 0.0
    cap_width_mm: Positive = None
    cap_height_mm: Size | None = None
    root_width_mm: Positive = None
    root_height_mm: Size | None = None
    haz_mm: Size | None = None

    def bevel_for(self, known: Bevel | None, thickness_mm: float | None) -> Bevel | None:
        if self.bevel_angle_deg is not None:
            if not thickness_mm or thickness_mm < self.land_mm:
                raise WeldlensError(
                    "The procedure's bevel needs a thickness, greater than its land."
                )
            angle, groove = self.bevel_angle_deg, thickness_mm - self.land_mm
            below = groove / 2 * (self.bevel == "X")
            known = Bevel(
                ((below, -angle), (self.land_mm, 0), (groove - below, angle)), self.gap_mm / 2
            )
        beads = {"cap_width_mm", "cap_height_mm", "root_width_mm", "root_height_mm", "haz_mm"}
        return known and replace(known, **self.model_dump(include=beads, exclude_none=True))


class ProbeSection(Strict):
    offset_mm: Annotated[float, Field(ge=-1e4, le=1e4)] | None = None
    """Of the exit point from the centreline. The beam is aimed at the weld."""
    shift_mm: Annotated[float, Field(ge=-1e4, le=1e4)] = 0.0
    """Added to every beam's offset."""
    angle_deg: Annotated[float, Field(ge=0, lt=90)] | None = None
    velocity_mm_us: Annotated[float, Field(ge=0.3, le=15)] | None = None
    separation_mm: Positive = None
    frequency_mhz: Annotated[float, Field(ge=0.1, le=100)] | None = None
    diameter_mm: Positive = None
    crosses_weld: bool | None = None


class CalibrationSection(Strict):
    pixel_size_mm: Positive = None
    iqi_pitch_mm: Positive = None
    sample_us: Positive = None
    start_us: float = 0.0
    wedge_delay_us: float = 0.0
    full_screen: Positive = None
    """The stored value of 100 % screen height, for rectified data whose file does not say."""
    reference_percent: Positive = None
    lateral_wave_row: Size | None = None
    back_wall_row: Annotated[float, Field(ge=0)] | None = None
    drop_db: Annotated[float, Field(ge=1, le=30)] | None = None


class ValiditySection(Strict):
    min_snr: Size | None = None
    iqi_wires: Annotated[int, Field(ge=0, le=19)] | None = None
    most_uninspected: Annotated[float, Field(ge=0, lt=1)] | None = None
    min_recall: Annotated[float, Field(gt=0, le=1)] | None = None
    iqi_wire_seen: Statement = None
    sensitivity_waiver: Statement = None
    ground_flush: bool | None = None


class Procedure(Strict):
    rules: tuple[str, ...] | str = ()
    """Rule sets by name, or by path from this file."""
    job: JobSection = JobSection()
    weld: WeldSection = WeldSection()
    probe: ProbeSection = ProbeSection()
    calibration: CalibrationSection = CalibrationSection()
    validity: ValiditySection = ValiditySection()

    def apply(self, scan: Scan) -> Scan:
        if scan.technique.is_radiography:
            return scan
        probe, set_up = self.probe, self.calibration
        given: dict[str, Any] = probe.model_dump(exclude={"offset_mm", "shift_mm"})
        given |= {"lateral_row": set_up.lateral_wave_row, "wall_row": set_up.back_wall_row}
        given |= {"reference_percent": set_up.reference_percent, "drop_db": set_up.drop_db}
        if probe.offset_mm is not None:
            given |= {"exit_mm": probe.offset_mm, "towards": -1 if probe.offset_mm > 0 else 1}
        beam = replace(
            scan.beam, **{key: value for key, value in given.items() if value is not None}
        )
        if beam.exit_mm is not None:
            beam = replace(beam, exit_mm=beam.exit_mm + probe.shift_mm)
        rows = Axis(set_up.sample_us, set_up.start_us, "µs") if set_up.sample_us else scan.rows
        return replace(
            scan,
            beam=beam,
            rows=rows and replace(rows, start=rows.start - set_up.wedge_delay_us),
            amplitude=AmplitudeScale(0, 100 / set_up.full_screen)
            if set_up.full_screen
            else scan.amplitude,
            bevel=self.weld.bevel_for(scan.bevel, scan.thickness_mm),
        )
