"""Can a classifier tell moved sound patches from untouched metal? And how fast is implanting?"""

import time
from dataclasses import replace

import numpy as np
import torch
from common import data, report
from sklearn.metrics import roc_auc_score
from torch import nn

from weldlens.detect.preprocess import Normalised
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_sample
from weldlens.synth.virtual import Library

ROWS, COLUMNS = 48, 96
rng = np.random.default_rng(0)
scans = [
    (replace(read_sample(sample), modality="tofd"), sample)
    for sample in read_dataset(data("tofd") / "train").samples
]
held = {"flaw01", "flaw06", "flaw15"}
learn, test = (
    Library.of([pair for pair in scans if (pair[1].group in held) == side])
    for side in (False, True)
)


def strips(library, count):
    """The same strip of a background: untouched, hard-pasted, and with a control patch."""
    canvases = {canvas.sample.path: canvas.scan for canvas in library.backgrounds}
    rows = []
    for _ in range(count):
        made = library.make(rng, "control")
        donor, plain = (canvases[sample.path] for sample in made.sources)
        x, y, mask = made.patch
        pasted = plain.data.copy()
        window = np.s_[y : y + len(mask), x : x + mask.shape[1]]
        pasted[window][mask] = donor.data[:, ::-1][window][mask]
        top = y + len(mask) // 2 - ROWS // 2
        views = (plain, replace(plain, data=pasted), made.scan)
        rows.append([Normalised(view).tile(top, 0, ROWS, COLUMNS) for view in views])
    return torch.tensor(np.array(rows))[:, :, None]


def classifier(plain, touched):
    torch.manual_seed(0)
    layers = []
    for before, after, stride in ((1, 16, 1), (16, 24, 2), (24, 32, 2)):
        layers += [nn.Conv2d(before, after, 3, stride), nn.BatchNorm2d(after), nn.ReLU()]
    network = nn.Sequential(*layers, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(32, 1))
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3)
    answers = torch.tensor([0.0] * 16 + [1.0] * 16)
    for _ in range(500):
        chosen = torch.randint(len(plain), (16,))
        scores = network(torch.cat([plain[chosen], touched[chosen]]))[:, 0]
        nn.functional.binary_cross_entropy_with_logits(scores, answers).backward()
        optimiser.step()
        optimiser.zero_grad()
    return network.eval()


@torch.no_grad()
def auc(network, plain, touched):
    scores = network(torch.cat([plain, touched]))[:, 0]
    return round(roc_auc_score([0] * len(plain) + [1] * len(touched), scores), 3)


started = time.perf_counter()
for _ in range(3000):
    learn.make(rng, "implanted")
speed = 3000 / (time.perf_counter() - started)
seen, unseen = strips(learn, 2000), strips(test, 400)
on_pasted, on_controls = (classifier(seen[:, 0], seen[:, kind]) for kind in (1, 2))
report(
    "seams",
    {
        "implants_per_second": round(speed),
        "hard_paste_auc": auc(on_pasted, unseen[:, 0], unseen[:, 1]),
        "control_auc": auc(on_pasted, unseen[:, 0], unseen[:, 2]),
        "control_auc_when_trained_on_controls": auc(on_controls, unseen[:, 0], unseen[:, 2]),
    },
)
