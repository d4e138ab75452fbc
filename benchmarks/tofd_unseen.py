"""Leave one flaw out: train on seven flaws of `tofd/train`, and score the eighth at IoU 0.5.

python benchmarks/tofd_unseen.py [options of `weldlens train`]
"""

import csv
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import data, report, weldlens

source = data("tofd") / "train"
with (source / "groups.csv").open() as table:
    rows = list(csv.DictReader(table))


def copy_set(folder, own_rows):
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
        for row in own_rows:
            shutil.copy(source / part / Path(row["file"]).name, folder / part)
    shutil.copy(source / "classes.txt", folder)
    lines = [f"{row['file']},{row['group']}" for row in own_rows]
    (folder / "groups.csv").write_text("\n".join(["file,group", *lines]))
    return folder


scores = {}
for flaw in sorted({row["group"] for row in rows}):
    with TemporaryDirectory() as name:
        work = Path(name)
        others = copy_set(work / "train", [row for row in rows if row["group"] != flaw])
        unseen = copy_set(work / "test", [row for row in rows if row["group"] == flaw])
        weldlens("train", others, "--modality", "tofd", "--out", work / "model", *sys.argv[1:])
        scores[flaw] = (
            weldlens("evaluate", unseen, "--model", work / "model", "--out", work)["f1"] or 0
        )
    print(flaw, scores[flaw], flush=True)
report("tofd-unseen", scores | {"mean": round(float(np.mean(list(scores.values()))), 3)})
