"""Time per TOFD scan, file to indications: the paper's recipe, the default one, and the student.

python benchmarks/sam_speed.py PAPER_MODEL SAM_MODEL STUDENT_MODEL
"""

import statistics
import sys
import time

from common import data, examined, report

from weldlens.core.technique import TOFD
from weldlens.formats.scans import open_acquisition
from weldlens.inspection.examination import load_detector
from weldlens.inspection.settings import Settings

scans = sorted((data("tofd") / "test/images").iterdir())
seconds = {}
for name, model, count in zip(("paper", "sam", "student"), sys.argv[1:], (2, 60, 186), strict=True):
    detector, times = load_detector(model)[0], []
    for path in scans[:: len(scans) // count][:count]:
        started = time.perf_counter()
        for scan in open_acquisition(path).scans():
            examined(Settings(TOFD).apply(scan, path), detector)
        times.append(time.perf_counter() - started)
    # Of the paper's two scans the quicker, which leaves out its warm-up.
    seconds[name] = min(times) if name == "paper" else statistics.median(times)
report(
    "sam-speed",
    {
        name: {"ms": 1000 * took, "times_faster": seconds["paper"] / took}
        for name, took in seconds.items()
    },
)
