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


@dataclass(frozen=True)
class TofdFlaw:
    """A vertical crack. It breaks a surface where `depth_mm` is 0 or it reaches the wall."""

    position_mm: float
    length_mm: float
    depth_mm: float
    height_mm: float
    over_noise: float = 10.0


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
    time = Axis(cycle_us / setup.samples_per_cycle, lateral_us - 3 * cycle_us, "µs")
    samples = round((wall_us + setup.after_wall_cycles * cycle_us - time.start) / time.step)
    recorder = Recorder(time, samples, setup.frequency_mhz, setup.cycles)
    position = np.arange(0, setup.length_mm, setup.step_mm)
    columns = len(position)

    def drift(scale_mm: float) -> np.ndarray:
        return wander(rng, columns, scale_mm / setup.step_mm)

    jitter = setup.jitter_cycles * cycle_us * (0.8 * drift(15) + 0.4 * drift(4))
    lateral = setup.lateral_over_noise * np.exp(0.08 * setup.unevenness * drift(10))
    wall = -setup.wall_over_lateral * setup.lateral_over_noise * (1 + 0.05 * drift(20))
    wall_at = wall_us + jitter + 0.03 * cycle_us * drift(20)
    wave = recorder.grain(rng, columns, setup.beam_mm / setup.step_mm)
    wave *= np.clip((time.at(np.arange(samples)) - lateral_us) / cycle_us + 1, 0.15, 1)[:, None]
    labels = []
    for flaw in flaws:
        name, echo, cover = _diffract(recorder, setup, flaw, position, jitter)
        # Part of it comes by a slower, shear leg, and so arrives after the back wall.
        late = (
            wall_us - lateral_us + rng.uniform(0.3, 1) * _conversion_delay_us(setup)
        ) / time.step
        wave += echo + 0.5 * shift_columns(echo, np.full(columns, -late))
        if name == "near-surface":
            lateral *= 1 - cover * min(1, flaw.height_mm / 2)
        else:
            wall *= 1 - cover * min(
                0.8, flaw.height_mm / setup.thickness_mm * (1 + (name == "root"))
            )
        if name == "root":
            # What is left of the back wall has gone round the flaw.
            wall_at += cover * cycle_us * min(1.0, 3 * flaw.height_mm / setup.thickness_mm)
        sizes = {
            "size_mm": flaw.height_mm,
            "position_mm": flaw.position_mm,
            "length_mm": flaw.length_mm,
        }
        sizes |= {"depth_mm": flaw.depth_mm, "height_mm": flaw.height_mm}
        labels.append(replace(echo_label(name, echo, 1.5), truth=sizes))
    lateral_at = lateral_us + jitter + 0.02 * setup.unevenness * cycle_us * drift(10)
    wave += recorder.echo(lateral_at, lateral) + recorder.echo(wall_at, wall)
    wave += recorder.echo(wall_at + _conversion_delay_us(setup), rng.uniform(0.5, 4) * wall)
    wave += setup.ringing * shift_columns(wave, np.full(columns, -1.3 * setup.samples_per_cycle))
    percent = wave.real * (1 + 0.06 * drift(25)) * 20 / setup.lateral_over_noise
    beam = Beam(VELOCITY_MM_US, setup.angle_deg, setup.separation_mm, setup.frequency_mhz, False)
    scan = Scan("TOFD", to_counts(percent), "tofd", time, Axis(setup.step_mm, 0), "simulation")
    return replace(scan, thickness_mm=setup.thickness_mm, beam=beam, amplitude=PERCENT), labels


def _diffract(
    recorder: Recorder, setup: TofdSetup, flaw: TofdFlaw, position: np.ndarray, jitter: np.ndarray
) -> tuple[str, np.ndarray, np.ndarray]:
    """The flaw's class, its tips' echoes, and how much of the beam it covers at each position."""
    points = np.linspace(0, flaw.length_mm, round(flaw.length_mm / 0.25) + 2) + flaw.position_mm
    along = position - points[:, None]
    seen = np.exp(-((along / setup.beam_mm) ** 2))
    bottom = flaw.depth_mm + flaw.height_mm
    # The upper tip's echo has the back wall's phase, and the lower tip's the lateral wave's.
    tips = [
        (z, sign)
        for z, sign in ((flaw.depth_mm, -1), (bottom, 1))
        if 0 < z < setup.thickness_mm - 1e-6
    ]
    echo = sum(recorder.echo(setup.arrival_us(z, along) + jitter, sign * seen) for z, sign in tips)
    name = "near-surface" if flaw.depth_mm <= 0 else "root" if len(tips) < 2 else "internal"
    cover = seen.sum(axis=0) * (points[1] - points[0]) / (setup.beam_mm * math.sqrt(math.pi))
    return name, np.asarray(echo) * (flaw.over_noise / np.abs(echo).max()), cover


def _conversion_delay_us(setup: TofdSetup) -> float:
    """How much later the wave comes that returns from the back wall as shear (by Fermat)."""
    down = np.linspace(0, setup.separation_mm, 200)
    legs = np.hypot([down, setup.separation_mm - down], setup.thickness_mm)
    converted = (legs[0] / VELOCITY_MM_US + legs[1] / _SHEAR_MM_US).min()
    return float(converted - legs.sum(axis=0).min() / VELOCITY_MM_US)
