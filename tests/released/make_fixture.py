"""Write what a released weldlens stores, for `test_released.py` to open with today's code.

Run it with that release on the path: PYTHONPATH=RELEASE/src:tests python make_fixture.py
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from helpers import save_picture
from station import Server, postgresql, postgresql_programs

import weldlens
from weldlens.core.version import __version__
from weldlens.synth.radiograph import simulate_radiograph

FIXTURE = Path(__file__).resolve().with_name(f"{__version__}.zip")
FILM = {"modality": "rt", "pixel_size": 0.04, "thickness": 12, "rules": "illustrative-rt"}


def write_inputs():
    for seed in range(5):
        scan, labels = simulate_radiograph(
            np.random.default_rng(seed),
            ["slag"],
            shape=(256, 480),
            lettering=False,
            contrast=(12, 14),
        )
        save_picture(Path(f"data/{seed}.png"), (scan.data >> 8).astype(np.uint8))
        corners = np.reshape(labels[0].box, (2, 2)) / (480, 256)
        np.savetxt(f"data/{seed}.txt", [[0, *corners.mean(axis=0), *np.ptp(corners, axis=0)]], "%g")
    weldlens.train("data", out="model", modality="rt", steps=120, batch_size=4, virtual=0)
    weldlens.simulate(modality="tofd", out="tofd", count=1)
    Path("scans").mkdir()
    shutil.copy("data/0.png", "scans/film.png")
    shutil.copy("data/1.png", "scans/other.png")
    shutil.copy(next(Path("tofd/images").iterdir()), "scans/tofd.png")
    shutil.rmtree("data")
    shutil.rmtree("tofd")


def signed_workspace(name, database=None):
    weldlens.add(name, "scans/film.png", weld="Threshold", database=database, **FILM)
    weldlens.add(name, "scans/other.png", weld="Model", model="model", **FILM)
    weldlens.add(name, "scans/tofd.png", weld="TOFD")
    with Server(Path(name).resolve()) as server:
        ada = server.admin()
        for weld in ada.read("queue")["welds"]:
            ada.review(weld["id"], comment="Signed for the fixture")
    for leftover in ("cache", "models"):  # The test puts the model back.
        shutil.rmtree(Path(name, leftover), ignore_errors=True)
    return Path(name, "head.txt").read_text().strip()


with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    write_inputs()
    weldlens.inspect("scans/film.png", out="results", **FILM)
    (with_model,) = weldlens.inspect("scans/other.png", model="model", **FILM)["scans"]
    heads = {"sqlite": signed_workspace("sqlite")}
    with postgresql() as new_database:
        url = new_database("released")
        heads["postgresql"] = signed_workspace("postgresql", url)
        dump = [postgresql_programs() / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(dump, text=True).splitlines()
        Path("postgresql.sql").write_text(
            "\n".join(line for line in lines if not line.startswith("\\"))
        )
    Path("expected.json").write_text(json.dumps({"heads": heads, "with_model": with_model}))
    shutil.make_archive(str(FIXTURE).removesuffix(".zip"), "zip")
