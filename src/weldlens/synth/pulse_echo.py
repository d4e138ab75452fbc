"""Simulated angle-beam scans along a weld, with notches and cracks of known size.

A flaw's face is a sum of small mirrors (Kirchhoff), met directly and by way of the back wall,
which gives the corner echo; its tips diffract. A plate is unfolded at each surface. In a pipe, the
path to each point is found by itself, so that nothing here depends on how an inspection traces a beam.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.dataset import Label
from weldlens.core.errors import WeldlensError
from weldlens.core.parts import Curvature
from weldlens.core.scan import Axis, Beam, Scan
from weldlens.synth.echoes import PERCENT, Recorder, echo_label, to_counts, wander

VELOCITY_MM_US = 3.24
_MIRROR_PERCENT = 40.0
_APERTURE_PER_RADIUS = 3.0
_TIP_MM = 0.06
"""A tip returns as much as this height of a perfect mirror."""
_SPARE_COLUMNS = 16
"""Grain is made for more than the scan, since smoothing it makes it stronger at its ends."""


@dataclass(frozen=True)
class PlanarFlaw:
    position_mm: float
    length_mm: float
    height_mm: float
    ligament_mm: float = 0.0
    """From the back wall up to the flaw; 0 for one that breaks it."""
    offset_mm: float = 0.0
    """Of its lower edge from the weld's centreline, away from the probe."""
    tilt_deg: float = 0.0
    """From the vertical; positive leans its top away from the probe."""
    roughness_mm: float = 0.0
    """0 is a machined notch."""

    def mirrored(self) -> "PlanarFlaw":
        """The same flaw on the other side of the centreline."""
        return replace(self, offset_mm=-self.offset_mm, tilt_deg=-self.tilt_deg)


@dataclass(frozen=True)
class PulseEchoSetup:
    thickness_mm: float = 20.0
    angle_deg: float = 45.0
    frequency_mhz: float = 4.0
    length_mm: float = 200.0
    step_mm: float = 1.0
    index_offset_mm: float | None = None
    """Of the beam's exit point from the centreline; by default it aims at the root."""
    beam_mm: float = 3.0
    """The beam's radius to 1/e of its two-way amplitude, 30 mm from the probe."""
    noise_percent: float = 1.5
    root_percent: float = 12.0
    cap_percent: float = 10.0
    legs: float = 2.4
    bevel_deg: float = 30.0
    diameter_mm: float | None = None
    """Of a pipe, which is scanned from the outside; None for a plate."""
    is_long_seam: bool = False

    @property
    def bevel(self) -> Bevel:
        return Bevel.single_v(self.thickness_mm, self.bevel_deg, gap_mm=2, land_mm=2)

    def lack_of_fusion(
        self, position_mm: float, length_mm: float, depth_mm: float, height_mm: float
    ) -> PlanarFlaw:
        """On the fusion face nearer the probe, from `depth_mm` down."""
        bottom = depth_mm + height_mm
        offset = float(self.bevel.face_mm(bottom, -1, self.thickness_mm))
        return PlanarFlaw(
            position_mm, length_mm, height_mm, self.thickness_mm - bottom, offset, -self.bevel_deg
        )

    @property
    def exit_mm(self) -> float:
        if self.index_offset_mm is not None:
            return self.index_offset_mm
        angle = math.radians(self.angle_deg)
        if not (self.is_long_seam and self.diameter_mm):
            return -self.thickness_mm * math.tan(angle)
        outer = self.diameter_mm / 2
        sine_at_bore = outer * math.sin(angle) / (outer - self.thickness_mm)
        if not 0 <= sine_at_bore <= 1:
            raise WeldlensError(
                f"A beam of {self.angle_deg:g}° misses the bore of a {self.diameter_mm:g} × "
                f"{self.thickness_mm:g} mm pipe. Give a steeper angle, or an index offset."
            )
        return -outer * (math.asin(sine_at_bore) - angle)

    def field(
        self, offset: np.ndarray, depth: np.ndarray, *, skips: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distance to a point, straight or by way of the far surface, and the one-way field there."""
        if not (self.is_long_seam and self.diameter_mm):
            return self.ray(offset, 2 * self.thickness_mm - depth if skips else depth)
        # Points are complex numbers about the pipe's axis, with the beam's exit at the outer radius.
        outer = self.diameter_mm / 2
        turn = offset / (outer - depth) - self.exit_mm / outer
        point = (outer - depth) * np.exp(1j * turn)
        first = _bounce(outer, outer - self.thickness_mm, point) if skips else point
        distance = np.abs(first - outer) + np.abs(point - first)
        launch = np.arctan2(first.imag, outer - first.real)
        aside = distance * np.sin(launch - math.radians(self.angle_deg))
        return distance, np.exp(-0.5 * (aside / self.radius_mm(distance)) ** 2)

    def ray(self, offset: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance to a point of the unfolded plate, and the one-way field there."""
        across, angle = offset - self.exit_mm, math.radians(self.angle_deg)
        distance = np.hypot(across, depth)
        aside = across * math.cos(angle) - depth * math.sin(angle)
        return distance, np.exp(-0.5 * (aside / self.radius_mm(distance)) ** 2)

    def radius_mm(self, distance: np.ndarray) -> np.ndarray:
        return self.beam_mm * np.sqrt(0.6 + 0.4 * (distance / 30) ** 2)


def _bounce(outer: float, bore: float, point: np.ndarray) -> np.ndarray:
    """The place on the bore that gives the shortest path from the exit to each point (Fermat)."""
    low, high = np.zeros(point.shape), np.angle(point)
    for _ in range(30):
        middle = (low + high) / 2
        place = bore * np.exp(1j * middle)
        pull = sum((end - place) / np.abs(end - place + 1e-9) for end in (outer, point))
        is_short = (pull / place).imag * np.sign(high - low) > 0
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return bore * np.exp(1j * low)


def simulate_pulse_echo(
    rng: np.random.Generator,
    flaws: Sequence[PlanarFlaw],
    setup: PulseEchoSetup = PulseEchoSetup(),
) -> tuple[Scan, list[Label]]:
    """A rectified scan, with gain set so that a mirror 1 mm high reads 40 %, the reference."""
    (scan,), labels = simulate_sectorial(rng, flaws, setup, [setup.angle_deg])
    return scan, labels[0]


def simulate_sectorial(
    rng: np.random.Generator,
    flaws: Sequence[PlanarFlaw],
    setup: PulseEchoSetup,
    angles_deg: Sequence[float],
) -> tuple[list[Scan], list[list[Label]]]:
    """A scan and its labels for each angle of a fan from one exit point, all of the same weld."""
    cosine = math.cos(math.radians(max(angles_deg)))
    time = Axis(1 / setup.frequency_mhz / 4, 0, "µs")
    samples = round(2 * setup.legs * setup.thickness_mm / cosine / VELOCITY_MM_US / time.step)
    recorder = Recorder(time, samples, setup.frequency_mhz, cycles=4)
    # Each beam has grain of its own, and meets the same beads and flaws.
    weld_seed, fan = rng.integers(1 << 62), replace(setup, index_offset_mm=setup.exit_mm)
    beams = [
        _beam(
            rng,
            np.random.default_rng(weld_seed),
            recorder,
            flaws,
            replace(fan, angle_deg=float(angle)),
        )
        for angle in angles_deg
    ]
    return [scan for scan, _ in beams], [labels for _, labels in beams]


def simulate_both_sides(
    rng: np.random.Generator,
    flaws: Sequence[PlanarFlaw],
    setup: PulseEchoSetup,
    angles_deg: Sequence[float],
) -> tuple[list[Scan], list[list[Label]]]:
    """The fan of `simulate_sectorial`, and then the same fan from the other side of the weld."""
    mirrored = [flaw.mirrored() for flaw in flaws]
    left, left_labels = simulate_sectorial(rng, flaws, setup, angles_deg)
    right, right_labels = simulate_sectorial(rng, mirrored, setup, angles_deg)
    turned = [
        replace(scan, beam=replace(scan.beam, exit_mm=-setup.exit_mm, towards=-1)) for scan in right
    ]
    return left + turned, left_labels + right_labels


def covering_plan(setup: PulseEchoSetup) -> tuple[PulseEchoSetup, range]:
    """The setup and the angles at which `simulate_both_sides` covers a plate's 30° V and its HAZ.

    The probe stands so far back that its second leg meets the top of the near face within 10° of square.
    """
    wall = setup.thickness_mm
    top_mm = float(setup.bevel.face_mm(0, -1, wall))
    exit_mm = top_mm - 2 * wall * math.tan(math.radians(50))
    return replace(setup, index_offset_mm=exit_mm, legs=1.5), range(44, 73, 2)


def _beam(
    grain: np.random.Generator,
    rng: np.random.Generator,
    recorder: Recorder,
    flaws: Sequence[PlanarFlaw],
    setup: PulseEchoSetup,
) -> tuple[Scan, list[Label]]:
    position = np.arange(0, setup.length_mm, setup.step_mm)
    columns = len(position)
    noise = recorder.grain(grain, columns + 2 * _SPARE_COLUMNS, setup.beam_mm / setup.step_mm)
    wave = setup.noise_percent * noise[:, _SPARE_COLUMNS:-_SPARE_COLUMNS]
    # The far sides of the root bead and of the cap face the beam.
    for offset, depth, skips, percent in (
        (1.5, setup.thickness_mm + 1, False, setup.root_percent),
        (0.4 * setup.bevel.cap(setup.thickness_mm)[0], -1, True, setup.cap_percent),
    ):
        distance, field = setup.field(np.array(offset), np.array(depth), skips=skips)
        path = distance + 0.25 * wander(rng, columns, 25 / setup.step_mm)
        size = percent * field**2 * np.exp(0.25 * wander(rng, columns, 12 / setup.step_mm))
        wave += recorder.echo(2 * path / VELOCITY_MM_US, size)
    labels = []
    for flaw in flaws:
        echo = _MIRROR_PERCENT * _reflect(rng, recorder, setup, flaw, position)
        if echo.any():
            wave += echo
            top = setup.thickness_mm - flaw.ligament_mm - flaw.height_mm
            sizes = {
                "size_mm": flaw.height_mm,
                "position_mm": flaw.position_mm,
                "length_mm": flaw.length_mm,
            }
            sizes |= {"depth_mm": top, "height_mm": flaw.height_mm}
            name = "crack" if flaw.roughness_mm else "notch"
            labels.append(replace(echo_label(name, echo, 2 * setup.noise_percent), truth=sizes))
    beam = Beam(VELOCITY_MM_US, setup.angle_deg, None, setup.frequency_mhz, rectified=True)
    beam = replace(
        beam,
        exit_mm=setup.exit_mm,
        diameter_mm=_APERTURE_PER_RADIUS * setup.beam_mm,
        reference_percent=_MIRROR_PERCENT,
        # Nothing here weakens with distance.
        has_tcg=True,
    )
    counts, columns_axis = to_counts(np.abs(wave)), Axis(setup.step_mm, 0)
    scan = Scan(
        f"{setup.angle_deg:g}°", counts, "pulse-echo", recorder.time, columns_axis, "simulation"
    )
    pipe = Curvature(setup.diameter_mm / 2, setup.is_long_seam) if setup.diameter_mm else None
    scan = replace(scan, thickness_mm=setup.thickness_mm, bevel=setup.bevel, curvature=pipe)
    return replace(scan, beam=beam, amplitude=PERCENT), labels


def _reflect(
    rng: np.random.Generator,
    recorder: Recorder,
    setup: PulseEchoSetup,
    flaw: PlanarFlaw,
    position: np.ndarray,
) -> np.ndarray:
    """The echo of slices of the flaw, each 1 mm long, spread along the scan by the beam."""
    wavelength = VELOCITY_MM_US / setup.frequency_mhz
    facets, slices = math.ceil(6 * flaw.height_mm / wavelength) + 1, math.ceil(flaw.length_mm)
    rise = (np.arange(facets)[:, None] + 0.5) / facets * flaw.height_mm * np.ones(slices)
    bumps = (
        np.outer(wander(rng, facets, 6), wander(rng, slices, 5)) + wander(rng, facets, 9)[:, None]
    )
    offset = (
        flaw.offset_mm + rise * math.tan(math.radians(flaw.tilt_deg)) + flaw.roughness_mm * bumps
    )
    depth = setup.thickness_mm - flaw.ligament_mm - rise
    (direct, near), (skipped, far) = (
        setup.field(offset, depth, skips=skips) for skips in (False, True)
    )
    area = np.full((facets, 1), flaw.height_mm / facets)
    edges = area.copy()
    edges[-1] += _TIP_MM
    edges[0] += _TIP_MM * (flaw.ligament_mm > 0)
    paths = np.concatenate([2 * direct, direct + skipped, 2 * skipped])
    sizes = np.concatenate([near * near * edges, near * far * area, far * far * edges])
    per_slice = recorder.echo(paths / VELOCITY_MM_US, sizes)
    centres = flaw.position_mm + (np.arange(slices) + 0.5) * flaw.length_mm / slices
    radius = float(setup.radius_mm(np.average(paths, weights=sizes + 1e-30) / 2))
    spread = np.exp(-(((position - centres[:, None]) / radius) ** 2))
    return per_slice @ (spread * flaw.length_mm / slices / (radius * math.sqrt(math.pi)))
