"""The bags of ROS 1, in format 2.0."""

import io
import struct
from pathlib import Path
from typing import IO

from rosbags.rosbag1.reader import Header, RecordType
from rosbags.typesys.msg import normalize_msgtype

from nsl_ros.recordings.storage.records import (
    Channel,
    CutOff,
    Messages,
    Wanted,
    decompress,
    read_exactly,
)

MAGIC = b"#ROSBAG V2.0\n"

# A message's header has these three fields, in any order. Finding them beats parsing it fivefold.
_IS_MESSAGE, _CONNECTION, _TIME = b"\4\0\0\0op=\2", b"\x09\0\0\0conn=", b"\x0d\0\0\0time="
_SECONDS_AND_NANOSECONDS = struct.Struct("<II")


def messages(path: Path, wanted: Wanted) -> Messages:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        index = Header.read(file, RecordType.BAGHEADER).get_uint64("index_pos")
        is_closed = 0 < index <= size
        file.seek(len(MAGIC))
        try:
            yield from _records(file, index if is_closed else size, wanted, {})
        except CutOff:
            if is_closed:
                raise ValueError("a record is not as long as it says") from None
        if not is_closed:
            raise CutOff


def _records(
    file: IO[bytes], end: int, wanted: Wanted, channels: dict[bytes, Channel | None]
) -> Messages:
    start = file.tell()
    while start < end:
        prefix = file.read(4)
        head_size = int.from_bytes(prefix, "little")
        body = start + head_size + 8
        if not head_size or body > end:
            raise CutOff
        head = file.read(head_size)
        size = int.from_bytes(file.read(4), "little")
        start = body + size
        if _IS_MESSAGE in head and start <= end:
            at = head.index(_CONNECTION) + len(_CONNECTION)
            if channel := channels[head[at : at + 4]]:
                at = head.index(_TIME) + len(_TIME)
                seconds, nanoseconds = _SECONDS_AND_NANOSECONDS.unpack_from(head, at)
                yield channel, seconds * 10**9 + nanoseconds, file.read(size)
                continue
        else:
            fields = Header.read(io.BytesIO(prefix + head))
            kind = fields.get_uint8("op")
            if kind == RecordType.CONNECTION:
                channel = _channel(fields, read_exactly(file, size, end))
                channels[fields["conn"]] = channel if wanted(channel) else None
            elif kind == RecordType.CHUNK and fields["compression"] == b"none":
                start = body  # its records follow as they are
            elif kind == RecordType.CHUNK:
                packed, compression = file.read(min(size, end - body)), fields["compression"]
                data = decompress(packed, compression.decode(), fields.get_uint32("size"))
                yield from _records(io.BytesIO(data), len(data), wanted, channels)
        if start > end:
            raise CutOff
        file.seek(start)


def _channel(fields: Header, body: bytes) -> Channel:
    about = Header.read(io.BytesIO(len(body).to_bytes(4, "little") + body))
    kind = normalize_msgtype(about.get_string("type"))
    return Channel(fields.get_string("topic"), kind, "ros1", about.get_string("message_definition"))
