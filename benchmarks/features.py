"""Every command through Python, the command line and the web app, on a small input and on ten times that.

Python is timed warm, inside a process of its own; the command line from a cold start. Memory is the
peak of the largest process. Training commands get a fixed number of steps or trials.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import RUNS, WELDLENS, measured, report
from station import Server, until

import weldlens

SMALL, MODEL = 12, RUNS / "tofd-compact"
IN_PYTHON = """
import json, resource, sys, time, weldlens
name, given, options = json.loads(sys.argv[1])
function = getattr(weldlens, name)
started = time.perf_counter()
function(*given, **options)
print(time.perf_counter() - started, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def commands(scans, table, count, own):
    """Each command's arguments and options. `own` names a path of this interface's own."""
    return {
        "simulate": ([], {"modality": "tofd", "count": count, "out": own("simulated")}),
        "inspect": ([scans], {"model": MODEL, "report": True, "out": own("inspected")}),
        "evaluate": ([scans], {"model": MODEL, "out": own("evaluated")}),
        "explain": ([scans], {"model": MODEL, "out": own("explained")}),
        "implant": ([scans], {"count": count, "out": own("implanted")}),
        "qualify": ([scans], {"model": MODEL, "out": own("qualified")}),
        "pod": ([table], {"size": "size", "hit": "hit", "out": own("pod")}),
        "export": ([scans], {"out": own("exported")}),
        "add": ([own("ws"), scans], {"model": MODEL}),
        "verify": ([own("ws")], {}),
        "report": ([own("ws")], {"out": own("reported")}),
        "train": ([scans], {"steps": 10, "out": own("trained")}),
        "compare": ([scans], {"steps": 4, "folds": 2, "out": own("compared")}),
        "search": (
            [scans],
            {"trials": 1, "minutes": 0.5, "arch": "resnet18", "out": own("searched")},
        ),
    }


def in_python(name, given, options):
    seconds, kilobytes = subprocess.check_output(
        [sys.executable, "-c", IN_PYTHON, json.dumps([name, given, options], default=str)]
    ).split()
    return {"s": round(float(seconds), 2), "mb": round(int(kilobytes) / 1024)}


def on_command_line(name, given, options):
    words = [
        word
        for key, value in options.items()
        for word in ([f"--{key}"] if value is True else [f"--{key}", value])
    ]
    return measured([*WELDLENS, name, *given, *words], stderr=subprocess.DEVNULL)


def on_the_web(scans, root):
    """What the pages offer. Memory is the server's, after each."""
    first = sorted((scans / "images").iterdir())
    weldlens.add(root, first[0], model=MODEL, job="first")
    with Server(root) as server:
        client, figures = server.admin(), {}
        settings = json.dumps({"model": client.read("models")[0]["id"]})

        def add():
            for path in first:
                client.post(
                    "/api/files",
                    params={"name": path.name, "weld": "{}", "settings": settings},
                    content=path.read_bytes(),
                )
            until(lambda: not client.read("queue")["waiting"])

        def each(job):
            pages = (
                client.read("queue", status="all", job="", page=number)["welds"]
                for number in range(2)
            )
            return [job(weld["id"]) for page in list(pages) for weld in page]

        def explain(weld):
            for mark in client.read(f"shots/{client.read(f'welds/{weld}')['shots'][0]['id']}")[
                "marks"
            ]:
                client.get(
                    f"/api/marks/{mark['edit']['id']}/explanations/gradcam"
                ).raise_for_status()

        jobs = {
            "add": add,
            "explain": lambda: each(explain),
            "review and sign": lambda: each(client.review),
            "report": lambda: each(
                lambda weld: client.get(f"/api/welds/{weld}/report.pdf").raise_for_status()
            ),
            "export": lambda: client.get(
                "/api/labels.zip?format=coco&modality=tofd"
            ).raise_for_status(),
        }
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            figures[name] = {
                "s": round(time.perf_counter() - started, 2),
                "mb": round(psutil.Process(server.process.pid).memory_info().rss / 2**20),
            }
        return figures


wanted = sys.argv[1:]
for count in (SMALL, 10 * SMALL):
    with tempfile.TemporaryDirectory() as temporary:
        folder, figures = Path(temporary), {}
        weldlens.simulate(modality="tofd", count=count, out=folder / "scans", seed=7)
        (folder / "hits.csv").write_text(
            "size,hit\n"
            + "".join(
                f"{1 + trial % 9},{int(trial % 9 > trial % 7)}\n" for trial in range(5 * count)
            )
        )
        for title, run in {"python": in_python, "cli": on_command_line}.items():
            for name, arguments in commands(
                folder / "scans",
                folder / "hits.csv",
                count,
                lambda entry, at=folder / title: at / entry,
            ).items():
                if name in wanted or not wanted:
                    figures.setdefault(name, {})[title] = run(name, *arguments)
        for name, taken in (
            on_the_web(folder / "scans", folder / "web") if "web" in wanted or not wanted else {}
        ).items():
            figures.setdefault(name, {})["web"] = taken
        report(f"features-{count}", figures)
