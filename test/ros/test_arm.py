"""The shipped arm's mock over topics, deployed under trajectory commands."""

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool
from support import NSL, wait_for
from trajectory_msgs.msg import JointTrajectory

from nsl_ros import SavedRun

pytest.importorskip("mujoco")

SETTINGS = (
    *("command.kind=trajectory", "command.topic=arm", "target.topic=point", "planner.effort=0.01"),
    *("safety.timeout=2", "safety.missed_answers=100", "guard.when=false"),
)
WORDS = ("arm_robot", *(word for setting in SETTINGS for word in ("--set", setting)))


def test_a_deployed_arm_waits_for_a_point_and_a_stop_holds_its_pose(nsl, start, ros, namespace):
    assert nsl("train", *WORDS, "--steps", 100, "--out", "learned")[0] == 0
    sent = ros.collect(JointTrajectory, "mock/arm")
    states = ros.collect(JointState, "mock/joint_states", qos=1)
    clicks = ros.node.create_publisher(PointStamped, "point", 1)
    deploy = ("--from", "learned", "--frozen", "--set", "episodic=false", "--out", "run")
    nodes = ("--mock", "--arm", "--only", "bridge,watchdog,controller", "--namespace", namespace)
    program = start(*NSL, "robot", *WORDS, *deploy, *nodes)
    program.expect("waiting for a point")
    assert not len(SavedRun("run").transitions())

    click = PointStamped()
    click.header.frame_id, click.point.x, click.point.z = "world", 0.4, 0.4
    wait_for(lambda: clicks.publish(click) or len(SavedRun("run").transitions()) > 3)
    assert ros.call(SetBool, "enable", data=False).success
    saved = SavedRun("run")
    signals = dict(zip(saved.task.signals, saved.transitions()["signals"][-1], strict=True))
    assert [signals[f"target_{x}"] for x in "xyz"] == [0.4, 0.0, 0.4]

    def is_held():
        ends = np.array([message.points[-1].positions for message in sent[-20:]])
        return not np.ptp(ends, axis=0).any() and np.allclose(
            states[-1].position, ends[0], atol=2e-3
        )

    wait_for(is_held)
    for message in sent:  # all that joint_trajectory_controller demands
        times = [point.time_from_start.nanosec for point in message.points]
        assert message.joint_names == states[-1].name
        assert (message.header.stamp.sec, times) == (0, sorted({*times}))
        assert all(len(point.positions) == 6 and not point.velocities for point in message.points)
