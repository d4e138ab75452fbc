"""Trainings that a server runs, one at a time. They are kept in a table, so they outlast the server.

A job's own process (`job_runner`) reports to its row. If a row says "running" and nothing has
reported for a while, any server of the workspace starts a process, which resumes from a checkpoint.
"""

import shutil
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from typing import Literal

from msgspec import Struct

from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.technique import as_modality
from weldlens.workspace.accounts import require
from weldlens.workspace.ledger import ConflictError
from weldlens.workspace.rows import Account, Job
from weldlens.workspace.store import Workspace

SILENCE_S = 60
"""A job that has not reported for this long has lost its process."""
_MOST_STARTS = 5


class TrainingStatus(Struct, frozen=True):
    available: bool
    """Whether the training extra is installed."""
    state: Literal["idle", "running", "cancelled", "finished", "failed"]
    message: str


def _can_train() -> bool:
    return find_spec("torch") is not None


def update_job(workspace: Workspace, key: str, **changes: object) -> bool:
    """Change a job if it is still running, and say whether it was."""
    with workspace.change("weldlens", "report on a job") as change:
        job = change.get(Job, key)
        if job.state == "running":
            change.set(job, **changes)
        return job.state == "running"


class Trainings:
    """One server's side of the jobs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._own: tuple[str, subprocess.Popen[bytes]] | None = None

    def status(self) -> TrainingStatus:
        """Of the latest job."""
        with self._workspace.read() as reader:
            latest = max(reader.where(Job), key=lambda job: job.asked, default=None)
        if latest is None:
            return TrainingStatus(_can_train(), "idle", "")
        return TrainingStatus(_can_train(), latest.state, latest.message)

    def start(self, account: Account, modality: str, minutes: float) -> None:
        require(account, "approver")
        check_positive(minutes=minutes)
        if not _can_train():
            raise WeldlensError(
                'Training needs the extra: in the weldlens folder, pip install ".[train]"'
            )
        job = Job(
            account=account.id, modality=as_modality(modality), minutes=minutes, asked=time.time()
        )
        with self._workspace.change(account.id, "start a training") as change:
            if change.where(Job, state="running"):
                raise ConflictError("A training is already running.")
            change.add(job)
        self.attend()

    def cancel(self, account: Account) -> None:
        """Another server's process stops when it next reports."""
        require(account, "approver")
        with self._workspace.change(account.id, "cancel the training") as change:
            for job in change.where(Job, state="running"):
                change.set(job, state="cancelled", message="")
        if key := self._kill():
            shutil.rmtree(self._workspace.cache("training", key), ignore_errors=True)

    def pause(self) -> None:
        """For when the server stops. The next one resumes the job at once."""
        if key := self._kill():
            update_job(self._workspace, key, heard=0.0, starts=0)

    def attend(self) -> None:
        """Notice if this server's process has died, and take up a job that has no process."""
        with self._lock:
            if self._own:
                key, process = self._own
                if process.poll() is None:
                    return
                self._own = None
                died = f"It ended with code {process.returncode}. It may need more memory."
                update_job(self._workspace, key, state="failed", message=died)
            if _can_train() and (job := self._claim()):
                root = str(self._workspace.root.resolve())
                command = [sys.executable, "-P", "-m", "weldlens.review.job_runner", root, job.id]
                self._own = job.id, subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def _claim(self) -> Job | None:
        is_silent = Job.table.c.heard < time.time() - SILENCE_S
        with self._workspace.read() as reader:
            if not reader.where(Job, is_silent, state="running"):
                return None
        # Asked again under the lock, since another server may be doing the same.
        with self._workspace.change("weldlens", "take up a job") as change:
            for job in change.where(Job, is_silent, state="running"):
                if job.starts < _MOST_STARTS:
                    return change.set(job, heard=time.time(), starts=job.starts + 1)
                change.set(job, state="failed", message=f"It was cut off {job.starts} times.")
        return None

    def _kill(self) -> str | None:
        """End this server's process, if it has one, and return its job's key."""
        with self._lock:
            if self._own is None:
                return None
            (key, process), self._own = self._own, None
            process.kill()
            process.wait()
            return key
