"""A scan and what is known about how it was taken."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.coverage import Zone
from weldlens.core.errors import WeldlensError, check_ranges
from weldlens.core.parts import SQUARE_DEG, Curvature, Plate, plate_or_pipe
from weldlens.core.technique import TECHNIQUES, Modality, Technique

MAX_SAMPLES = 1_000_000_000
MAX_SCANS = 20_000
STEP_RANGE = (1e-6, 1e4)
_MOST_PACKING = 2000
"""No codec reaches this on a scan with any noise in it."""
Result = TypeVar("Result")
Number = TypeVar("Number", float, np.ndarray)


def check_size(*shape: int) -> None:
    """Refuse an array from its header, before any memory is spent on it."""
    if not 0 < np.prod(shape, dtype=float) <= MAX_SAMPLES:
        raise WeldlensError(
            f"declares {' × '.join(map(str, shape))} samples; a scan holds from 1 to "
            f"{MAX_SAMPLES:,}. Split it into shorter scans."
        )


def check_count(scans: int) -> None:
    if scans > MAX_SCANS:
        raise WeldlensError(
            f"declares {scans:,} scans; a file holds at most {MAX_SCANS:,}. Split it."
        )


def check_packing(declared_bytes: float, stored_bytes: int) -> None:
    """A header of a few bytes can declare terabytes."""
    if declared_bytes > 64e6 + _MOST_PACKING * stored_bytes:
        raise WeldlensError(
            f"declares {declared_bytes:,.0f} bytes of samples but stores {stored_bytes:,}. It is empty or damaged."
        )


@dataclass(frozen=True)
class Axis:
    """Evenly spaced samples; `start` is the coordinate of the first sample's centre."""

    step: float
    start: float
    unit: Literal["mm", "µs"] = "mm"

    def __post_init__(self) -> None:
        if None in (self.step, self.start) or self.unit not in ("mm", "µs"):
            raise WeldlensError("has an axis with no step, start or unit.")
        check_ranges(self, step=STEP_RANGE, start=(-1e9, 1e9))

    @classmethod
    def of_pixels(cls, size_mm: float) -> "Axis":
        """An image axis, measured from the image's edge."""
        return cls(size_mm, size_mm / 2)

    def at(self, index: Number) -> Number:
        return self.start + index * self.step

    def edge(self, index: float) -> float:
        return self.at(index - 0.5)


@dataclass(frozen=True)
class Beam:
    """How an ultrasonic scan was taken, as far as the file or the user says."""

    velocity_mm_us: float | None = None
    angle_deg: float | None = None
    separation_mm: float | None = None
    """Between the index points of a TOFD pair."""
    frequency_mhz: float | None = None
    rectified: bool | None = None
    crosses_weld: bool = False
    """The probe travels across the weld, so the scan says nothing of a flaw's length."""
    crosses_at_mm: float | None = None
    """Where along the weld it crosses. If that is known, the columns are offsets from the centreline."""
    exit_mm: float | None = None
    """Where the beam enters the part, from the weld's centreline."""
    towards: int = 1
    """1 if it is aimed towards greater offsets, and −1 if towards lesser ones."""
    diameter_mm: float | None = None
    """Of the crystal, or of a phased array's active aperture."""
    reference_percent: float | None = None
    """The screen height of the reference reflector, at the gain of this scan."""
    lateral_row: float | None = None
    wall_row: float | None = None
    """Where the user says that the TOFD landmarks are."""
    drop_db: float = 6.0
    """The fall in amplitude that ends a flaw's length."""
    skew_deg: float = SQUARE_DEG
    """From 0, along the weld towards greater positions, to 180, towards lesser ones."""
    group: str | None = None
    """The instrument's name for the beams that share one probe and one gain."""
    unplaced: str | None = None
    """Why an echo's time does not say where its reflector is."""
    has_tcg: bool = False
    """The gain in the data rises with time, so that the reference level holds at every sound path."""
    dac: tuple[tuple[float, float], ...] = ()
    """Sound paths in mm, each with the screen height of the reference reflector there."""
    recording_db: float | None = None
    """Against the reference. A weaker echo is not an indication."""
    no_reference: str | None = None
    """Why the level that the file names is not a reference."""
    calibration_states: tuple[tuple[str, bool], ...] = ()
    """Each calibration that the file names, and whether it was done."""

    def __post_init__(self) -> None:
        if self.towards not in (-1, 1) or self.drop_db is None:
            raise WeldlensError("gives a beam no direction, or no drop.")
        lengths = {"separation_mm": (0.1, 1e4), "exit_mm": (-1e5, 1e5), "diameter_mm": (0.01, 1e4)}
        check_ranges(
            self,
            velocity_mm_us=(0.1, 20),
            angle_deg=(-90, 90),
            frequency_mhz=(0.01, 1000),
            **lengths,
        )
        check_ranges(
            self,
            reference_percent=(1e-3, 1e7),
            lateral_row=(0, 1e9),
            wall_row=(0, 1e9),
            drop_db=(1, 30),
            skew_deg=(0, 180),
            crosses_at_mm=(-1e9, 1e9),
            recording_db=(-60, 20),
        )
        paths = [path for path, _ in self.dac]
        if paths != sorted(set(paths)) or not all(1e-3 <= height <= 1e7 for _, height in self.dac):
            raise WeldlensError(
                f"gives the DAC curve {self.dac!r:.80}; its sound paths must rise, and its "
                "heights be above 0."
            )

    def reference_at(self, path_mm: float | None) -> float | None:
        """The reference's screen height at this sound path. There is none past a DAC curve's end."""
        if not self.dac:
            return self.reference_percent
        if path_mm is None or path_mm > self.dac[-1][0]:
            return None
        return float(self.dac_at(path_mm))

    def dac_at(self, path_mm: np.ndarray | float) -> np.ndarray:
        """The curve is straight in dB between its points, and level before the first."""
        paths, heights = np.transpose(self.dac)
        return np.asarray(np.exp(np.interp(path_mm, paths, np.log(heights))))


@dataclass(frozen=True)
class AmplitudeScale:
    """Stored counts to per cent of screen height: (count − zero) × percent_per_count."""

    zero: float
    percent_per_count: float

    def __post_init__(self) -> None:
        if None in (self.zero, self.percent_per_count):
            raise WeldlensError("has an amplitude scale with no zero or no step.")
        check_ranges(self, zero=(-1e10, 1e10), percent_per_count=(1e-12, 1e12))


@dataclass(frozen=True, eq=False)
class Scan:
    """One 2-D array at its native depth. In ultrasound, rows are time and columns position."""

    name: str
    data: np.ndarray
    modality: Modality | None = None
    rows: Axis | None = None
    columns: Axis | None = None
    scale_source: str | None = None
    thickness_mm: float | None = None
    beam: Beam = field(default_factory=Beam)
    amplitude: AmplitudeScale | None = None
    valid: np.ndarray | None = None
    """Per column, whether it holds data; None when all do."""
    saturated: np.ndarray | None = None
    """Per column, the instrument's saturation flag."""
    missing: np.ndarray | None = None
    """Per sample, where the file held no number; such samples of `data` are filled in."""
    bevel: Bevel | None = None
    """Cap up, whichever surface was scanned."""
    curvature: Curvature | None = None
    from_root: bool = False
    """The probe was on the surface that the root is on: a plate's bottom, or a pipe's inside."""
    unknown_shape: str | None = None
    """Why sound cannot be followed through this part."""
    zone: Zone = field(default_factory=Zone)
    value_range: tuple[float, float] | None = None
    """The lowest and the highest value that a sample can have, where the file says."""
    scale_note: str | None = None
    """A doubt about the scale that the file gives, or why it gives none."""
    notes: tuple[str, ...] = ()
    """For its result: where the settings and the file disagree, and any doubt that still stands."""
    worked_out: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """What `per_scan` functions have returned. A changed copy starts without it."""

    def __post_init__(self) -> None:
        check_ranges(self, thickness_mm=(0.01, 1e4))

    @property
    def shape(self) -> tuple[int, int]:
        return self.data.shape[0], self.data.shape[1]

    @property
    def technique(self) -> Technique:
        if self.modality is None:
            raise WeldlensError(
                f"does not say how it was taken. Give --modality ({', '.join(TECHNIQUES)})."
            )
        return TECHNIQUES[self.modality]

    @property
    def part(self) -> Plate | None:
        """The plate or the pipe, if its wall is known."""
        bevel = self.bevel
        if bevel and self.thickness_mm and self.from_root:
            bevel = bevel.turned_over(self.thickness_mm)
        return plate_or_pipe(self.thickness_mm, bevel, self.curvature)

    @property
    def why_unplaced(self) -> str | None:
        """Why its echoes get no depth, whatever else is known."""
        return self.beam.unplaced or self.unknown_shape

    def with_pixel_size(self, size_mm: float, source: str) -> "Scan":
        """In ultrasound, that is the step along the scan."""
        axis = Axis.of_pixels(size_mm)
        return replace(
            self,
            rows=axis if self.technique.is_radiography else self.rows,
            columns=axis,
            scale_source=source,
            scale_note=None,
        )

    @property
    def pixel_mm(self) -> tuple[float, float] | None:
        """The width and the height of a radiograph's pixel."""
        return (self.columns.step, self.rows.step) if self.rows and self.columns else None

    @property
    def valid_columns(self) -> np.ndarray:
        return np.ones(self.shape[1], bool) if self.valid is None else self.valid


def scale_wording(source: str | None) -> str | None:
    """A scan's `scale_source`, as it follows "from" in a sentence."""
    return "the user" if source == "--pixel-size" else source


def per_scan(function: Callable[[Scan], Result]) -> Callable[[Scan], Result]:
    """Detection, measurement and validity ask the same things of a scan in turn."""

    @wraps(function)
    def once(scan: Scan) -> Result:
        if function not in scan.worked_out:
            scan.worked_out[function] = function(scan)
        return scan.worked_out[function]

    return once


@dataclass(frozen=True)
class Acquisition:
    """One file. `scans()` reads its groups, beams or frames one at a time."""

    path: Path
    sha256: str
    scans: Callable[[], Iterator[Scan]]
