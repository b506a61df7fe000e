"""Messages that are serialised by hand, in ROS's wire format, little-endian CDR.

Building a message object costs more than learning from it, so the frequent ones skip that.
"""

import functools
import struct
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from nsl_ros.task import Vector

_LITTLE_ENDIAN_CDR = b"\x00\x01"
_STAMP = struct.Struct("<4xiI")
_COUNT = struct.Struct("<I")
_HEADER = _LITTLE_ENDIAN_CDR + bytes(2)
_PREFIX = _HEADER + bytes(8)  # an empty layout's dimension count and offset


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


def pack_number(number: float) -> bytes:
    """Serialise a Float64."""
    return _HEADER + struct.pack("<d", number)


class JointStateReader:
    """A driver may send a thousand joint states a second, alike but for their numbers.

    This copies new numbers into the last message, if no other byte differs. Keep none it returns.
    """

    def __init__(self) -> None:
        self._message: Any = None
        self._length = -1
        self._fixed: list[tuple[slice, bytes]] = []
        self._numbers: list[tuple[slice, memoryview]] = []

    def __call__(self, data: bytes) -> Any:
        if len(data) != self._length or any(data[part] != was for part, was in self._fixed):
            return self._read_in_full(data)
        stamp = self._message.header.stamp
        stamp.sec, stamp.nanosec = _STAMP.unpack_from(data)
        for part, field in self._numbers:
            field[:] = data[part]
        return self._message

    def _read_in_full(self, data: bytes) -> Any:
        self._message = message = deserialize_message(data, JointState)
        self._length = len(data) if data.startswith(_LITTLE_ENDIAN_CDR) else -1
        if self._length < 0:
            return message
        self._fixed, self._numbers = [(slice(2), _LITTLE_ENDIAN_CDR)], []
        start = _STAMP.size
        end = _after_text(data, start) + _COUNT.size  # the frame, and the count of names
        for _ in message.name:
            end = _after_text(data, end)
        for field in (message.position, message.velocity, message.effort):
            end += _COUNT.size
            self._fixed.append((slice(start, end), data[start:end]))
            # Doubles align to 8, counted from the end of the 4-byte header.
            start = end + (4 - end) % 8 if field else end
            end = start + 8 * len(field)
            if field:
                self._numbers.append((slice(start, end), memoryview(field).cast("B")))
            start = end
        return message


def _after_text(data: bytes, start: int) -> int:
    end: int = start + _COUNT.size + _COUNT.unpack_from(data, start)[0]
    return end + -end % 4
