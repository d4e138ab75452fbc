"""Training on a reviewed workspace, against training on the labels that stood in for its inspector.

python benchmarks/learning.py [options of `weldlens train`]

The stand-in confirms a call of the shipped model whose box overlaps a label by half, under
that label's class, rejects the other calls, draws the other labels, and signs.
"""

import shutil
import sys

from common import RUNS, data, headline, report, weldlens

from weldlens.core.serialising import to_plain
from weldlens.formats.dataset import read_dataset
from weldlens.qualification.matching import box_iou
from weldlens.review import forms, review
from weldlens.review.views import open_shot, weld_view
from weldlens.workspace.rows import Account
from weldlens.workspace.store import Workspace

root, account = (
    RUNS / "reviewed",
    Account(id="stand-in", name="The public labels", role="inspector", level="", active=True),
)
resize = "--outlines" not in sys.argv
if not (root / "head.txt").exists() or "--again" in sys.argv:
    shutil.rmtree(root, ignore_errors=True)
    added = {
        scan["file"]: scan
        for scan in weldlens("add", root, data("pipe") / "train", "--modality", "rt")["scans"]
    }
    with Workspace(root) as store:
        versions = {
            weld: weld_view(store, account, weld).weld.version
            for weld in {scan["weld"] for scan in added.values()}
        }
        for sample in read_dataset(data("pipe") / "train").samples:
            weld, shot = (added[str(sample.path)][key] for key in ("weld", "shot"))
            missed, edits = list(sample.labels), []
            for mark in open_shot(store, account, shot).marks:
                overlaps = box_iou([mark.found.box], [label.box for label in missed])[0]
                hit = missed.pop(overlaps.argmax()) if overlaps.max(initial=0) >= 0.5 else None
                edits.append(
                    to_plain(mark.edit)
                    | (
                        {"state": "confirmed", "name": hit.name, "box": hit.box if resize else None}
                        if hit
                        else {"state": "rejected"}
                    )
                )
            for edit in edits + [
                {"state": "confirmed", "name": label.name, "box": label.box} for label in missed
            ]:
                versions[weld] = review.save_mark(
                    store, account, shot, forms.MarkEdit(**edit, version=versions[weld])
                ).weld.version
        for weld, version in versions.items():
            seen = [scan["shot"] for scan in added.values() if scan["weld"] == weld]
            review.sign(
                store,
                account,
                weld,
                forms.Signing(version=version, disposition="reject", seen=seen, password=""),
            )

for name, source in {"workspace": root, "labels": data("pipe") / "train"}.items():
    model = RUNS / f"learning-{name}"
    weldlens(
        "train",
        source,
        "--out",
        model,
        "--modality",
        "rt",
        "--overwrite",
        *(argument for argument in sys.argv[1:] if argument not in ("--again", "--outlines")),
    )
    report(
        f"learning-{name}",
        headline(
            weldlens("evaluate", data("pipe") / "test", "--model", model, "--out", model / "test")
        ),
    )
