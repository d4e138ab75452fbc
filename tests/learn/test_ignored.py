"""A region to ignore holds something plain to see, which must never be taught as sound metal."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from films import as_film, bead, grid

from weldlens.core.card import Gate
from weldlens.core.dataset import Label, Sample
from weldlens.core.masks import pixel_box
from weldlens.detect.film.shipped import shipped_model
from weldlens.learn.crops import Crops
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example
from weldlens.learn.film.tuning import WeldPatches, with_shipped_kinds
from weldlens.learn.patches import Patches, cut
from weldlens.learn.window import Windows
from weldlens.physics.ascan import signal
from weldlens.synth.cuts import Cutter
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.virtual import Library

Y, X = grid(320, 640)


def film():
    """A pore, and beside it a darker spot in a region to ignore."""
    metal = (
        bead(Y - 160)
        - 15 * (np.hypot(X - 260, Y - 160) < 8)
        - 40 * (np.hypot(X - 310, Y - 160) < 9)
    )
    region = Label("pore", (285, 135, 335, 185), np.ones((50, 50), bool))
    return as_film(metal), Sample(Path(), (Label("pore", (251, 151, 269, 169)),), ignored=(region,))


def echoes():
    flaws = [PlanarFlaw(20, 10, 1.5), PlanarFlaw(70, 10, 1.5)]
    setup = PulseEchoSetup(root_percent=0, cap_percent=0)
    scan, (flaw, other) = simulate_pulse_echo(np.random.default_rng(0), flaws, setup)
    return scan, Sample(Path(), (replace(flaw, name="pore"),), ignored=(other,))


def pool(scan, sample):
    classes = with_shipped_kinds(["pore"])
    return Pool([Example.of(scan, sample, classes)], classes)


def test_crops_weigh_nothing_in_the_region_and_the_same_elsewhere():
    scan, sample = film()
    ignoring, plain = (
        Crops(pool(scan, own), 0, shape=(128, 128)).batch(40)
        for own in (sample, replace(sample, ignored=()))
    )
    is_ignored = ignoring.weights == 0
    assert (ignoring.weights == plain.weights)[~is_ignored].all() and not plain.flaw[
        is_ignored
    ].any()
    # The spot is the darkest thing in any tile that holds it.
    tiles = [
        tile for tile, own in zip(ignoring.tiles[:, 0], is_ignored, strict=True) if own.sum() > 1800
    ]
    marks = [own for own in is_ignored if own.sum() > 1800]
    assert len(tiles) > 3
    for tile, own in zip(tiles, marks, strict=True):
        assert own.flat[cv2.blur(tile, (7, 7)).argmin()]


def test_the_film_models_patches_weigh_nothing_in_the_region():
    scan, sample = film()
    reading = shipped_model("cpu").card.film
    for seed in range(4):
        ignoring, plain = (
            WeldPatches(pool(scan, own), seed, reading=reading).batch(1).answers[0]
            for own in (sample, replace(sample, ignored=()))
        )
        is_ignored = ignoring[2] == 0
        assert (ignoring == plain)[:, ~is_ignored].all() and not plain[0][is_ignored].any()
        if plain[0].any():
            # In cells, the region is to the pore as 50 × 50 pixels are to a circle of 18.
            assert is_ignored.sum() / plain[0].sum() == pytest.approx(2500 / 254, rel=0.3)


def test_sams_patches_weigh_nothing_in_the_region():
    patches = cut(pool(*film()).examples)
    batch = Patches(Pool(patches, ["flaw"]), 0).batch(len(patches))
    # Patches start at x = 192, 224 and 256, and y = 96, 128 and 160.
    assert (batch.weights == 0).sum() == (3 + 35) * (25 + 50 + 25)
    assert batch.weights[batch.flaw > 0].all()


def test_no_window_on_the_region_is_taught_as_sound():
    scan, sample = echoes()
    gate = Gate(start=0, pool=-(-scan.shape[0] // 112))
    sample = replace(
        sample, labels=(), ignored=tuple(replace(own, name="pore") for own in sample.ignored)
    )
    ignoring, plain = (
        Windows(pool(scan, own), 0, gate=gate).batch(200)
        for own in (sample, replace(sample, ignored=()))
    )
    x0, _, x1, _ = pixel_box(sample.ignored[0])
    on_region = (min(x1 + 24, scan.shape[1]) - max(x0 - 24, 0)) / scan.shape[1]
    assert plain.weights.all() and (ignoring.weights == 0).mean() == pytest.approx(
        on_region, abs=0.1
    )


def test_no_sound_tile_is_cut_from_the_region():
    scan, sample = film()
    cutter = Cutter(scan, sample, (64, 64), np.random.default_rng(0))
    taken = np.zeros(scan.shape, bool)
    for window in cutter.of_sound(200):
        taken[window] = True
    assert taken[160, 400] and not taken[135:185, 285:335].any()


@pytest.mark.parametrize("make", [film, echoes])
def test_a_virtual_flaws_background_keeps_nothing_of_what_the_region_held(make):
    scan, sample = make()
    library = Library.of([(scan, sample)])
    x0, y0, x1, y1 = pixel_box(sample.ignored[0])

    def contrast(own):
        values = signal(own) if own.technique.is_ultrasound else own.data.astype(np.float32)
        return np.abs(values - np.median(values, axis=1, keepdims=True))[y0:y1, x0:x1].max()

    assert len(library.flaws) == 1
    assert contrast(library.backgrounds[0].scan) < 0.3 * contrast(scan)
