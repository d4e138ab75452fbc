"""Grad-CAM and LIME against captum's, on the paper's eight networks.

python benchmarks/explainers.py [ARCH...]

Each network has its ImageNet weights where they can be had, and a random head. Times are for one
128-pixel tile. captum gets the quicker of two memory layouts, and for LIME of three batch sizes.
"""

import copy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from captum.attr import LayerGradCam, Lime
from common import data, report

from weldlens.core.card import ModelCard, Tile
from weldlens.core.errors import WeldlensError
from weldlens.detect.bundle import load_model
from weldlens.detect.preprocess import tile_input
from weldlens.explainers import lime
from weldlens.explainers.cases import tile_case
from weldlens.formats.scans import read_scans
from weldlens.learn.classifier.networks import Classifier, DeployedClassifier, build_classifier
from weldlens.learn.export import publish
from weldlens.learn.options import CLASSIFIER_ARCHS, TRANSFER_MODES

CLASSES = ["sound", "b", "c", "d"]
SAMPLES, SIDE, WINDOW = 64, 128, (slice(0, 224), slice(0, 224))
frames = sorted((data("pipe") / "train/images").iterdir())[::90]
tiles = np.stack(
    [tile_input(next(read_scans(frame)).data[300:524, 450:674], (SIDE, SIDE)) for frame in frames]
)
batch = torch.from_numpy(tiles)[:, None]


def quickest(job, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def make(arch):
    torch.manual_seed(0)
    try:
        network, weights = build_classifier(arch, CLASSES, "full", None), "ImageNet"
    except WeldlensError:
        network, weights = build_classifier(arch, CLASSES, "full", "random"), "random"
    torch.nn.init.normal_(network.head.weight, std=0.01)
    if weights == "random":
        with torch.no_grad():
            for _ in range(25):
                network.train()(batch)  # Gives the normalisation layers real statistics.
    return network.eval(), weights


def their_gradcam(network, tile, target):
    last = network.learnt if len(network.learnt) else network.frozen
    return LayerGradCam(network, last).attribute(
        tile.clone().requires_grad_(), target, relu_attributions=True
    )


def their_lime(network, per_call):
    segments = torch.from_numpy(lime.superpixels(tiles[0]))[None, None]
    hidden = torch.from_numpy(lime.baseline(tiles[0]))[None, None]
    with torch.no_grad():
        Lime(lambda inputs: network(inputs).softmax(1)).attribute(
            batch[:1],
            hidden,
            1,
            feature_mask=segments,
            n_samples=SAMPLES,
            perturbations_per_eval=per_call,
        )


def measure(arch):
    network, weights = make(arch)
    card = ModelCard(
        arch=arch,
        modality="rt",
        classes=CLASSES,
        tile=Tile(shape=(224, 224), input_shape=(SIDE, SIDE)),
    )
    with tempfile.TemporaryDirectory() as folder:
        publish(DeployedClassifier(network, 1.0), card, [tiles[:1]], Path(folder))
        model = load_model(Path(folder))
    ours, correlations = model.network(tiles)[1], {}
    for mode in TRANSFER_MODES:
        split = Classifier(list(copy.deepcopy(network.learnt)), CLASSES, mode).eval()
        split.head = network.head
        theirs = (
            torch.cat([their_gradcam(split, batch, target) for target in range(4)], 1)
            .detach()
            .numpy()
        )
        correlations[mode] = float(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1])
    layouts = [network, copy.deepcopy(network).to(memory_format=torch.channels_last)]
    case = tile_case(model, tiles[0], WINDOW, "b")
    times = {
        "gradcam": quickest(lambda: tile_case(model, tiles[0], WINDOW, "b").own_map(), 15),
        "captum_gradcam": min(
            quickest(lambda layout=layout: their_gradcam(layout, batch[:1], 1), 8)
            for layout in layouts
        ),
        "lime": quickest(lambda: lime.lime(case, np.random.default_rng(0), SAMPLES), 2),
        "captum_lime": min(
            quickest(lambda layout=layout, per_call=per_call: their_lime(layout, per_call), 1)
            for layout in layouts
            for per_call in (4, 16, 64)
        ),
    }
    ratios = {
        f"{method}_ratio": round(times[f"captum_{method}"] / times[method], 2)
        for method in ("gradcam", "lime")
    }
    milliseconds = {f"{name}_ms": round(1000 * took, 1) for name, took in times.items()}
    return {"weights": weights, "correlation": min(correlations.values())} | ratios | milliseconds


for name in sys.argv[1:] or CLASSIFIER_ARCHS:
    report(f"explainers-{name}", measure(name))
