"""Train the shipped TOFD model from nothing, on simulation alone.

python benchmarks/train_tofd_model.py [FOLDER]

It trains on one core from a fixed seed, resumes if it is interrupted, and writes the model into
the package unless it is given another folder.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from common import RUNS, show_progress

from weldlens.core.card import ModelCard, Outlining, TofdReading, TrainingRecord
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.learn.export import Deployed, publish
from weldlens.learn.layers import fold_normalisation
from weldlens.learn.loop import count_parameters
from weldlens.learn.pretraining import pretrain
from weldlens.learn.tofd.network import TofdNetwork
from weldlens.learn.tofd.pretraining import TofdTask
from weldlens.learn.tofd.strips import CLASSES, PlacedStrip, SimulatedStrips, batch_of

SEED = 0
STEPS = 10_000
THRESHOLD = 0.55
"""Chosen on simulated scans and on `tofd/train`; see docs/benchmarks.md."""

torch.set_num_threads(1)
cv2.setNumThreads(0)
torch.manual_seed(SEED)
network = TofdNetwork(len(CLASSES))
RUNS.mkdir(exist_ok=True)
checkpoint = RUNS / "tofd-checkpoint.safetensors"
losses = pretrain(
    network, TofdTask(SEED), steps=STEPS, checkpoint=checkpoint, progress=show_progress
)
print([round(float(part.mean()), 3) for part in np.array_split(losses, 10)])

fold_normalisation(network)
card = ModelCard(
    format_version=2,
    arch="tofd",
    modality="tofd",
    classes=CLASSES,
    tofd=TofdReading(),
    outlining=Outlining(floor=0.2, share_of_peak=0.5, min_area_px=12),
    threshold=THRESHOLD,
    training=TrainingRecord(
        learnt_from="Simulated TOFD scans alone. No real scan is in its weights.",
        measured_on=(
            "Leonid Medvedev's TOFD data set, on whose training part the simulator and the "
            "threshold were chosen. The figures are in docs/benchmarks.md."
        ),
        script="benchmarks/train_tofd_model.py",
        seed=SEED,
        steps=STEPS,
        parameters=count_parameters(network),
    ),
)
rng = np.random.default_rng(SEED)
tiles = batch_of(rng, [PlacedStrip(SimulatedStrips(rng, TofdReading()).draw())])[0]
publish(
    Deployed(network), card, [tiles], Path(sys.argv[1]) if sys.argv[1:] else SHIPPED_FOLDERS["tofd"]
)
