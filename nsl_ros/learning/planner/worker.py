"""The process that replans for a plant that does not wait: jobs on stdin, results on stdout."""

import os
import pickle
import queue
import signal
import sys
import threading

from nsl_ros.errors import NslError
from nsl_ros.learning.planner.job import Job

_NICENESS = 10


def _listen(jobs: "queue.SimpleQueue[Job]") -> None:
    """The pipe closes however the parent ends, and this process then ends too, even mid-plan."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.nice(_NICENESS - min(os.nice(0), 0))  # a priority of the parent's is not for planning
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    from nsl_ros.learning.planner.replan import replan

    while True:
        try:
            answer: object = replan(jobs.get())
        except NslError as error:
            answer = error
        except Exception as error:
            answer = NslError(f"planning failed: {type(error).__name__}: {error}")
        pickle.dump(answer, sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
