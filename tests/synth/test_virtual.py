from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import examined

import weldlens
from weldlens.core.dataset import Sample
from weldlens.core.masks import pixel_box
from weldlens.detect.built_in import BuiltInDetector
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_sample
from weldlens.physics.ascan import signal
from weldlens.physics.landmarks import find_landmarks
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd
from weldlens.synth.virtual import Library, canvas_of

QUIET = PulseEchoSetup(root_percent=0, cap_percent=0)
SOURCES = {
    "tofd": lambda rng: simulate_tofd(rng, [TofdFlaw(40, 20, 12, 2, over_noise=30)]),
    "pulse-echo": lambda rng: simulate_pulse_echo(rng, [PlanarFlaw(40, 20, 1.5)], QUIET),
    "rt": lambda rng: simulate_radiograph(
        rng, ["slag"], shape=(600, 1200), lettering=False, contrast=(18, 20)
    ),
}


@pytest.fixture(scope="module", params=SOURCES)
def library(request):
    made = [SOURCES[request.param](np.random.default_rng(seed)) for seed in range(3)]
    return Library.of(
        [
            (scan, Sample(Path(), tuple(labels), group=str(index)))
            for index, (scan, labels) in enumerate(made)
        ]
    )


def boxes(scan):
    return [call["box"] for call in examined(scan)["indications"]]


def test_removed_flaws_and_moved_sound_patches_leave_nothing_to_call(library):
    rng = np.random.default_rng(0)
    found = [
        box for kind in ("cleaned", "control") * 4 for box in boxes(library.make(rng, kind).scan)
    ]
    # Grain alone crosses the threshold now and then, in a few samples; a flaw's remains are larger.
    assert all((x1 - x0) * (y1 - y0) < 60 for x0, y0, x1, y1 in found)


def test_an_implanted_flaw_is_where_its_label_says_at_its_scaled_size(library):
    rng = np.random.default_rng(0)
    for _ in range(5):
        made = library.make(rng, "implanted")
        (label,), (source,) = made.labels, made.sources[0].labels
        best = max(BuiltInDetector().find(made.scan).indications, key=lambda call: call.score)
        middle = np.reshape(best.box, (2, 2)).mean(axis=0)
        assert (label.box[:2] < middle).all() and (middle < label.box[2:]).all()
        assert 0.4 <= label.truth["factor"] <= 1
        assert label.truth["size_mm"] == pytest.approx(
            label.truth["factor"] * source.truth["size_mm"]
        )


def test_rf_amplitude_follows_the_factor_and_noise_power_is_kept():
    scan, labels = SOURCES["tofd"](np.random.default_rng(0))
    library, rng = Library.of([(scan, Sample(Path(), tuple(labels)))]), np.random.default_rng(0)

    def peak(scan, label):
        x0, y0, x1, y1 = pixel_box(label)
        return np.abs(signal(scan)[y0:y1, x0:x1]).max()

    made = library.make(rng, "implanted")
    expected = made.labels[0].truth["factor"] * peak(scan, labels[0])
    assert peak(made.scan, made.labels[0]) == pytest.approx(expected, rel=0.2)
    ratios = []
    for _ in range(40):
        control = library.make(rng, "control")
        x, y, mask = control.patch
        moved, plain = (
            scan.data[y:, x:][: len(mask), : mask.shape[1]][mask]
            for scan in (control.scan, library.backgrounds[0].scan)
        )
        ratios.append(moved.std() / plain.std())
    assert np.median(ratios) == pytest.approx(1, abs=0.1)


def test_implant_holds_whole_groups_back_and_records_its_sources(tofd_sets, tmp_path):
    result = weldlens.implant(tofd_sets / "train", out=tmp_path, count=40)
    train, test = (read_dataset(tmp_path / name).samples for name in ("train", "test"))
    assert (len(train), len(test), result["sets"]["train"]["kinds"]["control"]) == (32, 8, 8)
    assert not set().union(*(sample.groups for sample in train)) & set().union(
        *(sample.groups for sample in test)
    )
    originals = {sample.sha256 for sample in read_dataset(tofd_sets / "train").samples}
    assert all(sample.source_hashes and set(sample.source_hashes) <= originals for sample in train)
    assert len(read_dataset(tmp_path).samples) == 40
    with pytest.raises(weldlens.WeldlensError, match="not empty"):
        weldlens.implant(tofd_sets / "train", out=tmp_path, count=4)


@pytest.mark.parametrize("modality", SOURCES)
def test_a_simulated_set_is_repeatable_and_knows_its_modality_scale_and_sizes(tmp_path, modality):
    for name in "ab":
        weldlens.simulate(modality=modality, out=tmp_path / name, count=4, varied=True, seed=5)
    first, second = (read_dataset(tmp_path / name).samples for name in "ab")
    assert [sample.sha256 for sample in first] == [sample.sha256 for sample in second]
    assert [bool(sample.labels) for sample in first] == [True, True, True, False]
    assert all(label.truth["size_mm"] > 0 for sample in first for label in sample.labels)
    scan = read_sample(first[0])
    assert (scan.modality, scan.columns.unit) == (modality, "mm")


def test_simulated_flaws_go_into_real_backgrounds(public, tmp_path):
    source = public / "nde/Weld_Plate_UT-sk90-4.2.nde"
    weldlens.simulate(modality="pulse-echo", out=tmp_path, count=4, backgrounds=source)
    samples = read_dataset(tmp_path).samples
    assert [len(sample.labels) for sample in samples] == [1, 0, 1, 0]
    assert read_sample(samples[0]).shape == (624, 151)


def test_a_virtual_tofd_flaw_shades_the_back_wall_where_it_lands():
    rng = np.random.default_rng(0)
    flawed, (label,) = simulate_tofd(rng, [TofdFlaw(20, 30, 8, 10, 14)])
    sound = simulate_tofd(rng, [], TofdSetup(wall_over_lateral=3))[0]
    patch = canvas_of(flawed, Sample(Path(), (label,))).lift(label)
    placed = canvas_of(sound, Sample(Path(), ())).paste(patch, 1.0, rng)
    before, after = (
        find_landmarks(replace(sound, data=data)) for data in (sound.data, placed.data)
    )
    kept = after.back_wall.gain / before.back_wall.gain
    middle = placed.x + placed.mask.shape[1] // 2
    assert kept[middle] / np.median(kept) == pytest.approx(1 - 10 / 25, abs=0.1)
    assert np.abs(after.lateral.gain - before.lateral.gain).max() < 0.05
