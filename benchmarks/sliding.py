"""The window classifier along 2 m of weld: sliding, against window by window in batches."""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from common import report

import weldlens
from weldlens.detect.bundle import load_model, load_network
from weldlens.detect.window import COLUMNS, ROWS, pooled
from weldlens.learn import training
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo


class OneWindow(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, scan):
        flaw, classes, _ = self.network.run(scan, sliding=False)
        return flaw.sigmoid(), classes


def quickest(job):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return min(times), result


with tempfile.TemporaryDirectory() as name:
    folder, export = Path(name), training.publish

    def export_both(network, *arguments):
        card = export(network, *arguments)
        for size in (1, 16):
            example = (torch.zeros(size, 1, ROWS, COLUMNS),)
            torch.onnx.export(
                OneWindow(network.network).eval(),
                example,
                folder / f"{size}.onnx",
                input_names=["scan"],
                external_data=False,
                verbose=False,
            )
        return card

    training.publish = export_both
    weldlens.simulate(modality="pulse-echo", out=folder / "data", count=80)
    weldlens.train(
        folder / "data",
        out=folder / "model",
        arch="window",
        gate=(200, 424),
        steps=200,
        refit=False,
    )
    model = load_model(folder / "model")
    flaws = [
        PlanarFlaw(100 + 190 * index, 10 + 8 * index, 0.5 + 0.3 * index, offset_mm=-2)
        for index in range(10)
    ]
    scan, _ = simulate_pulse_echo(np.random.default_rng(0), flaws, PulseEchoSetup(length_mm=2000))

    def one_by_one(size):
        session = load_network(folder / f"{size}.onnx")._session

        def job():
            view = np.lib.stride_tricks.sliding_window_view(
                pooled(scan, model.card.gate), COLUMNS, 1
            )
            windows = view.transpose(1, 0, 2)[:, None]
            batches = (np.ascontiguousarray(windows[x : x + size]) for x in range(0, 2000, size))
            return np.concatenate(
                [session.run(None, {"scan": batch})[0].ravel() for batch in batches]
            )

        return quickest(job)

    sliding_s, line = quickest(lambda: model.line(scan)[0])
    windows_s, scores = min((one_by_one(size) for size in (1, 16)), key=lambda pair: pair[0])
    report(
        "sliding",
        {
            "sliding_ms": round(1000 * sliding_s, 1),
            "windows_ms": round(1000 * windows_s, 1),
            "ratio": round(windows_s / sliding_s, 1),
            "largest_difference": float(np.abs(line - scores).max()),
            "same_calls": bool(((line >= 0.5) == (scores >= 0.5)).all()),
            "windows_called": int((line >= 0.5).sum()),
        },
    )
