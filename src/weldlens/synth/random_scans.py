"""Simulated scans with their setup and flaws drawn at random, widely enough to cover real ones."""

from dataclasses import replace

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.scan import Scan
from weldlens.core.technique import PULSE_ECHO, RADIOGRAPHY, TECHNIQUES, TOFD, Modality
from weldlens.synth.films.fields import log_uniform
from weldlens.synth.films.variety import random_flaws
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph, varied_radiograph
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

Simulated = tuple[Scan, list[Label]]


def random_scan(
    modality: Modality, rng: np.random.Generator, *, flawed: bool, varied: bool = False
) -> Simulated:
    """One usual procedure per modality, or with `varied` a new part and instrument each time."""
    return {RADIOGRAPHY: _radiograph, TOFD: _tofd, PULSE_ECHO: _pulse_echo}[TECHNIQUES[modality]](
        rng, flawed, varied
    )


def _places(rng: np.random.Generator, length_mm: float, count: int) -> list[tuple[float, float]]:
    """The start and length of a flaw in each of `count` stretches, clear of the next."""
    stretch = length_mm / max(count, 1)
    lengths = [log_uniform(rng, 3, max(4, min(45, 0.6 * stretch))) for _ in range(count)]
    return [
        (number * stretch + rng.uniform(0.15, 0.85) * (stretch - size), size)
        for number, size in enumerate(lengths)
    ]


def _tofd(rng: np.random.Generator, flawed: bool, varied: bool) -> Simulated:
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


def _pulse_echo(rng: np.random.Generator, flawed: bool, varied: bool) -> Simulated:
    setup = PulseEchoSetup()
    if varied:
        setup = PulseEchoSetup(
            thickness_mm=log_uniform(rng, 10, 40),
            angle_deg=rng.uniform(40, 65),
            frequency_mhz=log_uniform(rng, 2, 5),
            length_mm=float(rng.integers(100, 260)),
            beam_mm=log_uniform(rng, 2, 5),
            noise_percent=log_uniform(rng, 0.7, 4),
            root_percent=log_uniform(rng, 1, 30),
            cap_percent=log_uniform(rng, 5, 90),
        )
    flaws = []
    for _ in range(flawed):
        height = log_uniform(rng, 0.1, min(8, 0.4 * setup.thickness_mm))
        length = min(3 + height * rng.uniform(3, 10), 0.5 * setup.length_mm)
        flaw = PlanarFlaw(rng.uniform(5, setup.length_mm - length - 5), length, height)
        flaw = replace(flaw, offset_mm=rng.uniform(-3, 0))
        if rng.random() < 0.5:
            flaw = replace(flaw, tilt_deg=rng.uniform(-12, 12), roughness_mm=rng.uniform(0.02, 0.1))
        flaws.append(flaw)
    return simulate_pulse_echo(rng, flaws, setup)


def _radiograph(rng: np.random.Generator, flawed: bool, varied: bool) -> Simulated:
    flaws = random_flaws(rng, int(rng.integers(1, 5))) if flawed else []
    return varied_radiograph(rng, flaws) if varied else simulate_radiograph(rng, flaws)
