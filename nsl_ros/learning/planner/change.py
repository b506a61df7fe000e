"""Noticing that the plant no longer moves as the model says: a payload, a loose belt."""

import numpy as np

from nsl_ros.learning.planner.experience import Experience, Mask
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.task import Array, Outcome, Task

# A step is a surprise if a variable is missed by this many times what is usual.
_SURPRISE = 2.0
# Each surprise adds 1 to a variable's count, and every step takes a little off. A knock or a glitch
# does not raise it to the alarm.
_FORGIVEN, _ALARM, _MOST = 0.05, 6.0, 12.0
_MOST_SUSPECTS = 1000


class ChangeDetector:
    """A cumulative sum (CUSUM) of surprises."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._counts = np.zeros(0)
        self._ages = np.zeros(0, dtype=int)  # the steps since each count was 0
        self.variable = ""  # the one that raised the alarm, while that lasts
        self.age = 0  # the steps since the surprises behind the first alarm began

    @property
    def concern(self) -> str:
        return self.variable and (
            f"the plant no longer moves as its model predicts, above all in {self.variable}: "
            "look for a new load or a loose part, or let it learn again with --from"
        )

    def hear(self, plan: Plan, rows: Array) -> None:
        coordinates = plan.policy.coordinates
        if len(self._counts) != len(coordinates):
            self._counts, self._ages = np.zeros(len(coordinates)), np.zeros(len(coordinates), int)
        for surprise in _surprises(plan, Experience.of(rows, self._task)):
            self._counts = np.clip(self._counts + surprise - _FORGIVEN, 0, _MOST)
            self._ages = (self._ages + 1) * (self._counts > 0)
            self.age += bool(self.age)
            worst = self._counts.argmax()
            if self._counts[worst] >= _ALARM and not self.variable:
                self.variable = plan.policy.task.state_names[coordinates.column[worst]]
                self.age = self.age or int(self._ages[worst])
            elif not self._counts.any():
                self.variable = ""


def rows_since_change(task: Task, plan: Plan, rows: Array) -> int:
    """Return how many of the newest rows no longer fit the plan, or 0 if they do."""
    detector = ChangeDetector(task)
    detector.hear(plan, rows[-_MOST_SUSPECTS:])
    return detector.age


def _surprises(plan: Plan, seen: Experience) -> Mask:
    """A failing step may hold a crash, and a first one a command from before its episode."""
    if plan.predictor is None or plan.usual_miss is None:
        return np.zeros((0, 0), dtype=bool)
    _, expected, end = plan.predictor.one_step(seen)
    misses = np.abs(plan.policy.coordinates.difference(end, expected))
    is_sound = (seen.outcome != Outcome.FAILURE) & (seen.first == 0)
    surprises: Mask = (misses > _SURPRISE * plan.usual_miss) & is_sound[:, None]
    return surprises
