"""The robot's own topics: its sensors, and its controller's command."""

import importlib
import re
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PointStamped, TwistStamped
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from nsl_ros.errors import NslError, shown
from nsl_ros.nodes.cdr import JointStateReader, pack
from nsl_ros.nodes.host import Host
from nsl_ros.nodes.messages import BEST_EFFORT, RELIABLE, array_subscription
from nsl_ros.robot.signals import Signals
from nsl_ros.robot.target import Target
from nsl_ros.robot.trajectory import Ramp
from nsl_ros.task import Vector

_DELIVERY_SECONDS = 2
_COMMAND_TYPES = {
    "twist": "geometry_msgs/msg/Twist",
    "twist_stamped": "geometry_msgs/msg/TwistStamped",
    "trajectory": "trajectory_msgs/msg/JointTrajectory",
}


def interface(name: str, kind: str = "msg") -> Any:
    """Return the message or service class with a name such as nav_msgs/msg/Odometry."""
    match = re.fullmatch(rf"([a-z]\w*)/(?:{kind}/)?([A-Z]\w*)", name)
    if not match:
        raise NslError(f"{shown(name)} is not a type; write it as package/{kind}/Name")
    try:
        return getattr(importlib.import_module(f"{match[1]}.{kind}"), match[2])
    except (ImportError, AttributeError):
        raise NslError(f"the type {name} is not installed; is its workspace sourced?") from None


def type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


def checked_topic(name: str) -> str:
    try:
        validate_topic_name(name)
    except InvalidTopicNameException:
        raise NslError(f"{shown(name)} is not a valid topic or service name") from None
    return name


def subscribe_to_signals(
    host: Host, signals: Signals, also: Callable[[str, Any], object] | None = None
) -> list[Any]:
    """Volatile, so that an old latched sample is never delivered."""

    def subscribe(topic: str, kind: type) -> Any:
        read = JointStateReader() if kind is JointState else None

        def hear(taken: Any) -> None:
            message = read(taken) if read else taken
            number = host.loop.message_info.get("publication_sequence_number")
            signals.hear(topic, message, host.arrival(), number)
            if also:
                also(topic, message)

        return host.node.create_subscription(kind, topic, hear, BEST_EFFORT, raw=bool(read))

    return [
        subscribe(checked_topic(topic), interface(group[0].message_type))
        for topic, group in signals.by_topic.items()
    ]


def subscribe_to_target(host: Host, target: Target) -> None:
    said = ""

    def hear(message: Any) -> None:
        nonlocal said
        point = message.point
        text = target.hear(message.header.frame_id, (point.x, point.y, point.z))
        if text != said:
            host.log.info(said := text)

    topic = checked_topic(host.robot.target.topic)
    host.node.create_subscription(PointStamped, topic, hear, BEST_EFFORT)


class CommandTopic:
    """Converts between a vector of actions and the message that the robot takes."""

    def __init__(self, host: Host) -> None:
        self._node = host.node
        self._settings = command = host.robot.command
        self.name = checked_topic(command.topic)
        self.type = interface(_COMMAND_TYPES.get(command.kind, "std_msgs/msg/Float64MultiArray"))
        self._fields = [own.field.split(".") for own in host.robot.actions.values()]

    def subscribe(self, hear: Callable[[Vector], object]) -> Any:
        if self.type is Float64MultiArray:
            return array_subscription(self._node, self.name, hear)

        read = self._read_trajectory if self._settings.kind == "trajectory" else self._read_twist
        return self._node.create_subscription(
            self.type, self.name, lambda message: hear(read(message)), BEST_EFFORT
        )

    def _read_twist(self, message: Any) -> Vector:
        twist = getattr(message, "twist", message)
        return tuple(getattr(getattr(twist, part), axis) for part, axis in self._fields)

    def _read_trajectory(self, message: Any) -> Vector:
        """Return where it ends. If it lacks a joint of ours, that is too short for a command."""
        last = message.points[-1].positions if message.points else ()
        ends = dict(zip(message.joint_names, last, strict=False))
        return tuple(ends[joint] for joint in self._settings.joints if joint in ends)

    def receivers(self) -> list[Any]:
        """Return the graph's subscriptions that fit, our own among them."""
        ends = self._node.get_subscriptions_info_by_topic(self._node.resolve_topic_name(self.name))
        return [end for end in ends if end.topic_type == type_name(self.type)]

    def unheard(self) -> str:
        """Say so if nothing but our own subscription listens."""
        if len(self.receivers()) > 1:
            return ""
        name = self._node.resolve_topic_name(self.name)
        return f"nothing subscribes to {name} as {type_name(self.type)}"


class CommandPublisher(CommandTopic):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._publisher = host.node.create_publisher(self.type, self.name, RELIABLE)
        self._now = host.now
        rates = [own.max_rate or 0.0 for own in host.robot.actions.values()]
        self._ramp = Ramp(host.robot.period or 0.0, rates)

    @property
    def listeners(self) -> int:
        """How many subscribers this end has matched, the bridge's own among them."""
        return int(self._publisher.get_subscription_count())

    def send(self, command: Vector) -> None:
        """A stamp stays zero, which means "on arrival": no skew of clocks can void a stop."""
        if self.type is Float64MultiArray:
            self._publisher.publish(pack(command))
        elif self._settings.kind == "trajectory":
            self._publisher.publish(self._trajectory(command))
        else:
            self._publisher.publish(self._twist(command))

    def _trajectory(self, command: Vector) -> Any:
        """It has no speeds: the controller refuses a last point that has any."""
        point = interface("trajectory_msgs/msg/JointTrajectoryPoint")
        points = [
            point(positions=positions, time_from_start=Duration(seconds=seconds).to_msg())
            for seconds, positions in self._ramp.points(command, self._now())
        ]
        return self.type(joint_names=self._settings.joints, points=points)

    def _twist(self, command: Vector) -> Any:
        message = self.type()
        if self.type is TwistStamped:
            message.header.frame_id = self._settings.frame
        for (part, axis), value in zip(self._fields, command, strict=True):
            setattr(getattr(getattr(message, "twist", message), part), axis, float(value))
        return message

    def await_delivery(self) -> None:
        """Before exiting, give a reliable subscriber time to get the last command."""
        self._publisher.wait_for_all_acked(Duration(seconds=_DELIVERY_SECONDS))
