"""The process of one training job: `python -m weldlens.review.job_runner WORKSPACE JOB`."""

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from weldlens.core.errors import WeldlensError
from weldlens.learn.options import TrainingOptions
from weldlens.review.forms import storable
from weldlens.review.jobs import update_job
from weldlens.review.retraining import retrain_in
from weldlens.workspace.rows import Job
from weldlens.workspace.store import Workspace

_REPORT_EVERY_S = 2


class _Reporter(threading.Thread):
    """Writes the latest progress to the job's row, and ends the process if the job was cancelled."""

    def __init__(self, workspace: Workspace, job: Job) -> None:
        super().__init__(daemon=True)
        self._workspace, self._job, self._message = workspace, job, job.message
        self.finished = threading.Event()

    def note(self, task: str, done: float, total: float) -> None:
        self._message = f"{task}: {done / total:.0%}"

    def run(self) -> None:
        while not self.finished.wait(_REPORT_EVERY_S):
            # A database that is away for a moment must not end the reports.
            with suppress(WeldlensError):
                if not update_job(
                    self._workspace, self._job.id, heard=time.time(), message=self._message
                ):
                    shutil.rmtree(
                        self._workspace.cache("training", self._job.id), ignore_errors=True
                    )
                    os._exit(0)


def run_job(workspace: Workspace, key: str) -> None:
    with workspace.read() as reader:
        job = reader.get(Job, key)
    reporter, scratch = _Reporter(workspace, job), workspace.cache("training", key)
    reporter.start()
    try:
        options = TrainingOptions(modality=job.modality, minutes=job.minutes)
        retrain_in(workspace, options, job.account, scratch, reporter.note)
        state, message = "finished", ""
    except (WeldlensError, OSError) as error:
        state, message = "failed", storable(str(error))
    reporter.finished.set()
    reporter.join()
    shutil.rmtree(scratch, ignore_errors=True)
    update_job(workspace, key, state=state, message=message)


if __name__ == "__main__":
    # The pages must stay quick meanwhile.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    # Ctrl-C reaches the server too, which keeps the job for its next start.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with Workspace(Path(sys.argv[1])) as opened:
        run_job(opened, sys.argv[2])
