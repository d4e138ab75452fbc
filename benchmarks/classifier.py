"""Make a classifier from `pipe/train`, and report on tiles cut from `pipe/test`.

python benchmarks/classifier.py NAME search|train [options of that command]
"""

import sys

from common import PIPE_CLASSES, RUNS, data, report, weldlens

name, command, *options = sys.argv[1:]
model, test = RUNS / name, data("pipe") / "test"
options += [word for kind in PIPE_CLASSES for word in ("--class", kind)]
made = weldlens(
    command, data("pipe") / "train", "--out", model, "--modality", "rt", "--overwrite", *options
)
scores = weldlens("evaluate", test, "--model", model, "--out", model / "test")
maps = weldlens("explain", test, "--model", model, "--out", model / "maps")
report(
    name,
    {key: scores[key] for key in ("macro_f1", "accuracy", "calibration_error", "confusion")}
    | {key: made[key] for key in ("minutes", "steps", "device")}
    | {
        "setting": made["training"]["settings"],
        "trials": len(made.get("trials", [])),
        "validation_macro_f1": made["validation"]["macro_f1"],
        "pore_maps": maps["localisation"]["per_class"]["air-hole"],
    },
)
