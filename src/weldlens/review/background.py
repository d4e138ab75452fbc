"""What a server does while people work: inspect new shots, and see that a training goes on."""

import logging
import threading
from collections.abc import Callable

from weldlens.core.parallel import Workers
from weldlens.review.inspecting import inspect_waiting
from weldlens.review.jobs import Trainings
from weldlens.workspace.store import Workspace

_LOOK_EVERY_S = 2.0
"""For shots that `weldlens add --later` has left, and for jobs that have lost their process."""


class _Stopped(Exception):
    pass


class Background:
    def __init__(self, workspace: Workspace) -> None:
        self.trainings = Trainings(workspace)
        self._workspace = workspace
        self._stopping, self._shot_added = threading.Event(), threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=work, daemon=True)
            for work in ((self._inspect, self._shot_added), (self.trainings.attend, self._stopping))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def inspect_soon(self) -> None:
        self._shot_added.set()

    def stop(self) -> None:
        self._stopping.set()
        self._shot_added.set()
        for thread in self._threads:
            thread.join(5)
        self.trainings.pause()

    def _repeat(self, work: Callable[[], None], wake: threading.Event) -> None:
        while not self._stopping.is_set():
            try:
                work()
            except _Stopped:
                return
            except Exception:
                logging.exception("Work in the background failed, and will be tried again.")
            if not self._stopping.is_set():
                wake.wait(_LOOK_EVERY_S)

    def _inspect(self) -> None:
        """In worker processes at low priority, so that the pages stay quick and a bad file harms nothing."""
        self._shot_added.clear()
        inspect_waiting(self._workspace, Workers(apart=True), self._check)

    def _check(self, task: str, done: float, total: float) -> None:
        if self._stopping.is_set():
            raise _Stopped
