"""The protocol's topics, and their qualities of service."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float64MultiArray

from nsl_ros.nodes.cdr import pack, unpack
from nsl_ros.task import Vector

# A reliable publisher and a best-effort subscription match a peer of any QoS.
RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Between them these miss nothing, whether its publisher latches or not, and is reliable or not.
EVERY_QOS = (LATCHED, RELIABLE, BEST_EFFORT)


def array_publisher(node: Any, topic: str) -> Callable[[Vector], None]:
    publish = node.create_publisher(Float64MultiArray, topic, RELIABLE).publish
    return lambda numbers: publish(pack(numbers))


def array_subscription(node: Any, topic: str, hear: Callable[[Vector], object]) -> Any:
    return node.create_subscription(
        Float64MultiArray, topic, lambda data: hear(unpack(data)), BEST_EFFORT, raw=True
    )
