"""What every plant does with its steps: number them, time them out, and trade their messages."""

import math
from typing import NamedTuple

from nsl_ros.task import Outcome, Task, Vector

# A plant that does not wait sends an episode's last pair this often, in case one is lost.
LAST_PAIR_COPIES = 3


class Reward(NamedTuple):
    """A message on the `reward` topic, by name."""

    episode: float
    step: float
    reward: float
    outcome: float
    applied: Vector

    @classmethod
    def read(cls, message: Vector) -> "Reward":
        return cls(message[0], message[1], message[2], message[3], message[4:])

    @property
    def message(self) -> Vector:
        return (self.episode, self.step, self.reward, self.outcome, *self.applied)


class StepCount:
    """Episodes count from 1 and steps from 0. With no `limit`, an episode never times out."""

    def __init__(self, limit: int | None) -> None:
        self.episode = self.step = 0
        self.ended = True
        self._limit = limit or math.inf

    @property
    def key(self) -> tuple[int, int]:
        return self.episode, self.step

    def start(self, episode: int, step: int = 0) -> None:
        self.episode, self.step, self.ended = episode, step, False

    def advance(self, outcome: Outcome) -> Outcome:
        """Count a step, and return its outcome: any other end wins over a time-out."""
        self.step += 1
        if not outcome and self.step >= self._limit:
            outcome = Outcome.TIMEOUT
        self.ended = bool(outcome)
        return outcome

    def read_answer(self, message: Vector, task: Task) -> Vector | None:
        """Return the nearest allowed action, if the message is a sound answer to this step."""
        if len(message) != 2 + len(task.action) or message[:2] != (self.episode, self.step):
            return None
        values = message[2:]
        if not all(map(math.isfinite, values)):
            return None
        return tuple([a.nearest(x) for a, x in zip(task.action, values)])  # noqa: B905
