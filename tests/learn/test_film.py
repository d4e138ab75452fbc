from itertools import islice

import numpy as np
import pytest
import torch
from films import as_film, bead, grid
from helpers import save_picture

import weldlens
from weldlens.core.errors import WeldlensError
from weldlens.core.progress import silent
from weldlens.core.technique import RADIOGRAPHY, TOFD
from weldlens.detect.film.shipped import shipped_model
from weldlens.learn.film.networks import FlawNetwork, SceneNetwork
from weldlens.learn.film.pretraining import pretrain
from weldlens.learn.film.replay import Replay
from weldlens.learn.film.scenes import scene_loss, simulated_scenes
from weldlens.learn.film.strips import CLASSES, flaw_loss, simulated_sheets
from weldlens.learn.options import TrainingOptions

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


def test_the_film_model_is_the_default_for_radiographs_alone():
    assert [TrainingOptions().for_technique(own).arch for own in (RADIOGRAPHY, TOFD)] == [
        "film",
        "compact",
    ]
    with pytest.raises(WeldlensError, match="radiographs"):
        TrainingOptions(arch="film").for_technique(TOFD)


@pytest.mark.parametrize("name", ["scene", "flaws"])
def test_pretraining_lowers_the_loss(tmp_path, name):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    if name == "scene":
        network, lot, loss = SceneNetwork(), simulated_scenes(rng, 3), scene_loss
    else:
        network, lot, loss = FlawNetwork(len(CLASSES)), simulated_sheets(rng, 1), flaw_loss
    losses = pretrain(
        network,
        Replay(lambda _: lot, seed=0, showings=1),
        loss,
        steps=10,
        checkpoint=tmp_path / "checkpoint.safetensors",
        progress=silent,
    )
    assert losses[7] < 0.9 * losses[0]


def random_lot(rng):
    picture = rng.random((1, 1, 2, 3))
    return picture, 2 * picture


def test_replayed_batches_keep_answers_on_their_inputs_whatever_the_number_of_workers():
    alone, helped = (
        list(islice(Replay(random_lot, 0, 3, workers).batches(0, torch.device("cpu")), 5))
        for workers in (0, 1)
    )
    for (inputs, answers), (same_inputs, _) in zip(alone, helped, strict=True):
        assert inputs.shape == (3, 1, 2, 3)
        assert torch.equal(answers, 2 * inputs) and torch.equal(inputs, same_inputs)
