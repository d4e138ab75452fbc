"""Three real flaws, with and without virtual ones: errors (misses + false calls) on unseen flaws.

python benchmarks/virtual_flaws.py test|train [WORKERS]

`train` scores on the five training flaws that each triple leaves out, for choosing settings.
"""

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
from weldlens.api.train import train_on
from weldlens.core.progress import silent
from weldlens.formats.dataset import read_dataset
from weldlens.learn.options import Options

# One internal, one root and one near-surface flaw each.
TRIPLES = [("00", "04", "10"), ("01", "06", "14"), ("00", "07", "15"), ("01", "04", "15")]
SEEDS, SHARES, STEPS = (0, 1), (0.0, 0.7), 1200


def errors(job):
    split, triple, seed, share = job
    dataset = read_dataset(data("tofd") / "train")
    three = replace(dataset, samples=[k for k in dataset.samples if k.group[-2:] in triple])
    with tempfile.TemporaryDirectory() as folder:
        train_on(
            three, Options("tofd", steps=STEPS, seed=seed, virtual=share), Path(folder), silent
        )
        scores = (
            weldlens.evaluate(data("tofd") / split, model=folder, iou=iou) for iou in (0.5, 0.1)
        )
        return [k["fp"] + k["fn"] for k in scores]


if __name__ == "__main__":
    split, workers = sys.argv[1], int((sys.argv[2:] or [1])[0])
    os.environ["OMP_NUM_THREADS"] = "1"
    jobs = [
        (split, triple, seed, share) for share in SHARES for triple in TRIPLES for seed in SEEDS
    ]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(errors, jobs))
    figures = {}
    for share in SHARES:
        own = [result for job, result in zip(jobs, results, strict=True) if job[3] == share]
        strict, loose = zip(*own, strict=True)
        figures[share] = {
            "iou_0.5": statistics.mean(strict),
            "iou_0.1": statistics.mean(loose),
            "runs": own,
        }
    report(f"virtual-flaws-{split}", figures)
