"""YOLOv8n trained on `tofd/train` for a set time, and scored by weldlens's own metrics.

python benchmarks/yolo_tofd.py PEER_PYTHON MINUTES
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import data, report

from weldlens.core.indication import Indication
from weldlens.core.serialising import to_plain
from weldlens.formats.dataset import read_dataset
from weldlens.formats.groups import split_by_group
from weldlens.qualification.matching import Outcome
from weldlens.qualification.metrics import best_threshold, figures, tally

ROWS, COLUMNS = 176, 96
dataset, test = (read_dataset(data("tofd") / name) for name in ("train", "test"))
train, validation = split_by_group(dataset.samples, seed=0)
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for part, samples in (("train", train), ("val", validation[::4])):
        for kind in ("images", "labels"):
            (folder / part / kind).mkdir(parents=True)
        for sample in samples:
            shutil.copyfile(sample.path, folder / part / "images" / sample.path.name)
            rows = []
            for label in sample.labels:
                low, high = np.reshape(label.box, (2, 2)) / (COLUMNS, ROWS)
                rows.append([dataset.classes.index(label.name), *(low + high) / 2, *(high - low)])
            np.savetxt(folder / part / "labels" / f"{sample.path.stem}.txt", rows, "%g")
    shutil.copytree(test.root / "images", folder / "test")
    layout = {"path": name, "train": "train/images", "val": "val/images", "names": dataset.classes}
    (folder / "data.yaml").write_text(json.dumps(layout))
    command = [sys.argv[1], Path(__file__).with_name("peer_yolo.py"), "train", folder, sys.argv[2]]
    found = json.loads(subprocess.check_output(command))


def counts(samples):
    """The fourth root spreads its low scores over the range that thresholds are chosen from."""
    outcomes = []
    for sample in samples:
        calls = []
        for *box, score in found[sample.path.name]:
            x0, y0, x1, y1 = map(round, box)
            calls.append(
                Indication(
                    "flaw", score**0.25, x0, y0, np.ones((max(y1 - y0, 1), max(x1 - x0, 1)), bool)
                )
            )
        outcomes.append(Outcome.of(sample, (ROWS, COLUMNS), calls))
    return tally(outcomes, iou=0.5)


threshold = best_threshold(counts(validation[::4]))
report("tofd-yolo", to_plain(figures(counts(test.samples), threshold)) | {"threshold": threshold})
