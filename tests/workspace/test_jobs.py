import time

import pytest
from station import Client, Server, until

from weldlens.review.jobs import SILENCE_S, Trainings
from weldlens.workspace.rows import Account, Job
from weldlens.workspace.store import Workspace


@pytest.fixture
def root(tmp_path):
    with Server(tmp_path / "ws") as server:
        server.admin()
    return tmp_path / "ws"


def leave_job(root, **fields):
    """As a server that was cut off leaves it."""
    with Workspace(root) as store, store.change("weldlens", "start a training") as change:
        (account,) = change.where(Account)
        change.add(Job(account=account.id, modality="rt", minutes=1, asked=time.time(), **fields))


def attended(root):
    with Workspace(root) as store:
        Trainings(store).attend()
        with store.read() as reader:
            (job,) = reader.where(Job)
    return job


def test_a_new_server_takes_up_a_job_that_lost_its_process(root):
    leave_job(root, heard=time.time() - SILENCE_S - 1, starts=1)
    with Server(root) as server:
        ada = Client(server.address, "Ada")
        until(lambda: ada.read("training")["state"] != "running")
        # Only the job's own process can find that there is nothing to learn from.
        assert "signed" in ada.read("training")["message"]
    assert attended(root).starts == 2


def test_a_job_that_still_reports_is_left_to_its_process(root):
    leave_job(root, heard=time.time(), starts=1)
    job = attended(root)
    assert (job.state, job.starts) == ("running", 1)


def test_a_job_that_is_cut_off_again_and_again_fails(root):
    leave_job(root, starts=5)
    job = attended(root)
    assert (job.state, job.message) == ("failed", "It was cut off 5 times.")
