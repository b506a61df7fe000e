"""A run folder's files, and how they are read and replaced."""

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from nsl_ros.errors import NslError
from nsl_ros.paths import user_path
from nsl_ros.runs.checkpoint import CHECKPOINT, Checkpoint
from nsl_ros.runs.episode_table import Episode, read_episodes
from nsl_ros.runs.records import RowFormat, Rows

EPISODES = "episodes.csv"
TRANSITIONS = "transitions.bin"
INHERITED = "inherited.bin"
SETTINGS = "settings.yaml"
ABOUT = "run.json"
ACCOUNT = "imported.txt"  # what `nsl import` used and left out
# Every run has these.
FILES = (CHECKPOINT, EPISODES, TRANSITIONS, SETTINGS, ABOUT)


def refuse_occupied(path: Path) -> None:
    refuse_file(path)
    if any((path / name).exists() for name in FILES):
        raise NslError(f"{path} already holds a run: go on with --resume, or choose another --out")


def new_folder(name: str) -> Path:
    """Make a folder under runs/ that no other command gets, even one of the same second."""
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


@contextlib.contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Make the folder, and keep every other command out of it."""
    refuse_file(path)
    path.mkdir(parents=True, exist_ok=True)
    lock = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NslError(f"{path} is in use by a command that is still going") from None
        yield
    finally:
        os.close(lock)


def refuse_file(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise NslError(f"{path} is a file; --out needs a folder")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that a reader, or a crash, finds either the old one or the new, whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # a full disk names no file
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


class SavedRun:
    """A run folder opened for reading. The run may still be going."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)
        self.checkpoint = Checkpoint.load(self.path)
        self.task = self.checkpoint.task
        self.settings = self.checkpoint.settings
        self.row_format = RowFormat(self.task)

    @property
    def was_simulated(self) -> bool:
        """By a plant of ours. Format 1 shows that only by naming the same plant twice."""
        return self.task.simulated or self.task.name == self.settings.plant != ""

    def episodes(self) -> list[Episode]:
        path = self.path / EPISODES
        return sorted(read_episodes(path)) if path.exists() else []

    def transitions(self) -> Rows:
        """Every transition, as a structured array that is read from disk on demand."""
        return self.row_format.read(self.path / TRANSITIONS)

    def inherited(self) -> Rows:
        """A robot's transitions from the runs that this one started from."""
        return self.row_format.read(self.path / INHERITED)
