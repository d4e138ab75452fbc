"""Train the shipped film model from nothing, on simulation alone.

python benchmarks/train_film_model.py scene    the scene network
python benchmarks/train_film_model.py flaws    the flaw network; the two may run side by side
python benchmarks/train_film_model.py harden   then the flaw network again, on what misleads it
python benchmarks/train_film_model.py ship     both into the package, as one graph with its card

Each network trains on one core from a fixed seed, and resumes if it is interrupted.
"""

import json
import sys

import cv2
import numpy as np
import torch
from common import RUNS, show_progress
from safetensors.torch import load_file, save_file

from weldlens.core.card import FilmReading, ModelCard, Outlining, TrainingRecord
from weldlens.detect.film.model import NO_THUMBNAIL
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.learn.export import publish
from weldlens.learn.film.graph import FilmGraph
from weldlens.learn.film.hardening import HardeningTask
from weldlens.learn.film.networks import FlawNetwork, SceneNetwork
from weldlens.learn.film.scenes import SceneTask
from weldlens.learn.film.strips import CLASSES, FlawTask, simulated_patch
from weldlens.learn.layers import fold_normalisation
from weldlens.learn.loop import count_parameters
from weldlens.learn.pretraining import pretrain

SEED = 0
STEPS = {"scene": 9_000, "flaws": 10_000, "harden": 14_000}
HARDENING_RATE = 1.3e-3
THRESHOLD, PLANAR_ODDS, CRACK_ODDS, LONE_ODDS = 0.79, 6.0, 8.5, 2.0
"""Chosen on BAM's development films and on sound simulated ones; see docs/benchmarks.md."""
WORK = RUNS / "film-model"


def untrained(name):
    torch.manual_seed(SEED)
    return SceneNetwork() if name == "scene" else FlawNetwork(len(CLASSES))


def trained(name):
    network = untrained(name)
    if name == "harden":
        fold_normalisation(network)
    network.load_state_dict(load_file(WORK / f"{name}.safetensors"))
    return fold_normalisation(network)


def train(name):
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    if name == "harden":
        network, task, options = (
            trained("flaws"),
            HardeningTask(SEED),
            {"learning_rate": HARDENING_RATE},
        )
    else:
        task = SceneTask(SEED, batch_size=12) if name == "scene" else FlawTask(SEED)
        network, options = untrained(name), {}
    WORK.mkdir(parents=True, exist_ok=True)
    losses = pretrain(
        network,
        task,
        steps=STEPS[name],
        checkpoint=WORK / f"{name}-checkpoint.safetensors",
        progress=show_progress,
        **options,
    )
    weights = {key: value.contiguous() for key, value in network.state_dict().items()}
    save_file(weights, WORK / f"{name}.safetensors")
    print(name, json.dumps([round(part.mean(), 3) for part in np.array_split(losses, 10)]))


def ship():
    graph = FilmGraph(trained("scene"), trained("harden"))
    training = TrainingRecord(
        learnt_from="Simulated radiographs alone. No real image is in its weights.",
        measured_on=(
            "38 of BAM's round-robin films (GDXray W0003), on which the simulator and the threshold "
            "were chosen, and the radioscopy frames of Yang et al. 2021. The figures are in "
            "docs/benchmarks.md."
        ),
        script="benchmarks/train_film_model.py",
        seed=SEED,
        steps=STEPS,
        parameters=count_parameters(graph),
    )
    card = ModelCard(
        format_version=2,
        arch="film",
        modality="rt",
        classes=CLASSES,
        film=FilmReading(planar_odds=PLANAR_ODDS, crack_odds=CRACK_ODDS, lone_odds=LONE_ODDS),
        outlining=Outlining(floor=0.2, share_of_peak=0.5, min_area_px=6),
        threshold=THRESHOLD,
        training=training,
    )
    patch = simulated_patch(np.random.default_rng(SEED))
    publish(
        graph, card, [NO_THUMBNAIL, patch.detail[None], patch.context[None]], SHIPPED_FOLDERS["rt"]
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["scene" | "flaws" | "harden" as name]:
            train(name)
        case ["ship"]:
            ship()
        case _:
            sys.exit(__doc__)
