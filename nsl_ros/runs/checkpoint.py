"""checkpoint.npz: all that is needed to act, to resume, or to start another run."""

import dataclasses
import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from nsl_ros.errors import Diverged, NslError
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.migration import from_format_1, from_format_2
from nsl_ros.loop.task_message import decode_task, encode_task
from nsl_ros.runs.upgrades import with_command_limits
from nsl_ros.settings import schema
from nsl_ros.settings.declared import Settings
from nsl_ros.settings.schema import Values
from nsl_ros.task import Task

CHECKPOINT = "checkpoint.npz"
FORMAT_VERSION = 3
MAX_BYTES = 2**30
MAX_ARRAYS = 1000
_MAX_DESCRIPTION = 2**22


@dataclasses.dataclass
class Progress:
    """How far a run has come."""

    episodes: int = 0
    steps: int = 0
    successes: int = 0  # in a row
    episode_steps: int = 0  # of the open episode
    episode_return: float = 0.0

    def exhausts(self, settings: Settings) -> bool:
        """Say whether a stopping rule is met."""
        return (
            self.episodes >= (settings.episodes or math.inf)
            or self.steps >= (settings.steps or math.inf)
            or self.successes >= (settings.successes or math.inf)
        )


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """A run and its learner at one moment."""

    progress: Progress
    arrays: Arrays


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    task: Task
    values: Values  # the settings in force
    file_values: Values  # those that came from files, to tell later whether a file was edited
    latest: Snapshot
    boundary: Snapshot | None = None  # the last end of an episode, for a plant that can replay
    closed: bool = False  # the run ended in good order, and `latest` has had its last refit

    @property
    def settings(self) -> Settings:
        return schema.build(self.values)

    def write(self, file: IO[bytes]) -> None:
        arrays = {f"latest/{name}": array for name, array in self.latest.arrays.items()}
        shared = []
        for name, array in self.boundary.arrays.items() if self.boundary else ():
            if array is self.latest.arrays.get(name):
                shared.append(name)
            else:
                arrays[f"boundary/{name}"] = array
        if name := _first_unsound(arrays):
            raise Diverged(f"the learner's {name} is no longer finite")
        description = {
            "task": encode_task(self.task),
            "values": schema.plain(self.values),
            "file_values": schema.plain(self.file_values),
            "latest": dataclasses.asdict(self.latest.progress),
            "boundary": self.boundary and dataclasses.asdict(self.boundary.progress),
            "shared": shared,
            "closed": self.closed,
        }
        arrays["format_version"] = np.array(FORMAT_VERSION)
        arrays["description"] = np.array(json.dumps(description).encode())
        np.savez(file, **arrays)  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        """Read a run folder's checkpoint. Whatever is wrong with it is one clear error."""
        path = folder if folder.name == CHECKPOINT else folder / CHECKPOINT
        if not path.is_file():
            raise NslError(f"{folder} is not a run folder: it has no {CHECKPOINT}")
        try:
            return cls._from_arrays(_read_arrays(path))
        except NslError as error:
            raise NslError(f"{path} cannot be used: {error}") from None
        except _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise NslError(f"{path} is damaged: {cause}") from None

    @classmethod
    def _from_arrays(cls, arrays: dict[str, Any]) -> "Checkpoint":
        version = int(arrays.pop("format_version"))
        if not 1 <= version <= FORMAT_VERSION:
            raise NslError(
                f"it has format {version} and this nsl_ros reads up to {FORMAT_VERSION}; upgrade"
            )
        if arrays["description"].nbytes > _MAX_DESCRIPTION:
            raise NslError(f"its description is over the limit of {_MAX_DESCRIPTION >> 20} MiB")
        description = json.loads(arrays.pop("description").item())
        if name := _first_unsound(arrays):
            raise NslError(f"its {name} is not finite")

        def snapshot(part: str, shared: Arrays) -> Snapshot:
            own = {k.split("/", 1)[1]: v for k, v in arrays.items() if k.startswith(f"{part}/")}
            progress = Progress(**description[part])
            if not all(isinstance(x, int | float) for x in dataclasses.astuple(progress)):
                raise ValueError("its counts are not numbers")
            return Snapshot(progress, {**shared, **own})

        latest = snapshot("latest", {})
        shared = {name: latest.arrays[name] for name in description["shared"]}
        boundary = snapshot("boundary", shared) if description["boundary"] else None
        task = decode_task(description["task"])
        latest = _migrated(latest, version, task)
        boundary = boundary and _migrated(boundary, version, task)
        values = schema.check(description["values"])
        return cls(
            task=with_command_limits(task, values),
            values=values,
            file_values=schema.check(description["file_values"]),
            latest=latest,
            boundary=boundary,
            closed=bool(description["closed"]),
        )


_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    KeyError,
    IndexError,
    AttributeError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def _migrated(snapshot: Snapshot, version: int, task: Task) -> Snapshot:
    """Only the planner's arrays differ between formats."""
    arrays = from_format_1(snapshot.arrays) if version < 2 else snapshot.arrays
    return Snapshot(snapshot.progress, from_format_2(arrays, task) if version < 3 else arrays)


def _first_unsound(arrays: Arrays) -> str:
    return next((name for name, array in arrays.items() if not np.isfinite(array).all()), "")


def _read_arrays(path: Path) -> dict[str, Any]:
    """Read an .npz without pickles, checking each size before any memory is taken."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARRAYS or sum(member.file_size for member in members) > MAX_BYTES:
            raise NslError(f"it is over the limit of {MAX_ARRAYS} arrays or {MAX_BYTES >> 30} GiB")
        if name := archive.testzip():
            raise ValueError(f"{name} fails its checksum")
        for member in members:
            with archive.open(member) as file:
                np.lib.format.read_magic(file)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                if math.prod(shape) * dtype.itemsize > member.file_size:
                    raise ValueError(f"{member.filename} is shorter than it claims")
                file.seek(0)
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(file)
    return arrays
