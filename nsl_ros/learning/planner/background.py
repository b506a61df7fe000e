"""Replanning in another process, attended by a thread so that the control path never waits."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

from nsl_ros.errors import NslError
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.process import ONE_THREAD

_RESTART_PAUSE = 0.2  # s
_MOST_DEATHS_IN_A_ROW = 10


class Background:
    """Calls `next_job` when woken and after each result, and `deliver` with what comes of it.

    Both are called from its own thread. What it cannot recover from is left in `error`.
    """

    def __init__(
        self, next_job: Callable[[], Job | None], deliver: Callable[[Job, Result], None]
    ) -> None:
        self.error: NslError | None = None
        self._next_job, self._deliver = next_job, deliver
        self._process: subprocess.Popen[bytes] | None = None
        self._woken, self._closing = threading.Event(), threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._attend, name="planner", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process else None

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        with self._starting:
            self._closing.set()
            if process := self._process:
                process.kill()
        self.wake()
        self._thread.join()

    def _attend(self) -> None:
        # The worker inherits this mask, so Ctrl-C cannot reach it even while it starts.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        deaths = 0
        while not self._closing.is_set() and not self.error:
            try:
                self._serve()
                deaths = 0
            except NslError as error:
                self.error = error
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                cause = self._reap() or error
                deaths += 1
                if deaths == _MOST_DEATHS_IN_A_ROW:
                    self.error = NslError(f"the planning process keeps dying: {cause}")
                self._closing.wait(_RESTART_PAUSE)
        self._reap()

    def _serve(self) -> None:
        """Do one job, or wait until there may be one."""
        with self._starting:
            self._woken.clear()
            if self._closing.is_set():
                return
            process = self._process = self._process or _start_worker()
        job = self._next_job()
        if job is None:
            self._woken.wait()
            return
        assert process.stdin
        assert process.stdout
        # Protocol 5 moves arrays without copying them, and so without holding the interpreter.
        pickle.dump(job, process.stdin, protocol=5)
        process.stdin.flush()
        answer = pickle.load(process.stdout)
        if isinstance(answer, NslError):
            raise answer
        self._deliver(job, answer)

    def _reap(self) -> str:
        """End the worker, if there is one, and say how it ended."""
        process, self._process = self._process, None
        if process is None:
            return ""
        process.kill()
        with contextlib.suppress(OSError), process:
            pass
        return f"exit status {process.wait()}"


def _start_worker() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-m", "nsl_ros.learning.planner.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
