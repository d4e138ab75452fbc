"""Simulated TOFD scans along a weld, with flaws of known size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.scan import Axis, Beam, Scan
from weldlens.physics.ascan import shift_columns
from weldlens.synth.echoes import PERCENT, Recorder, echo_label, to_counts, wander

VELOCITY_MM_US = 5.89
_SHEAR_MM_US = 3.24
_WEDGE_DELAY_US = 4.0
_POINT_STEP_MM = 0.25
"""A tip is a row of point diffractors this far apart."""


@dataclass(frozen=True)
class TofdFlaw:
    """An upright crack. It breaks a surface where `depth_mm` is 0 or it reaches the wall."""

    position_mm: float
    length_mm: float
    depth_mm: float
    height_mm: float
    over_noise: float = 10.0
    rounding: float = 0.0
    """From 0 for a rectangle to 1 for an ellipse, whose tips close towards its ends."""
    roughness_mm: float = 0.0
    """How far its tips wander in depth. Their strength then wanders too."""
    lower_over_upper: float = 1.0
    """The strength of its lower tip, against that of its upper one."""
    opacity: float = 1.0
    """Scales its shadow. A tight crack lets sound through, and a machined slot does not."""
    pores: int = 0
    """Above 0, it is a cluster of so many pores in the same rectangle, and no crack."""


@dataclass(frozen=True)
class TofdSetup:
    thickness_mm: float = 25.0
    angle_deg: float = 60.0
    frequency_mhz: float = 5.0
    length_mm: float = 200.0
    step_mm: float = 1.0
    samples_per_cycle: float = 12.0
    cycles: float = 2.8
    beam_mm: float = 4.0
    """How far along the weld a point is seen, to 1/e of its amplitude."""
    jitter_cycles: float = 0.1
    lateral_over_noise: float = 18.0
    wall_over_lateral: float = 4.0
    after_wall_cycles: float = 10.0
    ringing: float = 0.05
    """The size of a second, later lobe of every pulse."""
    unevenness: float = 0.4
    """How much the surface changes the lateral wave's time and size along the scan."""
    wall_unevenness: float = 1.0
    """The same for the back wall."""
    sway_cycles: float = 0.0
    """A slow drift of the whole A-scan, as the probes ride over the part."""
    trigger_cycles: float = 0.0
    """How much each A-scan's start differs from the next one's."""
    coupling_spread: float = 0.06
    root_bead: float = 0.0
    """The strength of its ragged echoes just after the back wall, against the back wall's."""
    specks_per_mm: float = 0.0
    """Inclusions too small to be flaws, whose arcs hardly rise above the grain."""
    grain_slope: float = 0.0
    """The logarithm of how much stronger the grain is at the back wall than near the surface."""
    hiss: float = 0.0
    """Electronic noise, against the grain."""
    phase_deg: float = 0.0
    lateral_percent: float = 20.0
    """Of the screen's height. Whatever passes 100 % is clipped."""
    lateral_frequency: float = 1.0
    """Of the lateral wave, against the probe's. The edge of a beam carries its lower frequencies."""

    @property
    def separation_mm(self) -> float:
        """The beams cross at two thirds of the wall."""
        return 4 / 3 * self.thickness_mm * math.tan(math.radians(self.angle_deg))

    def arrival_us(self, depth_mm: np.ndarray | float, along_mm: np.ndarray | float) -> np.ndarray:
        path = 2 * np.sqrt(
            (self.separation_mm / 2) ** 2 + np.square(depth_mm) + np.square(along_mm)
        )
        return _WEDGE_DELAY_US + path / VELOCITY_MM_US


def simulate_tofd(
    rng: np.random.Generator,
    flaws: Sequence[TofdFlaw],
    setup: TofdSetup = TofdSetup(),
) -> tuple[Scan, list[Label]]:
    """Lateral wave, back wall and its mode conversion, tip arcs, shadowing, jitter and grain."""
    cycle_us = 1 / setup.frequency_mhz
    lateral_us, wall_us = (float(setup.arrival_us(z, 0)) for z in (0, setup.thickness_mm))
    first_us = lateral_us - (3 + 2.5 * setup.sway_cycles) * cycle_us
    time = Axis(cycle_us / setup.samples_per_cycle, first_us, "µs")
    samples = round((wall_us + setup.after_wall_cycles * cycle_us - time.start) / time.step)
    recorder = Recorder(time, samples, setup.frequency_mhz, setup.cycles)
    surface = replace(recorder, frequency_mhz=setup.frequency_mhz * setup.lateral_frequency)
    position = np.arange(0, setup.length_mm, setup.step_mm)
    columns = len(position)

    def drift(scale_mm: float) -> np.ndarray:
        return wander(rng, columns, scale_mm / setup.step_mm)

    jitter = setup.jitter_cycles * cycle_us * (0.8 * drift(15) + 0.4 * drift(4))
    if setup.sway_cycles:
        jitter += setup.sway_cycles * cycle_us * drift(80).clip(-2, 2)
    if setup.trigger_cycles:
        jitter += setup.trigger_cycles * cycle_us * rng.standard_normal(columns)
    lateral = setup.lateral_over_noise * np.exp(0.08 * setup.unevenness * drift(10))
    wall = -setup.wall_over_lateral * setup.lateral_over_noise
    wall *= np.exp(0.05 * setup.wall_unevenness * drift(20))
    wall_at = wall_us + jitter + 0.03 * setup.wall_unevenness * cycle_us * drift(20)
    if setup.sway_cycles:
        wall_at += 0.4 * setup.sway_cycles * cycle_us * drift(50).clip(-2, 2)
    wave = _grain(rng, recorder, setup, position, jitter)
    conversion_us, labels = _conversion_delay_us(setup), []
    for flaw in flaws:
        bottom_us = float(setup.arrival_us(flaw.depth_mm + flaw.height_mm, 0))
        carrier = surface if bottom_us < lateral_us + cycle_us / 2 else recorder
        name, echo, cover = _diffract(rng, carrier, setup, flaw, position, jitter)
        # Part of it comes by a slower, shear leg, and so arrives after the back wall.
        late_us = wall_us - lateral_us + rng.uniform(0.3, 1) * conversion_us
        wave += echo + 0.5 * shift_columns(echo, np.full(columns, -late_us / time.step))
        share = flaw.opacity * flaw.height_mm / setup.thickness_mm
        if name == "near-surface":
            lateral *= 1 - cover * min(1, flaw.opacity * flaw.height_mm / 2)
        else:
            wall *= 1 - cover * min(0.8, share * (1 + (name == "root")))
        # What is left of the back wall has gone round the flaw.
        if name == "root":
            wall_at += cover * cycle_us * min(1.0, 3 * share)
        elif name == "internal" and flaw.opacity > 1:
            wall_at += cover * cycle_us * min(0.5, share)
        sizes = {
            "size_mm": flaw.height_mm,
            "position_mm": flaw.position_mm,
            "length_mm": flaw.length_mm,
        }
        sizes |= {"depth_mm": flaw.depth_mm, "height_mm": flaw.height_mm}
        labels.append(replace(echo_label(name, echo, 1.5), truth=sizes))
    lateral_at = lateral_us + jitter + 0.02 * setup.unevenness * cycle_us * drift(10)
    wave += surface.echo(lateral_at, lateral)
    arrivals, sizes_of_wall = [wall_at], [wall]
    for _ in range(3 if setup.root_bead else 0):
        cycles = rng.uniform(0.7, 3) + rng.uniform(0.05, 0.35) * drift(rng.uniform(4, 20))
        arrivals.append(wall_at + cycles.clip(0.5) * cycle_us)
        sizes_of_wall.append(wall * setup.root_bead * (0.6 + 0.5 * drift(rng.uniform(5, 30))))
    wave += recorder.echo(np.array(arrivals), np.array(sizes_of_wall))
    converted = rng.uniform(0.5, 4) * np.array(sizes_of_wall)
    wave += recorder.echo(np.array(arrivals) + conversion_us, converted)
    wave += setup.ringing * shift_columns(wave, np.full(columns, -1.3 * setup.samples_per_cycle))
    rf = (wave * np.exp(1j * math.radians(setup.phase_deg))).real
    rf *= np.exp(setup.coupling_spread * drift(25))
    if setup.hiss:
        rf += setup.hiss * rng.standard_normal(rf.shape, np.float32)
    counts = to_counts(rf * setup.lateral_percent / setup.lateral_over_noise)
    beam = Beam(VELOCITY_MM_US, setup.angle_deg, setup.separation_mm, setup.frequency_mhz, False)
    scan = Scan("TOFD", counts, "tofd", time, Axis(setup.step_mm, 0), "simulation")
    return replace(scan, thickness_mm=setup.thickness_mm, beam=beam, amplitude=PERCENT), labels


def _grain(
    rng: np.random.Generator,
    recorder: Recorder,
    setup: TofdSetup,
    position: np.ndarray,
    jitter: np.ndarray,
) -> np.ndarray:
    """The scatter of sound metal, which begins with the lateral wave and is about 1 high."""
    wave = recorder.grain(rng, len(position), setup.beam_mm / setup.step_mm)
    lateral_us, wall_us = (float(setup.arrival_us(z, 0)) for z in (0, setup.thickness_mm))
    after_us = recorder.time.at(np.arange(recorder.samples)) - lateral_us
    level = np.clip(after_us * setup.frequency_mhz + 1, 0.15, 1)
    level *= np.exp(setup.grain_slope * (np.clip(after_us / (wall_us - lateral_us), 0, 1) - 0.5))
    wave *= level[:, None].astype(np.float32)
    if setup.sway_cycles:
        wave = shift_columns(wave, -jitter / recorder.time.step)
    if setup.specks_per_mm:
        count = 1 + rng.poisson(setup.specks_per_mm * setup.length_mm)
        along = position - rng.uniform(0, setup.length_mm, (count, 1))
        arrivals = setup.arrival_us(rng.uniform(0.1, 1, (count, 1)) * setup.thickness_mm, along)
        sizes = rng.uniform(-2, 2, (count, 1)) * np.exp(-((along / setup.beam_mm) ** 2))
        wave += recorder.echo(arrivals + jitter, sizes)
    return wave


def _diffract(
    rng: np.random.Generator,
    recorder: Recorder,
    setup: TofdSetup,
    flaw: TofdFlaw,
    position: np.ndarray,
    jitter: np.ndarray,
) -> tuple[str, np.ndarray, np.ndarray]:
    """The flaw's class, its tips' echoes, and how much of the beam it covers at each position."""
    points = np.linspace(0, flaw.length_mm, round(flaw.length_mm / _POINT_STEP_MM) + 2)
    along = position - flaw.position_mm - points[:, None]
    seen = np.exp(-((along / setup.beam_mm) ** 2))
    cover = seen.sum(axis=0) * (points[1] - points[0]) / (setup.beam_mm * math.sqrt(math.pi))
    is_open_above = flaw.depth_mm <= 0
    is_open_below = flaw.depth_mm + flaw.height_mm >= setup.thickness_mm - 1e-6
    name = "near-surface" if is_open_above else "root" if is_open_below else "internal"
    if flaw.pores:
        some = rng.integers(len(points), size=flaw.pores)
        depths = flaw.depth_mm + flaw.height_mm * rng.random((flaw.pores, 1))
        sizes = -rng.uniform(0.5, 1, (flaw.pores, 1)) * seen[some]
        echo = recorder.echo(setup.arrival_us(depths, along[some]) + jitter, sizes)
    else:
        # The tips close towards the surface that the flaw is open to, or else towards each other.
        above = {"near-surface": 0.0, "root": 1.0, "internal": 0.5}[name]
        middle = flaw.depth_mm + above * flaw.height_mm
        ellipse = np.sqrt(1 - np.linspace(-1, 1, len(points)) ** 2)
        heights = flaw.height_mm * (1 - flaw.rounding * (1 - ellipse))
        # The upper tip's echo has the back wall's phase, and the lower tip's the lateral wave's.
        tips = [] if is_open_above else [(middle - above * heights, -1.0)]
        if not is_open_below:
            tips.append((middle + (1 - above) * heights, flaw.lower_over_upper))
        echo = np.zeros((recorder.samples, len(position)), np.complex64)
        for depths, sign in tips:
            sizes = np.full(len(points), float(sign))
            if flaw.roughness_mm:
                depths = depths + flaw.roughness_mm * wander(rng, len(points), 16)
                sizes *= np.exp(0.4 * wander(rng, len(points), 24))
            depths = depths.clip(0, setup.thickness_mm)[:, None]
            echo += recorder.echo(setup.arrival_us(depths, along) + jitter, sizes[:, None] * seen)
    return name, echo * (flaw.over_noise / np.abs(echo).max()), cover


def _conversion_delay_us(setup: TofdSetup) -> float:
    """How much later the wave comes that returns from the back wall as shear (by Fermat)."""
    down = np.linspace(0, setup.separation_mm, 200)
    legs = np.hypot([down, setup.separation_mm - down], setup.thickness_mm)
    converted = (legs[0] / VELOCITY_MM_US + legs[1] / _SHEAR_MM_US).min()
    return float(converted - legs.sum(axis=0).min() / VELOCITY_MM_US)
