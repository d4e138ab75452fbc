"""How soon the linked views follow the cursor on a 1 GB sectorial scan, in Chromium.

python benchmarks/views.py

Each time runs from the browser's receiving the click or the key to its having painted every view.
`processor` is the mean processor time of a move, in the server and all of the browser together.
"""

import os
import random
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
from common import WELDLENS, measured, report
from playwright.sync_api import sync_playwright
from station import Server, settle, sign_in

from weldlens.formats.writers import write_nde
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_sectorial

GOAL_MS = 100
FILE_BYTES = 1_000_000_000
MOVES = 30
TIME_EACH_MOVE = """() => {
  for (const name of ["pointerdown", "keydown"]) {
    addEventListener(name, (event) => {
      window.followed = (async () => {
        // The page's own handlers come first, so this runs after each painting.
        await new Promise((resolve) => setTimeout(resolve));
        do {
          await new Promise(requestAnimationFrame);
        } while (document.querySelector("canvas[data-whole=false]"));
        return performance.now() - event.timeStamp;
      })();
    });
  }
}"""


def write_long_fan(path):
    """31 beams, with a flaw in each 200 mm. The chunks span the beams, as Evident's do."""
    setup = PulseEchoSetup(index_offset_mm=-40, length_mm=200, frequency_mhz=10, noise_percent=1)
    rng, flaws = np.random.default_rng(0), [PlanarFlaw(70, 25, 3)]
    write_nde(simulate_sectorial(rng, flaws, setup, range(40, 71))[0], path)
    with h5py.File(path, "r+") as file:
        name = "/Public/Groups/0/Datasets/0-AScanAmplitude"
        part = file[name][()]
        del file[name]
        repeats = -(FILE_BYTES // -part.nbytes)
        shape = (repeats * len(part), *part.shape[1:])
        whole = file.create_dataset(name, shape, part.dtype, chunks=(4, *part.shape[1:]))
        for number in range(repeats):
            whole[number * len(part) : (number + 1) * len(part)] = part
    return shape


def forget_pages(folder):
    """Have the system read these files from the disk again."""
    os.sync()
    for path in folder.rglob("*.bin"):
        with path.open("rb") as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def processor_ms():
    """All that the server and the browser have used so far. Other work on the machine adds nothing."""
    parents, used = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, facts = path.read_text().rpartition(") ")
            process, fields = int(path.parent.name), facts.split()
            parents[process] = int(fields[1])
            if "chrom" in name or "python" in name:
                used[process] = int(fields[11]) + int(fields[12])

    def is_ours(process):
        return process in parents and (parents[process] == os.getpid() or is_ours(parents[process]))

    ticks = sum(own for process, own in used.items() if is_ours(process))
    return 1000 * ticks / os.sysconf("SC_CLK_TCK")


def times_ms(page, move, count=MOVES):
    times, before = [], processor_ms()
    for _ in range(count):
        move()
        times.append(page.evaluate("window.followed"))
    return {
        "median": round(np.median(times)),
        "p95": round(np.percentile(times, 95)),
        "processor": round((processor_ms() - before) / count),
    }


def moves_of(page, rng):
    def clicking(view):
        box = page.get_by_label(view, exact=True).bounding_box()
        return lambda: page.mouse.click(
            box["x"] + rng.uniform(0.2, 0.95) * box["width"],
            box["y"] + rng.uniform(0.2, 0.9) * box["height"],
        )

    clicks = {f"click in the {view}-scan": clicking(f"{view}-scan") for view in "BSCA"}
    return clicks | {
        "next position": lambda: page.keyboard.press("ArrowRight"),
        "next or previous beam": lambda: page.keyboard.press(rng.choice("[]")),
    }


def peak_memory_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) / 1024)


with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
    folder = Path(name)
    figures = {"goal_ms": GOAL_MS, "load_before": os.getloadavg()[0]}
    figures["shape"] = write_long_fan(folder / "fan.nde")
    figures["file_mb"] = round((folder / "fan.nde").stat().st_size / 1e6)
    figures["add"] = measured([*WELDLENS, "add", folder / "ws", folder / "fan.nde"])
    kept = (path.stat().st_size for path in (folder / "ws/cache").rglob("*.bin"))
    figures["kept_mb"] = round(sum(kept) / 1e6)
    with Server(folder / "ws") as server:
        client = server.admin()
        (weld,) = client.read("queue")["welds"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--disable-background-networking"],
        )
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        sign_in(page, client)
        started = time.perf_counter()
        page.goto(f"{server.address}/#/weld/{weld['id']}")
        settle(page)
        figures["first_view_ms"] = round(1000 * (time.perf_counter() - started))
        page.evaluate(TIME_EACH_MOVE)
        moves = moves_of(page, random.Random(0))
        figures["cursor_ms"] = {name: times_ms(page, move) for name, move in moves.items()}
        figures["other_gate_ms"] = times_ms(page, lambda: page.keyboard.press("g"), count=6)
        forget_pages(folder / "ws/cache")
        figures["cursor_from_disk_ms"] = {
            name: times_ms(page, move, count=10) for name, move in list(moves.items())[:3]
        }
        figures["server_mb"] = peak_memory_mb(server.process)
        browser.close()
    report("views", figures | {"load_after": os.getloadavg()[0]})
