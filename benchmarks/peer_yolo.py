"""YOLOv8n, run by the Python of an environment of its own: ultralytics is AGPL.

peer_yolo.py time FOLDER FILM FRAME...   answers each line on stdin ("frames", "film") with seconds
peer_yolo.py export FOLDER ROWS COLUMNS  writes its ONNX graph for pictures of that size
peer_yolo.py train FOLDER MINUTES        trains on FOLDER/data.yaml, prints boxes for FOLDER/test
"""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "ORT_DISABLE_TELEMETRY": "1"}
answers, sys.stdout = sys.stdout, sys.stderr

import cv2  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from ultralytics import YOLO  # noqa: E402

TILE, OVERLAP = (1088, 1280), 128


def exported(size):
    """A static shape, which is ONNX Runtime's fastest."""
    name = f"yolo-{size[0]}x{size[1]}.onnx"
    if not Path(name).exists():
        Path(YOLO("yolov8n.yaml").export(format="onnx", imgsz=size, simplify=False)).rename(name)
    return YOLO(name, task="detect")


def serve(film, frames):
    sizes = [tuple(-(side // -32) * 32 for side in cv2.imread(path).shape[:2]) for path in frames]
    models = {size: exported(size) for size in {*sizes, TILE}}

    def run_frames():
        for path, size in zip(frames, sizes, strict=True):
            models[size].predict(path, imgsz=size, verbose=False)

    def run_film():
        grey = cv2.convertScaleAbs(cv2.imread(film, cv2.IMREAD_UNCHANGED), alpha=1 / 257)
        for y in range(0, len(grey) - OVERLAP, TILE[0] - OVERLAP):
            for x in range(0, grey.shape[1] - OVERLAP, TILE[1] - OVERLAP):
                tile = cv2.cvtColor(grey[y : y + TILE[0], x : x + TILE[1]], cv2.COLOR_GRAY2BGR)
                models[TILE].predict(tile, imgsz=TILE, verbose=False)

    for line in sys.stdin:
        started = time.perf_counter()
        {"frames": run_frames, "film": run_film}[line.strip()]()
        print(time.perf_counter() - started, file=answers, flush=True)


def train(minutes):
    torch.set_num_threads(os.cpu_count())
    model = YOLO("yolov8n.yaml")
    settings = {"imgsz": 192, "batch": 16, "workers": 0, "plots": False, "device": "cpu"}
    # Its defaults spend a run this short on warming up, and step once in four batches.
    settings |= {"nbs": 16, "warmup_epochs": 0, "mosaic": 0, "optimizer": "AdamW", "lr0": 2e-3}
    model.train(data="data.yaml", time=minutes / 60, amp=False, project=str(Path.cwd()), **settings)
    found = {}
    for path in sorted(Path("val/images").iterdir()) + sorted(Path("test").iterdir()):
        boxes = model.predict(path, imgsz=192, conf=0.001, agnostic_nms=True, verbose=False)[
            0
        ].boxes
        found[path.name] = np.c_[boxes.xyxy, boxes.conf].tolist()
    print(json.dumps(found), file=answers)


task, folder, *rest = sys.argv[1:]
with contextlib.chdir(folder):
    if task == "time":
        serve(rest[0], rest[1:])
    elif task == "export":
        exported(tuple(map(int, rest)))
    else:
        train(float(rest[0]))
