import os
import signal

from nsl_ros.studies.workers import Failure, in_processes


def test_a_job_that_raises_or_dies_fails_alone():
    def invert(number):
        if number < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return 1 / number

    assert dict(in_processes(invert, [1, -1, 0, 2, 4], workers=2)) == {
        1: 1.0,
        -1: Failure("its process died: it crashed, or ran out of memory"),
        0: Failure("ZeroDivisionError: division by zero"),
        2: 0.5,
        4: 0.25,
    }
