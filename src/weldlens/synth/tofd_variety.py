"""Random TOFD setups and flaws, drawn widely enough to cover real scans."""

from dataclasses import replace

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.scan import Scan
from weldlens.synth.films.fields import log_uniform
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd


def _places(rng: np.random.Generator, length_mm: float, count: int) -> list[tuple[float, float]]:
    """The start and length of a flaw in each of `count` stretches, clear of the next."""
    stretch = length_mm / max(count, 1)
    lengths = [log_uniform(rng, 3, max(4, min(45, 0.6 * stretch))) for _ in range(count)]
    return [
        (number * stretch + rng.uniform(0.15, 0.85) * (stretch - size), size)
        for number, size in enumerate(lengths)
    ]


def random_tofd(rng: np.random.Generator, flawed: bool, varied: bool) -> tuple[Scan, list[Label]]:
    setup = _varied_tofd(rng) if varied else TofdSetup()
    wall, flaws = setup.thickness_mm, []
    count = int(rng.integers(1, 2 + int(setup.length_mm) // 90)) if flawed else 0
    for start, length in _places(rng, setup.length_mm, count):
        height = log_uniform(rng, 0.02, 0.4) * wall
        depth = rng.choice([0, wall - height, rng.uniform(0.15 * wall, 0.92 * wall - height)])
        strength = log_uniform(rng, 3, 30) if varied else 3 + 3 * min(height, 3)
        if varied and count == 1 and rng.random() < 0.3:
            start = rng.choice([-0.3 * length, setup.length_mm - 0.7 * length])
        flaws.append(TofdFlaw(start, length, float(depth), height, strength))
    scan, labels = simulate_tofd(rng, flaws, setup)
    return replace(scan, data=-scan.data) if varied and rng.random() < 0.4 else scan, labels


def _varied_tofd(rng: np.random.Generator) -> TofdSetup:
    thickness, step = log_uniform(rng, 10, 45), log_uniform(rng, 0.25, 1)
    setup = TofdSetup(
        thickness_mm=thickness,
        angle_deg=rng.uniform(50, 70),
        length_mm=step * rng.integers(64, 200),
        step_mm=step,
        samples_per_cycle=rng.uniform(7, 14),
        cycles=rng.uniform(1.8, 3.4),
        beam_mm=log_uniform(rng, 2.5, 7),
        jitter_cycles=log_uniform(rng, 0.01, 0.2),
        lateral_over_noise=log_uniform(rng, 8, 35),
        wall_over_lateral=log_uniform(rng, 1.5, 10),
        after_wall_cycles=log_uniform(rng, 1.5, 25),
        ringing=rng.uniform(0, 0.2),
        unevenness=rng.uniform(0.2, 1.5),
    )
    between_us = float(setup.arrival_us(thickness, 0) - setup.arrival_us(0, 0))
    return replace(setup, frequency_mhz=log_uniform(rng, 4.5, 18) / between_us)
