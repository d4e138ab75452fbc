"""Simulated scans with their setup and flaws drawn at random, widely enough to cover real ones."""

from dataclasses import replace

import numpy as np

from weldlens.core.coverage import Zone
from weldlens.core.dataset import Label
from weldlens.core.scan import Scan
from weldlens.core.technique import PULSE_ECHO, RADIOGRAPHY, TECHNIQUES, TOFD, Modality
from weldlens.synth.films.fields import log_uniform
from weldlens.synth.films.variety import random_flaws
from weldlens.synth.pulse_echo import (
    PlanarFlaw,
    PulseEchoSetup,
    covering_plan,
    simulate_both_sides,
    simulate_pulse_echo,
)
from weldlens.synth.radiograph import simulate_radiograph, varied_radiograph
from weldlens.synth.tofd_variety import random_tofd

Simulated = tuple[Scan, list[Label]]


def random_scan(
    modality: Modality, rng: np.random.Generator, *, flawed: bool, varied: bool = False
) -> Simulated:
    """One usual procedure per modality, or with `varied` a new part and instrument each time."""
    return {RADIOGRAPHY: _radiograph, TOFD: random_tofd, PULSE_ECHO: _pulse_echo}[
        TECHNIQUES[modality]
    ](rng, flawed, varied)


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
    scan, labels = simulate_pulse_echo(rng, flaws, setup)
    # One beam cannot cover a weld. This one is aimed at the root, and the flaws are there.
    return replace(scan, zone=Zone("root")), labels


def random_sectorial(
    rng: np.random.Generator, *, flawed: bool, varied: bool = False
) -> tuple[list[Scan], list[Label]]:
    """A fan from each side that together cover a weld, and the label of its flaw, if it has one.

    The flaw is a crack at the root, or a lack of fusion on either face.
    """
    setup = PulseEchoSetup(length_mm=120, noise_percent=1)
    if varied:
        setup = replace(
            setup,
            thickness_mm=log_uniform(rng, 12, 35),
            frequency_mhz=log_uniform(rng, 3, 5),
            noise_percent=log_uniform(rng, 0.7, 2),
            root_percent=log_uniform(rng, 5, 20),
            cap_percent=log_uniform(rng, 5, 20),
        )
    (setup, angles), flaws = covering_plan(setup), []
    if flawed:
        height, length = log_uniform(rng, 0.5, 4), rng.uniform(8, 40)
        start = rng.uniform(5, setup.length_mm - length - 5)
        flaw = PlanarFlaw(start, length, height, offset_mm=-1, roughness_mm=rng.uniform(0.02, 0.1))
        if rng.random() < 0.6:
            depth = rng.uniform(0, setup.thickness_mm - 2 - height)
            flaw = setup.lack_of_fusion(start, length, depth, height)
        flaws = [flaw.mirrored() if rng.random() < 0.5 else flaw]
    scans, labels = simulate_both_sides(rng, flaws, setup, angles)
    return scans, next((own for own in labels if own), [])


def _radiograph(rng: np.random.Generator, flawed: bool, varied: bool) -> Simulated:
    flaws = random_flaws(rng, int(rng.integers(1, 5))) if flawed else []
    return varied_radiograph(rng, flaws) if varied else simulate_radiograph(rng, flaws)
