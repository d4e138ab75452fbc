import json
import shutil

import numpy as np
import pytest
import torch
from captum.attr import LayerGradCam
from helpers import film_with, flaws_in, save_picture
from safetensors.torch import save_file

import weldlens
from weldlens import WeldlensError
from weldlens.core.progress import silent
from weldlens.core.technique import TECHNIQUES
from weldlens.formats.dataset import read_dataset
from weldlens.learn.classifier import networks, search
from weldlens.learn.classifier.task import FeatureCache
from weldlens.learn.classifier.tiles import tile_run
from weldlens.learn.classifier.training import early_stopping_recipe, plain_recipe
from weldlens.learn.classifier.views import Views
from weldlens.learn.loop import Budget, fit
from weldlens.learn.options import CLASSIFIER_ARCHS, OPTIMISERS, TRANSFER_MODES, TrainingOptions
from weldlens.learn.records import Setting
from weldlens.learn.window import WindowNetwork

SMALL = "shufflenet-v2-x0.5"


@pytest.fixture(scope="module")
def run(tile_sets, tmp_path_factory):
    options = TrainingOptions("rt", arch=SMALL, weights="random")
    return tile_run(
        read_dataset(tile_sets / "train"), options, tmp_path_factory.mktemp("run"), silent
    )


def test_riawelc_tiles_are_grouped_by_film_and_split_by_it(run):
    assert run.card.classes == ["sound", "Crack", "Pore"]
    held, learnt = ({tile.sample.group for tile in part} for part in (run.validation, run.train))
    assert held and not held & learnt
    assert held | learnt == {f"RRT-{number}R" for number in range(6)}


def test_a_classifier_names_unseen_tiles(tile_sets, tile_model, tmp_path):
    scores = weldlens.evaluate(tile_sets / "test", model=tile_model, out=tmp_path)
    assert scores["tiles"] == 72 and scores["macro_f1"] > 0.8 and scores["accuracy"] > 0.8
    assert scores["tp"] + scores["fn"] == 48 and scores["per_class"]["Pore"]["recall"] > 0.6
    assert (tmp_path / "confusion.png").exists()
    with pytest.raises(WeldlensError, match="learnt from all"):
        weldlens.evaluate(tile_sets / "train", model=tile_model)


def test_a_classifier_slides_over_a_scan_and_gives_no_sizes(tile_model, tmp_path):
    film = film_with(np.random.default_rng(0), (200, 600), spots=[(100, 90)], lines=[(450, 120)])
    path = save_picture(tmp_path / "film.png", film)
    found = flaws_in(weldlens.inspect(path, model=tile_model, pixel_size=0.1)["scans"][0])
    for name, (x, y) in {"Pore": (100, 90), "Crack": (450, 120)}.items():
        assert any(
            call["class"] == name
            and call["box"][0] < x < call["box"][2]
            and call["box"][1] < y < call["box"][3]
            for call in found
        )
    assert all(call["length_mm"] is None and call["length_px"] is None for call in found)
    assert not any(200 < call["box"][0] < 340 for call in found)


def test_a_classifier_names_a_detectors_calls_and_withdraws_none(tile_model, tofd_model, tmp_path):
    film = film_with(np.random.default_rng(0), (400, 900), spots=[(200, 200)], lines=[(600, 200)])
    bead = 60 * np.exp(-(((np.arange(400) - 200) / 75) ** 6))[:, None]
    path = save_picture(tmp_path / "film.png", (film + bead).astype(np.uint8))
    (bare,), (named,) = (
        weldlens.inspect(path, modality="rt", classifier=classifier)["scans"]
        for classifier in (None, tile_model)
    )
    assert [call["box"] for call in named["indications"]] == [
        call["box"] for call in bare["indications"]
    ]
    assert [call["class"] for call in named["indications"]] == ["Pore", "Crack"]
    assert named["classifier"] and named["indications"][0]["class_probability"] > 0.5
    with pytest.raises(WeldlensError, match="not a --classifier"):
        weldlens.inspect(path, classifier=tofd_model)


@pytest.mark.parametrize("arch", CLASSIFIER_ARCHS)
def test_gradcam_is_captums_frozen_or_not(arch):
    torch.manual_seed(0)
    layers, tiles = networks.pretrained.__wrapped__(arch, "random"), torch.randn(2, 1, 96, 64)
    for mode in TRANSFER_MODES:
        network = networks.Classifier(layers, ["sound", "a", "b"], mode).eval()
        rows = torch.nn.init.normal_(network.head.weight).data
        rows[2] = 2 * rows[0] - rows[1]  # So that one of the two maps is positive at each cell.
        ours = networks.DeployedClassifier(network, 1.0)(tiles)[1].detach()
        captum = LayerGradCam(network, network.learnt if len(network.learnt) else network.frozen)
        theirs = torch.cat(
            [
                captum.attribute(tiles.requires_grad_(), target, relu_attributions=True)
                for target in range(3)
            ],
            1,
        )
        assert ours.max() > 0
        assert torch.allclose(ours, theirs, atol=1e-4 * ours.max().item())
        assert (len(network.frozen) > 0, len(network.learnt) > 0) == (
            mode != "full",
            mode != "freeze-all",
        )


def test_the_window_networks_gradcam_is_captums():
    torch.manual_seed(1)
    network, window = WindowNetwork(2).eval(), torch.randn(4, 1, 112, 48)
    last = network.norms[-1]
    last.bias.data += 0.5  # So that the ReLU after it changes nothing.
    captum = LayerGradCam(lambda inputs: network.run(inputs, sliding=False)[0].ravel(), last)
    theirs = captum.attribute(window).sum(dim=3, keepdim=True).detach()
    for sign in (1, -1):
        ours = network(window)[2].detach()
        assert torch.allclose(
            ours / 28, (sign * theirs).relu(), atol=1e-3 * theirs.abs().max().item()
        )
        network.scores.weight.data *= -1


@pytest.mark.parametrize("mode", ["freeze-early", "freeze-all"])
def test_cached_features_train_as_fresh_ones_and_frozen_layers_hold_still(run, mode):
    setting, cache, losses = Setting(SMALL, mode, learning_rate=1e-3), FeatureCache(), []
    for store in (FeatureCache(0), cache, cache):
        network = run.network(setting)
        before = {name: tensor.clone() for name, tensor in network.frozen.state_dict().items()}
        history = fit(
            network,
            run.task(setting, store),
            early_stopping_recipe(setting),
            Budget(steps=4),
            checkpoint=None,
            progress=silent,
        )
        assert all(
            torch.equal(tensor, before[name])
            for name, tensor in network.frozen.state_dict().items()
        )
        losses.append(history.losses)
    assert cache.kept and losses[0] == losses[1] == losses[2]


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_each_optimiser_learns_and_resumes(run, optimiser):
    setting, checkpoint = Setting(SMALL, "full", optimiser, 1e-3), run.checkpoint(optimiser)
    for steps in (1, 2):
        network = run.network(setting)
        history = fit(
            network,
            run.task(setting, FeatureCache()),
            plain_recipe(setting),
            Budget(steps=steps),
            checkpoint=checkpoint,
            progress=silent,
        )
    assert len(history.losses) == 2 and network.head.weight.abs().max() > 0


def test_training_stops_after_five_epochs_with_nothing_better(run):
    setting = Setting(SMALL, "freeze-all", "sgd", 0.0, 64)
    history = fit(
        run.network(setting),
        run.task(setting, FeatureCache()),
        early_stopping_recipe(setting),
        Budget(steps=500),
        checkpoint=None,
        progress=silent,
    )
    assert history.stale == 5 and len(history.validations) == 6


def test_a_killed_search_resumes_and_leaves_out_networks_without_weights(tile_sets, tmp_path):
    import torchvision

    (tmp_path / "weights").mkdir()
    save_file(
        torchvision.models.shufflenet_v2_x0_5().state_dict(),
        tmp_path / f"weights/{SMALL}.safetensors",
    )
    options = {
        "out": tmp_path / "m",
        "modality": "rt",
        "weights": tmp_path / "weights",
        "trials": 4,
        "minutes": 0.6,
    }

    def kill(*_):
        journal = tmp_path / "m/weldlens-checkpoints/trials.journal"
        if journal.exists() and journal.read_text().count("ended_s") == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weldlens.search(tile_sets / "train", progress=kill, **options)
    shutil.copytree(tmp_path / "m", tmp_path / "other")
    with pytest.raises(WeldlensError, match="unfinished search"):
        weldlens.search(tile_sets / "train", **options | {"out": tmp_path / "other", "seed": 1})
    result = weldlens.search(tile_sets / "train", **options)
    assert [trial["number"] for trial in result["trials"]] == [0, 1, 3, 4]
    assert (
        result["searched"] == [SMALL]
        and sum("is left out" in note for note in result["notes"]) == 7
    )
    assert result["validation"]["macro_f1"] == max(
        trial["score"] for trial in result["trials"] if trial["state"] == "complete"
    )
    for name in ("parallel-coordinates", "slices", "modes", "confusion"):
        assert (tmp_path / f"m/{name}.png").exists()
    assert json.loads((tmp_path / "m/model.json").read_text())["arch"] == SMALL
    assert weldlens.evaluate(tile_sets / "test", model=tmp_path / "m")["tiles"] == 72


def test_a_search_starts_from_the_papers_winner_and_obeys_a_latency_cap(run, tmp_path):
    plan = search.Search(run, list(CLASSIFIER_ARCHS), 60)
    search.open_search(plan)
    first = plan.study().trials[0].system_attrs["fixed_params"]
    assert list(first.values()) == ["densenet121", "full", "adamw", 6.41e-5, 16]
    with pytest.raises(WeldlensError, match="ms a tile"):
        search.usable([SMALL], run, 1e-6)


def test_missing_weights_are_never_replaced_by_random_ones(tile_sets, tmp_path):
    with pytest.raises(WeldlensError, match=r"none of densenet121\.safetensors"):
        weldlens.train(
            tile_sets / "train",
            out=tmp_path / "m",
            modality="rt",
            arch="densenet121",
            weights=tmp_path,
        )


@pytest.mark.parametrize("modality", ["rt", "tofd"])
def test_views_repeat_and_the_classes_take_turns(run, modality):
    tiles = run.task(Setting(SMALL), FeatureCache()).validation
    classes = sorted({tile.name for tile in tiles})
    views = Views(tiles, classes, TECHNIQUES[modality], seed=0)
    assert [views.class_of(index) for index in range(len(classes))] == list(range(len(classes)))
    assert all(np.array_equal(views.picture(index), views.picture(index)) for index in range(20))
    assert not np.array_equal(views.picture(0), views.picture(len(classes)))
