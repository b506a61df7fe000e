"""Released folders whose files are now refused. `arm` has no command.joints and no max_rate."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from nsl_ros import SavedRun, load_policy
from nsl_ros.runs.request import resolve

RATES = {"actions.upper.max_rate": 1, "actions.lower.max_rate": 1}


@pytest.fixture(autouse=True)
def copies(in_scratch_folder):
    shutil.copytree(ROOT / "test/runs/format_1", ".", dirs_exist_ok=True)


def test_it_opens_and_its_policy_acts(nsl):
    assert len(SavedRun("arm").transitions()) == 25
    assert load_policy("arm")([1.2, -0.4]) == pytest.approx([1.2, -0.4], abs=0.101)
    assert nsl("report", "arm")[0] == 0


def test_a_rate_limit_that_was_only_in_the_settings_now_binds_the_policy(nsl):
    assert abs(load_policy("slow").start()([0.0, 0.0])[0]) == pytest.approx(0.2)
    values = ("--set", "actions.torque.values=[-1,1]")
    assert (
        "at most 4 per s"
        in nsl("train", "pendulum_robot", *values, "--from", "slow", "--frozen")[1]
    )


def test_it_resumes_in_the_order_that_it_had_though_its_keys_are_sorted(ros, start, namespace):
    from robots import Robot

    settings = Path("arm/settings.yaml")
    lines = settings.read_text().splitlines(keepends=True)
    settings.write_text("".join(lines[:2] + sorted(lines[2:])))
    robot = Robot(ros, start, namespace, "position", shoulder=1.2, elbow=-0.4)
    resume = ("robot", "--resume", "--out", "arm", "--steps", 40)
    refused = robot.nsl(*resume)
    assert refused.wait() == 1
    assert "actions.upper.max_rate is required" in refused.output
    program = robot.nsl(*resume, *(w for k, x in RATES.items() for w in ("--set", f"{k}={x}")))
    robot.arm()
    assert (program.wait(), len(SavedRun("arm").transitions())) == (0, 40)
    assert np.array(robot.commands) == pytest.approx(
        np.tile([1.2, -0.4], (len(robot.commands), 1)), abs=0.101
    )

    named = {"resume": True, "out": "arm", "command.joints": ["shoulder", "elbow"]}
    robot_settings = resolve([], named).settings.robot
    assert [*map(robot_settings.joint_of, robot_settings.actions)] == ["shoulder", "elbow"]
