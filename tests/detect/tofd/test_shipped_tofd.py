from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import examined

from weldlens.core.scan import Scan
from weldlens.detect.shipped import SHIPPED_FOLDERS, load_shipped
from weldlens.detect.tofd.model import TofdModel
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

FLAWS = [TofdFlaw(20, 20, 0, 2, 16), TofdFlaw(80, 25, 6, 13, 12), TofdFlaw(150, 20, 20, 5, 12)]


@pytest.fixture(scope="module")
def scan():
    return simulate_tofd(np.random.default_rng(0), FLAWS)[0]


def boxes(scan):
    return np.array([found["box"] for found in examined(scan)["indications"]])


def test_the_shipped_model_is_small_has_seen_no_real_scan_and_is_named_in_the_result(scan):
    model = load_shipped("tofd")
    assert sum(path.stat().st_size for path in SHIPPED_FOLDERS["tofd"].iterdir()) < 2_000_000
    assert not model.card.lineage.file_hashes and examined(scan)["model"] == model.name


def test_each_flaw_is_named_by_where_it_lies(scan):
    names = [found["class"] for found in examined(scan)["indications"]]
    assert names == ["near-surface", "internal", "root"]


def test_gain_wiring_depth_and_calibration_do_not_change_what_is_found(scan):
    picture = Scan("", (128 - scan.data / 256).round().astype(np.uint8), "tofd")
    assert boxes(picture) == pytest.approx(boxes(scan), abs=2)
    assert boxes(replace(scan, data=scan.data / 7.0)) == pytest.approx(boxes(scan), abs=1)


def test_an_enlarged_picture_gives_the_same_flaws(scan):
    large = cv2.resize(scan.data, None, fx=4, fy=2, interpolation=cv2.INTER_CUBIC)
    assert boxes(Scan("", large, "tofd")) / [4, 2, 4, 2] == pytest.approx(boxes(scan), abs=5)


def test_the_tips_of_a_flaw_in_a_thick_wall_are_one_indication_with_no_calibration():
    flaw = TofdFlaw(60, 30, depth_mm=12, height_mm=55, over_noise=14, opacity=0.5)
    scan, (label,) = simulate_tofd(np.random.default_rng(0), [flaw], TofdSetup(thickness_mm=80))
    (box,) = boxes(Scan("", scan.data, "tofd"))
    assert box == pytest.approx(label.box, abs=12)


def test_a_scan_of_several_pieces_loses_no_flaw_at_their_joins():
    starts = [300, 2035, 4090]
    flaws = [TofdFlaw(start, 20, 12, 3, 14) for start in starts]
    scan = simulate_tofd(np.random.default_rng(0), flaws, TofdSetup(length_mm=4200))[0]
    strong = [found for found in examined(scan)["indications"] if found["score"] > 0.8]
    assert [found["position_mm"] for found in strong] == pytest.approx(starts, abs=2)


def test_a_strong_echo_is_listed_even_by_a_network_that_sees_nothing():
    def blind(strips):
        return np.zeros_like(strips[:, :1]), np.zeros_like(strips[:, :3, ::4, ::4])

    scan = simulate_tofd(np.random.default_rng(0), [TofdFlaw(60, 30, 12, 3, 20)])[0]
    (found,) = examined(scan, TofdModel(blind, load_shipped("tofd").card, ""))["indications"]
    assert (found["class"], found["depth_mm"]) == ("diffraction", pytest.approx(12, abs=0.5))
