"""Three real flaws, with and without virtual ones: errors (misses + false calls) on unseen flaws.

python benchmarks/virtual_flaws.py [WORKERS [SHARE...]]

`train` is the five training flaws that each triple leaves out; `test` is only for reporting.
"""

import itertools
import multiprocessing
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from common import data, report

import weldlens
from weldlens.core.progress import silent
from weldlens.formats.dataset import read_dataset
from weldlens.learn.options import TrainingOptions
from weldlens.learn.runs import train_on

# One internal, one root and one near-surface flaw each.
TRIPLES = [("00", "04", "10"), ("01", "06", "14"), ("00", "07", "15"), ("01", "04", "15")]
SEEDS, STEPS = (0,), 600
SHARES = [float(share) for share in sys.argv[2:]] or [0.0, 0.6]


def errors(job):
    triple, seed, share = job
    dataset = read_dataset(data("tofd") / "train")
    three = replace(
        dataset, samples=[sample for sample in dataset.samples if sample.group[-2:] in triple]
    )
    with tempfile.TemporaryDirectory() as folder:
        train_on(
            three,
            TrainingOptions("tofd", arch="compact", steps=STEPS, seed=seed, virtual=share),
            Path(folder),
            silent,
        )
        scores = {
            f"{split} at IoU {iou}": weldlens.evaluate(data("tofd") / split, model=folder, iou=iou)
            for split in ("train", "test")
            for iou in (0.5, 0.1)
        }
    print(job, {name: score["fp"] + score["fn"] for name, score in scores.items()}, flush=True)
    return {name: score["fp"] + score["fn"] for name, score in scores.items()}


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    jobs = list(itertools.product(TRIPLES, SEEDS, SHARES))
    workers = int((sys.argv[1:] or [1])[0])
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(errors, jobs))
    figures = {}
    for index, share in enumerate(SHARES):
        own = results[index :: len(SHARES)]
        figures[share] = {name: statistics.mean(run[name] for run in own) for name in own[0]}
    report(f"virtual-flaws-{SHARES[-1]}", figures)
