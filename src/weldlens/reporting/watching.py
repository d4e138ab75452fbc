"""Inspect files as they arrive. Polling works on network shares, where change notices do not."""

import time
from contextlib import suppress
from pathlib import Path

from weldlens.core.progress import Progress
from weldlens.formats.inputs import list_inputs
from weldlens.reporting.batch import Batch

QUIET_S = 2.0
"""A file is taken as written once its size and time have held still this long."""


def keep_watch(given: list[Path], batch: Batch, progress: Progress) -> None:
    """Without end. A file that changes afterwards, as when a copy had only paused, is done again."""
    before: dict[Path, tuple[int, int]] = {}
    taken: dict[Path, tuple[int, int]] = {}
    next_write, unwritten = 0.0, False
    while True:
        now = {}
        files, batch.skipped = list_inputs(given, none_ok=True)
        for path in files:
            with suppress(OSError):
                now[path] = (facts := path.stat()).st_size, facts.st_mtime_ns
        ready = [
            path for path, stamp in now.items() if stamp == before.get(path) != taken.get(path)
        ]
        batch.run(ready, progress)
        taken |= {path: now[path] for path in ready}
        before, unwritten = now, unwritten or bool(ready)
        if unwritten and (started := time.monotonic()) >= next_write:
            batch.write()
            # The totals grow with the archive, so they are given a tenth of the time at most.
            next_write, unwritten = started + 10 * (time.monotonic() - started), False
        progress("Watching", len(taken), max(len(now), len(taken), 1))
        time.sleep(QUIET_S)
