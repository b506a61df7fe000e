"""MCAP, the storage of ROS 2 since Iron, as https://mcap.dev/spec describes it."""

import io
import struct
import zlib
from pathlib import Path
from typing import IO

from nsl_ros.recordings.storage.records import (
    Channel,
    CutOff,
    Messages,
    Wanted,
    decompress,
    read_exactly,
)

MAGIC = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 2, 3, 4, 5, 6, 15
_RECORD = struct.Struct("<BQ")  # its kind and its length
# The same, and then a message's channel and time.
_MESSAGE_HEAD = struct.Struct("<BQH4xQ8x")
_CHUNK_HEAD = struct.Struct("<16xQI")  # its size when decompressed, and its checksum


def messages(path: Path, wanted: Wanted) -> Messages:
    with path.open("rb") as file:
        file.seek(-len(MAGIC), io.SEEK_END)
        is_closed, end = file.read() == MAGIC, file.tell()
        file.seek(len(MAGIC))
        try:
            yield from _Reader(wanted).records(file, end)
        except CutOff:
            if is_closed:
                raise ValueError("a record is not as long as it says") from None
        if not is_closed:
            raise CutOff


class _Reader:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, Channel | None] = {}  # None where it is not wanted

    def records(self, file: IO[bytes], end: int) -> Messages:
        channels, start, head_size = self._channels, file.tell(), _MESSAGE_HEAD.size
        while start < end:
            head = file.read(head_size).ljust(head_size, b"\0")
            kind, length, number, time = _MESSAGE_HEAD.unpack(head)
            body, start = start + _RECORD.size, start + _RECORD.size + length
            if not kind or (start > end and kind != _CHUNK):  # a power cut leaves zeros
                raise CutOff
            if kind == _MESSAGE:
                if start < body - _RECORD.size + head_size:
                    raise CutOff
                if channel := channels[number]:
                    yield channel, time, file.read(length + _RECORD.size - head_size)
                    continue
            elif kind in (_DATA_END, _FOOTER):
                return
            elif kind == _CHUNK:
                file.seek(body)
                yield from self._chunk(file, end)
            elif kind in (_SCHEMA, _CHANNEL):
                file.seek(body + 2)
                self._define(kind, number, file, end)
            if start > end:
                raise CutOff
            file.seek(start)

    def _define(self, kind: int, number: int, file: IO[bytes], end: int) -> None:
        if kind == _SCHEMA:
            name, _, definition = (_text(file, end) for _ in range(3))
            self._schemas[number] = name, definition
            return
        name, definition = self._schemas.get(int.from_bytes(file.read(2), "little"), ("", ""))
        topic, encoding = _text(file, end), _text(file, end)
        channel = Channel(topic, name, encoding, definition)
        self._channels[number] = channel if self._wanted(channel) else None

    def _chunk(self, file: IO[bytes], end: int) -> Messages:
        size, checksum = _CHUNK_HEAD.unpack(read_exactly(file, _CHUNK_HEAD.size, end))
        compression = _text(file, end)
        stored = int.from_bytes(read_exactly(file, 8, end), "little")
        left = end - file.tell()
        if not (compression or checksum):
            yield from self.records(file, file.tell() + min(stored, left))
            return
        data = file.read(min(stored, left))
        data = decompress(data, compression, size) if compression else data
        if stored <= left and (len(data) != size or checksum not in (0, zlib.crc32(data))):
            raise ValueError("a chunk fails its checksum")
        yield from self.records(io.BytesIO(data), len(data))


def _text(file: IO[bytes], end: int) -> str:
    size = int.from_bytes(read_exactly(file, 4, end), "little")
    return read_exactly(file, size, end).decode(errors="replace")
