"""A procedure file: what the inspector knows of the job, the weld and the setup. It overrides the scan's file."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from weldlens.core.bevel import Bevel, curved_layers
from weldlens.core.coverage import Zone, ZoneName
from weldlens.core.errors import WeldlensError
from weldlens.core.parts import Curvature
from weldlens.core.scan import AmplitudeScale, Axis, Scan
from weldlens.formats.toml import Strict

Positive = Annotated[float, Field(gt=0, le=1e5)] | None
Size = Annotated[float, Field(ge=0, le=1e4)]
Height = Annotated[float, Field(ge=0.01, le=1e5)]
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
    part: Literal["plate", "girth weld", "long seam"] | None = None
    diameter_mm: Positive = None
    """Of the pipe's outside."""
    scanned_from: Literal["cap", "root"] | None = None
    bevel: Annotated[
        Literal["V", "X", "U", "J"], BeforeValidator(lambda letter: str(letter).upper())
    ] = "V"
    bevel_angle_deg: Annotated[float, Field(ge=0, lt=80)] | None = None
    """Of each face, from the vertical: half the included angle."""
    gap_mm: Size = 2.0
    land_mm: Size = 0.0
    radius_mm: Positive = None
    """Of the curve at the foot of a U or a J."""
    root_groove_mm: Positive = None
    """The depth of an X's groove on the root's side; by default, that of the other."""
    square_side: Literal["left", "right"] | None = None
    """Left is towards lesser offsets, as seen from the cap."""
    cap_width_mm: Positive = None
    cap_height_mm: Size | None = None
    root_width_mm: Positive = None
    root_height_mm: Size | None = None
    haz_mm: Size | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "WeldSection":
        if self.bevel in "UJ" and (self.radius_mm is None or self.bevel_angle_deg is None):
            raise ValueError(f"a {self.bevel} bevel needs its radius_mm and bevel_angle_deg")
        if self.bevel == "J" and self.square_side is None:
            raise ValueError('a J bevel needs its square_side, "left" or "right"')
        if (self.part in ("girth weld", "long seam")) != (self.diameter_mm is not None):
            raise ValueError('diameter_mm goes with part = "girth weld" or "long seam"')
        return self

    def apply(self, scan: Scan) -> Scan:
        from_root = self.scanned_from == "root" if self.scanned_from else scan.from_root
        curvature = scan.curvature
        if self.part:
            curvature = self._curvature(scan.thickness_mm, from_inside=from_root)
        elif curvature and self.scanned_from:
            curvature = replace(curvature, from_inside=from_root)
        return replace(
            scan,
            bevel=self.bevel_for(scan.bevel, scan.thickness_mm),
            from_root=from_root,
            curvature=curvature,
            unknown_shape=None if self.part else scan.unknown_shape,
        )

    def _curvature(self, thickness_mm: float | None, *, from_inside: bool) -> Curvature | None:
        if self.diameter_mm is None:
            return None
        if thickness_mm and self.diameter_mm <= 2 * thickness_mm:
            raise WeldlensError(
                f"The procedure's diameter_mm is {self.diameter_mm:g}, which leaves no bore in a "
                f"wall of {thickness_mm:g} mm. Give the pipe's outside diameter."
            )
        return Curvature(self.diameter_mm / 2, self.part == "long seam", from_inside)

    def bevel_for(self, known: Bevel | None, thickness_mm: float | None) -> Bevel | None:
        if self.bevel_angle_deg is not None:
            if not thickness_mm or thickness_mm < self.land_mm:
                raise WeldlensError(
                    "The procedure's bevel needs a thickness, greater than its land."
                )
            layers = self._layers(self.bevel_angle_deg, thickness_mm - self.land_mm)
            known = Bevel(layers, self.gap_mm / 2)
        if known and self.square_side:
            known = replace(known, straight_side=-1 if self.square_side == "left" else 1)
        beads = {"cap_width_mm", "cap_height_mm", "root_width_mm", "root_height_mm", "haz_mm"}
        return known and replace(known, **self.model_dump(include=beads, exclude_none=True))

    def _layers(self, angle_deg: float, groove_mm: float) -> tuple[tuple[float, float], ...]:
        below_mm = curve_mm = 0.0
        if self.bevel == "X":
            below_mm = self.root_groove_mm or groove_mm / 2
        elif self.bevel in "UJ" and self.radius_mm:
            curve_mm = self.radius_mm * (1 - math.sin(math.radians(angle_deg)))
        if below_mm + curve_mm > groove_mm:
            key = "root_groove_mm" if below_mm else "radius_mm"
            raise WeldlensError(
                f"The procedure's {key} is {getattr(self, key):g}, which does not fit in the "
                f"{groove_mm:g} mm that the wall has beside its land. Check it and the thickness."
            )
        return (
            (below_mm, -angle_deg),
            (self.land_mm, 0),
            *(curved_layers(curve_mm, 90, angle_deg) if curve_mm else ()),
            (groove_mm - below_mm - curve_mm, angle_deg),
        )


class ProbeSection(Strict):
    offset_mm: Annotated[float, Field(ge=-1e4, le=1e4)] | None = None
    """Of the exit point from the centreline. The beam is aimed at the weld."""
    shift_mm: Annotated[float, Field(ge=-1e4, le=1e4)] = 0.0
    """Added to every beam's offset."""
    angle_deg: Annotated[float, Field(ge=0, lt=90)] | None = None
    skew_deg: Annotated[float, Field(ge=0, le=360)] | None = None
    """From the direction of travel, turning towards greater offsets."""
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
    tcg: bool | None = None
    """Whether the stored echoes have had a time-corrected gain."""
    dac: Annotated[tuple[tuple[Size, Height], ...], Field(min_length=2, max_length=100)] | None = (
        None
    )
    """Sound paths, each with the screen height of the reference reflector at the scan's gain."""
    recording_db: Annotated[float, Field(ge=-60, le=20)] | None = None
    lateral_wave_row: Size | None = None
    back_wall_row: Annotated[float, Field(ge=0)] | None = None
    drop_db: Annotated[float, Field(ge=1, le=30)] | None = None

    @model_validator(mode="after")
    def _has_one_reference(self) -> "CalibrationSection":
        paths = [path for path, _ in self.dac or ()]
        if paths != sorted(set(paths)):
            raise ValueError("each point of dac is [sound path, height], and the paths must rise")
        if self.dac and self.reference_percent:
            raise ValueError("give either dac or reference_percent")
        return self

    def beam_fields(self) -> dict[str, Any]:
        """None for one that is not given."""
        fields: dict[str, Any] = {
            "lateral_row": self.lateral_wave_row,
            "wall_row": self.back_wall_row,
            "drop_db": self.drop_db,
            "has_tcg": self.tcg,
            "recording_db": self.recording_db,
            "reference_percent": self.reference_percent,
        }
        if self.dac:
            fields |= {"dac": self.dac, "reference_percent": max(height for _, height in self.dac)}
        elif self.reference_percent:
            fields["dac"] = ()
        return fields


class CoverageSection(Strict):
    zone: ZoneName | None = None
    depth_mm: tuple[Size, Size] | None = None
    offset_mm: tuple[float, float] | None = None
    face_tolerance_deg: Annotated[float, Field(gt=0, le=90)] | None = None

    @model_validator(mode="after")
    def _spans_rise(self) -> "CoverageSection":
        if any(span and span[0] >= span[1] for span in (self.depth_mm, self.offset_mm)):
            raise ValueError("depth_mm and offset_mm are each [from, to], with the lesser first")
        return self

    def zone_for(self, known: Zone) -> Zone:
        given = self.model_dump(exclude={"zone"}, exclude_none=True)
        return replace(known, name=self.zone or known.name, **given)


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
    coverage: CoverageSection = CoverageSection()
    validity: ValiditySection = ValiditySection()

    def apply(self, scan: Scan) -> Scan:
        if scan.technique.is_radiography:
            return scan
        probe, set_up = self.probe, self.calibration
        given: dict[str, Any] = probe.model_dump(exclude={"offset_mm", "shift_mm", "skew_deg"})
        given |= set_up.beam_fields()
        if probe.offset_mm is not None:
            given |= {"exit_mm": probe.offset_mm, "towards": -1 if probe.offset_mm > 0 else 1}
        if probe.skew_deg is not None:
            given["skew_deg"] = min(probe.skew_deg, 360 - probe.skew_deg)
            given["towards"] = -1 if probe.skew_deg > 180 else 1
        beam = replace(
            scan.beam, **{key: value for key, value in given.items() if value is not None}
        )
        if beam.exit_mm is not None:
            beam = replace(beam, exit_mm=beam.exit_mm + probe.shift_mm)
        rows = Axis(set_up.sample_us, set_up.start_us, "µs") if set_up.sample_us else scan.rows
        return replace(
            self.weld.apply(scan),
            beam=beam,
            rows=rows and replace(rows, start=rows.start - set_up.wedge_delay_us),
            amplitude=AmplitudeScale(0, 100 / set_up.full_screen)
            if set_up.full_screen
            else scan.amplitude,
            zone=self.coverage.zone_for(scan.zone),
        )
