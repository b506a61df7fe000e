"""What the planner does before it has a plan."""

import numpy as np

from nsl_ros.learning.envelope import FIRST_SHARE, confine, narrowed
from nsl_ros.learning.known.terms import known_terms
from nsl_ros.learning.planner.actions import random_action
from nsl_ros.task import Task, Vector

# Random actions are held for about this long.
_HOLD_SECONDS, _HOLD_STEPS = 0.1, 3
# On a robot, each push is followed by its opposite, twice, and then by itself. A free mass then
# ends where it began, at rest.
_DOUBLET = (1, -1, -1, 1)
# It rests once it has used up this share of the margin that it had to any limit.
_RESERVE = 0.5


class FirstMoves:
    """Random actions. On a robot they are small, and keep it near its start."""

    def __init__(self, task: Task, power: float) -> None:
        """`power` is the share of their range that actions use on a plant that is no robot."""
        self._task, self._power = task, power
        self._hold = max(_HOLD_SECONDS / task.period, _HOLD_STEPS)
        self._soft, self._limits = narrowed(task, FIRST_SHARE), known_terms(task).limits
        self.begin_episode()

    def begin_episode(self) -> None:
        self._pushes = np.empty((len(self._task.action), 0)).tolist()
        self._first_margins: np.ndarray | None = None

    def __call__(
        self, state: Vector, previous: Vector, steps: int, random: np.random.Generator
    ) -> Vector:
        task = self._task
        if not task.is_robot:
            if random.random() * self._hold > 1 and steps:
                return tuple(a.nearest(x) for a, x in zip(task.action, previous, strict=True))
            return random_action(task, random, self._power)
        margins = self._limits(np.array([state + previous + previous]))
        if self._first_margins is None:
            self._first_margins = margins
        if (margins < _RESERVE * self._first_margins).any():
            return task.idle(previous)
        action = []
        for own, old, waiting in zip(self._soft.action, previous, self._pushes, strict=True):
            if not waiting:
                length = int(random.integers(int(self._hold)) + 1)
                size = random.choice([-1, 1]) * random.uniform(0.6, 1)
                waiting += (size * np.repeat(_DOUBLET, length)).tolist()
            push, rest = waiting.pop(), own.nearest(own.safe)
            reach = max(own.high - rest, rest - own.low)
            step = min(own.max_rate * task.period, FIRST_SHARE * reach)
            action.append(old + push * step if own.position else rest + push * reach)
        return confine(self._soft, tuple(action), previous)
