"""What the benchmark scripts share."""

import json
import os
import subprocess
import sys
from pathlib import Path

RUNS = Path(__file__).resolve().parent / "runs"
MODALITY = {"tofd": "tofd", "pipe": "rt"}
PIPE_CLASSES = ("air-hole", "broken-arc", "unfused")


def data(name: str) -> Path:
    if "WELDLENS_DATA" not in os.environ:
        sys.exit("Set WELDLENS_DATA to the folder of public data (see docs/benchmarks.md).")
    return Path(os.environ["WELDLENS_DATA"]) / name


def weldlens(*arguments: object) -> dict:
    """Run a command as a user would, in a process of its own."""
    command = [sys.executable, "-m", "weldlens", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def report(name: str, figures: object) -> None:
    RUNS.mkdir(exist_ok=True)
    (RUNS / f"{name}.json").write_text(json.dumps(figures, indent=1))
    print(name, json.dumps(figures), flush=True)


def headline(scores: dict) -> dict:
    keys = ("tp", "fp", "fn", "f1", "ap", "dice", "false_calls_per_scan", "threshold")
    found = {name: f"{row['found']}/{row['flaws']}" for name, row in scores["per_class"].items()}
    return {key: scores[key] for key in keys} | {"f1_95": scores["intervals"]["f1"], "found": found}
