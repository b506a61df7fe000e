"""The protocol's topics, and the one place where its numbers become messages."""

import functools
import struct
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64MultiArray

from nsl_ros.task import Vector

# A reliable publisher and a best-effort subscription match a peer of any QoS.
RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Between them these miss nothing, whether its publisher latches or not, and is reliable or not.
EVERY_QOS = (LATCHED, RELIABLE, BEST_EFFORT)

# Building a message object costs more than learning from it, so arrays travel serialised.
# This is little-endian CDR: its header, then an empty layout's dimension count and offset.
_PREFIX = b"\x00\x01\x00\x00" + bytes(8)


@functools.lru_cache(maxsize=64)
def _layout(count: int) -> struct.Struct:
    return struct.Struct(f"<12sI4x{count}d")


def pack(numbers: Vector) -> bytes:
    """Serialise a Float64MultiArray that is not empty."""
    return _layout(len(numbers)).pack(_PREFIX, len(numbers), *numbers)


def unpack(data: bytes) -> Vector:
    """Return the numbers in a serialised Float64MultiArray, whatever its layout."""
    count = (len(data) - 20) // 8
    if count > 0:
        fields = _layout(count).unpack_from(data)
        if fields[0] == _PREFIX and fields[1] == count:
            return fields[2:]
    return tuple(deserialize_message(data, Float64MultiArray).data)


def array_publisher(node: Any, topic: str) -> Callable[[Vector], None]:
    publish = node.create_publisher(Float64MultiArray, topic, RELIABLE).publish
    return lambda numbers: publish(pack(numbers))


def array_subscription(node: Any, topic: str, hear: Callable[[Vector], object]) -> Any:
    return node.create_subscription(
        Float64MultiArray, topic, lambda data: hear(unpack(data)), BEST_EFFORT, raw=True
    )
