import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster
from station import until

import weldlens
from weldlens import WeldlensError
from weldlens.core.parallel import WorkerDiedError, Workers, parallel_map
from weldlens.reporting import batch, watching


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as running:
        yield running.scheduler_address


@pytest.fixture(scope="module")
def archive(tofd_sets, tmp_path_factory):
    """Every file has the same name."""
    root = tmp_path_factory.mktemp("archive")
    for number, path in enumerate(sorted((tofd_sets / "train/images").iterdir())):
        (root / f"{number:02d}").mkdir()
        shutil.copy(path, root / f"{number:02d}/scan.png")
    return root


def crews(cluster):
    return [Workers(2, apart=True), Workers(cluster=cluster)]


def test_a_dead_worker_loses_and_repeats_nothing_and_a_fatal_item_is_named(cluster, tmp_path):
    def square(folder, item):
        mark = Path(folder, str(item))
        if item == 11 or (item == 4 and not mark.exists()):
            mark.touch()
            os._exit(1)
        return item * item

    for number, workers in enumerate(crews(cluster)):
        (folder := tmp_path / str(number)).mkdir()
        items = range(
            14 if workers.cluster is None else 10
        )  # Dask restarts a worker for each of its own tries.
        results = list(parallel_map(partial(square, folder), items, workers))
        assert [result for result in results if not isinstance(result, WorkerDiedError)] == [
            item * item for item in items if item != 11
        ]
        assert workers.cluster or isinstance(results[11], WorkerDiedError)


def test_a_cluster_gives_one_processs_results(archive, tofd_sets, tofd_model, cluster, tmp_path):
    alone, spread = (
        weldlens.inspect(archive, model=tofd_model, out=tmp_path / str(index), **options)
        for index, options in enumerate([{"workers": 1}, {"cluster": cluster}])
    )
    assert alone == spread and len({scan["overlay"] for scan in alone["scans"]}) == 40
    alone, spread = (
        weldlens.qualify(tofd_sets / "test", model=tofd_model, out=tmp_path / "q", **options)
        for options in ({}, {"cluster": cluster})
    )
    assert alone == spread


def test_search_trials_share_postgresql_on_a_cluster(tile_sets, cluster, new_database, tmp_path):
    options = {
        "arch": "squeezenet1.0",
        "weights": "random",
        "modality": "rt",
        "trials": 3,
        "minutes": 1,
        "refit": False,
    }
    result = weldlens.search(
        tile_sets / "train",
        out=tmp_path,
        cluster=cluster,
        storage=new_database("trials"),
        **options,
    )
    assert len(result["trials"]) in (3, 4) and len(
        {trial["learning_rate"] for trial in result["trials"]}
    ) == len(result["trials"])


def test_a_killed_run_carries_on_where_it_was(archive, tmp_path, monkeypatch):
    out = tmp_path / "out"
    process = subprocess.Popen(
        [sys.executable, "-m", "weldlens", "inspect", archive, "--out", out, "--workers", "2"]
    )
    until(lambda: len(list(out.glob("scans/[!.]*"))) > 5)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.wait()
    until(
        lambda: (
            not any(
                worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE
                for worker in workers
            )
        )
    )
    kept, examined, examine = len(list(out.glob("scans/[!.]*"))), [], batch.examine_file
    monkeypatch.setattr(
        batch, "examine_file", lambda *given, **more: examined.append(1) or examine(*given, **more)
    )
    resumed = weldlens.inspect(archive, out=out, workers=1)
    assert len(examined) == 40 - kept < 35
    assert (
        resumed
        == weldlens.inspect(archive, out=tmp_path / "fresh", workers=1)
        == json.loads((out / "results.json").read_text())
    )
    examined.clear()
    assert (
        weldlens.inspect(archive / "00", out=out, thickness=24)["scans"][0]["thickness_mm"] == 24
        and examined
    )


def test_watching_takes_a_file_once_it_is_whole(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_S", 0.05)
    (inbox := tmp_path / "in").mkdir()
    whole, stop, result = examples["tofd"].read_bytes(), threading.Event(), {}

    def progress(*_):
        if stop.is_set():
            raise KeyboardInterrupt

    thread = threading.Thread(
        target=lambda: result.update(
            weldlens.inspect(inbox, watch=True, out=tmp_path / "out", progress=progress)
        )
    )
    thread.start()
    try:
        (inbox / "a.nde").write_bytes(whole[:9000])
        (inbox / "b.nde").write_bytes(whole)
        until((tmp_path / "out/results.json").exists)
        (inbox / "a.nde").write_bytes(whole)
        until(lambda: len(json.loads((tmp_path / "out/results.json").read_text())["scans"]) == 2)
    finally:
        stop.set()
        thread.join()
    assert len(result["scans"]) == 2 and not result["errors"]


def test_cuda_fails_saying_why(examples, tofd_model):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this machine has CUDA")
    with pytest.raises(WeldlensError, match="onnxruntime-gpu"):
        weldlens.inspect(examples["tofd"], model=tofd_model, device="cuda")
