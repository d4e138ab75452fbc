"""What a server does while people work: inspect new shots, and run one training at a time."""

import json
import logging
import re
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec

import psutil

from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.files import make_folder
from weldlens.core.parallel import Crew
from weldlens.core.scan import as_modality
from weldlens.review.intake import inspect_waiting
from weldlens.workspace.accounts import require
from weldlens.workspace.ledger import ConflictError, Row
from weldlens.workspace.store import Workspace

_LOOK_EVERY_S = 2.0
"""For shots that `weldlens add --later` has left."""


class _Stopped(Exception):
    pass


class Inspections(threading.Thread):
    """In worker processes at low priority, so that the pages stay quick and a bad file harms nothing."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(daemon=True)
        self._workspace, self.wanted, self._stopping = workspace, threading.Event(), False

    def run(self) -> None:
        while not self._stopping:
            self.wanted.clear()
            try:
                inspect_waiting(self._workspace, Crew(apart=True), self._check)
            except _Stopped:
                return
            except Exception:
                logging.exception("Inspection failed, and will be tried again.")
            self.wanted.wait(_LOOK_EVERY_S)

    def _check(self, task: str, done: float, total: float) -> None:
        if self._stopping:
            raise _Stopped

    def stop(self) -> None:
        self._stopping = True
        self.wanted.set()
        self.join(5)


class Training:
    """`weldlens retrain`, as a subprocess that registers its own model."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._log, self._cancelled = workspace.cache("training", "log.txt"), False

    def start(self, account: Row, modality: str, minutes: float) -> None:
        require(account, "approver")
        check_positive(minutes=minutes)
        if not self.status()["available"]:
            raise WeldlensError(
                'Training needs the extra: in the weldlens folder, pip install ".[train]"'
            )
        options = [
            f"--modality={as_modality(modality)}",
            f"--minutes={minutes}",
            f"--actor={account['id']}",
            "--json",
        ]
        with self._lock:
            if self._process and self._process.poll() is None:
                raise ConflictError("A training is already running.")
            make_folder(self._log.parent)
            with self._log.open("wb") as log:
                command = [
                    sys.executable,
                    "-P",
                    "-m",
                    "weldlens",
                    "retrain",
                    *options,
                    str(self._workspace.root.resolve()),
                ]
                self._process, self._cancelled = (
                    subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log),
                    False,
                )
            with suppress(psutil.Error):
                psutil.Process(self._process.pid).nice(
                    getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
                )

    def cancel(self) -> None:
        with self._lock:
            if self._process and self._process.poll() is None:
                self._cancelled = True
                self._process.kill()
                self._process.wait()

    def status(self) -> Row:
        result: Row = {"available": find_spec("torch") is not None, "state": "idle", "message": ""}
        if self._process is None:
            return result
        code, lines = self._process.poll(), self._log.read_text(errors="replace").splitlines()
        if code is None:
            steps = [line for line in lines if re.fullmatch(r"[\w ]+: \d+%", line)]
            return result | {"state": "running", "message": steps[-1] if steps else "Starting"}
        if self._cancelled or code == 0:
            return result | {"state": "cancelled" if self._cancelled else "finished"}
        errors = [
            json.loads(line)["errors"][0]["message"]
            for line in lines
            if line.startswith('{"errors"')
        ]
        return result | {
            "state": "failed",
            "message": errors[0] if errors else f"It ended with code {code}. {''.join(lines[-1:])}",
        }
