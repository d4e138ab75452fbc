"""Workers, archives and very large files.

python benchmarks/scale.py [workers|archive|film|array|floor...]
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import tifffile
from common import RUNS, WELDLENS, data, long_film, measured, report

import weldlens
from weldlens.formats.scans import open_acquisition
from weldlens.formats.writers import write_nde
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_sectorial

MODEL = RUNS / "pipe-compact"


def inspect(folder, *arguments, **options):
    shutil.rmtree(folder / "out", ignore_errors=True)
    return measured([*WELDLENS, "inspect", *arguments, "--out", folder / "out"], **options)


def workers(folder):
    times, results = {}, []
    for count in (1, 2):
        limit = {"OMP_NUM_THREADS": str(count), "OPENCV_FOR_THREADS_NUM": "1"}
        cores = sorted(os.sched_getaffinity(0))[:count]
        options = {
            "env": os.environ | limit,
            "preexec_fn": lambda cores=cores: os.sched_setaffinity(0, cores),
        }
        times[count] = inspect(
            folder, data("pipe") / "test", "--model", MODEL, "--workers", count, **options
        )["s"]
        results.append((folder / "out/results.json").read_bytes())
    return {
        "seconds": times,
        "ratio": round(times[1] / times[2], 2),
        "same_results": results[0] == results[1],
    }


def archive(folder):
    """Each file differs from the others, so that no result is reused."""
    scans = [path.read_bytes() for path in sorted((data("tofd") / "train/images").iterdir())]
    figures = {}
    for start, count in ((0, 1000), (1000, 10_000)):
        for number in range(start, count):
            (path := folder / f"in/{number // 100}/{number % 100}.png").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(scans[number % len(scans)] + str(number).encode())
        figures[count] = inspect(folder, folder / "in", "--modality", "tofd", "--json")
    return figures | {
        "again": measured(
            [*WELDLENS, "inspect", folder / "in", "--modality", "tofd", "--out", folder / "out"]
        )
    }


def film(folder):
    figures = {}
    for columns in (10_000, 40_000):
        tifffile.imwrite(folder / "film.tif", long_film(6000, columns))
        for name, options in {
            "shipped": ["--modality", "rt"],
            "model": ["--model", MODEL],
        }.items():
            figures[f"6000 × {columns}, {name}"] = inspect(folder, folder / "film.tif", *options)
    return figures


def array(folder):
    """31 beams along 12 m, in chunks that span the beams, as Evident's do."""
    setup = PulseEchoSetup(index_offset_mm=-40, length_mm=200, frequency_mhz=10, noise_percent=1)
    beams = simulate_sectorial(
        np.random.default_rng(0), [PlanarFlaw(70, 25, 3)], setup, range(40, 71)
    )[0]
    write_nde(beams, path := folder / "array.nde")
    with h5py.File(path, "r+") as file:
        name = "/Public/Groups/0/Datasets/0-AScanAmplitude"
        part = file[name][()]
        del file[name]
        repeats = -(2_000_000_000 // -part.nbytes)
        whole = file.create_dataset(
            name, (repeats * len(part), *part.shape[1:]), part.dtype, chunks=(4, *part.shape[1:])
        )
        for number in range(repeats):
            whole[number * len(part) : (number + 1) * len(part)] = part
        shape = whole.shape
    return inspect(folder, path) | {"shape": shape, "file_mb": round(path.stat().st_size / 1e6)}


def floor(folder):
    """Hashing and decoding alone, against all of `inspect` with no files written. In ms a file."""
    tifffile.imwrite(folder / "film.tif", long_film(3000, 8000))
    inputs = {
        "pipe frame": (sorted((data("pipe") / "test/images").iterdir())[::15], {"model": MODEL}),
        "3000 × 8000 film": ([folder / "film.tif"], {"model": MODEL}),
        "TOFD scan": (
            sorted((data("tofd") / "test/images").iterdir())[::3],
            {"model": RUNS / "tofd-compact"},
        ),
    }

    def quickest(job, count):
        times = []
        for _ in range(3):
            started = time.perf_counter()
            job()
            times.append(time.perf_counter() - started)
        return round(1000 * min(times) / count, 1)

    return {
        name: {
            "read": quickest(
                lambda paths=paths: [list(open_acquisition(path).scans()) for path in paths],
                len(paths),
            ),
            "inspect": quickest(
                lambda paths=paths, options=options: weldlens.inspect(paths, workers=1, **options),
                len(paths),
            ),
        }
        for name, (paths, options) in inputs.items()
    }


for part in (workers, archive, film, array, floor):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as name:
            report(f"scale-{part.__name__}", part(Path(name)))
