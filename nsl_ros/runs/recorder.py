"""Writes a run folder from a thread of its own, so that no action waits for the disk."""

import collections
import contextlib
import itertools
import json
import os
import platform
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nsl_ros
from nsl_ros.errors import NslError
from nsl_ros.runs import episode_table, folder
from nsl_ros.runs.checkpoint import CHECKPOINT, FORMAT_VERSION, Checkpoint, Progress
from nsl_ros.runs.records import RowFormat, Rows
from nsl_ros.settings import parameter_file

FLUSH_SECONDS = 0.2
# Checkpoints come this often: sooner while they are cheap, as the viewer draws from them.
CHECKPOINT_SECONDS = (2.0, 5.0)
_CHECKPOINT_DUTY = 0.02
_SYNC_SECONDS = 0.7


class Recorder:
    """Append to `rows` and `lines`, and call `offer` whenever `due` is set."""

    def __init__(self, path: Path) -> None:
        """Claim the folder. Nothing in it changes until `create` or `reopen`."""
        self.path = path
        self.rows: collections.deque[bytes] = collections.deque()
        self.lines: collections.deque[str] = collections.deque()
        self.due = False
        self._synced = 0.0
        self._begun = {folder.EPISODES}  # the files that are known to hold something
        self._offered: collections.deque[Checkpoint] = collections.deque(maxlen=1)
        self._error: NslError | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._claim = contextlib.ExitStack()
        self._claim.enter_context(folder.claiming(path))

    def create(self, checkpoint: Checkpoint, inherited: Rows | None) -> None:
        folder.refuse_occupied(self.path)
        try:
            with _writing(self.path):
                if inherited is not None and len(inherited):
                    with folder.replacing(self.path / folder.INHERITED) as file:
                        file.write(inherited.tobytes())
                self._write_checkpoint(checkpoint)
                self._write_settings(checkpoint)
                self._start(checkpoint)
        except NslError:
            # Half a run would make the same command fail again, once there is room.
            for name in (*folder.FILES, folder.INHERITED):
                with contextlib.suppress(OSError):
                    (self.path / name).unlink()
            raise

    def reopen(self, checkpoint: Checkpoint, kept: Progress, rows: int) -> None:
        """Go on from `kept`, with this many transitions left in the file."""
        episodes, transitions = self.path / folder.EPISODES, self.path / folder.TRANSITIONS
        row_format = RowFormat(checkpoint.task)
        if len(row_format.read(transitions)) < kept.steps:
            raise NslError(f"{transitions} has lost rows: the checkpoint counts {kept.steps}")
        with _writing(self.path):
            size = _put_in_order(episodes, kept.episodes)
            # In this order, a kill in between finds the new budget as an edit, and rows to spare.
            self._write_settings(checkpoint)
            self._write_checkpoint(checkpoint)
            for path, length in ((episodes, size), (transitions, rows * row_format.dtype.itemsize)):
                if path.exists():
                    os.truncate(path, length)
            self._start(checkpoint)

    def offer(self, checkpoint: Checkpoint) -> None:
        """Hand over a checkpoint, or learn that writing has failed."""
        if self._error:
            raise self._error
        self.due = False
        self._offered.append(checkpoint)

    def close(self, checkpoint: Checkpoint | None) -> None:
        """Write all that is left. Without a checkpoint, the one on disk stays."""
        try:
            self._closing.set()
            if self._thread.ident:
                self._thread.join()
                self._offered.clear()
                if not self._error:
                    self._offered.extend([checkpoint] if checkpoint else [])
                    self._flush()
        finally:
            self._claim.close()
        if self._error:
            raise self._error

    def _start(self, checkpoint: Checkpoint) -> None:
        with folder.replacing(self.path / folder.ABOUT) as file:
            file.write(json.dumps(_about(checkpoint), indent=2).encode())
        (self.path / folder.TRANSITIONS).touch()
        if not (self.path / folder.EPISODES).exists():
            _begin_table(self.path / folder.EPISODES)
        self._thread.start()

    def _keep_writing(self) -> None:
        least, most = CHECKPOINT_SECONDS
        next_checkpoint = time.monotonic() + least
        while not self._error and not self._closing.wait(FLUSH_SECONDS):
            started = time.monotonic()
            if self._flush():
                wait = (time.monotonic() - started) / _CHECKPOINT_DUTY
                next_checkpoint = started + min(max(wait, least), most)
            self.due = bool(self._error) or time.monotonic() > next_checkpoint - 1.5 * FLUSH_SECONDS

    def _flush(self) -> bool:
        """Write the rows, then a checkpoint that was taken before them; say if there was one."""
        checkpoint = self._offered.pop() if self._offered else None
        lines = [self.lines.popleft() for _ in range(len(self.lines))]
        rows = [self.rows.popleft() for _ in range(len(self.rows))]
        # A kill loses nothing that was written. Only a power cut needs the costly sync.
        durably = checkpoint is not None or time.monotonic() - self._synced > _SYNC_SECONDS
        if durably:
            self._synced = time.monotonic()
        try:
            with _writing(self.path):
                self._append(folder.TRANSITIONS, b"".join(rows), durably)
                self._append(folder.EPISODES, "".join(lines).encode(), durably)
                if checkpoint:
                    self._write_checkpoint(checkpoint)
        except NslError as error:
            self._error = error
        return checkpoint is not None

    def _append(self, name: str, data: bytes, durably: bool) -> None:
        """Add to a file, but never begin it again: what came before would be missing."""
        path = self.path / name
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        except FileNotFoundError:
            lost = path if self.path.exists() else self.path
            raise NslError(f"{lost} was removed while the run was writing to it") from None
        with open(descriptor, "ab") as file:
            if name in self._begun and not file.tell():
                raise NslError(f"{path} was emptied while the run was writing to it")
            file.write(data)
            file.flush()
            if file.tell():
                self._begun.add(name)
            if durably:
                os.fsync(descriptor)

    def _write_settings(self, checkpoint: Checkpoint) -> None:
        with folder.replacing(self.path / folder.SETTINGS) as file:
            file.write(parameter_file.render(checkpoint.values).encode())

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        with folder.replacing(self.path / CHECKPOINT) as file:
            checkpoint.write(file)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NslError(f"cannot write to {path}: {error.strerror}") from None


def _begin_table(path: Path) -> None:
    with folder.replacing(path) as file:
        file.write(episode_table.HEADER.encode())


def _put_in_order(path: Path, episodes: int) -> int:
    """Return the size of the table's first episodes. One that was edited is set aside first."""
    if not episodes:
        _begin_table(path)
        return len(episode_table.HEADER)
    if size := episode_table.size_as_written(path, episodes):
        return size
    table = episode_table.rewritten(path, episodes)
    copies = (path.with_suffix(f".edited-{number}.csv") for number in itertools.count(1))
    shutil.copyfile(path, next(copy for copy in copies if not copy.exists()))
    with folder.replacing(path) as file:
        file.write(table)
    return len(table)


def _about(checkpoint: Checkpoint) -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "nsl_ros": nsl_ros.__version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "transition_columns": RowFormat(checkpoint.task).columns,
    }


def _commit() -> str | None:
    """The revision of the checkout that this code runs from, if it runs from one."""
    root = Path(nsl_ros.__file__).resolve().parents[1]
    if not (root / ".git").exists():
        return None
    try:
        # `describe --dirty` would lock the index, and a kill would then leave the lock behind.
        revision, changes = (
            subprocess.run(
                ["git", "--no-optional-locks", "-C", str(root), *words],
                capture_output=True,
                text=True,
            ).stdout.strip()
            for words in (("describe", "--always"), ("status", "--porcelain", "-uno"))
        )
        return revision + "-dirty" * bool(changes) if revision else None
    except OSError:
        return None
