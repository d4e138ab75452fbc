"""The workstation in Chromium: a very long film, saves, and a very long queue. And a long report."""

import random
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from common import RUNS, long_film, report
from msgspec import structs
from playwright.sync_api import sync_playwright
from station import Server

import weldlens
from weldlens.core.options import InspectionOptions
from weldlens.core.results import InspectResult
from weldlens.core.serialising import from_plain
from weldlens.inspection.examination import Examination
from weldlens.reporting.report.assembly import write_draft
from weldlens.workspace.rows import Shot, Weld
from weldlens.workspace.store import Workspace

SCANS = 50_000


def timed(job):
    started = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - started)


def p95(times):
    return round(float(np.percentile(times, 95)), 1)


def fill(root, added):
    """Copies of one inspected shot, each as a weld of its own, with the queue's fields varied."""
    rng = random.Random(0)
    with Workspace(root) as store, store.change("benchmark", "fill") as change:
        weld, shot = change.get(Weld, added["weld"]), change.get(Shot, added["shot"])
        for number in range(SCANS):
            names = {"job": f"Job {number % 200}", "name": f"W{number}"}
            copy = change.add(structs.replace(weld, id="", severity=rng.uniform(0, 2.5), **names))
            change.add(structs.replace(shot, id="", weld=copy.id))


def shown(page, address, selector):
    """From asking for the page afresh until it has drawn."""
    page.goto("about:blank")
    return round(
        timed(
            lambda: (
                page.goto(address, wait_until="commit"),
                page.wait_for_selector(selector, state="attached"),
            )
        )
    )


with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
    folder, figures, rng = Path(name), {}, random.Random(0)
    tifffile.imwrite(folder / "long.tif", long_film(3000, 30_000))
    options = {"modality": "rt", "pixel_size": 0.04, "thickness": 20, "rules": "illustrative-rt"}
    figures["import_s"] = round(
        timed(lambda: weldlens.add(folder / "ws", folder / "long.tif", **options)) / 1000, 1
    )
    (added,) = weldlens.add(folder / "ws", folder / "long.tif", **options)["scans"]
    fill(folder / "ws", added)
    with Server(folder / "ws") as server:
        client = server.admin()
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        ).new_page(viewport={"width": 1920, "height": 1080})
        page.context.add_cookies(
            [
                {"name": name, "value": value, "url": server.address}
                for name, value in client.cookies.items()
            ]
        )
        figures["queue_page_ms"] = [
            shown(page, f"{server.address}/#/queue", "tr.pick") for _ in range(4)
        ]
        figures["first_view_ms"] = shown(
            page, f"{server.address}/#/weld/{added['weld']}", 'canvas[data-whole="true"]'
        )
        page.close()
        figures["queue_ms"] = p95(
            [
                timed(lambda query=query: client.read("queue", **query))
                for query in [{}, {"text": "w49"}, {"job": "Job 7"}, {"page": 300}] * 5
            ]
        )
        shot, levels = f"shots/{added['shot']}", [rng.randrange(5) for _ in range(300)]
        tiles = [
            f"/api/{shot}/scans/0/tiles/{level}/{rng.randrange(12 >> level or 1)}/{rng.randrange(117 >> level)}"
            for level in levels
        ]
        figures["tile_p95_ms"] = p95(
            [timed(lambda tile=tile: client.get(tile).raise_for_status()) for tile in tiles]
        )
        marks, version, times = client.read(shot)["marks"], client.version(added["weld"]), []
        for number in range(100):
            x = rng.randrange(29_000)
            edit = (
                marks[number % len(marks)]["edit"]
                if number % 3
                else {"name": "slag", "box": [x, 1400, x + 90, 1440]}
            )
            times.append(
                timed(
                    lambda edit=edit, number=number: client.write(
                        f"{shot}/marks", **edit | {"state": "confirmed"}, version=version + number
                    )
                )
            )
        figures |= {"save_p95_ms": p95(times), "marks": len(marks)}

    tifffile.imwrite(folder / "fifty.tif", long_film(1500, 15_000))
    result = weldlens.inspect(folder / "fifty.tif", **options)
    del result["scans"][0]["indications"][50:]
    figures["report_indications"] = len(result["scans"][0]["indications"])
    figures["report_s"] = [
        round(
            timed(
                lambda: write_draft(
                    from_plain(result, InspectResult),
                    Examination.of(InspectionOptions(**options)),
                    RUNS / "fifty",
                )
            )
            / 1000,
            2,
        )
        for _ in range(3)
    ]
    report("workstation", figures)
