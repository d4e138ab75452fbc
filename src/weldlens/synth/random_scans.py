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
    return simulate_pulse_echo(rng, flaws, setup)


def _radiograph(rng: np.random.Generator, flawed: bool, varied: bool) -> Simulated:
    flaws = random_flaws(rng, int(rng.integers(1, 5))) if flawed else []
    return varied_radiograph(rng, flaws) if varied else simulate_radiograph(rng, flaws)
