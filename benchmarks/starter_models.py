"""Train a starter model for ultrasound on varied simulation alone.

python benchmarks/starter_models.py tofd|pulse-echo [WORKERS]

It goes to benchmarks/runs/starter-MODALITY, for `no_model.py train` to compare with the
threshold detector.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import RUNS, report

import weldlens

SCANS_AND_STEPS = {"tofd": (2400, 6000), "pulse-echo": (1200, 4000)}
PARTS = 12


def simulate(modality, folder, part):
    count = SCANS_AND_STEPS[modality][0] // PARTS
    weldlens.simulate(
        modality=modality, out=folder / str(part), count=count, varied=True, seed=9000 + part
    )


if __name__ == "__main__":
    modality, workers = sys.argv[1], int((sys.argv[2:] or [1])[0])
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(simulate, [modality] * PARTS, [Path(name)] * PARTS, range(PARTS)))
        options = {
            "steps": SCANS_AND_STEPS[modality][1],
            "refit": False,
            "simulated": 0,
            "virtual": 0,
            "overwrite": True,
        }
        result = weldlens.train(name, out=RUNS / f"starter-{modality}", **options)
    report(
        f"starter-{modality}",
        {key: result[key] for key in ("validation", "threshold", "minutes", "device")},
    )
