"""The viewer and the controller's summaries, as real processes."""

import os
import signal

import pytest
from support import NSL, episode_rows, node_command, wait_for

pytest.importorskip("rclpy")
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import Marker, MarkerArray

from nsl_ros.nodes.messages import LATCHED
from nsl_ros.nodes.summary import may_publish_joint_states
from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.request import resolve
from nsl_ros.runs.train import simulation

EVERYTHING = {"counts", "plant", "state", "scenery", "curve", "titles", "surface"}


def added(arrays):
    return [m for array in list(arrays) for m in array.markers if m.action == Marker.ADD]


def test_a_run_is_shown_to_late_watchers_and_outlives_its_viewer(start, ros, namespace):
    options = ("--speed", "40", "--episodes", "10000", "--set", "episode_steps=20")
    options += ("--set", "sarsa.temperature=0.1")
    sim = start(*NSL, "sim", "acrobot", *options, "--out", "run", "--namespace", namespace)
    joints = ros.collect(JointState, "joint_states")
    errors, temperatures, returns = (
        ros.collect(Float64, f"learner/{name}")
        for name in ("td_error", "temperature", "episode_return")
    )
    wait_for(lambda: joints and errors and temperatures and returns, "the plain topics")
    assert joints[0].name == ["shoulder", "elbow"]
    assert len(joints[0].position) == len(joints[0].velocity) == 2
    assert returns[0].data == -20
    assert 0 < temperatures[0].data <= 0.1
    assert any(error.data for error in errors)

    for qos in (LATCHED, 100):
        arrays = ros.collect(MarkerArray, "markers", qos)
        wait_for(lambda a=arrays: {m.ns for m in added(a)} == EVERYTHING, "the whole scene")

    def heights():
        return {m.points[3000].z for m in added(arrays) if len(m.points) > 3000}

    wait_for(lambda: len(heights()) > 1, "the surface to change")
    heard = ros.node.get_subscriber_names_and_types_by_node("viewer", namespace)
    assert {topic for topic, _ in heard} == {f"{namespace}/learner/{t}" for t in ("run", "summary")}

    second = start(*node_command("viewer", namespace))
    assert second.wait() == 1
    assert "another viewer is already running" in second.output
    for blow in (signal.SIGSTOP, signal.SIGKILL):
        os.kill(sim.node_pid("viewer"), blow)
        goal = len(episode_rows("run")) + 3
        wait_for(lambda goal=goal: len(episode_rows("run")) > goal, "the run to go on")
    sim.signal(signal.SIGINT)
    assert sim.wait() == 0
    assert "Traceback" not in sim.output


def test_joint_states_are_never_on_a_robots_topic():
    def allowed(name, namespace, real=False, **options):
        settings = resolve([name], options).settings
        task = Meaning(settings.robot).task if real else simulation(settings).task
        return may_publish_joint_states(task, settings, namespace)

    assert allowed("acrobot", "/nsl")
    assert allowed("pendulum_rig", "/nsl")
    assert not allowed("acrobot", "/")
    assert not allowed("pendulum_robot", "/nsl", real=True)
    for topic in ("joint_states", "/arm/joint_states"):
        assert not allowed("pendulum_rig", "/arm", **{"signals.theta.topic": topic})
