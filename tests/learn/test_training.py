import json
import shutil

import numpy as np
import pytest
import torch
from helpers import save_picture
from hypothesis import given
from hypothesis import strategies as st

import weldlens
from weldlens import WeldlensError
from weldlens.core.dataset import Label
from weldlens.core.masks import flaw_mask, tilted_ellipse
from weldlens.detect.bundle import load_model, model_hash, read_card
from weldlens.detect.window import COLUMNS, ROWS
from weldlens.formats.made import Item, write_dataset
from weldlens.learn import loop
from weldlens.learn.crops import paint
from weldlens.learn.examples import Target
from weldlens.learn.window import WindowNetwork
from weldlens.synth.pulse_echo import PlanarFlaw, simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph


def test_a_trained_model_finds_unseen_flaws(tofd_sets, compact_model, tmp_path):
    result = weldlens.evaluate(tofd_sets / "test", model=compact_model, iou=0.3, out=tmp_path)
    # After 300 small steps it finds the plain flaws, but not yet the faint and near-surface ones.
    assert result["recall"] > 0.25 and result["precision"] > 0.6
    assert result["intervals"]["f1"][0] < result["f1"] <= result["intervals"]["f1"][1]
    assert {"precision-recall.png", "misses.png", "false-calls.png"} < {
        path.name for path in tmp_path.iterdir()
    }


def test_the_folder_holds_the_model_its_curves_and_no_trace_of_this_machine(tofd_model):
    assert {path.name for path in tofd_model.iterdir()} == {
        "model.onnx",
        "model.json",
        "curves.json",
        "curves.png",
    }
    lineage = read_card(tofd_model).lineage
    assert len(lineage.file_hashes) == 40
    assert lineage.validation_groups and not set(lineage.validation_groups) & set(
        lineage.train_groups
    )
    assert b"site-packages" not in (tofd_model / "model.onnx").read_bytes()


def test_evaluation_leaves_out_what_was_learnt_even_under_another_name(
    tofd_sets, tofd_model, tmp_path
):
    with pytest.raises(WeldlensError, match="learnt from all"):
        weldlens.evaluate(tofd_sets / "train", model=tofd_model)
    mixed = shutil.copytree(tofd_sets / "test", tmp_path / "mixed")
    learnt = sorted((tofd_sets / "train/images").iterdir())[3]
    shutil.copy(learnt, mixed / "images/new.png")
    shutil.copy(tofd_sets / "train/masks" / learnt.name, mixed / "masks/new.png")
    with (mixed / "groups.csv").open("a") as table:
        table.write("new.png,renamed\n")
    assert weldlens.evaluate(mixed, model=tofd_model)["left_out"] == ["renamed"]


def test_a_model_is_not_overwritten_or_given_another_modality(tofd_sets, tofd_model, tmp_path):
    with pytest.raises(WeldlensError, match="already holds a model"):
        weldlens.train(tofd_sets / "train", out=tofd_model, steps=1)
    weldlens.simulate(modality="pulse-echo", out=tmp_path, count=1)
    (error,) = weldlens.inspect(tmp_path, model=tofd_model)["errors"]
    assert "the model is for tofd" in error["message"]


def test_the_hash_covers_the_card_and_a_damaged_model_is_explained(tofd_model, tmp_path):
    copy = shutil.copytree(tofd_model, tmp_path / "copy")
    card = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(card | {"threshold": 0.11}))
    assert model_hash(copy) != model_hash(tofd_model)
    (copy / "model.onnx").write_bytes(b"broken")
    with pytest.raises(WeldlensError, match=r"model\.onnx"):
        load_model(copy)
    (copy / "model.json").write_text(json.dumps(card | {"format_version": 99}))
    with pytest.raises(WeldlensError, match="newer weldlens"):
        load_model(copy)


def test_an_interrupted_run_resumes_and_only_the_same_run_does(tofd_sets, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", -1)
    options = {"out": tmp_path, "steps": 20, "batch_size": 2}
    shares = []

    def interrupt(task, done, total):
        if task == "Training" and done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weldlens.train(tofd_sets / "train", progress=interrupt, **options)
    with pytest.raises(WeldlensError, match="other data or settings"):
        weldlens.train(tofd_sets / "train", seed=1, **options)
    result = weldlens.train(
        tofd_sets / "train", progress=lambda *update: shares.append(update), **options
    )
    assert min(done for task, done, _ in shares if task == "Training") >= 0.4
    assert result["steps"] == 20


def test_a_student_inherits_its_teachers_lineage_and_uses_unlabelled_scans(
    tofd_sets, tofd_model, tmp_path
):
    weldlens.simulate(modality="tofd", out=tmp_path / "few", count=4, seed=3)
    weldlens.simulate(modality="tofd", out=tmp_path / "more", count=3, seed=4)
    options = {"teacher": tofd_model, "unlabelled": tmp_path / "more/images", "virtual": 0.3}
    result = weldlens.train(tmp_path / "few", out=tmp_path / "student", steps=4, **options)
    assert "The teacher labelled 3 more scans." in result["notes"]
    assert len(read_card(tmp_path / "student").lineage.file_hashes) == 40 + 4 + 3
    with pytest.raises(WeldlensError, match="learnt from all"):
        weldlens.evaluate(tofd_sets / "train", model=tmp_path / "student")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_asking_for_a_missing_gpu_says_why(tofd_sets, tmp_path):
    with pytest.raises(WeldlensError, match="no CUDA device"):
        weldlens.train(tofd_sets / "train", out=tmp_path, device="cuda")


@given(st.integers(24, 300), st.integers(24, 300), st.floats(-0.96, 0.96))
def test_a_boxs_ellipse_touches_all_four_sides(height, width, tilt):
    mask = tilted_ellipse(height, width, tilt)
    assert Label.of_mask("", mask).box == (0, 0, width, height)


@pytest.mark.parametrize("way", [1, -1])
def test_a_box_round_a_diagonal_flaw_is_mostly_sound_metal(way):
    line = (np.abs(np.subtract.outer(np.arange(200), np.arange(200))) < 8)[:, ::way]
    mask = flaw_mask(Label("", (0, 0, 200, 200)), line * 50)
    assert mask.mean() < 0.3
    assert mask[line].mean() > 0.95


def test_targets_move_with_the_picture():
    quarter_turn = np.array([[0.0, -1, 63], [1, 0, 0]])
    classes, _ = paint([Target(2, 10, 20, np.ones((3, 7), np.uint8))], quarter_turn, (64, 64))
    expected = np.zeros((64, 64))
    expected[20:23, 10:17] = 3
    np.testing.assert_array_equal(classes, np.rot90(expected, -1))


def test_sliding_gives_each_windows_own_score():
    torch.manual_seed(0)
    network, level = WindowNetwork(2).eval(), torch.randn(1, 1, ROWS, 100)
    windows = level.unfold(3, COLUMNS, 1)[0].permute(2, 0, 1, 3)
    with torch.no_grad():
        one_by_one = network.run(windows, sliding=False)[0].ravel()
        torch.testing.assert_close(network(level)[0].ravel(), one_by_one, atol=1e-6, rtol=1e-5)
    assert one_by_one.std() > 1e-4


def test_the_window_classifier_marks_all_of_a_flaw_wider_than_its_window(tmp_path):
    def items(seeds):
        for seed in seeds:
            rng = np.random.default_rng(seed)
            flaw = PlanarFlaw(rng.uniform(40, 60), 100 if seed % 2 else 15, 2, offset_mm=-2)
            scan, labels = simulate_pulse_echo(rng, [flaw])
            yield Item(f"s{seed}", scan, tuple(labels), "simulated", f"s{seed}")

    write_dataset(items(range(10)), tmp_path / "train")
    (wide,) = write_dataset(items([11]), tmp_path / "test")
    weldlens.train(
        tmp_path / "train",
        out=tmp_path / "m",
        arch="window",
        steps=120,
        gate=(200, 400),
        batch_size=16,
    )
    (scan,) = weldlens.inspect(tmp_path / "test", model=tmp_path / "m")["scans"]
    (found,), (x0, _, x1, _) = scan["indications"], wide.labels[0].box
    assert x0 - COLUMNS < found["box"][0] <= x0 and x1 <= found["box"][2] < x1 + COLUMNS
    assert found["length_mm"] is None
    assert [gap["reason"] for gap in scan["uninspected"] if not gap["offset_mm"]] == [
        "outside the gate"
    ] * 2


def test_a_model_taught_with_boxes_on_film_reads_a_negative_the_same(tmp_path):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        scan, labels = simulate_radiograph(
            rng, ["slag", "pore"] * 2, shape=(480, 800), lettering=False
        )
        save_picture(tmp_path / f"data/{seed}.png", scan.data)
        corners = np.array([label.box for label in labels]).reshape(-1, 2, 2) / (800, 480)
        rows = np.c_[np.zeros(len(labels)), corners.mean(axis=1), np.ptp(corners, axis=1)]
        np.savetxt(tmp_path / f"data/{seed}.txt", rows, "%g")
    result = weldlens.train(
        tmp_path / "data",
        out=tmp_path / "m",
        modality="rt",
        arch="compact",
        steps=150,
        batch_size=4,
    )
    assert result["weld_sign"] == 1
    paths = [
        save_picture(tmp_path / f"{index}.png", data)
        for index, data in enumerate((scan.data, ~scan.data))
    ]
    film, negative = weldlens.inspect(paths, model=tmp_path / "m")["scans"]
    assert film["indications"] == negative["indications"] != []
