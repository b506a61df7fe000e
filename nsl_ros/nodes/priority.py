"""Put a node that has deadlines ahead of ordinary programs, as far as the system allows.

Niceness alone is not enough at 1 kHz: whatever holds the core may keep it until the scheduler's
next tick, which can be 4 ms away.
"""

import contextlib
import os
import threading
import time

# Low, so that they outrank no driver: ros2_control and interrupt threads run at 50.
CONTROLLER, PLANT, WATCHDOG = 1, 2, 3
REVIEW_SECONDS = 0.02
_NICENESS = -10
_MOST_OF_A_CORE = 0.5
# On a loaded machine a busy node looks light once it has given way, so it must not retry at once.
_REST_SECONDS = 1.0


class Priority:
    """Real-time scheduling, but not for a busy node, which could starve the robot's driver.

    Call `review` every `REVIEW_SECONDS`, and `give_way` before any long computation.
    """

    def __init__(self, rank: int) -> None:
        self._rank = rank
        self._is_ours = os.sched_getscheduler(0) == os.SCHED_OTHER  # else the user chose a policy
        self._held = False
        self._reviewed = time.monotonic(), time.thread_time()
        self._rested = 0.0
        self._has_spare_core = len(os.sched_getaffinity(0)) > 1
        self._renice()

    def review(self) -> None:
        then, used = self._reviewed
        if threading.active_count() != self._thread_count:
            self._renice()
        now, using = self._reviewed = time.monotonic(), time.thread_time()
        if using - used > _MOST_OF_A_CORE * max(now - then, REVIEW_SECONDS):
            self._rested = now + _REST_SECONDS
        self._hold(now > self._rested and self._has_spare_core)

    def give_way(self) -> None:
        self._hold(False)

    def _renice(self) -> None:
        """New threads inherit no priority, yet the loop waits for any that holds the GIL."""
        self._thread_count = threading.active_count()
        for thread in _threads():
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, thread, _NICENESS)

    def _hold(self, wanted: bool) -> None:
        """Schedule the loop and the middleware; threads that write files or plan stay ordinary."""
        if wanted == self._held or not self._is_ours:
            return
        self._held = wanted
        policy, rank = (os.SCHED_RR, self._rank) if wanted else (os.SCHED_OTHER, 0)
        helpers = {thread.native_id for thread in threading.enumerate()} - {os.getpid()}
        for thread in _threads() - helpers:
            with contextlib.suppress(OSError):
                os.sched_setscheduler(thread, policy | os.SCHED_RESET_ON_FORK, os.sched_param(rank))


def _threads() -> set[int]:
    return set(map(int, os.listdir("/proc/self/task")))
