"""Each of the eight takes real steps on TOFD scans, is exported, and is checked against PyTorch.

python benchmarks/sam_variants.py [ARCH...]
"""

import json
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from common import data, report

import weldlens
from weldlens.core.progress import silent
from weldlens.core.serialising import to_plain
from weldlens.formats.dataset import read_dataset
from weldlens.learn.options import SAM2_ARCHS, SAM_ARCHS, TrainingOptions
from weldlens.learn.runs import train_on

STEPS = 16

dataset = read_dataset(data("tofd") / "train")
one_flaw = replace(
    dataset, samples=[sample for sample in dataset.samples if sample.group == "flaw04"]
)
for arch in sys.argv[1:] or SAM2_ARCHS + SAM_ARCHS:
    weights = "random" if arch == "mobile-sam" else None
    options = TrainingOptions("tofd", arch=arch, steps=STEPS, batch_size=2, weights=weights)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training = to_plain(train_on(one_flaw, options, folder, silent).training)
        losses = json.loads((folder / "curves.json").read_text())["losses"]
        (scan,) = weldlens.inspect(dataset.samples[0].path, model=folder)["scans"]
        figures = {
            key: training[key] for key in ("parameters", "learnt_parameters", "export_error")
        }
        figures |= {
            "first_loss": statistics.mean(losses[:4]),
            "last_loss": statistics.mean(losses[-4:]),
        }
        figures |= {
            "files": sorted(path.name for path in folder.glob("model.*")),
            "inspected": scan["assessed"],
        }
    report(f"variant-{arch}", figures)
