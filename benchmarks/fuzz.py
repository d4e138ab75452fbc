"""Mutated inputs for every parser. Each must give a result or a `WeldlensError`, soon and in little memory.

python benchmarks/fuzz.py [COUNT [PARSER...]]

Each parser runs in a process of its own, so that a crash or a hang in a library is caught too.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from common import report
from mutations import attempts, parsers

LONGEST_S, MOST_MB = 5, 600


def work(name, path, read, numbers, now, findings):
    warnings.simplefilter("ignore")
    try:
        for number in attempts(name, path, read, numbers):
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > 1024 * MOST_MB:
                raise MemoryError(f"over {MOST_MB} MB")
            now[:] = number, time.monotonic()
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        findings.put(f"{error!r:.300} at {Path(place.filename).name}:{place.lineno}")
        sys.exit(1)


def fuzz(name, path, read, count):
    context, valid, found, start = multiprocessing.get_context("fork"), path.read_bytes(), {}, 0
    while start < count and len(found) < 40:
        now, findings = context.Array("d", [start, time.monotonic()]), context.SimpleQueue()
        process = context.Process(
            target=work, args=(name, path, read, range(start, count), now, findings)
        )
        process.start()
        while process.is_alive() and time.monotonic() - now[1] < LONGEST_S:
            process.join(0.2)
        if process.exitcode == 0:
            break
        cause = (
            "hang"
            if process.is_alive()
            else f"crash {process.exitcode}"
            if findings.empty()
            else findings.get()
        )
        process.kill()
        process.join()
        path.write_bytes(valid)
        found[int(now[0])], start = cause, int(now[0]) + 1
    return found


count, *names = sys.argv[1:] or ["10000"]
with tempfile.TemporaryDirectory() as folder:
    for name, (path, read) in parsers(Path(folder)).items():
        if name in names or not names:
            read(path)
            started = time.monotonic()
            findings = fuzz(name, path, read, int(count))
            report(
                f"fuzz-{name}",
                {
                    "inputs": int(count),
                    "s": round(time.monotonic() - started),
                    "findings": findings,
                },
            )
