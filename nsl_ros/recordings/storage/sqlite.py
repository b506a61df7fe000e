"""SQLite, the storage of ROS 2 up to Humble."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

from nsl_ros.recordings.storage.records import Channel, CutOff, Messages, Wanted

MAGIC = b"SQLite format 3\0"


def messages(path: Path, wanted: Wanted) -> Messages:
    log, (page, pages) = path.with_name(f"{path.name}-wal"), _pages(path)
    size = path.stat().st_size
    has_log, is_short = log.exists() and log.stat().st_size > 0, size < page * pages
    if not (has_log or is_short):
        yield from _rows(path, "immutable=1", wanted)
        return
    # A recorder that was killed leaves its last messages in the log, and reading that writes.
    with tempfile.TemporaryDirectory() as folder:
        for original in (path, log)[: 1 + has_log]:
            shutil.copyfile(original, Path(folder, original.name))
        copy = Path(folder, path.name)
        os.truncate(copy, size - size % page)  # SQLite would fill half a page with zeros
        with contextlib.suppress(sqlite3.DatabaseError) if is_short else contextlib.nullcontext():
            yield from _rows(copy, "mode=rw", wanted)
    if is_short:
        raise CutOff


def _rows(path: Path, access: str, wanted: Wanted) -> Messages:
    address = f"{path.absolute().as_uri()}?{access}"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # opens a file that lacks its last pages
        channels = {n: channel for n, channel in _channels(database).items() if wanted(channel)}
        for number, time, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages NOT INDEXED "
            f"WHERE topic_id IN ({','.join('?' * len(channels))}) ORDER BY id",
            list(channels),
        ):
            if not (isinstance(time, int) and isinstance(data, bytes)):
                raise ValueError("a message has no time, or no data")
            yield channels[number], time, data


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    if database.execute("PRAGMA table_info(message_definitions)").fetchall():
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(query))
    topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
    return {
        number: Channel(*map(str, (topic, kind, encoding, definitions.get(kind, ""))))
        for number, topic, kind, encoding in topics
    }


def _pages(path: Path) -> tuple[int, int]:
    """Return the size and the number of pages, as the file's header gives them."""
    with path.open("rb") as file:
        header = file.read(32)
    size = int.from_bytes(header[16:18], "big")
    return size if size > 1 else 65536, int.from_bytes(header[28:32], "big")
