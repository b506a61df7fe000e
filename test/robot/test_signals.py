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
    [([NAN, 0.0, 2.0, 1.5, math.inf], 1.5), ([math.inf, 0.0], 4.0), ([2.0, -math.inf], 0.25)],
)
def test_the_least_range_leaves_out_invalid_readings(ranges, least):
    scan = LaserScan(range_min=0.25, range_max=4.0)
    scan.ranges.extend(ranges)
    assert one(scan, take="least_range") == least
