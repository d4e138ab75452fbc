"""The sanity check of Adebayo et al.: Grad-CAM of a model whose weights are drawn afresh.

python benchmarks/random_maps.py MODEL
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from common import data, report

import weldlens
from weldlens.detect.bundle import read_card
from weldlens.learn.classifier.networks import DeployedClassifier, build_classifier
from weldlens.learn.export import publish

card = read_card(Path(sys.argv[1]))
results = []
for seed in range(3):
    torch.manual_seed(seed)
    network = build_classifier(card.arch, card.classes, "full", "random").eval()
    network.head.reset_parameters()
    with tempfile.TemporaryDirectory() as folder:
        tile = np.zeros(card.tile.input_shape, np.float32)
        publish(DeployedClassifier(network, 1.0), card, [tile[None]], Path(folder))
        maps = weldlens.explain(data("pipe") / "test", model=folder)["localisation"]
    results.append(maps["per_class"]["air-hole"])
report("random-maps", results)
