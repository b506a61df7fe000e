"""Noticing that the plant no longer moves as the model says: a payload, a loose belt."""

import numpy as np

from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.task import Array, Outcome, Task

# A step is a surprise if a variable is missed by this many times what is usual.
_SURPRISE = 3.0
# Each surprise adds 1 to a variable's count, and every step takes a little off. A knock or a glitch
# does not raise it to the alarm.
_FORGIVEN, _ALARM, _MOST = 0.1, 6.0, 12.0


class ChangeDetector:
    """A cumulative sum (CUSUM) of surprises. It remembers across episodes."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._counts = np.zeros(0)
        self.concern = ""

    def hear(self, plan: Plan, rows: Array) -> None:
        if plan.predictor is None or plan.usual_miss is None:
            return
        seen, coordinates = Experience.of(rows, self._task), plan.policy.coordinates
        _, expected, end = plan.predictor.one_step(seen)
        surprises = np.abs(coordinates.difference(end, expected)) > _SURPRISE * plan.usual_miss
        if len(self._counts) != len(coordinates):
            self._counts = np.zeros(len(coordinates))
        for surprise in surprises[seen.outcome != Outcome.FAILURE]:
            self._counts = np.clip(self._counts + surprise - _FORGIVEN, 0, _MOST)
            if self._counts.max() >= _ALARM and not self.concern:
                name = plan.policy.task.state_names[coordinates.column[self._counts.argmax()]]
                self.concern = (
                    f"the plant no longer moves as the policy's model predicts, in {name} above "
                    "all: look for a new load or a loose part, or let it learn again with --from"
                )
            elif not self._counts.any():
                self.concern = ""
