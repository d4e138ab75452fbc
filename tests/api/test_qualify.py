import csv
from pathlib import Path

import numpy as np
import pytest

import weldlens
from weldlens.core.dataset import Label, Sample
from weldlens.core.indication import Indication
from weldlens.detect.bundle import model_hash
from weldlens.qualification.matching import Outcome
from weldlens.qualification.trials import seam_control, touches


def test_qualifying_on_simulated_flaws_agrees_with_pod_on_its_own_table(tmp_path):
    weldlens.simulate(modality="pulse-echo", out=tmp_path / "data", count=120)
    result = weldlens.qualify(tmp_path / "data", out=tmp_path)
    pod = result["pod"]
    assert (pod["origin"], pod["flaws"], pod["indicative"], result["size"]) == (
        "simulated",
        90,
        False,
        "size_mm",
    )
    assert result["false_calls"]["metres"] == pytest.approx(24)
    again = weldlens.pod(tmp_path / "hits.csv", size="size", hit="hit")
    assert (again["a50"], again["a90_95"]) == (pod["a50"], pod["a90_95"])


def test_virtual_flaws_are_reported_apart_and_tied_to_the_model(tofd_sets, tofd_model, tmp_path):
    weldlens.implant(tofd_sets / "test", out=tmp_path / "virtual", count=80, hold_back=0)
    result = weldlens.qualify(tmp_path / "virtual", model=tofd_model, out=tmp_path)
    assert result["model"] == model_hash(tofd_model)
    assert (result["real"], result["virtual"]["inspections"], result["pod"]["indicative"]) == (
        None,
        40,
        True,
    )
    assert result["seam_control"]["control"]["sites"] == 20
    assert any("assumption" in note for note in result["notes"])
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig") as stream:
        assert {row["origin"] for row in csv.DictReader(stream)} == {"virtual"}
    again = weldlens.pod(tmp_path / "hits.csv", size="size", hit="hit")
    assert again["flaws"] == result["pod"]["flaws"] < 40


def test_flaws_implanted_from_the_training_scans_are_refused(tofd_sets, tofd_model, tmp_path):
    weldlens.implant(tofd_sets / "train", out=tmp_path / "virtual", count=8)
    with pytest.raises(weldlens.WeldlensError, match="learnt from"):
        weldlens.qualify(tmp_path / "virtual", model=tofd_model, out=tmp_path / "out")


@pytest.mark.parametrize(("x", "hit"), [(12, True), (13, False), (-7, True), (-8, False)])
def test_a_hit_is_an_overlap_within_the_tolerance(x, hit):
    call = Indication("a", 1, 100 + x, 0, np.ones((5, 5), bool))
    assert touches(call, Label("a", (100, 0, 110, 10)), 3) == hit


def test_a_detector_that_calls_seams_is_caught():
    call = Indication("a", 1, 0, 0, np.ones((5, 5), bool))
    outcomes = [
        Outcome(Sample(Path(), (), kind=kind), (9, 9), [call] if index < called else [])
        for kind, called in (("control", 9), ("cleaned", 1))
        for index in range(20)
    ]
    result = seam_control(outcomes, 0.5)
    assert result.seams_raise_calls
    assert result.p_value == pytest.approx(0.004181, rel=1e-3)


def test_sizes_in_whole_pixels_give_a_curve(public, tmp_path):
    result = weldlens.qualify(public / "tofd/test", modality="tofd", out=tmp_path)
    assert result["size"] == "label_px" and result["pod"]["flaws"] > 0
