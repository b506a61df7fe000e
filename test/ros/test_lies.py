"""Over real topics: what the commands mean, and a robot that lies or differs from its file."""

import numpy as np
import pytest
from support import NSL, episode_rows, wait_for
from workbench import ARM

from nsl_ros import NslError, SavedRun, load_policy

pytest.importorskip("rclpy")

from rcl_interfaces.srv import SetParameters
from robots import FILES, Robot
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from nsl_ros.nodes.reset_service import make_request, succeeded

POSE = {"shoulder": 1.2, "elbow": -0.4}


@pytest.fixture
def robot(ros, start, namespace):
    return Robot(ros, start, namespace)


def test_the_planner_moves_position_servos_from_their_pose_within_the_rate(ros, start, namespace):
    robot = Robot(ros, start, namespace, "position", **POSE)
    program = robot.nsl("robot", ARM, "patient.yaml", "--steps", 70, "--out", "run")
    robot.arm()
    assert program.wait() == 0
    assert "[ERROR]" not in program.output
    rows, commands = SavedRun("run").transitions(), np.array(robot.commands)
    assert commands[0] == pytest.approx([1.2, -0.4])
    starts = rows[rows["step"] == 1]
    assert starts["previous"].tolist() == starts["signals"][:, :2].tolist()  # the pose, not 0
    moves = np.abs(np.diff(commands, axis=0))
    (changes,) = np.nonzero(moves.any(axis=1))
    # The last change is the stop, back to the measured pose.
    shares = moves[changes[:-1]] / [0.05, 0.025]
    assert shares[:19].max() <= 0.3 + 1e-9 < shares.max() <= 1 + 1e-9
    assert {*map(tuple, rows["next_signals"].tolist())} <= {(*q, *w) for q, w in robot.readings}
    assert np.median(np.diff(robot.arrivals)) < 0.04  # repeated, not once a period

    act = load_policy("run").start()
    assert np.abs(act([0.5, -1.5]) - [0.5, -1.5]) == pytest.approx([0.025, 0.0125], abs=0.0251)
    with pytest.raises(NslError, match=r"shoulder is at 2\.5, outside 0\.1 to 1\.7"):
        load_policy("run").start()([2.5, -1.5])


def test_velocities_reach_the_joints_that_they_name(ros, start, namespace):
    robot = Robot(ros, start, namespace, "velocity", **POSE)
    settings = (
        "command.kind=velocity",
        "actions.shoulder.low=0",
        "actions.shoulder.high=0.6",
        "actions.elbow.low=-0.3",
        "actions.elbow.high=0",
    )
    words = [word for setting in settings for word in ("--set", setting)]
    program = robot.nsl("robot", ARM, "patient.yaml", *words, "--steps", 40, "--out", "run")
    robot.arm()
    assert program.wait() == 0
    assert robot.commands[-1] == (0.0, 0.0)
    assert robot.position[0] > 1.25
    assert robot.position[1] < -0.42
    assert SavedRun("run").transitions()["next_state"][-1] == pytest.approx(robot.position, abs=0.1)


@pytest.mark.parametrize(
    ("kind", "joints", "cause"),
    [
        ("effort", "abcdef", "has the joints [a, b, c, d, e, f], but the file commands [torque]"),
        ("position", "a", "takes position commands, but command.kind is effort"),
    ],
)
def test_a_controller_that_takes_something_else_is_refused(
    ros, start, namespace, kind, joints, cause
):
    robot = Robot(ros, start, namespace, kind, **dict.fromkeys(joints, 0.0))
    names = ("--set", "signals.theta.joint=a", "--set", "signals.omega.joint=a")
    check = robot.nsl("check", *FILES, *names)
    assert check.wait() == 1
    assert cause in check.output
    robot.nsl("robot", *FILES, *names)
    wait_for(lambda: cause in robot.enable().message)
    assert robot.commands == []


def test_a_frozen_driver_stops_the_run_and_check_names_it(robot):
    program = robot.start_pushing()
    wait_for(lambda: abs(robot.speed[0]) > 0.3 and not setattr(robot, "frozen", True))
    program.expect("frozen")
    robot.await_safe()
    program.kill()
    robot.readings.append(([0.2], [1.5]))
    check = robot.nsl("check", *FILES)
    assert check.wait() == 1
    assert "FAULT signal omega (velocity of joint pendulum on joints) is frozen" in check.output


def test_a_second_source_of_the_joint_is_refused_but_one_of_other_joints_is_fine(robot, ros):
    rival, message = ros.node.create_publisher(JointState, "joints", 10), JointState()
    message.name, message.position, message.velocity = ["fan"], [0.0], [0.0]
    ros.node.create_timer(0.1, lambda: rival.publish(message))
    program = robot.start_pushing()
    message.name = ["pendulum"]
    program.expect("second")
    robot.await_safe()
    assert "second" in robot.enable().message
    program.kill()
    check = robot.nsl("check", *FILES)
    assert check.wait() == 1
    assert "second" in check.output


def test_a_reversed_mock_is_caught_at_low_power_and_a_sound_one_goes_on(start, namespace):
    words = ("robot", "cartpole_robot", "--mock", "--arm", "--namespace", namespace)
    words += ("--set", "safety.timeout=1.5", "--set", "safety.missed_answers=100")
    program = start(*NSL, *words, "--set", "mock.fault=reversed")
    program.expect("wrong sign")
    program.kill()
    assert "end stop" not in program.output
    start(*NSL, *words, "--out", "run", "--set", "episode_steps=5")
    wait_for(lambda: episode_rows("run"))


def test_the_reset_request_is_filled_and_a_failed_reset_stops_the_run(robot, ros):
    requests = []

    def reset(request, response):
        requests.append(request.data)
        response.success, response.message = len(requests) < 2, "no such world"
        return response

    ros.node.create_service(SetBool, "reset", reset)
    settings = ("reset.service=reset", "reset.service_type=std_srvs/SetBool", "episode_steps=10")
    words = [word for x in (*settings, "reset.request={data: true}") for word in ("--set", x)]
    robot.start_pushing(*words).expect("no such world")
    robot.await_safe()
    assert requests == [True, True]


def test_a_request_takes_nested_fields_and_lists_in_their_own_types():
    text = "{parameters: [{name: a, value: {type: 3, double_value: 1e-3, bool_array_value: [on]}}]}"
    (parameter,) = make_request(SetParameters, text).parameters
    assert (parameter.name, parameter.value.double_value) == ("a", 0.001)
    assert (parameter.value.type, list(parameter.value.bool_array_value)) == (3, [True])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{parameter: []}", "has no field 'parameter'; did you mean parameters"),
        ("{parameters: [{value: {type: 300}}]}", "parameters.value.type must be of type uint8"),
        ("{parameters: [{name: 1}]}", "must be of type string"),
        ("true", r"must be \{field: value\}"),
        ("{parameters: [", "is not YAML"),
    ],
)
def test_a_bad_request_is_refused_by_name(text, cause):
    with pytest.raises(NslError, match=cause):
        make_request(SetParameters, text)


@pytest.mark.parametrize("name", ["ControlWorld", "ResetSimulation"])
def test_a_service_whose_default_request_is_no_reset_needs_one(name):
    with pytest.raises(NslError, match=r"set reset\.request"):
        make_request(type(name, (), {}), "")


@pytest.mark.parametrize(("code", "verdict"), [(1, True), (0, False), (4, False)])
def test_a_result_code_other_than_ok_is_a_failure(code, verdict):
    result = type("Result", (), {"RESULT_OK": 1, "result": code})
    assert succeeded(type("Response", (), {"result": result})) is verdict
