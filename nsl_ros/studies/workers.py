"""Share jobs among processes, so that a job that crashes takes no other with it."""

import collections
import contextlib
import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent import futures
from typing import NamedTuple, TypeVar

import joblib
from joblib.externals import loky

from nsl_ros.errors import NslError
from nsl_ros.process import ENDING_SIGNALS

POLL_SECONDS = 0.1
DIED = "its process died: it crashed, or ran out of memory"
# A job that is told to end has this long to close its plant.
_GRACE_SECONDS = 5.0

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
    """Yield each job with its result as it ends. By default every core has a worker."""
    waiting = collections.deque(jobs)
    pools = [_Worker() for _ in range(min(workers or joblib.cpu_count(), len(jobs)))]
    busy: dict[futures.Future[_Result], tuple[int, _Job]] = {}
    idle = list(range(len(pools)))
    try:
        while waiting or busy:
            while waiting and idle:
                slot, job = idle.pop(), waiting.popleft()
                busy[pools[slot].submit(unwinding, function, job)] = slot, job
            done, _ = futures.wait(busy, POLL_SECONDS, futures.FIRST_COMPLETED)
            if interrupted():
                raise KeyboardInterrupt
            for future in done:
                slot, job = busy.pop(future)
                idle.append(slot)
                error = future.exception()
                if isinstance(error, loky.BrokenProcessPool):
                    pools[slot].stop()
                    pools[slot] = _Worker()
                    yield job, Failure(DIED)
                else:
                    yield job, future.result() if error is None else Failure.of(error)
    finally:
        for slot, _ in busy.values():
            pools[slot].send_signal(signal.SIGTERM)
        futures.wait(busy, _GRACE_SECONDS)
        for slot, pool in enumerate(pools):
            pool.stop(busy=slot not in idle)


class _Worker:
    """A joblib pool of one, since one death fails all the jobs of a pool."""

    def __init__(self) -> None:
        # Starting this helper unblocks signals, so it must not happen inside `submit`.
        multiprocessing.resource_tracker.ensure_running()
        self._pool = loky.ProcessPoolExecutor(1, initializer=follow_parent, initargs=(os.getpid(),))
        self._pid = self.submit(os.getpid)

    def submit(self, function: Callable[..., _Result], *job: object) -> "futures.Future[_Result]":
        """The process inherits the mask, so Ctrl-C cannot reach it even as it starts."""
        future: futures.Future[_Result]
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            future = self._pool.submit(function, *job)
        except loky.BrokenProcessPool as error:  # it died between two jobs
            future = futures.Future()
            future.set_exception(error)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return future

    def stop(self, busy: bool = False) -> None:
        """An old joblib only asks, with SIGTERM, and a simulator may have taken that signal."""
        last_resort = threading.Timer(_GRACE_SECONDS, self.send_signal, [signal.SIGKILL])
        last_resort.start()
        self._pool.shutdown(kill_workers=busy)
        last_resort.cancel()

    def send_signal(self, number: int) -> None:
        if self._pid.done() and not self._pid.exception():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid.result(), number)


class _Ended(BaseException):
    """No `except Exception` in a job can swallow this."""


def unwinding(function: Callable[[_Job], _Result], job: _Job) -> _Result:
    """Do a job. A signal that would end the process first lets the job's `with` blocks end."""
    fatal = [n for n in ENDING_SIGNALS if signal.getsignal(n) != signal.SIG_IGN]

    def end(*_: object) -> None:
        for number in fatal:
            signal.signal(number, lambda *_: None)
        raise _Ended

    handlers = {number: signal.signal(number, end) for number in fatal}
    try:
        return function(job)
    except _Ended:
        sys.stdout.flush()
        os._exit(1)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)


def _end_job() -> None:
    """Ask this process's job to end, and leave if it has not done so in time."""
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def follow_parent(parent: int) -> None:
    """End this worker when its parent has gone, however it went."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(2 * POLL_SECONDS)
        _end_job()

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
