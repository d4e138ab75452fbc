import csv
import json

import numpy as np
import pytest
import tifffile
from helpers import flaws_in, save_dicom, save_picture
from PIL import Image

import weldlens
from weldlens.synth.radiograph import simulate_radiograph


@pytest.fixture(scope="module")
def film():
    flaws = ["crack", "pore", "pore"]
    return simulate_radiograph(
        np.random.default_rng(3), flaws, shape=(900, 1500), contrast=(8, 12)
    )[0].data


def test_one_film_in_three_formats_gives_the_same_indications(film, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", film)
    save_picture(tmp_path / "a.png", film)
    save_dicom(tmp_path / "a.dcm", ~film, "MONOCHROME1")
    scans = weldlens.inspect(tmp_path, modality="rt", pixel_size=0.04)["scans"]
    first, *others = (scan["indications"] for scan in scans)
    assert len(first) >= 3
    assert others == [first, first]


def test_bad_files_get_an_error_each_and_the_rest_finish(film, tmp_path):
    good = save_picture(tmp_path / "in/good.png", film)
    (tmp_path / "in/cut.png").write_bytes(good.read_bytes()[:5000])
    (tmp_path / "in/foreign.nde").write_text("not HDF5")
    (tmp_path / "in/notes.txt").write_text("shift 2")
    result = weldlens.inspect(
        [tmp_path / "in", tmp_path / "gone.tif"], modality="rt", out=tmp_path / "out"
    )
    assert [scan["file"] for scan in result["scans"]] == [str(good)]
    assert [error["message"].split(":")[0] for error in result["errors"]] == [
        "cut.png",
        "foreign.nde",
        "gone.tif",
    ]
    assert result["skipped"] == [str(tmp_path / "in/notes.txt")]
    assert json.loads((tmp_path / "out/results.json").read_text()) == result
    assert (tmp_path / "out/indications.csv").read_text(encoding="utf-8").count("not read") == 3


def test_modality_is_asked_for_and_sizes_are_never_invented(film, tmp_path):
    path = save_picture(tmp_path / "a.png", film)
    assert "--modality" in weldlens.inspect(path)["errors"][0]["message"]
    found = weldlens.inspect(path, modality="rt")["scans"][0]["indications"]
    assert {(call["length_mm"], call["depth_mm"]) for call in found} == {(None, None)}


def test_inputs_of_one_name_keep_their_own_overlays_and_names_stay_text(
    film, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save_picture(tmp_path / "=cmd/a.png", film)
    save_picture(tmp_path / "other/a.png", film[::-1])
    scans = weldlens.inspect(["=cmd", "other"], modality="rt", out=".")["scans"]
    assert len({scan["overlay"] for scan in scans}) == 2
    assert Image.open(scans[0]["overlay"]).width > 1500
    with (tmp_path / "indications.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["file"].startswith("'=cmd")
    assert len(weldlens.inspect(".", modality="rt")["scans"]) == 2


@pytest.mark.parametrize("modality", ["rt", "tofd", "pulse-echo"])
@pytest.mark.parametrize("shape", [(1, 1), (9, 1), (8, 8), (13, 700), (700, 13), (64, 33)])
def test_odd_shapes_give_a_result(tmp_path, modality, shape):
    np.save(
        tmp_path / "a.npy",
        np.random.default_rng(0).normal(size=shape) + (np.arange(shape[0]) % 9 == 4)[:, None] * 9,
    )
    result = weldlens.inspect(tmp_path / "a.npy", modality=modality, out=tmp_path / "out")
    assert result["scans"][0]["shape"] == list(shape)


def test_evidents_examples_inspect_with_no_options(public):
    result = weldlens.inspect(public / "nde")
    assert (len(result["scans"]), result["errors"]) == (49 + 1 + 1 + 3, [])
    (tofd,) = [scan for scan in result["scans"] if scan["modality"] == "tofd"]
    assert tofd["calibration"]["wall_mm"] == pytest.approx(9.5, abs=0.4)
    (flaw,) = flaws_in(tofd)
    assert 3 < flaw["depth_mm"] < 6
    assert flaw["length_mm"] is None
    assert flaw["box"][3] < 210
    assert [gap["box"] for gap in tofd["uninspected"] if not gap["dead_zone"]] == [[50, 0, 51, 560]]
    (beam,) = [scan for scan in result["scans"] if "Plate_UT" in scan["file"]]
    (echo,) = [call for call in flaws_in(beam) if call["box"][1] < 140 < call["box"][3]]
    assert (echo["position_mm"], echo["length_mm"]) == pytest.approx((19, 7), abs=1.5)
    assert (echo["depth_mm"], echo["amplitude_percent"]) == pytest.approx((9.2, 17), abs=0.6)
