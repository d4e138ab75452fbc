"""What works with no training: F1 at IoU 0.1, and calls on scans that hold no flaw.

python benchmarks/no_model.py train|test
"""

import sys
from dataclasses import replace

import numpy as np
from common import MODALITY, data, examined, headline, report

import weldlens
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_sample
from weldlens.inspection.examination import load_detector
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.virtual import canvas_of

FILMS = 40


def called(scans, detector) -> str:
    flags = [bool(examined(scan, detector)["indications"]) for scan in scans]
    return f"{sum(flags)}/{len(flags)}"


def cleaned(folder, modality):
    for sample in read_dataset(folder).samples:
        scan = replace(read_sample(sample), modality=modality)
        yield canvas_of(scan, sample).cleaned(np.random.default_rng(0)).scan


def sound_films():
    for seed in range(FILMS):
        rng = np.random.default_rng([2024, seed])
        shape = int(rng.integers(1100, 2400)), int(rng.integers(3000, 5000))
        yield simulate_radiograph(rng, [], shape=shape)[0]


(split,) = sys.argv[1:]
for name, modality in MODALITY.items():
    folder = data(name) / split
    figures = headline(weldlens.evaluate(folder, modality=modality, iou=0.1))
    detector = load_detector(None)[0]
    figures["called_with_flaws_removed"] = called(cleaned(folder, modality), detector)
    if modality == "rt":
        figures["sound_films_called"] = called(sound_films(), detector)
    report(f"no-model-{name}-{split}", figures)
