"""Inspect files as they arrive. Polling works on network shares, where change notices do not."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from weldlens.core.files import file_hash, file_stamp
from weldlens.core.progress import Progress
from weldlens.formats.inputs import list_inputs
from weldlens.reporting.batch import Batch

QUIET_S = 2.0
"""A file is taken as written once its size and times have held still this long."""
_CHORE_SHARE = 0.1
"""Of the time, at most, for each of two chores that grow with the archive: totals and hashing."""

_Stamp = tuple[int, ...]


def keep_watch(given: list[Path], batch: Batch, progress: Progress) -> None:
    """Until a `KeyboardInterrupt`. A file that changes or is replaced is inspected again."""
    watch = _Watch(given, batch)
    with suppress(KeyboardInterrupt):
        watch.look()
        while True:
            progress("Watching", len(watch.taken), max(len(watch.stamps), 1))
            time.sleep(QUIET_S)
            watch.take_turn(progress)
    # What has arrived or changed at the last moment is listed as not inspected.
    watch.look()


@dataclass
class _Watch:
    given: list[Path]
    batch: Batch
    stamps: dict[Path, _Stamp] = field(default_factory=dict)
    taken: dict[Path, _Stamp] = field(default_factory=dict)
    """The stamp that each file had when it was inspected."""
    to_hash: list[Path] = field(default_factory=list)
    next_hash_s: float = 0.0
    next_write_s: float = 0.0
    is_written: bool = False

    def look(self) -> None:
        """List the files, and withdraw the results of those that have changed."""
        files, skipped = list_inputs(self.given, none_ok=True)
        stamps = {path: file_stamp(path) for path in files}
        gone = self.stamps.keys() - stamps.keys()
        if gone or skipped != self.batch.skipped:
            self.is_written = False
        self.batch.skipped, self.stamps = skipped, stamps
        self.batch.forget_unopened(gone)
        self.taken = {path: own for path, own in self.taken.items() if stamps.get(path) == own}
        self.batch.expect(path for path in files if path not in self.taken)

    def take_turn(self, progress: Progress) -> None:
        self._check_hashes()
        waiting = {path: own for path, own in self.stamps.items() if path not in self.taken}
        self.look()
        ready = {path: own for path, own in waiting.items() if self.stamps.get(path) == own}
        self.batch.run(list(ready), progress)
        self.taken |= ready
        if waiting:
            self.is_written = False
        has_met_any = self.stamps or self.batch.skipped or self.next_write_s
        if has_met_any and not self.is_written and time.monotonic() >= self.next_write_s:
            started = time.monotonic()
            self.batch.write()
            self.next_write_s, self.is_written = _next_chore_s(started), True

    def _check_hashes(self) -> None:
        """A few files at each turn. On Windows, a file can be overwritten and keep its stamp."""
        started = time.monotonic()
        if started < self.next_hash_s:
            return
        self.to_hash = self.to_hash or list(self.taken)
        while self.to_hash and time.monotonic() < started + _CHORE_SHARE * QUIET_S:
            path = self.to_hash.pop()
            with suppress(OSError):
                if path.is_file() and file_hash(path) != self.batch.hash_of(path):
                    self.taken.pop(path, None)
        self.next_hash_s = _next_chore_s(started)


def _next_chore_s(started: float) -> float:
    return started + (time.monotonic() - started) / _CHORE_SHARE
