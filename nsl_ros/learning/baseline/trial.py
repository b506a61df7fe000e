"""The baseline's first steps, which it takes alone. The learner is measured against them."""

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.blend import Gauge, margins_of
from nsl_ros.learning.baseline.formulas import Formulas
from nsl_ros.learning.learner import Arrays
from nsl_ros.task import Task, Transition, Vector

ROWS, EPISODES, TOTALS = (f"baseline.trial.{name}" for name in ("rows", "episodes", "totals"))

# In an episode that goes on and on, it ends after this many times its seconds.
_LONGEST = 3
_MOST_ROWS = 5000


class Trial:
    def __init__(self, task: Task, seconds: float) -> None:
        self._task, self._seconds = task, seconds
        self.steps, self.reward = 0, 0.0
        # The state and the action in force, before and after each step; and its reward.
        self._rows: list[Vector] = []
        self._width = 2 * (len(task.state) + len(task.action)) + 1
        self.episodes: list[Vector] = []  # the return and the outcome of each
        self._saved: Arrays = {}
        self.begin_episode()

    def begin_episode(self) -> None:
        self._return = 0.0

    def ends_with(self, step: Transition) -> bool:
        """Take in a step, and say whether it was the last."""
        self._saved = {}
        self.steps += 1
        self.reward += step.reward
        self._return += step.reward
        if len(self._rows) < _MOST_ROWS:
            before, after = step.state + step.previous, step.next_state + step.action
            self._rows.append((*before, *after, step.reward))
        if step.outcome:
            self.episodes.append((self._return, step.outcome))
        needed = self._seconds * (1 if step.outcome else _LONGEST)
        return self.steps * self._task.period >= needed - 1e-9

    def gauge(self, formulas: Formulas) -> Gauge:
        before, after = (
            margins_of(formulas, *np.hsplit(half, [len(self._task.state)]))
            for half in np.hsplit(np.array(self._rows)[:, :-1], 2)
        )
        return Gauge.fit(before, after, self._task.period)

    def worst_pay(self, steps: int) -> float:
        """Return the least mean reward of this many steps in a row."""
        rewards, steps = np.array(self._rows)[:, -1], min(steps, len(self._rows))
        return float(np.convolve(rewards, np.ones(steps) / steps, "valid").min())

    def save(self) -> Arrays:
        self._saved = self._saved or {
            ROWS: np.array(self._rows, float).reshape(-1, self._width),
            EPISODES: np.array(self.episodes, float).reshape(-1, 2),
            TOTALS: np.array([self.steps, self.reward]),
        }
        return self._saved

    def restore(self, arrays: Arrays) -> None:
        rows, episodes, (steps, self.reward) = (
            arrays[k].tolist() for k in (ROWS, EPISODES, TOTALS)
        )
        if arrays[ROWS].shape != (min(steps, _MOST_ROWS), self._width):
            raise NslError(f"the saved {ROWS} do not fit this task")
        self._rows, self.episodes = list(map(tuple, rows)), list(map(tuple, episodes))
        self.steps, self._saved = int(steps), {}
