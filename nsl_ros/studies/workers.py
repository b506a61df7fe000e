"""Share jobs among processes, so that a job that crashes takes no other with it."""

import collections
import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent import futures
from typing import Any, NamedTuple, TypeVar

import joblib
from joblib.externals import loky

from nsl_ros.errors import NslError

POLL_SECONDS = 0.1
DIED = "its process died: it crashed, or ran out of memory"

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class Failure(NamedTuple):
    """Why a job has no result, in one line."""

    cause: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        kind = "" if isinstance(error, NslError | OSError) else f"{type(error).__name__}: "
        return cls(" ".join(f"{kind}{error}".split()))


def in_processes(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int | None = None,
    interrupted: Callable[[], bool] = bool,
) -> Generator[tuple[_Job, _Result | Failure], None, None]:
    """Yield each job with its result as it ends. By default every core has a worker.

    Each worker is a joblib pool of its own, since one death fails all the jobs of a pool.
    """
    waiting = collections.deque(jobs)
    pools = [_new_pool() for _ in range(min(workers or joblib.cpu_count(), len(jobs)))]
    busy: dict[futures.Future[_Result], tuple[int, _Job]] = {}
    idle = list(range(len(pools)))
    try:
        while waiting or busy:
            while waiting and idle:
                slot, job = idle.pop(), waiting.popleft()
                busy[_submit(pools[slot], function, job)] = slot, job
            done, _ = futures.wait(busy, POLL_SECONDS, futures.FIRST_COMPLETED)
            if interrupted():
                raise KeyboardInterrupt
            for future in done:
                slot, job = busy.pop(future)
                idle.append(slot)
                error = future.exception()
                if isinstance(error, loky.BrokenProcessPool):
                    pools[slot].shutdown()
                    pools[slot] = _new_pool()
                    yield job, Failure(DIED)
                else:
                    yield job, future.result() if error is None else Failure.of(error)
    finally:
        for slot, pool in enumerate(pools):
            pool.shutdown(kill_workers=slot not in idle)


def _new_pool() -> Any:
    # Starting this helper unblocks signals, so it must not happen inside `_submit`.
    multiprocessing.resource_tracker.ensure_running()
    return loky.ProcessPoolExecutor(1, initializer=follow_parent, initargs=(os.getpid(),))


def _submit(pool: Any, function: Callable[[_Job], _Result], job: _Job) -> "futures.Future[_Result]":
    """A worker starts here and inherits the mask, so Ctrl-C cannot reach it even as it starts."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        future: futures.Future[_Result] = pool.submit(function, job)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return future


def follow_parent(parent: int) -> None:
    """End this worker when its parent has gone, however it went."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(2 * POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
