from dataclasses import replace

import numpy as np
import pytest

from weldlens.core.flaw_kinds import ISO_6520
from weldlens.learn.film.scenes import simulated_scene
from weldlens.learn.film.strips import simulated_patch
from weldlens.synth.films.exposure import MEDIA, random_medium
from weldlens.synth.films.parts import LAYOUTS
from weldlens.synth.films.shot import shoot
from weldlens.synth.films.variety import random_setup
from weldlens.synth.radiograph import simulate_radiograph


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_part_on_every_medium_has_its_weld_under_its_centreline(layout, medium):
    rng = np.random.default_rng(1)
    setup = replace(
        random_setup(rng, (240, 360), zoom=0.4),
        layout=layout,
        medium=random_medium(rng, medium),
        borders=0,
    )
    shot = shoot(rng, setup, ["pore"])
    x, y = shot.courses[0].centreline.astype(int).T
    on_film = (x >= 0) & (x < 360) & (y >= 0) & (y < 240)
    assert shot.weld[y[on_film], x[on_film]].mean() > 0.9


@pytest.mark.parametrize("kind", ISO_6520)
def test_a_label_lies_where_the_metal_is_missing_or_denser(kind):
    scan, (label,) = simulate_radiograph(
        np.random.default_rng(3), [kind], shape=(600, 1400), lettering=False, contrast=(15, 16)
    )
    x0, y0, x1, y1 = label.box
    # The bead hardly changes along the weld, so the same rows elsewhere show what was there.
    window = scan.data[y0:y1, x0:x1] - np.median(scan.data[y0:y1], axis=1, keepdims=True)
    assert np.sign(window[label.mask].mean()) == (1 if kind == "metallic-inclusion" else -1)
    assert label.name == kind and label.truth["length_mm"] > 0


def test_one_seed_gives_one_film():
    first, second = (
        simulate_radiograph(np.random.default_rng(5), ["crack"], shape=(300, 500))[0]
        for _ in range(2)
    )
    assert np.array_equal(first.data, second.data)


def test_what_the_networks_learn_from_is_finite_and_holds_both_flaws_and_sound_welds():
    rng = np.random.default_rng(0)
    patches = [simulated_patch(rng) for _ in range(40)]
    assert all(
        np.isfinite(part).all()
        for patch in patches
        for part in (patch.detail, patch.context, patch.answers)
    )
    assert 0.5 < np.mean([patch.answers[0].any() for patch in patches]) < 1
    assert all(np.isfinite(simulated_scene(rng, (96, 384))[0]).all() for _ in range(20))
