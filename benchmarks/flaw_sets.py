"""The virtual-flaw paper's study: the window classifier, taught some sizes or types of flaw."""

from common import RUNS, report

import weldlens

SETS = ["all", "size=..1", "size=1..", "size=3..", "class=notch", "class=crack", "flaws=1"]

folder = RUNS / "flaw-sets"
if not (folder / "data").exists():
    weldlens.simulate(modality="pulse-echo", out=folder / "data", count=500)
options = {"arch": "window", "gate": (200, 424), "steps": 500, "refit": False}
result = weldlens.compare(folder / "data", out=folder, folds=2, flaw_set=SETS, **options)
keys = ("a90", "a90_95", "f1_mean", "stray_calls")
report("flaw-sets", {row["name"]: {key: row[key] for key in keys} for row in result["table"]})
print(result["model"])
