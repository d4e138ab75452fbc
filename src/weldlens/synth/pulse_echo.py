"""Simulated angle-beam scans along a weld, with notches and cracks of known size.

A flaw's face is a sum of small mirrors (Kirchhoff), met directly and by way of the back wall,
which gives the corner echo; its tips diffract. The plate is unfolded at each surface.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.dataset import Label
from weldlens.core.scan import Axis, Beam, Scan
from weldlens.synth.echoes import PERCENT, Recorder, echo_label, to_counts, wander

VELOCITY_MM_US = 3.24
_MIRROR_PERCENT = 40.0
_APERTURE_PER_RADIUS = 3.0
_TIP_MM = 0.06
"""A tip returns as much as this height of a perfect mirror."""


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
        aimed = -self.thickness_mm * math.tan(math.radians(self.angle_deg))
        return aimed if self.index_offset_mm is None else self.index_offset_mm

    def ray(self, offset: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance to a point of the unfolded plate, and the one-way field there."""
        across, angle = offset - self.exit_mm, math.radians(self.angle_deg)
        distance = np.hypot(across, depth)
        aside = across * math.cos(angle) - depth * math.sin(angle)
        return distance, np.exp(-0.5 * (aside / self.radius_mm(distance)) ** 2)

    def radius_mm(self, distance: np.ndarray) -> np.ndarray:
        return self.beam_mm * np.sqrt(0.6 + 0.4 * (distance / 30) ** 2)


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


def _beam(
    grain: np.random.Generator,
    rng: np.random.Generator,
    recorder: Recorder,
    flaws: Sequence[PlanarFlaw],
    setup: PulseEchoSetup,
) -> tuple[Scan, list[Label]]:
    position = np.arange(0, setup.length_mm, setup.step_mm)
    columns = len(position)
    wave = setup.noise_percent * recorder.grain(grain, columns, setup.beam_mm / setup.step_mm)
    # The far sides of the root bead and of the cap face the beam.
    for offset, depth, percent in (
        (1.5, setup.thickness_mm + 1, setup.root_percent),
        (
            0.4 * setup.bevel.cap(setup.thickness_mm)[0],
            2 * setup.thickness_mm + 1,
            setup.cap_percent,
        ),
    ):
        distance, field = setup.ray(np.array(offset), np.array(depth))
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
    )
    counts, columns_axis = to_counts(np.abs(wave)), Axis(setup.step_mm, 0)
    scan = Scan(
        f"{setup.angle_deg:g}°", counts, "pulse-echo", recorder.time, columns_axis, "simulation"
    )
    return replace(
        scan, thickness_mm=setup.thickness_mm, beam=beam, amplitude=PERCENT, bevel=setup.bevel
    ), labels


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
        setup.ray(offset, z) for z in (depth, 2 * setup.thickness_mm - depth)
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
