"""The summary and the report of a mock that runs in real time, over topics, with resets."""

from pathlib import Path

import pytest
from support import NSL

from nsl_ros import SavedRun
from nsl_ros.runs.verdict.judge import judge

pytest.importorskip("rclpy")

from robots import PATIENT

OVERLAY = f"""\
/**:
  ros__parameters:
    learner: nsl
    failure: time > 0.27
    reset: {{wait: 0.7}}
    {PATIENT}
"""


def test_its_time_on_the_clock_counts_the_resets(start, namespace, nsl):
    Path("overlay.yaml").write_text(OVERLAY)
    options = ("--mock", "--arm", "--episodes", 3, "--out", "run", "--namespace", namespace)
    program = start(*NSL, "robot", "pendulum_robot", "overlay.yaml", *options)
    assert program.wait() == 0
    verdict = judge(SavedRun("run"))
    assert verdict.clock_seconds > verdict.seconds + 2 * 0.7 - 0.2
    assert nsl("report", "run")[0] == 0
    for said in (program.output, Path("run/report.html").read_text("utf-8")):
        assert "simulated mock" in said
        assert "n the clock" in said
        assert " by the rule time " in said
