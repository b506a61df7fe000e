"""The files that make up a bag. They are known by their contents, so metadata.yaml is not read."""

import contextlib
import re
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rosbags.rosbag1 import ReaderError

from nsl_ros.errors import NslError
from nsl_ros.recordings.storage import SUFFIXES, mcap, ros1, sqlite
from nsl_ros.recordings.storage.records import CutOff, Messages, Wanted, zstd

_READERS = {mcap.MAGIC: mcap.messages, sqlite.MAGIC: sqlite.messages, ros1.MAGIC: ros1.messages}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DAMAGE = (
    *(ValueError, LookupError, EOFError, OverflowError, RuntimeError, OSError),
    *(struct.error, sqlite3.Error, zstd.ZstdError, ReaderError),
)


class Files:
    """A folder's storage files in their order, or a single one. None is ever written to."""

    def __init__(self, path: Path, cleanup: contextlib.ExitStack) -> None:
        self.cut_off: set[str] = set()
        self._cleanup = cleanup
        found = sorted(_storage_files(path), key=_by_number) if path.is_dir() else [path]
        if not found:
            raise NslError(f"{path} holds no bag: no file in it ends in .mcap, .db3 or .bag")
        self._readable = {file: self._unpacked(file) for file in found}

    def messages(self, wanted: Wanted) -> Messages:
        for file, readable in self._readable.items():
            start = _first_bytes(readable)
            read = next((r for magic, r in _READERS.items() if start.startswith(magic)), None)
            if read is None and (start or len(self._readable) == 1):
                raise NslError(f"{file} is damaged, or no bag: it is not MCAP, SQLite or ROS 1")
            with self._blaming(file):
                if read is None:
                    raise CutOff  # just as the recorder began a new file
                for channel, time, data in read(readable, wanted):
                    is_packed = data.startswith(_ZSTD_MAGIC) and channel.encoding == "cdr"
                    yield channel, time, zstd.decompress(data) if is_packed else data

    def _unpacked(self, file: Path) -> Path:
        if not _first_bytes(file).startswith(_ZSTD_MAGIC):
            return file
        copy = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), file.stem)
        with self._blaming(file), zstd.open(file) as packed, copy.open("wb") as unpacked:
            try:
                while block := packed.read1():
                    unpacked.write(block)
            except EOFError:
                raise CutOff from None
        return copy

    @contextlib.contextmanager
    def _blaming(self, file: Path) -> Iterator[None]:
        try:
            yield
        except CutOff:
            self.cut_off.add(file.name)
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno:  # the disk's fault, not the file's
                raise
            cause = "a record is incomplete" if isinstance(error, LookupError) else error
            raise NslError(f"{file} is damaged: {cause}") from None


def _storage_files(folder: Path) -> Iterator[Path]:
    for file in folder.iterdir():
        # Playing a compressed bag leaves each file beside its unpacked twin.
        has_twin = file.suffix == ".zstd" and file.with_suffix("").exists()
        if file.suffix in SUFFIXES and file.is_file() and not (has_twin or file.name[0] == "."):
            yield file


def _by_number(file: Path) -> str:
    """Put bag_10 after bag_9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)


def _first_bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(16)
