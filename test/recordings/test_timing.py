"""Bags as they really are: other rates, pauses, clocks, joints and names."""

import numpy as np
import pytest
from bags import (
    COMMANDS,
    EPOCH,
    JOINTS,
    Message,
    command,
    drive_pendulum,
    header,
    joint_state,
    write_bag,
)
from workbench import settings_of

from nsl_ros.errors import NslError
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Outcome

COMPARED = ["signals", "applied", "next_signals", "reward"]


@pytest.fixture
def clean(read, swings):
    return read(write_bag("clean", swings))[0]


def same(rows, others):
    return len(rows) == len(others) and all(np.allclose(rows[k], others[k]) for k in COMPARED)


def is_part_of(rows, others):
    def steps(own):
        return set(map(tuple, np.column_stack([own[k] for k in COMPARED]).round(9).tolist()))

    return steps(rows) <= steps(others)


def restamped(messages, stamp):
    return [
        m._replace(fields={**m.fields, "header": header(stamp(m.time))}) if m.topic == JOINTS else m
        for m in messages
    ]


def in_order(messages):
    return sorted(messages, key=lambda message: message.time)


def ramp(seconds, rate=500, names=("pendulum",)):
    """Joints that turn at 0.1 rad/s, so that each reading tells its time."""
    count = len(names)
    times = np.arange(seconds * rate + 1) / rate
    return [joint_state(t, list(names), [0.1 * t] * count, [0.1] * count) for t in times]


@pytest.mark.parametrize("stamp", [lambda t: 0, lambda t: 7, lambda t: t + 5, lambda t: 2e9 + t])
def test_stamps_that_are_zero_stuck_or_on_another_clock_change_nothing(read, swings, clean, stamp):
    assert same(read(write_bag("a", restamped(swings, stamp)))[0], clean)


@pytest.mark.parametrize("pace", [0.4, 3])
def test_a_simulator_out_of_real_time_goes_by_its_stamps(read, swings, clean, pace):
    recorded = [m._replace(time=m.time / pace) for m in restamped(swings, lambda t: t + 1)]
    rows, said = read(write_bag("a", recorded))
    assert same(rows, clean)
    assert f"stamps advance {pace} s" in said


def test_other_joints_and_their_publishers_change_nothing(read, swings, clean):
    def among_others(m):
        position, velocity = ([9.0, *m.fields[field]] for field in ("position", "velocity"))
        own = joint_state(m.time, ["wheel", "pendulum"], position, velocity)
        return [own, joint_state(m.time, ["finger"], [5.0], [])._replace(time=m.time)]

    mixed = [new for m in swings for new in (among_others(m) if m.topic == JOINTS else [m])]
    assert same(read(write_bag("a", mixed))[0], clean)


def test_a_bag_that_was_written_topic_by_topic_is_the_same(read, swings, clean):
    assert same(read(write_bag("a", sorted(swings, key=lambda m: m.topic)))[0], clean)


def test_a_command_that_changes_within_a_period_counts_by_its_mean(read):
    pulses = [command(0.01 * i, 1.0 if i % 5 == 0 else -0.5) for i in range(200)]
    rows, _ = read(write_bag("a", in_order([*ramp(2), *pulses])))
    assert len(rows) == 40
    assert rows["applied"] == pytest.approx(0.2 * 1.0 + 0.8 * -0.5)


def test_steps_follow_a_controller_s_beat_through_repeats_jitter_and_restarts(read):
    random = np.random.default_rng(0)
    beats = np.r_[0.013 + 0.05 * np.arange(20), 1.04 + 0.05 * np.arange(20)]
    beats, values = beats + random.uniform(0, 0.004, 40), random.uniform(-1, 1, 40)
    repeats = [command(t, values[np.searchsorted(beats, t) - 1]) for t in np.arange(0.02, 2, 0.02)]
    rows, _ = read(write_bag("a", in_order([*ramp(2), *map(command, beats, values), *repeats])))
    assert rows["applied"][:, 0].tolist() == values[:39].tolist()
    assert rows["signals"][:, 0] / 0.1 == pytest.approx(beats[:39], abs=0.002)
    assert np.flatnonzero(rows["outcome"]).tolist() == [19, 38]


def test_a_command_that_is_sent_only_when_it_changes_holds(read):
    changes = [command(t, x) for t, x in ((0, 1.0), (0.5, -1.0), (2.5, 0.5), (3.9, 0.0))]
    rows, _ = read(write_bag("a", in_order([*ramp(4, 100), *changes])))
    assert rows["applied"][:, 0] == pytest.approx([1] * 10 + [-1] * 40 + [0.5] * 28 + [0] * 2)


@pytest.mark.parametrize(
    ("silent", "seconds", "reason"),
    [
        ((JOINTS, COMMANDS), 1.0, "in pauses"),
        ((JOINTS, COMMANDS), 0.08, "in pauses"),
        ((JOINTS,), 0.5, "in pauses"),
        ((COMMANDS,), 1.5, "with no known command"),
    ],
)
def test_nothing_is_learned_across_a_gap(read, swings, clean, silent, seconds, reason):
    kept = [m for m in swings if not (m.topic in silent and 2.015 < m.time < 2.015 + seconds)]
    rows, said = read(write_bag("a", kept), settings={"safety.timeout": 5})
    assert is_part_of(rows, clean)
    assert len(rows) >= 120 - seconds / 0.05 - 3
    assert rows["outcome"][rows["outcome"] > 0].tolist() == [Outcome.TIMEOUT] * 2
    assert reason in said


def test_what_a_stalled_recorder_heard_late_is_left_out(read, swings):
    def behind(time):
        """It falls 0.1 s behind without ever being silent for a period, and then catches up."""
        return np.interp(time, [2, 2.1, 2.4], [0, 0.1, 0])

    rows, said = read(write_bag("a", [m._replace(time=m.time + behind(m.time)) for m in swings]))
    late = {m.fields["velocity"][0] for m in swings if m.topic == JOINTS and behind(m.time) > 0.03}
    assert late.isdisjoint([*rows["signals"][:, 1], *rows["next_signals"][:, 1]])
    assert len(rows) > 105
    assert "missing or late" in said


def test_a_clock_that_starts_again_is_a_pause(read, swings, clean):
    rows, said = read(write_bag("a", [*swings, *swings]))
    assert same(rows, np.concatenate([clean, clean]))
    assert "clock goes back 1 time;" in said


def test_a_reset_that_moves_the_robot_at_once_is_not_learned(read, swings, clean):
    first = [m for m in swings if m.time < 3]
    rows, said = read(write_bag("a", first + [m._replace(time=m.time + 3) for m in swings]))
    assert is_part_of(rows, clean)
    assert len(rows) >= 174
    assert "which no speed explains" in said


@pytest.mark.parametrize("lie", ["frozen", "not finite"])
def test_readings_that_cannot_be_true_are_not_learned(read, swings, clean, lie):
    last = next(m for m in swings if m.time >= 1.3).fields
    false = {**last, "velocity": [np.nan]} if lie == "not finite" else last
    told = [
        m._replace(fields={**false, "header": m.fields["header"]})
        if m.topic == JOINTS and 1.3 <= m.time < 2.3
        else m
        for m in swings
    ]
    rows, said = read(write_bag("a", told))
    assert is_part_of(rows, clean)
    assert len(rows) > 80
    assert "Left out" in said


def test_a_speed_is_estimated_as_the_bridge_does_it(read):
    changes = {"signals.omega.field": "position", "signals.omega.differentiate": True}
    messages = drive_pendulum(2, rate=500, every=25)
    signals, live = Signals(settings_of("pendulum_robot", **changes), 0.05), []
    for m in messages:
        if m.topic == JOINTS:
            for signal in signals.all:
                signal.add(m.fields["position"][0], m.time, m.time)
        else:
            live.append(signals.latest)
    rows, _ = read(write_bag("a", messages), settings=changes)
    assert rows["signals"] == pytest.approx(np.array(live[1:-1]))


def test_a_rehearsal_is_found_in_its_namespace_and_never_mixed_with_the_robot(read, swings, clean):
    rehearsed = [m._replace(topic=f"/nsl/mock{m.topic}") for m in swings]
    assert same(read(write_bag("a", in_order([*ramp(6, 100), *rehearsed])))[0], clean)


def test_a_missing_topic_gets_the_list_and_can_be_named(read, swings, clean):
    bag = write_bag("a", [m._replace(topic=f"/rig{m.topic}") for m in swings])
    with pytest.raises(NslError) as error:
        read(bag)
    assert str(error.value) == (
        f"a: it has no topic {JOINTS}, only /rig{COMMANDS} (std_msgs/msg/Float64MultiArray), "
        f"/rig{JOINTS} (sensor_msgs/msg/JointState); give its name as --topic {JOINTS}=NAME: "
        f"did you mean /rig{JOINTS}?"
    )
    assert same(read(bag, topics={name: f"/rig{name}" for name in (JOINTS, COMMANDS)})[0], clean)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": ["pole"]}, "the joints there are pole, not pendulum"),
        ({"velocity": []}, "none has its velocity; use field: position with differentiate"),
        ({"velocity": [0.0]}, "stays 0 while the position moves"),
        ({"data": [1.0, 2.0]}, "it has 2 numbers, and the actions are torque"),
    ],
)
def test_messages_that_do_not_fit_the_file_are_explained(read, swings, fields, cause):
    bag = write_bag("a", [m._replace(fields={**m.fields, **fields}) for m in swings])
    try:
        said = read(bag)[1]
    except NslError as error:
        said = str(error)
    assert cause in said


def test_a_command_may_be_a_single_number_or_a_measured_effort(read, swings, clean):
    def as_number(m):
        return m._replace(type="std_msgs/msg/Float64", fields={"data": m.fields["data"][0]})

    numbers = [as_number(m) if m.topic == COMMANDS else m for m in swings]
    assert same(read(write_bag("a.bag", numbers, "ros1"))[0], clean)
    torques = [m.fields["data"] for m in swings if m.topic == COMMANDS]
    states = [m for m in swings if m.topic == JOINTS]
    efforts = [
        m._replace(fields={**m.fields, "effort": torques[i // 5]}) for i, m in enumerate(states)
    ]
    driven = {"command.joints": ["pendulum"]}
    rows, _ = read(write_bag("b", efforts), topics={COMMANDS: JOINTS}, settings=driven)
    assert same(rows, clean)


def test_odometry_and_twists(read):
    def odometry(t):
        pose = {"position": {"x": 0.1 * t}, "orientation": {"w": 1.0}}
        fields = {"header": header(EPOCH + t), "pose": {"pose": pose}}
        return Message(t, "/odom", "nav_msgs/msg/Odometry", fields)

    twist = {"twist": {"linear": {"x": 0.1}, "angular": {"z": -0.2}}}
    twists = [
        Message(i / 10, "/cmd_vel", "geometry_msgs/msg/TwistStamped", twist) for i in range(21)
    ]
    bag = write_bag("a", in_order([*map(odometry, np.arange(121) / 30), *twists]))
    base = settings_of("base_robot")
    names = {next(iter(base.signals.values())).topic: "/odom", base.command.topic: "/cmd_vel"}
    rows, said = read(bag, task="base_robot", topics=names)
    assert rows["applied"].tolist() == [[0.1, -0.2]] * round(2.1 / base.period)
    assert "1.90 s with no known command" in said


def test_a_trajectory_gives_where_its_target_is_a_period_later(read):
    def trajectory(time, *points):
        own = [
            {"positions": [-x, x], "time_from_start": header(after)["stamp"]} for after, x in points
        ]
        fields = {"joint_names": ["elbow", "shoulder"], "points": own}
        return Message(time, "/commands", "trajectory_msgs/msg/JointTrajectory", fields)

    sent = [
        trajectory(0, (0.05, 0.2)),
        trajectory(1, (0.5, 0.7), (2.5, 1.7)),
        trajectory(2, (0, 1)),
    ]
    states = [m._replace(topic="/joints") for m in ramp(4, 100, ["shoulder", "elbow"])]
    arm = __file__.replace("recordings/test_timing.py", "robot/files/arm.yaml")
    bag = write_bag("a", in_order([*states, *sent]))
    rows, _ = read(bag, task=arm, settings={"command.kind": "trajectory"})
    expected = np.interp(0.05 * np.arange(1, 81), [1, 1.5, 2, 2.01], [0.2, 0.7, 0.95, 1])
    assert rows["applied"] == pytest.approx(np.column_stack([expected, -expected]))
