"""Random TOFD setups and flaws, drawn widely enough to cover real scans."""

from dataclasses import replace

import numpy as np

from weldlens.core.dataset import Label
from weldlens.core.scan import Scan
from weldlens.synth.films.fields import Random, chance, log_uniform
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

_FAINTEST_TIP = 4.5
"""Against the grain's median envelope, which Rayleigh noise passes by this once in a million."""
_SHALLOW_MM = 3.0


def random_tofd(rng: Random, flawed: bool, varied: bool) -> tuple[Scan, list[Label]]:
    """One usual procedure with plain cracks, or with `varied` any part, instrument and flaw."""
    setup = varied_setup(rng) if varied else TofdSetup()
    wall, flaws = setup.thickness_mm, []
    count = int(rng.integers(1, 2 + int(setup.length_mm) // 90)) if flawed else 0
    for start, length in _places(rng, setup.length_mm, count):
        if varied:
            flaws.append(_varied_flaw(rng, setup, start, length, is_alone=count == 1))
            continue
        height = log_uniform(rng, 0.02, 0.4) * wall
        depth = rng.choice([0, wall - height, rng.uniform(0.15 * wall, 0.92 * wall - height)])
        flaws.append(TofdFlaw(start, length, float(depth), height, 3 + 3 * min(height, 3)))
    return simulate_tofd(rng, flaws, setup)


def _places(rng: Random, length_mm: float, count: int) -> list[tuple[float, float]]:
    """The start and length of a flaw in each of `count` stretches, clear of the next."""
    stretch = length_mm / max(count, 1)
    lengths = [log_uniform(rng, 3, max(4, min(45, 0.6 * stretch))) for _ in range(count)]
    return [
        (number * stretch + rng.uniform(0.15, 0.85) * (stretch - size), size)
        for number, size in enumerate(lengths)
    ]


def varied_setup(rng: Random) -> TofdSetup:
    """From a machined block under a laboratory scanner to a rough weld scanned by hand."""
    thickness, beam = log_uniform(rng, 8, 50), log_uniform(rng, 2.2, 7)
    step = float(np.clip(beam / log_uniform(rng, 2.5, 14), 0.25, 1))
    is_rough = chance(rng, 0.5)
    lateral_over_noise = log_uniform(rng, 6, 40)
    setup = TofdSetup(
        thickness_mm=thickness,
        angle_deg=rng.uniform(48, 72),
        length_mm=step * max(round(beam * log_uniform(rng, 5, 45 if is_rough else 30) / step), 48),
        step_mm=step,
        samples_per_cycle=rng.uniform(6, 12),
        cycles=rng.uniform(1.7, 3.5),
        beam_mm=beam,
        jitter_cycles=log_uniform(rng, 0.02, 0.22) if is_rough else log_uniform(rng, 0.003, 0.15),
        lateral_over_noise=lateral_over_noise,
        wall_over_lateral=log_uniform(rng, 0.7 if is_rough else 2, 20),
        after_wall_cycles=log_uniform(rng, 2, 14),
        ringing=rng.uniform(-0.25, 0.3) * rng.random(),
        unevenness=log_uniform(rng, 0.4, 1.8) if is_rough else log_uniform(rng, 0.12, 0.6),
        wall_unevenness=log_uniform(rng, 1, 5) if is_rough else log_uniform(rng, 0.1, 1.2),
        sway_cycles=log_uniform(rng, 0.1, 0.8) if is_rough and chance(rng, 0.5) else 0,
        trigger_cycles=log_uniform(rng, 0.005, 0.04) if chance(rng, 0.3) else 0,
        coupling_spread=log_uniform(rng, 0.03, 0.2) if is_rough else log_uniform(rng, 0.01, 0.08),
        root_bead=log_uniform(rng, 0.1, 0.9) if chance(rng, 0.75 if is_rough else 0.15) else 0,
        specks_per_mm=log_uniform(rng, 0.01, 0.3) if chance(rng, 0.5) else 0,
        grain_slope=rng.normal(0, 0.4),
        hiss=log_uniform(rng, 0.1, 0.9) if chance(rng, 0.5) else 0,
        phase_deg=rng.uniform(0, 360),
        lateral_percent=log_uniform(rng, 10, 60),
        lateral_frequency=rng.uniform(0.7, 1) if chance(rng, 0.6) else 1,
    )
    between_us = float(setup.arrival_us(thickness, 0) - setup.arrival_us(0, 0))
    return replace(setup, frequency_mhz=log_uniform(rng, 4.5, 24) / between_us)


def _varied_flaw(
    rng: Random, setup: TofdSetup, start: float, length: float, *, is_alone: bool
) -> TofdFlaw:
    wall = setup.thickness_mm
    height = log_uniform(rng, 0.025, 0.5 if chance(rng, 0.85) else 0.75) * wall
    place = rng.random()
    if place < 0.38:
        depth, height = (
            0.0,
            rng.uniform(0.7, _SHALLOW_MM) if chance(rng, 0.45) else max(height, 0.8),
        )
    elif place < 0.64:
        depth = wall - height
    else:
        depth = rng.uniform(0.1 * wall, 0.95 * wall - height)
    if is_alone and chance(rng, 0.35):
        # The scan may end on the flaw, or show little else.
        length = min(setup.length_mm * log_uniform(rng, 0.25, 1.1), 90)
        start = rng.uniform(-0.4 * length, setup.length_mm - 0.6 * length)
    strength = log_uniform(rng, _FAINTEST_TIP, max(1.8 * setup.lateral_over_noise, 20))
    opacity = log_uniform(rng, 0.5, 3)
    if depth == 0:
        # What a shallow flaw takes from the lateral wave goes round its tip, and only comes later.
        if height < _SHALLOW_MM:
            least = min(1.2 * _FAINTEST_TIP / setup.lateral_over_noise, 1)
            opacity = 2 / height * log_uniform(rng, max(least, 0.2), 1)
        blocked = setup.lateral_over_noise * min(1, opacity * height / 2)
        is_whole = chance(rng, 0.8 if height < _SHALLOW_MM else 0.4)
        share = rng.uniform(0.9, 1.3) if is_whole else log_uniform(rng, 0.25, 1.3)
        strength = max(share * blocked, _FAINTEST_TIP)
    is_natural, is_cluster = chance(rng, 0.5), place >= 0.64 and chance(rng, 0.2)
    return TofdFlaw(
        start,
        length,
        depth,
        height,
        strength,
        rounding=rng.random() if chance(rng, 0.5) else 0,
        roughness_mm=wall * log_uniform(rng, 0.003, 0.025) if is_natural else 0,
        lower_over_upper=log_uniform(rng, 0.45, 2.2) if depth else 1,
        opacity=opacity,
        pores=int(log_uniform(rng, 3, 25)) if is_cluster else 0,
    )
