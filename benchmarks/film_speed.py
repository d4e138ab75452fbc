"""A real film, from its file to its result and overlay, beside two floors, in turns within one run.

python benchmarks/film_speed.py PEER_PYTHON FILMS

The floors are hashing and decoding the file, and YOLOv8n's bare ONNX network on the whole film.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import RUNS, report

import weldlens
from weldlens.formats.scans import open_acquisition

ROUNDS = 3
peer_python, films = sys.argv[1], sorted(Path(sys.argv[2], "whole").iterdir())
work = RUNS / "film-speed"
work.mkdir(parents=True, exist_ok=True)
YOLO_SHAPE = (1312, 4992)
"""The usual film, padded to a multiple of 32. Its time is scaled to each film's own area."""
subprocess.run(
    [peer_python, Path(__file__).with_name("peer_yolo.py"), "export", work, *map(str, YOLO_SHAPE)],
    check=True,
)


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def inspect(path):
    weldlens.inspect(path, modality="rt", pixel_size=0.0403, out=work / "out")


def decode(path):
    return next(open_acquisition(path).scans())


inspect(films[0])
import onnxruntime  # noqa: E402 (after weldlens has turned its telemetry off)

options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.force_spinning_stop", "1")
yolo = onnxruntime.InferenceSession(work / "yolo-{}x{}.onnx".format(*YOLO_SHAPE), options)
blank = {"images": np.zeros((1, 3, *YOLO_SHAPE), np.float32)}
area = np.mean([decode(path).data.size for path in films]) / np.prod(YOLO_SHAPE)
times = {"weldlens": [], "decoding": [], "yolo": []}
for _ in range(ROUNDS):
    shutil.rmtree(work / "out")  # Or the results would be reused.
    times["weldlens"].append(np.mean([seconds(inspect, path) for path in films]))
    times["decoding"].append(np.mean([seconds(decode, path) for path in films]))
    times["yolo"].append(area * min(seconds(yolo.run, None, blank) for _ in range(2)))
ours, decoding, peer = (1000 * statistics.median(own) for own in times.values())
report(
    "film-speed",
    {
        "ms": round(ours),
        "decoding_ms": round(decoding),
        "yolo_ms": round(peer),
        "faster_than_yolo": round(peer / ours, 1),
        "times_decoding": round(ours / decoding, 1),
    },
)
