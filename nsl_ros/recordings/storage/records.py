"""What the readers of all three formats share."""

import bz2
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_LARGEST_CHUNK = 2**30


class Channel(NamedTuple):
    topic: str
    type: str  # such as sensor_msgs/msg/JointState
    encoding: str  # cdr or ros1
    definition: str  # of the type, if the bag holds it


# Asked once about every channel in a file, before any of its messages.
Wanted = Callable[[Channel], bool]
# A message's channel, the nanosecond at which it was recorded, and its bytes.
Messages = Iterator[tuple[Channel, int, bytes]]


class CutOff(Exception):
    """The file ends before the recorder closed it. All that came before is sound."""


def read_exactly(file: IO[bytes], size: int, end: int) -> bytes:
    """`end` is the size of the file, so that a false length takes no memory."""
    if not 0 <= size <= end - file.tell():
        raise CutOff
    return file.read(size)


def decompress(data: bytes, compression: str, size: int) -> bytes:
    """Return up to `size` bytes: fewer if the data are cut short."""
    if compression not in _DECOMPRESSORS or size > _LARGEST_CHUNK:
        raise ValueError(f"a chunk claims {size:,} bytes, compressed with {compression[:20]!r}")
    return bytes(_DECOMPRESSORS[compression]().decompress(data, size))
