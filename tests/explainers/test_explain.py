import subprocess
import sys

import numpy as np
import pytest
from helpers import film_with, save_picture

import weldlens
from weldlens import WeldlensError
from weldlens.qualification.localisation import Overlap, overlap


@pytest.fixture
def pore(tmp_path):
    return save_picture(
        tmp_path / "pore.png", film_with(np.random.default_rng(3), (64, 64), spots=[(16, 47)])
    )


def only_map(result, folder):
    (found,) = result["scans"][0]["explanations"]
    assert (folder / found["picture"]).exists()
    return found, np.load(folder / found["map"])["heat"]


@pytest.mark.parametrize("method", ["gradcam", "lime"])
def test_a_map_points_at_the_flaw_and_repeats(method, tile_model, pore, tmp_path):
    runs = [
        only_map(
            weldlens.explain(pore, model=tile_model, method=method, out=tmp_path / name),
            tmp_path / name,
        )
        for name in "ab"
    ]
    (found, heat), (_, again) = runs
    assert found["class"] == "Pore" and heat[47, 16] > 0.8 and heat[10, 55] < heat[47, 16]
    assert np.array_equal(heat, again)


@pytest.mark.parametrize("method", ["gradcam", "lime"])
@pytest.mark.parametrize("model", ["tofd_model", "compact_model"])
def test_a_segmenter_explains_each_of_its_calls(method, model, tofd_sets, tmp_path, request):
    model = request.getfixturevalue(model)
    path = sorted((tofd_sets / "test/images").iterdir())[0]
    calls = weldlens.inspect(path, model=model)["scans"][0]["indications"]
    result = weldlens.explain(path, model=model, method=method, samples=80, out=tmp_path)
    found = result["scans"][0]["explanations"]
    assert calls and [explanation["indication"] for explanation in found] == [
        call["box"] for call in calls
    ]
    assert result["method"] == {"gradcam": "probability"}.get(method, method)
    best = max(found, key=lambda explanation: explanation["score"])
    (x0, y0, x1, y1), (left, top, *_) = best["indication"], best["box"]
    assert (
        np.load(tmp_path / best["map"])["heat"][y0 - top : y1 - top, x0 - left : x1 - left].max()
        > 0.9
    )


def test_a_labelled_set_gives_recall_precision_and_coverage(tofd_sets, tofd_model):
    scores = weldlens.explain(tofd_sets / "test", model=tofd_model)["localisation"]
    assert scores["images"] == 12 and scores["recall"] > 0.4 and scores["coverage"] < 0.1


def test_a_map_of_everything_has_full_recall_and_shows_it():
    truth = np.zeros((10, 10), bool)
    truth[:2, :2] = True
    assert overlap(np.ones_like(truth), truth) == Overlap(1, precision=0.04, coverage=1)
    assert overlap(np.zeros_like(truth), truth) == Overlap(0, precision=None, coverage=0)


def test_another_explainer_is_one_function_at_an_entry_point(
    tile_model, pore, tmp_path, monkeypatch
):
    (tmp_path / "darkness.py").write_text(
        "def explain(case, rng, samples):\n    return -case.picture\n"
    )
    (info := tmp_path / "darkness-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: darkness\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[weldlens.explainers]\ndark = darkness:explain\n")
    monkeypatch.syspath_prepend(tmp_path)
    (found,) = weldlens.explain(pore, model=tile_model, method="dark")["scans"][0]["explanations"]
    assert np.hypot(*np.subtract(found["peak"], (16, 47))) < 5
    with pytest.raises(WeldlensError, match="lime, dark"):
        weldlens.explain(pore, model=tile_model, method="shap")


def test_explaining_needs_no_torch(tile_model, pore):
    script = (
        "import sys, weldlens; sys.modules['torch'] = None\n"
        "for name in ('gradcam', 'lime'):\n"
        "    assert weldlens.explain(sys.argv[1], model=sys.argv[2], method=name, samples=20)['scans']"
    )
    assert subprocess.run([sys.executable, "-c", script, pore, tile_model]).returncode == 0
