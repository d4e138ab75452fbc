"""How often "within limits" is proposed where it should be, and where it should not.

python benchmarks/evidence.py [COUNT [SEED]]

The scans and their faults are those of the tests, from a seed of your choice.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
from common import report
from faults import SOUND, SPOILT, judged

from weldlens.synth.random_scans import random_scan

count = int(sys.argv[1]) if len(sys.argv) > 1 else 40
seed = int(sys.argv[2]) if len(sys.argv) > 2 else 200


def proposals(make, times):
    return [judged(make(np.random.default_rng([seed, number]))).proposal for number in range(times)]


def passes(own):
    return [number for number, one in enumerate(own) if one.disposition == "within limits"]


for modality, sound in SOUND.items():

    def simulated(rng, varied=False, modality=modality):
        scan = random_scan(modality, rng, flawed=False, varied=varied)[0]
        return replace(scan, thickness_mm=scan.thickness_mm or 12)

    figures = {}
    makers = {"tests": sound, "simulate": simulated, "varied": lambda rng: simulated(rng, True)}
    for name, make in makers.items():
        own = proposals(make, count)
        refusals = Counter(one.reason[:24] for one in own if one.disposition != "within limits")
        figures[f"sound, {name}"] = f"{len(passes(own))}/{count}", refusals.most_common(4)
    each = count // 2
    wrong = {name: passes(proposals(make, each)) for name, make in SPOILT[modality].items()}
    figures["spoilt"] = each * len(wrong)
    figures["spoilt and passed"] = {name: numbers for name, numbers in wrong.items() if numbers}
    report(f"evidence-{modality}", figures)
