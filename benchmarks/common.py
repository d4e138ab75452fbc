"""What the benchmark scripts share."""

import json
import os
import subprocess
import sys
from pathlib import Path

WELDLENS = [sys.executable, "-m", "weldlens"]
RUNS = Path(__file__).resolve().parent / "runs"
sys.path.insert(0, str(RUNS.parents[1] / "tests"))  # For their server and their mutations.
MODALITY = {"tofd": "tofd", "pipe": "rt"}
PIPE_CLASSES = ("air-hole", "broken-arc", "unfused")


def data(name: str) -> Path:
    if "WELDLENS_DATA" not in os.environ:
        sys.exit("Set WELDLENS_DATA to the folder of public data (see docs/benchmarks.md).")
    return Path(os.environ["WELDLENS_DATA"]) / name


def weldlens(*arguments: object) -> dict:
    """Run a command as a user would, in a process of its own."""
    command = [*WELDLENS, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def measured(command: list, **options) -> dict:
    """The time that a command takes, and the peak memory of its largest process."""
    # Started from a small process, since a child's peak begins at its parent's size.
    script = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, kilobytes = map(
        float,
        subprocess.check_output(
            [sys.executable, "-c", script, *map(str, command)], **options
        ).split(),
    )
    return {"s": round(seconds, 2), "mb": round(kilobytes / 1024)}


def examined(scan, detector=None):
    """The tests' own way to inspect a scan in memory. It is imported late, since it is heavy."""
    from helpers import examined

    return examined(scan, detector)


def long_film(rows: int, columns: int):
    """A simulated 16-bit film: one stretch with flaws, mirrored to and fro."""
    import numpy as np

    from weldlens.synth.radiograph import simulate_radiograph

    flaws = ["pore"] * 8 + ["crack", "slag"]
    part = simulate_radiograph(
        np.random.default_rng(0), flaws, shape=(rows, 2500), lettering=False
    )[0]
    return np.pad(part.data, ((0, 0), (0, columns - 2500)), "symmetric")


def show_progress(stage, done, total):
    print(f"\r{stage}: {done / total:.0%}", end="", file=sys.stderr)


def report(name: str, figures: object) -> None:
    RUNS.mkdir(exist_ok=True)
    (RUNS / f"{name}.json").write_text(json.dumps(figures, indent=1))
    print(name, json.dumps(figures), flush=True)


def headline(scores: dict) -> dict:
    keys = ("tp", "fp", "fn", "f1", "ap", "dice", "false_calls_per_scan", "threshold")
    found = {name: f"{row['found']}/{row['flaws']}" for name, row in scores["per_class"].items()}
    return {key: scores[key] for key in keys} | {"f1_95": scores["intervals"]["f1"], "found": found}
