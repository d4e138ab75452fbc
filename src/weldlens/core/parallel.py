"""The one parallel map: in this process, on this machine's cores, or on a Dask cluster."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from weldlens.core.errors import WeldlensError

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_A_POOL_S = 2.0
"""Workers take about a second to start, so a shorter job is done here."""
_TASK_S = 0.15
_MOST_IN_A_TASK = 32
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


class WorkerDiedError(WeldlensError):
    """The same item killed its worker twice."""

    def __init__(self) -> None:
        super().__init__("its worker process died, twice. It may need more memory than there is.")


@dataclass(frozen=True)
class Workers:
    """Who does the work. Results never depend on it."""

    count: int | None = None
    cluster: str | None = None
    threads_each: int = 1
    """By default there is a worker for this many cores."""
    apart: bool = False
    """Never in this process, which has other things to answer."""

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= 1024:
            raise WeldlensError(f"--workers is {self.count}; it must be from 1 to 1024.")

    def on(self, device: str, *, training: bool = False) -> "Workers":
        """For work on this device. One process keeps a GPU busy, and in training four cores."""
        count = self.count or (1 if device == "cuda" and not self.cluster else None)
        return replace(self, count=count, threads_each=4 if training else 1)

    def is_this_process(self) -> bool:
        return not (self.cluster or self.apart) and self.size() == 1

    def size(self) -> int:
        if self.cluster:
            with _client(self.cluster) as client:
                return self.count or max(len(client.nthreads()), 1)
        return self.count or max(_cores() // self.threads_each, 1)


def _cores() -> int:
    from loky import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(limit)) if limit.isdecimal() and int(limit) else cpu_count()


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: Workers,
    *,
    slow: bool = False,
) -> Iterator[Result | WorkerDiedError]:
    """Results in the order of `items`. An item whose worker dies is tried again, on its own.

    Unless `slow`, the first items are done here, and timed to see whether workers would pay.
    """
    done, each_s = 0, _TASK_S
    local = not (workers.cluster or workers.apart)
    while local and done < len(items):
        left = len(items) - done
        if (
            left > 1
            and (slow or (done > 1 and left * each_s > _WORTH_A_POOL_S) or each_s > _WORTH_A_POOL_S)
            and workers.size() > 1
        ):
            break
        started = time.monotonic()
        result = function(items[done])
        # The first pays for imports; after it, a running mean.
        each_s += (time.monotonic() - started - each_s) / max(min(done, 8), 1)
        done += 1
        yield result
    if done < len(items):
        count = 1 if slow else int(min(max(_TASK_S / each_s, 1), _MOST_IN_A_TASK))
        tasks = (items[start : start + count] for start in range(done, len(items), count))
        with _Pool(workers, len(items) - done) as pool:
            yield from pool.map(function, tasks)


class _Pool(ExitStack):
    def __init__(self, workers: Workers, items: int) -> None:
        super().__init__()
        self._crew, self._size = workers, min(workers.size(), items)
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)
        self._executor = self._start()

    def _start(self) -> Executor:
        if self._crew.cluster:
            client = self.enter_context(_client(self._crew.cluster))
            from distributed import KilledWorker

            self._deaths = (KilledWorker,)
            return client.get_executor(pure=False)
        from loky import ProcessPoolExecutor

        # Unlike multiprocessing's, loky's workers do not run the user's script again.
        threads = dict.fromkeys(_THREAD_LIMITS, str(max(_cores() // self._size, 1)))
        executor = ProcessPoolExecutor(
            self._size, env=threads, initializer=_follow, initargs=(os.getpid(), self._crew.apart)
        )
        self.callback(executor.shutdown, wait=True, kill_workers=True)
        return executor

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Sequence[Any]]) -> Iterator[Any]:
        """A few tasks ahead of the reader, so that memory does not grow with the job."""
        ahead: deque[tuple[Sequence[Any], Future[list[Any]] | None]] = deque()
        for task in tasks:
            ahead.append((task, self._submit(function, task)))
            if len(ahead) > 4 * self._size:
                yield from self._collect(function, *ahead.popleft())
        while ahead:
            yield from self._collect(function, *ahead.popleft())

    def _submit(
        self, function: Callable[[Any], Any], task: Sequence[Any]
    ) -> Future[list[Any]] | None:
        try:
            return self._executor.submit(_each, function, task)
        except BrokenExecutor:
            return None

    def _collect(
        self, function: Callable[[Any], Any], task: Sequence[Any], future: Future[list[Any]] | None
    ) -> list[Any]:
        try:
            if future:
                return future.result()
        except self._deaths:
            pass
        return [self._alone(function, item) for item in task]

    def _alone(self, function: Callable[[Any], Any], item: Any) -> Any:
        for _ in range(2):
            if (future := self._submit(function, [item])) is None:
                self._executor = self._start()
                future = self._executor.submit(_each, function, [item])
            try:
                return future.result()[0]
            except self._deaths:
                continue
        return WorkerDiedError()


def _each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        import cv2

        cv2.setNumThreads(int(threads))
    return [function(item) for item in items]


def _follow(parent: int, politely: bool) -> None:
    """A worker outlives a parent that is killed, unless it watches for that."""
    import psutil

    def watch() -> None:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)

    def leave() -> None:
        try:
            watch()
        finally:
            os._exit(1)

    if politely:
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    threading.Thread(target=leave, daemon=True).start()


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise WeldlensError(
            '--cluster needs Dask. In the weldlens folder: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WeldlensError(
            f"--cluster {address}: no Dask scheduler answers there ({error})."
        ) from error
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError as error:
        client.close()
        raise WeldlensError(f"--cluster {address}: the scheduler has no workers.") from error
    return client


def unfailing(
    results: Iterable[Result | WorkerDiedError], names: Iterable[object]
) -> Iterator[Result]:
    """For jobs that mean nothing with a part missing."""
    for result, name in zip(results, names, strict=True):
        if isinstance(result, WorkerDiedError):
            raise WeldlensError(f"{name}: {result}")
        yield result
