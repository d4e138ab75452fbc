"""Hiera-T runs that need a GPU, scored there in float32 by PyTorch just before export.

python benchmarks/sam_gpu.py paper|pipe MINUTES [WEIGHTS]

`paper` is the paper's recipe on every sixth scan of `tofd/train`, which gives about as many
patches as the paper has. `pipe` is the default recipe on `pipe/train`.
"""

import json
import math
import sys
from dataclasses import replace

from common import MODALITY, RUNS, data, report

from weldlens.core.progress import silent
from weldlens.core.serialising import to_plain
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_sample
from weldlens.learn import patches, training
from weldlens.learn.examples import Example
from weldlens.learn.options import TrainingOptions
from weldlens.learn.runs import train_on
from weldlens.learn.validation import outcomes_of, patch_outcomes
from weldlens.qualification.metrics import figures, tally

task, minutes, *weights = sys.argv[1:]
name = "tofd" if task == "paper" else "pipe"
dataset, test = (read_dataset(data(name) / split) for split in ("train", "test"))
export = training.publish


def score_then_export(network, card, *rest):
    scans = (replace(read_sample(sample), modality=card.modality) for sample in test.samples)
    examples = [
        Example.of(scan, sample, list(test.classes))
        for scan, sample in zip(scans, test.samples, strict=True)
    ]
    sets = {"whole scans": examples} | (
        {"annotated patches": patches.cut(examples)} if task == "paper" else {}
    )
    for title, chosen in sets.items():
        look = outcomes_of if chosen is examples else patch_outcomes
        counts = tally(look(network, card, chosen, math.inf), iou=0.5)
        report(
            f"sam-gpu-{task}-{title}",
            to_plain(figures(counts, card.threshold)) | {"threshold": card.threshold},
        )
    return export(network, card, *rest)


training.publish = score_then_export
options = TrainingOptions(
    MODALITY[name],
    arch="sam2-tiny",
    minutes=float(minutes),
    weights=(weights or [None])[0],
    device="cuda",
)
if task == "paper":
    options, dataset = (
        replace(options, recipe="paper"),
        replace(dataset, samples=dataset.samples[::6]),
    )
result = to_plain(train_on(dataset, options, RUNS / f"sam-gpu-{task}", silent, overwrite=True))
epochs = json.loads((RUNS / f"sam-gpu-{task}/curves.json").read_text())["validations"]
report(
    f"sam-gpu-{task}",
    result["training"] | {"validations": len(epochs), "validation": result["validation"]},
)
