"""Signals, read from real ROS messages."""

import math

import pytest
from workbench import settings_of

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.settings import RobotSettings, SignalSettings
from nsl_ros.robot.signals import Signals
from nsl_ros.task import wrap

pytest.importorskip("rclpy")

from geometry_msgs.msg import Quaternion
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Float64MultiArray

TOPIC = "/joint_states"
NAN = math.nan


def cartpole():
    return Signals(settings_of("cartpole_robot"), period=0.05)


def one(message, **settings):
    signals = Signals(RobotSettings(signals={"s": SignalSettings(type="any", **settings)}), 0.05)
    signals.hear(TOPIC, message, 0.0)
    return signals.read(0.0)[0]


def test_joints_are_found_by_name_in_any_order_and_subset():
    signals = cartpole()
    for message in (
        JointState(name=["fan", "hinge"], position=[NAN, 3.0], velocity=[NAN, 4.0]),
        JointState(name=["slider"], position=[1.0]),
        JointState(),
        JointState(name=["slider", "hinge"], velocity=[2.0], effort=[NAN, NAN]),
    ):
        signals.hear(TOPIC, message, 0.0)
    assert signals.read(0.1) == (1.0, 2.0, 3.0, 4.0)


def test_each_joint_has_its_own_age():
    signals = cartpole()
    signals.hear(TOPIC, JointState(name=["hinge"], position=[0.0], velocity=[0.0]), 0.0)
    with pytest.raises(Fault, match=r"signal x \(position of joint slider on .*\) is missing"):
        signals.read(0.0)
    signals.hear(TOPIC, JointState(name=["slider"], position=[0.0], velocity=[0.0]), 1.0)
    with pytest.raises(Fault, match=r"signal theta .* is stale: 1\.000 s old"):
        signals.read(1.0)


def test_one_nan_is_not_hidden_by_the_next_sample():
    signals = Signals(settings_of("pendulum_robot"), period=0.05)
    for speed in (0.0, NAN, 0.0):
        signals.hear(TOPIC, JointState(name=["pendulum"], position=[0.0], velocity=[speed]), 0.0)
    with pytest.raises(Fault, match=r"signal omega .* is not finite"):
        signals.read(0.0)


def test_an_old_sample_is_old_however_late_it_arrives():
    signals = Signals(settings_of("pendulum_robot"), period=0.05)
    message = JointState(name=["pendulum"], position=[0.0], velocity=[0.0])
    message.header.stamp.sec = 40
    signals.hear(TOPIC, message, 100.0)
    with pytest.raises(Fault, match=r"60\.000 s old.*its stamps lag"):
        signals.read(100.0)


@pytest.mark.parametrize("driver", [wrap, lambda x: x % math.tau, lambda x: x + 7 * math.tau])
def test_every_kind_of_continuous_joint_gives_the_same_state_and_speed(driver):
    estimate = {"signals__omega__field": "position", "signals__omega__differentiate": True}
    settings = settings_of("pendulum_robot", **estimate)
    signals, meaning = Signals(settings, period=0.05), Meaning(settings)
    for tick in range(300):
        time = tick / 100
        signals.hear(TOPIC, JointState(name=["pendulum"], position=[driver(5 * time)]), time)
        if tick > 2:
            state = meaning.fill({}, signals.read(time), (0.0,), time)
            assert state == pytest.approx((wrap(5 * time), 5.0))


def test_a_field_of_any_message_is_reached_by_its_path():
    odometry = Odometry()
    odometry.pose.pose.orientation = Quaternion(z=math.sin(1.4), w=math.cos(1.4))
    assert one(odometry, field="pose.pose.orientation", take="yaw") == pytest.approx(2.8)
    assert one(Float64MultiArray(data=[1.0, 2.0]), field="data[1]") == 2.0
    for field in ("pose.pose", "pose.posture.x"):
        with pytest.raises(Fault, match="is not a number in that message type"):
            one(odometry, field=field)


@pytest.mark.parametrize(
    ("ranges", "least"),
    [
        ([NAN, 0.0, 2.0, 1.5, math.inf], 1.5),
        ([math.inf, 0.0], 4.0),
        ([0.0, 0.0], 4.0),
        ([5.0, 0.1], 4.0),
        ([2.0, -math.inf], 0.25),
    ],
)
def test_the_least_range_leaves_out_invalid_readings(ranges, least):
    scan = LaserScan(range_min=0.25, range_max=4.0)
    scan.ranges.extend(ranges)
    assert one(scan, take="least_range") == least


def test_a_scan_with_no_reading_at_all_is_a_fault_of_its_least_range():
    scan = LaserScan(range_min=0.25, range_max=4.0)
    scan.ranges.extend([NAN, NAN])
    with pytest.raises(Fault, match=r"\(least range on /joint_states\) is not finite"):
        one(scan, take="least_range")


def speeds_of(position, seconds=3.0, **settings):
    """The estimate at each tick of a joint that speeds up evenly to 1 per second."""
    own = SignalSettings(joint="wheel", differentiate=True, **settings)
    signals, speeds = Signals(RobotSettings(signals={"w": own}), 0.05), []
    for tick in range(round(100 * seconds)):
        time = tick / 100
        travel = time**2 / 2 if time < 1 else time - 0.5
        signals.hear(TOPIC, JointState(name=["wheel"], position=[position(travel)]), time)
        speeds += signals.read(time) if time > 1.1 else ()
    return speeds


@pytest.mark.parametrize(
    ("position", "speed", "settings"),
    [
        (lambda x: float(round(600 * x)), 600, {}),  # counts, six at a time: nearly 2π
        (lambda x: float(round(40_000 * x)), 40_000, {}),
        (lambda x: 8 * x, 8, {}),  # metres, on a long rail
        (lambda x: 400 * x, 400, {}),  # over half a turn between samples
        (lambda x: wrap(400 * x), 400, {}),
        (lambda x: (30 * x + 4 * math.pi) % (8 * math.pi) - 4 * math.pi, 30, {}),
        (lambda x: (900 * x) % 360, 900, {"turn": 360.0}),
    ],
)
def test_a_speed_is_true_in_any_unit_and_at_any_rate(position, speed, settings):
    assert speeds_of(position, **settings) == pytest.approx([speed] * 189, rel=0.03)


def test_a_wrap_that_is_not_a_turn_is_a_jump_until_the_file_gives_it():
    with pytest.raises(Fault, match=r"jumped from 35.* set its `turn`"):
        speeds_of(lambda x: (900 * x) % 360)
