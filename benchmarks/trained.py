"""Train on a public set's `train` and report on its `test`, at IoU 0.5.

python benchmarks/trained.py NAME tofd|pipe [options of `weldlens train`]
"""

import sys

from common import MODALITY, RUNS, data, headline, report, weldlens

name, dataset, *options = sys.argv[1:]
model = RUNS / name
options += ["--modality", MODALITY[dataset], "--overwrite"]
trained = weldlens("train", data(dataset) / "train", "--out", model, *options)
scores = weldlens("evaluate", data(dataset) / "test", "--model", model, "--out", model / "test")
facts = {key: trained[key] for key in ("minutes", "steps", "device")}
report(name, headline(scores) | facts | {"validation_f1": (trained["validation"] or {}).get("f1")})
