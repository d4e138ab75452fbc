"""Sound simulated scans, and the same with one gross flaw or one fault of acquisition.

Each function takes a seeded generator, and draws its fault from wide ranges.
"""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.coverage import Zone
from weldlens.core.options import InspectionOptions
from weldlens.core.scan import Axis
from weldlens.detect.film.shipped import film_layout
from weldlens.inspection.acceptance.rules import example_names
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.physics.noise import scan_noise
from weldlens.synth.films.fields import log_uniform
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

WITH_EXAMPLE_RULES = Examination.of(InspectionOptions(rules=example_names()))


def judged(scan, examination=WITH_EXAMPLE_RULES):
    (examined,) = examine([scan], examination)
    return examined.result


def sound_tofd(rng, flaw=None):
    """`flaw` makes one from the wall's thickness."""
    wall = rng.uniform(18, 40)
    setup = TofdSetup(thickness_mm=wall, lateral_over_noise=rng.uniform(12, 30), length_mm=120)
    return simulate_tofd(rng, [flaw(wall)] if flaw else [], setup)[0]


def sound_pulse_echo(rng, flaw=None):
    setup = PulseEchoSetup(
        thickness_mm=rng.uniform(14, 30), noise_percent=rng.uniform(0.8, 2.5), length_mm=120
    )
    scan, _ = simulate_pulse_echo(rng, [flaw(setup.thickness_mm)] if flaw else [], setup)
    return replace(scan, zone=Zone("root"))


def sound_film(rng):
    return replace(simulate_radiograph(rng, [], shape=(800, 2000))[0], thickness_mm=12)


def stretch(rng, count, shortest=0.15):
    """Anything from a short part of the scan to the whole of it."""
    length = round(count * min(log_uniform(rng, shortest, 1.3), 1))
    start = int(rng.integers(count - length + 1))
    return slice(start, start + length)


def with_values(scan, values):
    stored = np.iinfo(scan.data.dtype)
    values = np.abs(values) if scan.beam.rectified else values
    return replace(scan, data=values.clip(stored.min, stored.max).astype(scan.data.dtype))


def hiss(rng, scan, share):
    return rng.normal(0, share * scan_noise(scan), scan.shape)


def uncoupled(rng, scan):
    values = scan.data.astype(float)
    values[:, stretch(rng, scan.shape[1], 0.05)] *= log_uniform(rng, 0.002, 0.08)
    return with_values(scan, values + hiss(rng, scan, log_uniform(rng, 0.1, 0.4)))


def frozen(rng, scan):
    values, part = scan.data.astype(float), stretch(rng, scan.shape[1])
    values[:, part] = values[:, [part.start]]
    return with_values(scan, values)


def probe_stands_still(rng, scan):
    values, part = scan.data.astype(float), stretch(rng, scan.shape[1], 0.3)
    values[:, part] = values[:, [part.start]]
    return with_values(scan, values + hiss(rng, scan, log_uniform(rng, 0.05, 0.4)))


def repeated(rng, scan):
    period = round(scan.shape[1] * rng.uniform(0.05, 0.8))
    return replace(scan, data=scan.data[:, np.arange(scan.shape[1]) % period])


def data_lost(rng, scan):
    valid = np.ones(scan.shape[1], bool)
    valid[stretch(rng, scan.shape[1], 0.02)] = False
    return replace(scan, valid=valid)


def gain_far_too_high(rng, scan):
    return with_values(scan, scan.data * log_uniform(rng, 100, 2000))


def drowned_in_noise(rng, scan):
    return with_values(scan, scan.data + hiss(rng, scan, log_uniform(rng, 15, 100)))


def range_too_short(rng, scan):
    return replace(scan, data=scan.data[: round(scan.shape[0] * rng.uniform(0.05, 0.3))])


def range_starts_late(rng, scan):
    first = round(scan.shape[0] * rng.uniform(0.45, 0.9))
    return replace(scan, data=scan.data[first:], rows=replace(scan.rows, start=scan.rows.at(first)))


def wrong_wall(rng, scan):
    return replace(
        scan, thickness_mm=scan.thickness_mm * log_uniform(rng, 1.15, 3) ** rng.choice([-1, 1])
    )


def probe_misplaced(rng, scan):
    exit_mm = scan.beam.exit_mm * rng.choice([rng.uniform(3.5, 8), rng.uniform(-3, -1.5)])
    return replace(scan, beam=replace(scan.beam, exit_mm=exit_mm))


def _along(rng):
    """The start and the length of a flaw, which may run on past both ends of the scan."""
    length = log_uniform(rng, 15, 300)
    return (rng.uniform(0, 120 - length) if length < 120 else 60 - length / 2), length


def tofd_crack(rng):
    def crack(wall):
        height = wall * rng.uniform(0.35, 0.8)
        depth = rng.choice([0, wall - height, rng.uniform(0.1, 0.9) * (wall - height)])
        return TofdFlaw(*_along(rng), depth, height, over_noise=log_uniform(rng, 8, 30))

    return sound_tofd(rng, crack)


def root_crack(rng):
    def crack(wall):
        return PlanarFlaw(
            *_along(rng), wall * rng.uniform(0.2, 0.6), roughness_mm=rng.uniform(0, 0.1)
        )

    return sound_pulse_echo(rng, crack)


def _cut(rng, scan, along_px, across_px, *, blur=1.0):
    """A dark patch of this size on the bead, 12 to 60 grains deep."""
    weld = film_layout(scan).welds[0]
    first = weld.start_px + rng.uniform(0.1, 0.9) * max(weld.length_px - along_px, 0)
    middle = rng.uniform(-0.3, 0.3) * max(weld.width_px - across_px, 0)
    corners = weld.to_picture(
        first + np.array([0, 1, 1, 0]) * along_px, middle + np.array([-1, -1, 1, 1]) * across_px / 2
    )
    patch = cv2.fillPoly(np.zeros(scan.shape, np.float32), [corners.round().astype(np.int32)], 1)
    depth = scan_noise(scan) * log_uniform(rng, 12, 60) * film_layout(scan).sign
    return with_values(scan, scan.data - depth * cv2.GaussianBlur(patch, (0, 0), blur))


def long_crack(rng, scan):
    return _cut(rng, scan, log_uniform(rng, 250, 2500), rng.uniform(2, 8))


def cross_crack(rng, scan):
    return _cut(rng, scan, rng.uniform(2, 8), rng.uniform(100, 300))


def unfilled_root(rng, scan):
    return _cut(rng, scan, log_uniform(rng, 400, 2500), rng.uniform(20, 70), blur=3)


def burn_through(rng, scan):
    return _cut(rng, scan, rng.uniform(100, 250), rng.uniform(80, 150), blur=6)


def blurred(rng, scan):
    return replace(scan, data=cv2.GaussianBlur(scan.data, (0, 0), log_uniform(rng, 6, 25)))


def burnt_out(rng, scan):
    """It reaches in past the film's ends, where a blank band is only a wider border."""
    data, columns = scan.data.copy(), scan.shape[1]
    part = stretch(rng, columns, 0.06)
    start, stop = min(part.start, round(0.8 * columns)), max(part.stop, round(0.2 * columns))
    data[:, start:stop] = rng.choice([0, 65535])
    return replace(scan, data=data)


def weld_half_off_the_film(rng, scan):
    weld = film_layout(scan).welds[0]
    last = round(weld.points[:, 1].mean() + rng.uniform(-1, 0.3) * weld.width_px)
    return replace(scan, data=scan.data[: max(last, 40)])


def no_iqi(rng, scan):
    bare = simulate_radiograph(rng, [], shape=scan.shape, lettering=False)[0]
    return replace(scan, data=bare.data)


def wrong_scale(rng, scan):
    axis = Axis.of_pixels(scan.columns.step * log_uniform(rng, 10, 100) ** rng.choice([-1, 1]))
    return replace(scan, rows=axis, columns=axis)


def applied(sound, *faults):
    return {fault.__name__: lambda rng, fault=fault: fault(rng, sound(rng)) for fault in faults}


_OF_ULTRASOUND = (
    *(uncoupled, frozen, probe_stands_still, repeated, data_lost),
    *(gain_far_too_high, drowned_in_noise, range_too_short, range_starts_late),
)
SOUND = {"rt": sound_film, "tofd": sound_tofd, "pulse-echo": sound_pulse_echo}
SPOILT = {
    "rt": applied(
        sound_film,
        *(long_crack, cross_crack, unfilled_root, burn_through, blurred, burnt_out, frozen),
        *(repeated, drowned_in_noise, weld_half_off_the_film, no_iqi, wrong_scale),
    ),
    "tofd": applied(sound_tofd, *_OF_ULTRASOUND, wrong_wall) | {"crack": tofd_crack},
    "pulse-echo": applied(sound_pulse_echo, *_OF_ULTRASOUND, probe_misplaced)
    | {"root_crack": root_crack},
}
