"""`nsl robot` as real processes, against a robot of the test's own."""

import os
import signal
import time
from pathlib import Path

import pytest
from support import NSL, episode_rows, wait_for

from nsl_ros import SavedRun

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from robots import FILES, Robot
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, Float64MultiArray


@pytest.fixture
def robot(ros, start, namespace):
    return Robot(ros, start, namespace)


def test_a_run_that_is_never_armed_sends_nothing(robot):
    program = robot.nsl("robot", *FILES)
    program.expect("disarmed and ready")
    program.signal_group(signal.SIGINT)
    assert (program.wait(), program.members(), robot.commands) == (0, {}, [])


def test_the_end_of_a_run_leaves_the_robot_safe_and_its_raw_signals_recorded(robot, nsl):
    program = robot.start_pushing("--steps", 30)
    assert (program.wait(), program.members()) == (0, {})
    robot.await_safe()
    rows = SavedRun("run").transitions()
    assert len(rows) == 30
    assert {*map(tuple, rows["next_signals"].tolist())} <= {(q, w) for (q,), (w,) in robot.readings}
    assert rows["next_state"] == pytest.approx(rows["next_signals"])
    assert "see --from" in nsl("train", "--resume", "--out", "run", "--steps", 60)[1]


@pytest.mark.parametrize("signals", [[signal.SIGINT] * 2, [signal.SIGTERM], [signal.SIGTSTP]])
def test_an_interruption_leaves_the_robot_safe(robot, signals):
    program = robot.start_pushing()
    for number in signals:
        program.signal_group(number)
    assert (program.wait(), program.members()) == (0, {})
    robot.await_safe()
    assert SavedRun("run").checkpoint.closed
    assert "Traceback" not in program.output


@pytest.mark.parametrize("node", ["controller", "bridge", "watchdog"])
def test_a_frozen_node_stops_the_robot_and_then_so_does_a_killed_one(robot, node):
    program = robot.start_pushing()
    pid = program.node_pid(node)
    os.kill(pid, signal.SIGSTOP)
    robot.await_safe()
    program.expect(f"the {node} has been silent")
    count = len(robot.commands)
    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: len(robot.commands) > count + 50)
    assert not any(robot.torques(len(robot.commands) - count))

    robot.push()
    os.kill(pid, signal.SIGKILL)
    assert (program.wait(), program.members()) == (1, {})
    robot.await_safe()


def test_a_lost_joint_is_named_in_diagnostics_and_the_seconds_before_are_saved(robot, ros):
    reports = ros.collect(DiagnosticArray, "/diagnostics")
    robot.start_pushing()
    robot.joints = ["another"]
    robot.await_safe()
    wait_for(lambda: any("joint pendulum" in s.message for r in reports for s in r.status))
    (saved,) = wait_for(lambda: list(Path("run/faults").glob("*.csv")))
    wait_for(lambda: "is stale" in saved.read_text())
    wait_for(lambda: episode_rows("run"))
    assert SavedRun("run").episodes()[-1].outcome == 4


@pytest.mark.parametrize(
    "durability", [DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL]
)
def test_estop_stops_and_refuses_until_released(robot, ros, durability):
    estop = ros.node.create_publisher(Bool, "estop", QoSProfile(depth=1, durability=durability))
    robot.start_pushing()
    estop.publish(Bool(data=True))
    robot.await_safe()
    assert "estop" in robot.enable().message
    estop.publish(Bool(data=False))
    robot.push()


def test_the_terminal_arms_and_stops_and_another_sender_refuses_arming(robot, ros):
    teleop = ros.node.create_publisher(Float64MultiArray, "commands", 10)
    timer = ros.node.create_timer(0.05, lambda: teleop.publish(Float64MultiArray(data=[0.0])))
    robot.nsl("robot", *FILES).expect("another sender")
    refused = robot.nsl("arm")
    assert refused.wait() == 1
    assert "another sender is live" in refused.output
    timer.cancel()
    wait_for(lambda: robot.nsl("arm").wait() == 0)
    wait_for(lambda: all(robot.torques(3)))
    assert robot.nsl("stop").wait() == 0
    robot.await_safe()


def test_a_controller_on_its_own_resumes_and_the_robot_waits_to_be_armed(robot):
    on_board = robot.nsl("robot", *FILES, "--only", "bridge,watchdog")
    laptop = robot.start_pushing("--only", "controller")
    wait_for(lambda: len(SavedRun("run").transitions()) > 10)
    laptop.kill()
    kept = SavedRun("run").transitions().tobytes()
    on_board.expect("the controller has been silent")
    robot.nsl("robot", "--only", "controller", "--resume", "--out", "run")
    wait_for(lambda: episode_rows("run"))
    robot.await_safe()
    robot.push()
    wait_for(lambda: SavedRun("run").transitions()["episode"][-1] > 1)
    assert SavedRun("run").transitions().tobytes().startswith(kept)


def test_simulated_time_is_awaited_obeyed_and_watched(robot, ros):
    topic = ros.node.create_publisher(Clock, "/clock", 10)
    program = robot.nsl("robot", *FILES, "--set", "use_sim_time=true", "--out", "run")
    program.expect("use_sim_time needs /clock")
    born = time.monotonic()

    def tick():  # at a third of real time
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(
            int((time.monotonic() - born) / 3e-9), 10**9
        )
        topic.publish(message)

    timer = ros.node.create_timer(0.02, tick)
    robot.push()
    wait_for(lambda: len(SavedRun("run").transitions()) > 5)
    times = SavedRun("run").transitions()["time"]
    assert (times[-1] - times[0]) / (len(times) - 1) > 0.1
    timer.cancel()
    program.expect("the clock has stalled")
    robot.await_safe()


def test_a_mock_rehearsal_reaches_no_real_topic_and_resets_by_service(start, ros, namespace):
    real = ros.collect(TwistStamped, "/cmd_vel")
    mocked = ros.collect(TwistStamped, "mock/cmd_vel")
    settings = ("safety.timeout=2", "episode_steps=4", "reset.service=/reset_world")
    words = [word for setting in settings for word in ("--set", setting)]
    command = ("robot", "base_robot", "--mock", "--arm", "--episodes", 2, "--out", "run")
    program = start(*NSL, *command, *words, "--namespace", namespace)
    assert (program.wait(), program.members(), real) == (0, {}, [])
    assert any(message.twist.angular.z for message in mocked)
    assert len(episode_rows("run")) == 2


def test_a_frozen_policy_says_when_its_robot_has_changed(start, ros, namespace):
    learning = start(*NSL, "train", "base_robot", "--steps", 150, "--out", "learned")
    assert learning.wait() == 0
    heard = ros.collect(DiagnosticArray, "/diagnostics")
    command = ("robot", "base_robot", "--mock", "--arm", "--frozen", "--from", "learned")
    words = ("--set", "safety.timeout=2", "--set", "mock.delay=0.5", "--set", "mock.mass=5")
    program = start(*NSL, *command, *words, "--out", "run", "--namespace", namespace)
    program.expect("no longer moves as its model predicts")

    def warnings():
        own = [
            s for m in heard for s in m.status if s.name == f"/{namespace.strip('/')}/controller"
        ]
        return [s.message for s in own if s.level == DiagnosticStatus.WARN]

    wait_for(warnings, "a warning on /diagnostics")
    assert "no longer moves" in warnings()[0]


def test_check_reports_the_robot_or_the_remedy_and_sends_nothing(robot):
    ready = robot.nsl("check", *FILES, "--set", "reward=42")
    assert ready.wait() == 0
    assert all(text in ready.output for text in ("Hz, joints pendulum", "noise", "reward: 42"))
    robot.joints = ["pendulum_joint"]
    faulty = robot.nsl("check", *FILES, "--set", "command.topic=command")
    assert faulty.wait() == 1
    assert "did you mean pendulum_joint?" in faulty.output
    assert "nothing subscribes to" in faulty.output
    assert robot.commands == []


@pytest.mark.parametrize("odd_one", ["watchdog", "controller"])
def test_a_node_with_other_settings_refuses_arming(robot, odd_one):
    others = ",".join({"bridge", "watchdog", "controller"} - {odd_one})
    robot.nsl("robot", *FILES, "--only", odd_one, "--set", "actions.torque.high=1.2")
    robot.nsl("robot", *FILES, "--only", others)
    wait_for(lambda: f"the {odd_one} was started with other" in robot.enable().message)
    assert robot.commands == []


def test_check_sees_a_subscriber_of_the_wrong_type_and_the_files_own_discount(robot):
    twist = ("--set", "command.kind=twist", "--set", "actions.torque.field=linear.x")
    program = robot.nsl("check", *FILES, *twist, "--set", "reward=-1")
    assert program.wait() == 1
    assert "it carries std_msgs/msg/Float64MultiArray" in program.output
    assert "going on is worth -50" in program.output


def test_a_jog_needs_confirmation_and_stays_at_low_power(robot):
    assert robot.nsl("jog", *FILES).wait() == 1
    assert robot.commands == []
    robot.gain = 0.0
    program = robot.nsl("jog", *FILES, "--yes", "--set", "safety.response_time=0.4")
    assert program.wait() == 1
    assert "nothing moved" in program.output
    robot.await_safe()
    assert 0.25 * 1.5 < max(robot.torques(10**6)) <= 0.3 * 1.5  # the top of its ramp
