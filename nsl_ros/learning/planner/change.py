"""Noticing that the plant no longer moves as the model says: a payload, a loose belt.

It watches the model's *drift*, a fading sum of its errors. A sensor's noise cancels in that sum,
while a wrong model adds up.
"""

import itertools

import numpy as np

from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.task import Array, Outcome, Task

_KEPT = 0.8  # of the drift, from one step to the next
_USUAL = 0.99  # a quantile
# A step is a surprise if its drift is this many times the usual one plus this share of the motion.
_SURPRISE, _OF_THE_MOTION = 1.7, 0.03
# Each surprise adds 1 to a variable's count, and every step takes a little off. A knock or a glitch
# does not raise it to the alarm.
_FORGIVEN, _ALARM, _MOST = 0.05, 6.0, 12.0
_MOST_ROWS = 1000


class ChangeDetector:
    """A cumulative sum (CUSUM) of surprises."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._sums = np.zeros((4, 0))
        self.variable = ""  # the one that raised the alarm, while that lasts
        self.age = 0  # the steps since the surprises behind the first alarm began

    @property
    def concern(self) -> str:
        return self.variable and (
            f"the plant no longer moves as its model predicts, above all in {self.variable}: "
            "look for a new load or a loose part; if there is none, let it learn more with --from"
        )

    def hear(self, plan: Plan, rows: Array) -> None:
        if plan.predictor is None or plan.usual_drift is None:
            return
        if self._sums.shape[1] != len(plan.usual_drift):
            self._sums = np.zeros((4, len(plan.usual_drift)))
        drift, motion, counts, ages = self._sums
        for error, move in zip(
            *_errors(plan.predictor, Experience.of(rows, self._task)), strict=True
        ):
            motion[:] = _KEPT * motion + move
            bound = _SURPRISE * (plan.usual_drift + _OF_THE_MOTION * motion)
            drift[:] = _KEPT * drift + np.clip(error, -bound, bound)
            counts[:] = np.clip(counts + (np.abs(drift) > bound) - _FORGIVEN, 0, _MOST)
            ages[:] = (ages + 1) * (counts > 0)
            self.age += bool(self.age)
            if counts[worst := counts.argmax()] >= _ALARM and not self.variable:
                self.variable = plan.policy.task.state_names[plan.policy.coordinates.column[worst]]
                self.age = self.age or int(ages[worst]) + 1
            elif not counts.any():
                self.variable = ""


def usual_drift(predictor: Predictor, seen: Experience) -> Array:
    """Return the drift that each variable seldom exceeds on the newest of these rows."""
    drifts, _ = _errors(predictor, Experience(*(column[-_MOST_ROWS:] for column in seen)))
    for before, now in itertools.pairwise(drifts):
        now += _KEPT * before
    usual: Array = np.quantile(np.abs(drifts), _USUAL, axis=0)
    return usual


def rows_since_change(task: Task, plan: Plan, rows: Array) -> int:
    """Return how many of the newest rows no longer fit the plan, or 0 if they do."""
    detector = ChangeDetector(task)
    detector.hear(plan, rows[-_MOST_ROWS:])
    return detector.age


def _errors(predictor: Predictor, seen: Experience) -> tuple[Array, Array]:
    """Return each row's errors, and the size of its moves.

    A failing step may hold a crash, and a first one a command from before its episode.
    """
    (start, expected, end), coordinates = predictor.one_step(seen), predictor.dynamics.coordinates
    is_sound = (seen.outcome != Outcome.FAILURE) & (seen.first == 0)
    moves = np.abs(coordinates.difference(expected, start))
    return coordinates.difference(end, expected) * is_sound[:, None], moves
