import os
import signal
import time
from pathlib import Path

import pytest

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


def test_ctrl_c_ends_a_job_that_is_deaf_to_sigterm(monkeypatch, tmp_path):
    def deaf(_):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        (tmp_path / "started").touch()
        time.sleep(30)
        (tmp_path / "outlived").touch()

    monkeypatch.setattr("nsl_ros.studies.workers._GRACE_SECONDS", 0.1)
    with pytest.raises(KeyboardInterrupt):
        list(in_processes(deaf, [0], interrupted=Path("started").exists))
    assert not Path("outlived").exists()
