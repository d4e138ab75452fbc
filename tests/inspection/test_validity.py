from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import examined

import weldlens
from weldlens.core.indication import Indication
from weldlens.core.scan import Axis, Scan
from weldlens.formats.scans import read_scans
from weldlens.inspection.steps import measure
from weldlens.synth.pulse_echo import simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.tofd import simulate_tofd


def check(scan, data=None):
    return examined(scan if data is None else replace(scan, data=data))


def film(seed=0, **options):
    return simulate_radiograph(np.random.default_rng(seed), [], **options)[0]


def banded(level, crown, noise):
    across = np.exp(-(((np.arange(600) - 300) / 90) ** 4))[:, None]
    grey = level + crown * across + np.random.default_rng(0).normal(0, noise, (600, 1600))
    return Scan(
        "", grey.clip(0, 255).astype(np.uint8), "rt", Axis.of_pixels(0.1), Axis.of_pixels(0.1)
    )


@pytest.mark.parametrize("seed", range(3))
def test_iqi_wires_are_counted_and_none_is_invented(seed):
    assert 5 <= check(film(seed))["validity"]["iqi_wires"] <= 7
    assert check(film(seed, lettering=False))["validity"]["iqi_wires"] == 0


def test_wires_give_the_scale_and_a_procedure_may_demand_them(tmp_path):
    data = banded(80, 50, 2).data
    for x in range(400, 900, 100):
        data[100:500, x : x + 4] += 8
    np.save(tmp_path / "a.npy", data)
    for wires, assessed in ((5, True), (6, False)):
        (tmp_path / "p.toml").write_text(
            f"[calibration]\niqi_pitch_mm = 5\n[validity]\niqi_wires = {wires}"
        )
        (scan,) = weldlens.inspect(
            tmp_path / "a.npy", modality="rt", procedure=tmp_path / "p.toml"
        )["scans"]
        assert scan["assessed"] == assessed and scan["calibration"][
            "pixel_size_mm"
        ] == pytest.approx(0.05, rel=0.01)


def test_a_burnt_out_length_is_uninspected_and_a_burnt_out_weld_is_not_assessed():
    good, part = (
        check(banded(80, 50, 2)),
        check(banded(np.interp(range(1600), [0, 1100, 1600], [80, 80, 330]), 50, 2)),
    )
    assert good["assessed"] and good["validity"]["usable_length_mm"] == pytest.approx(160, rel=0.05)
    (gap,) = [area for area in part["uninspected"] if area["reason"] == "under-exposed"]
    assert gap["from_mm"] == pytest.approx(136, abs=4) and part["validity"]["usable_share"] < 0.87
    assert not check(banded(230, 60, 2))["assessed"]


def test_a_noisy_film_is_not_assessed():
    assert "signal-to-noise" in check(banded(100, 70, 16))["reasons"][0]


@pytest.mark.parametrize("simulate", [simulate_tofd, simulate_pulse_echo])
def test_lost_coupling_missing_data_and_saturation(simulate):
    scan = simulate(np.random.default_rng(0), [])[0]
    assert check(scan)["assessed"] and all(gap["dead_zone"] for gap in check(scan)["uninspected"])
    for stop, assessed in ((70, True), (150, False)):
        faded = scan.data.copy()
        faded[:, 50:stop] //= 10
        result = check(scan, faded)
        lost = [
            gap["box"][::2] for gap in result["uninspected"] if gap["reason"] == "lost coupling"
        ]
        assert lost == [[50, stop]] and result["assessed"] == assessed
    assert not check(replace(scan, valid=np.arange(200) < 100))["assessed"]
    loud = (scan.data * 80.0).clip(-32767, 32767).astype(np.int16)
    assert any("Saturated" in reason for reason in check(scan, loud)["reasons"])


def test_a_model_does_not_assess_a_scan_unlike_its_training(tofd_sets, compact_model, tmp_path):
    assert all(
        scan["assessed"]
        for scan in weldlens.inspect(tofd_sets / "test", model=compact_model)["scans"]
    )
    usual = next(read_scans(next((tofd_sets / "test/images").iterdir()))).data
    noise = np.random.default_rng(0).normal(size=usual.shape)
    for name, data in {
        "turned": usual.T,
        "noise": noise,
        "film": film(shape=(400, 600)).data,
    }.items():
        np.save(tmp_path / f"{name}.npy", data)
    scans = weldlens.inspect(tmp_path, model=compact_model)["scans"]
    assert len(scans) == 3 and all("unlike" in scan["reasons"][0] for scan in scans)


def test_a_curved_crack_is_elongated_and_placed_along_a_slanted_weld():
    scan = banded(80, 50, 2)
    turn = cv2.getRotationMatrix2D((800, 300), -30, 1) + np.array([[0, 0, -300], [0, 0, 0]])
    scan = replace(
        scan, data=cv2.warpAffine(scan.data, turn, (1000, 600), borderMode=cv2.BORDER_REFLECT)
    )
    arc, spot = (
        cv2.ellipse(np.zeros((60, 60), np.uint8), (30, 30), (25, 25), 0, 0, 200, 1, 2) > 0,
        np.ones((10, 10), bool),
    )
    crack, first, second = measure(
        scan,
        [
            Indication("", 1, 470, 270, arc),
            Indication("", 1, 322, 195, spot),
            Indication("", 1, 668, 395, spot),
        ],
    )
    assert (crack.shape, first.shape) == ("elongated", "rounded") and crack.width_mm < 0.5
    assert second.along_mm[0] - first.along_mm[0] == pytest.approx(40, abs=0.5)
