"""Read joint states quickly: a driver may send a thousand a second, alike but for their numbers."""

import struct
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

_LITTLE_ENDIAN_CDR = b"\x00\x01"
_STAMP = struct.Struct("<4xiI")
_COUNT = struct.Struct("<I")


class JointStateReader:
    """Copies new numbers into the last message, if no other byte differs. Keep none it returns."""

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
