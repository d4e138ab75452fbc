"""The handbook's examples, the coverage of the bounds in simulated studies, and time per fit."""

import math
import time

import numpy as np
from common import data, report
from scipy import special

import weldlens
from weldlens.core.serialising import to_plain
from weldlens.qualification.pod.hitmiss import hit_miss
from weldlens.qualification.pod.response import signal_response

STUDIES = 2000
CENSORED = {"size": "size", "threshold": 200, "floor": 50, "ceiling": 1375}
REPEATS = CENSORED | {"response": [f"Test {letter}" for letter in "ABCD"]}
LENGTH = {"size": "length.inch", "hit": "hit.miss"}
EXAMPLES = {
    "1": (CENSORED | {"response": "Test B"}, (8.8, 12.69, 13.68)),
    "2": (REPEATS, (9.112, 12.69, 13.6)),
    "2, ceiling 1300": (REPEATS | {"ceiling": 1300}, (9.112, 12.69, 13.6)),
    "3": (LENGTH | {"scale": "linear"}, (0.1156, 0.1709, 0.1974)),
    "3, log": (LENGTH, (None, None, 0.2106)),
    "5": ({"size": "CRACK LGTH", "hit": "VERIFIED"}, (0.06016, 0.1888, 0.2621)),
    "6": ({"size": "size.mils", "hit": "hit.miss"}, (13.95, 60.3, 132.4)),
}


def worst_error_percent(name, options, expected):
    result = weldlens.pod(next(data("pod").glob(f"EXAMPLE {name[0]}*")), **options)
    pairs = zip(("a50", "a90", "a90_95"), expected, strict=True)
    return round(max(100 * abs(result[key] / value - 1) for key, value in pairs if value), 3)


def hit_miss_study(rng, sizes):
    hits = np.log(sizes) + rng.logistic(0, 0.3, len(sizes)) > 0
    return to_plain(hit_miss(sizes, hits).summary()), math.exp(0.3 * special.logit(0.9))


def response_study(rng, sizes):
    responses = np.log(sizes) + rng.normal(0, 0.5, len(sizes))
    study = signal_response(sizes, responses, 0, floor=-0.8, ceiling=1.8)
    return to_plain(study.summary()), math.exp(0.5 * special.ndtri(0.9))


def coverage(study, count, keys):
    """Among the studies that gave a bound at all."""
    rng, started = np.random.default_rng(count), time.perf_counter()
    results = [study(rng, np.exp(rng.uniform(-1.5, 2, count))) for _ in range(STUDIES)]
    figures = {"ms": round(1000 * (time.perf_counter() - started) / STUDIES, 1)}
    for key in keys:
        covers = [result[key] >= truth for result, truth in results if result[key] is not None]
        figures[key] = {
            "covers": round(float(np.mean(covers)), 4),
            "withheld": STUDIES - len(covers),
        }
    return figures


report("pod-examples", {name: worst_error_percent(name, *case) for name, case in EXAMPLES.items()})
for count in (40, 60, 200):
    figures = {
        "hit_miss": coverage(hit_miss_study, count, ["a90_95"]),
        "response": coverage(response_study, count, ["a90_95", "a90_95_small_sample"]),
    }
    report(f"pod-coverage-{count}", figures)
