from types import SimpleNamespace

import numpy as np
import pytest
import torch
from films import as_film, bead, grid
from helpers import save_picture

import weldlens
from weldlens.detect.film.shipped import shipped_model
from weldlens.learn.film.hardening import HardeningTask, peak_losses
from weldlens.learn.film.networks import FlawNetwork, SceneNetwork
from weldlens.learn.film.scenes import SceneTask
from weldlens.learn.film.strips import CLASSES, FlawTask
from weldlens.learn.pretraining import pretrain
from weldlens.learn.tofd.network import TofdNetwork
from weldlens.learn.tofd.pretraining import TofdTask

Y, X = grid(320, 640)


def film_with_spot(seed):
    column = 100 + 70 * seed
    spot = np.sqrt(np.clip(1 - (np.hypot(X - column, Y - 165) / 8) ** 2, 0, None))
    return as_film(bead(Y - 160) - 18 * spot, seed=seed), column


def test_training_on_films_starts_from_the_shipped_model_and_keeps_the_kinds_that_the_labels_lack(
    tmp_path,
):
    for seed in range(6):
        scan, column = film_with_spot(seed)
        save_picture(tmp_path / f"data/{seed}.png", scan.data)
        (tmp_path / f"data/{seed}.txt").write_text(
            f"0 {column / 640} {165 / 320} {18 / 640} {18 / 320}"
        )
    (tmp_path / "data/classes.txt").write_text("air-hole\n")
    card = weldlens.train(
        tmp_path / "data", out=tmp_path / "m", modality="rt", steps=20, batch_size=3
    )
    assert (card["arch"], card["format_version"]) == ("film", 2)
    assert card["training"]["options"]["started_from"] == shipped_model("cpu").name
    assert (
        card["classes"][0] == "air-hole"
        and "pore" not in card["classes"]
        and "crack" in card["never_validated"]
    )

    scan, _ = film_with_spot(6)
    unfused = (np.abs(Y - 135) < 2) & (X > 80) & (X < 330)
    save_picture(tmp_path / "new.png", scan.data - 12 * unfused.astype(np.uint8))
    (result,) = weldlens.inspect(tmp_path / "new.png", model=tmp_path / "m")["scans"]
    line, spot = result["indications"]
    assert (spot["class"], spot["iso_6520"], line["iso_6520"]) == ("air-hole", "2011", "401")


@pytest.mark.parametrize("name", ["scene", "flaws", "hardening", "tofd"])
def test_pretraining_lowers_the_loss(tmp_path, name):
    torch.manual_seed(0)
    network, task = {
        "scene": (SceneNetwork(), SceneTask(0, 3)),
        "flaws": (FlawNetwork(len(CLASSES)), FlawTask(0)),
        "hardening": (FlawNetwork(len(CLASSES)), HardeningTask(0)),
        "tofd": (TofdNetwork(3), TofdTask(0)),
    }[name]

    def one_batch_for_ever(network, first_step):
        while True:
            yield next(task.losses(network, 0))

    repeated = SimpleNamespace(losses=one_batch_for_ever, validate=task.validate)
    losses = pretrain(
        network, repeated, steps=10, checkpoint=tmp_path / "c.safetensors", progress=lambda *_: None
    )
    assert losses[7] < 0.9 * losses[0]


def test_a_false_peak_costs_as_much_however_small_it_is_and_nothing_beside_a_flaw():
    logits, share = torch.full((1, 1, 16, 96), -20.0), torch.zeros(1, 1, 16, 96)
    share[..., 4:8, 4:8] = 1
    logits[..., 0, 20] = logits[..., 0, 50] = logits[..., :, 80:] = 3
    false, missed = peak_losses(logits, share)
    assert false.flatten().tolist() == pytest.approx([0, 0, 0, 3.05, 0, 3.05], abs=0.01)
    assert missed.flatten().tolist() == pytest.approx([20, 0, 0, 0, 0, 0], abs=0.01)
