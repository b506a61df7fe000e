"""`nsl import`: an ordinary run, made from recordings of a robot instead of the robot."""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.extras import require
from nsl_ros.formula import TIME
from nsl_ros.loop.randomness import PLANT, episode_random
from nsl_ros.paths import user_path
from nsl_ros.recordings.findings import findings
from nsl_ros.recordings.recording import Recording
from nsl_ros.recordings.steps import Replay
from nsl_ros.recordings.storage import SUFFIXES
from nsl_ros.recordings.table import read_table
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import rig_name
from nsl_ros.runs import folder, records
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.recorder import Recorder
from nsl_ros.runs.records import RowFormat, Rows
from nsl_ros.runs.request import Request
from nsl_ros.runs.run import Run

_METADATA = "metadata.yaml"


@dataclasses.dataclass(frozen=True)
class Reading:
    """How to read recordings whose names or timing are not the robot's file's."""

    topics: Mapping[str, str] = dataclasses.field(default_factory=dict)
    columns: Mapping[str, str] = dataclasses.field(default_factory=dict)
    hold: float | None = None  # s, for which a command lasts


def is_parameter_file(word: str) -> bool:
    return word.endswith((".yaml", ".yml")) and Path(word).name != _METADATA


class Import:
    """`read` each recording, and then `learn`. Nothing is written before that has succeeded."""

    def __init__(self, request: Request, reading: Reading) -> None:
        settings = request.settings
        if settings.plant or not settings.robot.signals:
            raise NslError("import needs a robot's file, with its signals and its command topic")
        if settings.from_ or settings.resume or settings.repeat > 1:
            raise NslError("from, resume and repeat do not go with import; give all bags at once")
        self.account: list[str] = []
        self._request, self._reading = request, reading
        self._meaning = Meaning(settings.robot, f"{rig_name(settings.robot)}_robot".lstrip("_"))
        _check_names(reading, self._meaning)
        self._run = Run(request, self._meaning.task, recording=False)
        self._run.learning = False  # until it has every step
        self._run.news = self._episodes = collections.deque[Episode]()
        self._format = RowFormat(self._meaning.task)
        self._packed = bytearray()
        self._random = episode_random(settings.seed, 0, PLANT)
        self._end = 0.0

    @property
    def rows(self) -> Rows:
        return np.frombuffer(bytes(self._packed), self._format.dtype)

    def read(self, path: Path) -> Sequence[str]:
        """Take a recording's steps. Return what was used, and what was left out."""
        progress, period = self._run.progress, self._meaning.task.period
        before, start = dataclasses.replace(progress), self._end
        with self._opened(path) as recording:
            replay = Replay(recording, self._meaning, self._reading.hold)
            for episode in replay.episodes(self._random):
                self._run.begin_episode(whole=True)
                for time, step in episode:
                    self._end = start + time
                    self._packed += self._format.pack(progress.episodes + 1, self._end, step)
                    self._run.record(step, step.asked)
                self._run.end_episode(episode[-1][1].transition.outcome)
        steps, episodes = progress.steps - before.steps, progress.episodes - before.episodes
        lost = [f"{s:,.2f} s {why}" for why, s in replay.left_out.items() if s >= period / 2]
        notes = [*replay.notes, *([f"Left out {', '.join(lost)}."] if lost else [])]
        lines = [
            f"{path}: used {steps * period:,.1f} s, as {steps:,} steps in {episodes:,} "
            f"episode{'s' * (episodes != 1)}.",
            *(f"  {note}" for note in notes),
        ]
        self.account += lines
        return lines

    def thin_spots(self) -> Sequence[str]:
        rows = self.rows
        if not len(rows):
            told = " ".join(line.strip() for line in self.account)
            raise NslError(f"there is no step to learn from. {told}")
        found = findings(self._meaning, rows["state"], rows["applied"], rows["outcome"])
        lines = [f"  {line}" for line in found]
        lines = ["Mind the data:", *lines] if lines else []
        self.account += lines
        return lines

    def learn(self) -> Path:
        """Give every step to the learner, and write the run's folder."""
        run, rows, out = self._run, self.rows, self._request.settings.out
        with contextlib.closing(run.learner):
            steps = records.with_next_actions(records.unpack(rows))
            run.learner.absorb((step.transition, following) for _, step, following in steps)
            run.learner.finish()
        if not run.learner.has_policy:
            raise NslError(f"{len(rows)} steps are too few to learn a policy from")
        path = user_path(out) if out else folder.new_folder("imported")
        recorder, checkpoint = Recorder(path), None
        try:
            recorder.rows.append(rows.tobytes())
            recorder.lines.extend(episode.line() for episode in self._episodes)
            recorder.create(run.checkpoint(), None)
            (path / folder.ACCOUNT).write_text(
                "\n".join([*self.account, ""]), errors="backslashreplace"
            )
            checkpoint = dataclasses.replace(run.checkpoint(), closed=True)
        finally:
            recorder.close(checkpoint)
        return path

    @contextlib.contextmanager
    def _opened(self, path: Path) -> Iterator[Recording]:
        if not path.exists():
            raise NslError(f"there is no bag or table {path}")
        path = path.parent if path.name == _METADATA else path
        out = self._request.settings.out
        if out and path.resolve() == user_path(out).resolve():
            raise NslError(f"--out is the recording {path} itself; choose another folder")
        try:
            if path.is_dir() or path.suffix in SUFFIXES:
                require("rosbags", "reading a bag")
                from nsl_ros.recordings.bag import open_bag

                namespace, topics = self._request.namespace, self._reading.topics
                with open_bag(path, self._meaning, namespace, topics) as recording:
                    yield recording
            else:
                yield read_table(path, self._meaning, self._reading.columns)
        except NslError as error:
            raise NslError(
                error if str(error).startswith(str(path)) else f"{path}: {error}"
            ) from None


def _check_names(reading: Reading, meaning: Meaning) -> None:
    robot = meaning.settings
    topics = [*(signal.topic for signal in robot.signals.values()), robot.command.topic]
    for option, given, known in (
        ("--topic", reading.topics, topics),
        ("--column", reading.columns, [TIME, *robot.signals, *robot.actions]),
    ):
        for name in given.keys() - known:
            raise NslError(
                f"{option}: the robot's file has no {shown(name)}; {suggest(name, known)}"
            )
