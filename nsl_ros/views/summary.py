"""What the controller tells the viewer: the run once, then a few numbers many times a second."""

import json
import math
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.loop.task_message import decode_task, encode_task
from nsl_ros.runs.catalog import with_bounds
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.run import Run
from nsl_ros.task import Outcome, Task, Vector
from nsl_ros.views.body import Body, body_of

_NO_EPISODE = Episode(0, 0, 0.0, Outcome.ABORTED, 0)
_OUTCOMES = frozenset(Outcome)
_COUNTS = 4
_HEAD = _COUNTS + len(_NO_EPISODE)


class Introduction(NamedTuple):
    task: Task
    learner: str
    folder: str  # on the controller's host; empty if there is none
    joint_states: bool  # whether they may be published
    body: Body | None = None

    @classmethod
    def of(cls, run: Run, joint_states: bool) -> "Introduction":
        folder = str(run.folder.absolute()) if run.folder else ""
        learner = run.settings.learner + ", frozen" * run.settings.frozen
        task = with_bounds(run.task, run.settings)
        return cls(task, learner, folder, joint_states, body_of(run.settings.robot))

    def encode(self) -> str:
        return json.dumps({**self._asdict(), "task": encode_task(self.task)})

    @classmethod
    def decode(cls, text: str) -> "Introduction":
        try:
            task, learner, folder, joints, parts = map(json.loads(text).__getitem__, cls._fields)
            body = Body(*parts) if parts else None
            return cls(decode_task(task), str(learner), str(folder), joints is True, body)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise NslError("this is not a controller's description of its run") from None


class Summary(NamedTuple):
    episode: int
    step: int
    total_steps: int
    episode_return: float  # so far
    finished: Episode  # the latest; number 0 if there is none
    pose: Vector

    @classmethod
    def unpack(cls, numbers: Vector, task: Task) -> "Summary | None":
        """Return None for numbers that are not a summary of this task. Signals may be NaN."""
        known = _HEAD + len(task.state) + len(task.action)
        if len(numbers) != known + len(task.signals) or not math.isfinite(sum(numbers[:known])):
            return None
        episode, step, total_steps, so_far = numbers[:_COUNTS]
        number, steps, total, outcome, until = numbers[_COUNTS:_HEAD]
        if outcome not in _OUTCOMES:
            return None
        finished = Episode(int(number), int(steps), total, Outcome(int(outcome)), int(until))
        return cls(int(episode), int(step), int(total_steps), so_far, finished, numbers[_HEAD:])


def summarise(run: Run) -> Vector:
    """Return the numbers of a `Summary`, or none before the first step."""
    step, progress = run.latest_step, run.progress
    if step is None:
        return ()
    finished = run.recent[-1] if run.recent else _NO_EPISODE
    episode, so_far = finished.number, finished.total_reward
    if progress.episode_steps:
        episode, so_far = progress.episodes + 1, progress.episode_return
    moved = step.transition
    pose = (*moved.next_state, *moved.action, *step.next_signals)
    return (episode, step.number, progress.steps, so_far, *finished, *pose)
