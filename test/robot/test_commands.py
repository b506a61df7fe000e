"""What reaches the motor: its order, its rate, its repeats and its safe value."""

import itertools
import math

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from workbench import ARM, Servos, Workbench, settings_of

from nsl_ros import NslError
from nsl_ros.robot.description import controller_mismatch
from nsl_ros.robot.fault import Stop
from nsl_ros.robot.meaning import Meaning
from nsl_ros.settings.parameter_file import shipped_folder

STEP = np.array([1.0, 0.5]) * 0.05  # the arm's rate limits, for a period


def arm(**options):
    return Workbench(ARM, mock=Servos, **options)


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9)), min_size=1, max_size=6))
def test_a_position_starts_from_the_pose_and_never_jumps_even_between_episodes(targets):
    guard = {"guard__when": "q1 > 1.5", "guard__command": ["1", "-1"], "failure_reward": "-999"}
    bench, targets = arm(episode_steps=8, **guard), itertools.cycle(targets)
    bench.policy = lambda _: next(targets)
    assert bench.arm(1.5).episode > 1
    assert bench.commands[0] == pytest.approx((1.2, -0.4))
    assert (np.abs(np.diff(bench.commands, axis=0)) <= STEP + 1e-9).all()


def test_a_stop_latches_the_last_valid_pose_once_and_skips_the_rate_limit():
    bench = arm(mock__delay=0.2).arm(0.45)
    pose = bench.hardware.signals.latest[:2]
    assert bench.commands[-1][0] - pose[0] > 2 * STEP[0]
    bench.tamper = lambda reading: setattr(reading, "position", [math.nan] * 2)
    bench.tick()
    count = len(bench.commands) - 1
    bench.tamper = lambda reading: setattr(reading, "position", [0.2, -1.0])  # the arm sags
    bench.run(1).alive.remove("bridge")
    assert set(bench.run(1).commands[count:]) == set(bench.rescues) == {pose}


def test_an_encoder_that_resets_never_becomes_a_target():
    bench = arm().arm(0.2).break_down("encoder_reset").run(1)
    assert "jumped" in bench.cause
    assert min(bench.commands)[0] > 1.1


@pytest.mark.parametrize(("sag", "obstacle"), [(0.003, ""), (0.2, "move the joint back")])
def test_a_joint_that_sags_just_past_its_limit_arms(sag, obstacle):
    bench = arm(actions__shoulder__max_rate=0.02)
    bench.rig.input = (1.7 + sag, -0.4)
    found = bench.run(2).supervisor.obstacle()
    assert (obstacle in found, bool(found)) == (True, bool(obstacle))


def test_the_command_in_force_is_repeated_about_every_20_ms():
    bench = Workbench("base_robot").arm(1)
    for _ in range(20):
        count = len(bench.commands)
        assert bench.run(0.02).commands[count:][-1:] == [(0.22, 1.5)]


def test_the_file_names_its_safe_command_for_the_bridge_the_watchdog_and_the_learner():
    thrust = {"actions__torque__low": 0.2, "actions__torque__high": 0.8, "reset__command": []}
    with pytest.raises(NslError, match=r"must allow 0, the safe command; .*torque\.safe"):
        Workbench(**thrust)
    bench = Workbench(actions__torque__safe=0.5, **thrust).arm()
    bench.supervisor.stop(Stop("asked"))
    bench.run(0.1).alive.remove("bridge")
    assert set(bench.run(1).commands) == {(0.5,), (0.8,)}
    assert set(bench.rescues) == {bench.commands[-1], bench.hardware.meaning.task.rest} == {(0.5,)}


def meaning_of(file, sort_keys):
    """As launch_ros and `ros2 param dump` write it."""
    with open("dumped.yaml", "w") as dumped:
        yaml.safe_dump(yaml.safe_load(file.read_text()), dumped, sort_keys=sort_keys)
    return Meaning(settings_of("dumped.yaml"))


@pytest.mark.parametrize("file", [ARM, shipped_folder() / "base_robot.yaml"])
def test_sorting_a_files_keys_changes_no_meaning(file):
    ours, theirs = meaning_of(file, False), meaning_of(file, True)
    assert (ours.task.action, ours.task.formulas) == (theirs.task.action, theirs.task.formulas)
    assert Meaning(settings_of(ARM)).task.action_names == ("shoulder", "elbow")


def test_an_action_may_name_its_joint():
    joints = {"command__joints": ["b", "a"], "command__kind": "velocity"}
    names = {"actions__shoulder__joint": "a", "actions__elbow__joint": "b"}
    assert tuple(settings_of(ARM, **joints, **names).actions) == ("elbow", "shoulder")


TWIST = {"actions__forward__field": "angular.z", "actions__turn__field": "linear.x"}


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        (ARM, {"command__joints": []}, "command.joints must list the controller's joints"),
        (ARM, {"command__joints": ["shoulder", "elbo"]}, "set actions.elbow.joint: did you mean"),
        (ARM, {"command__joints": ["shoulder", "elbow", "wrist"]}, "each needs an action"),
        (ARM, {"actions__elbow__joint": "shoulder"}, "both drive the joint shoulder"),
        (ARM, {"actions__elbow__position": "q1"}, "its position, q1, is that of shoulder"),
        (ARM, {"actions__elbow__safe": -1}, "holds its pose"),
        ("base_robot", {**TWIST, "reset__command": ["0", "x"]}, r"joints: \[forward, turn\]"),
        (
            "pendulum_robot",
            {"command__kind": "position", "actions__torque__position": "theta"},
            "actions.torque.max_rate is required for a position",
        ),
    ],
)
def test_a_file_that_leaves_a_command_in_doubt_is_refused(file, options, cause):
    with pytest.raises(NslError, match=cause):
        Meaning(settings_of(file, **options))


@pytest.mark.parametrize(
    ("file", "joints", "interface", "mismatch"),
    [
        (ARM, ("shoulder", "elbow"), "position", ""),
        (ARM, (), "", ""),
        (ARM, ("elbow", "shoulder"), "position", "has the joints [elbow, shoulder]"),
        ("pendulum_robot", ("any_name",), "current", ""),
        ("pendulum_robot", tuple("abcdef"), "effort", "but the file commands [torque]"),
        ("pendulum_robot", ("pendulum",), "position", "takes position commands"),
    ],
)
def test_the_file_is_compared_with_what_a_controller_offers(file, joints, interface, mismatch):
    found = controller_mismatch(settings_of(file), "/controller", joints, interface)
    assert (mismatch in found, bool(found)) == (True, bool(mismatch))


def test_a_simulator_may_put_a_servo_far_from_its_target_and_it_stays_there():
    def service():
        bench.rig.advance_to(bench.rig.time)  # the last command arrives first
        bench.rig.state, bench.rig.input = [0.2, -1.5, 0.0, 0.0], (0.2, -1.5)
        return lambda: True

    bench = arm(service=service, reset__service="/reset", reset__wait=0.3, episode_steps=5)
    bench.rig.delay = 0.0
    assert (bench.arm(3).cause, bench.episode > 3) == ("", True)
    starts = [report.state[2:] for report in bench.reports if not report.reward]
    assert np.array(starts) == pytest.approx(np.tile([0.2, -1.5], (len(starts), 1)), abs=0.01)
