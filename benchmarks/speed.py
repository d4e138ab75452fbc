"""File to indications, beside YOLOv8n on ONNX Runtime, in turns within one run.

python benchmarks/speed.py PEER_PYTHON [MODEL]
"""

import shutil
import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import tifffile
from common import RUNS, data, examined, measured, report

from weldlens.core.technique import RADIOGRAPHY
from weldlens.formats.scans import open_acquisition
from weldlens.inspection.examination import load_detector
from weldlens.inspection.settings import Settings
from weldlens.synth.radiograph import simulate_radiograph

ROUNDS = 5

peer_python, model = sys.argv[1], (sys.argv[2:] or [RUNS / "pipe-compact"])[0]
work = RUNS / "speed"
work.mkdir(parents=True, exist_ok=True)
film = work / "film.tif"
if not film.exists():
    flaws = ["pore"] * 30 + ["crack", "slag", "lack-of-fusion"] * 3
    tifffile.imwrite(
        film, simulate_radiograph(np.random.default_rng(0), flaws, shape=(3000, 8000))[0].data
    )
frames = sorted((data("pipe") / "test/images").resolve().iterdir())[::15]
detector, _ = load_detector(model)


def ours(paths) -> float:
    """All that `inspect` does but write its results: hash, decode, detect, measure, outline."""
    started = time.perf_counter()
    for path in paths:
        for scan in open_acquisition(path).scans():
            examined(Settings(RADIOGRAPHY).apply(scan, path), detector)
    return time.perf_counter() - started


def command(*arguments) -> list:
    return [Path(sys.executable).with_name("weldlens"), *arguments]


def cold(*arguments) -> float:
    times = []
    for _ in range(ROUNDS):
        shutil.rmtree(work / "out", ignore_errors=True)  # Or the result would be reused.
        started = time.perf_counter()
        subprocess.run(command(*arguments), capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return round(statistics.median(times), 3)


import onnxruntime  # noqa: E402 (after weldlens has turned its telemetry off)

figures = {}
peer_command = [peer_python, Path(__file__).with_name("peer_yolo.py"), "time", work, film, *frames]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
with subprocess.Popen(peer_command, text=True, **pipes) as peer:
    for name, paths in (("frames", frames), ("film", [film])):
        pairs = []
        for _ in range(ROUNDS + 1):
            print(name, file=peer.stdin, flush=True)
            theirs = float(peer.stdout.readline())
            time.sleep(0.3)  # Its threads spin for a while after the last call.
            pairs.append((ours(paths), theirs))
        own_ms, peer_ms = np.median(pairs[1:], axis=0) * 1000 / len(paths)
        figures[name] = {
            "ms": round(own_ms, 1),
            "yolo_ms": round(peer_ms, 1),
            "ratio": round(peer_ms / own_ms, 2),
        }

# The peer's floor: its bare network on one frame, with no reading, scaling or box filtering.
graph = str(work / "yolo-832x1184.onnx")
session, blank = onnxruntime.InferenceSession(graph), np.zeros((1, 3, 832, 1184), np.float32)
runs = timeit.repeat(lambda: session.run(None, {"images": blank}), number=1, repeat=20)
figures["yolo_bare_network_ms"] = round(1000 * statistics.median(runs), 1)

out = ("--out", work / "out")
with_film = command("inspect", film, "--model", model, *out)
shutil.rmtree(work / "out", ignore_errors=True)
figures["film_peak_mb"] = measured(with_film)["mb"]
figures["cold_s"] = {
    "help": cold("--help"),
    "tofd_nde": cold("inspect", data("nde") / "Weld_Plate_ToFD_Parallel-4.2.nde", *out),
    "frame": cold("inspect", frames[0], "--modality", "rt", *out),
    "frame_with_model": cold("inspect", frames[0], "--model", model, *out),
    "film_with_model": cold("inspect", film, "--model", model, *out),
}
report("speed", figures)
