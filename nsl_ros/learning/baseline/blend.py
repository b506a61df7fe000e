"""One episode of the baseline, and how much of a learner's action gets past it."""

from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.formulas import Formulas
from nsl_ros.task import Array, Task, Vector

# The learner has no say at the first of these rooms, and its whole authority from the second.
NO_SAY, FULL_SAY = 0.4, 0.7
_LEAST_AHEAD, _MOST_AHEAD = 0.3, 3.0  # s


def margins_of(formulas: Formulas, states: Array, actions: Array) -> Array:
    return formulas.limits(np.hstack([states, actions, actions]))


class Gauge(NamedTuple):
    """How the baseline keeps each limit's margin, against which the room that is left is told."""

    usual: Array  # the margin
    ahead: Array  # the steps that it takes to turn the margin round

    @classmethod
    def fit(cls, before: Array, after: Array, period: float) -> "Gauge":
        """Take the margins before and after each of the baseline's own steps."""
        before, after = np.nan_to_num(before), np.nan_to_num(after)
        # For an oscillation, this is about a quarter of its period.
        steps = 2 * before.std(axis=0) / np.maximum((after - before).std(axis=0), 1e-12)
        ahead = steps.clip(_LEAST_AHEAD / period, _MOST_AHEAD / period)
        return cls(np.maximum(np.median(before, axis=0), 1e-9), ahead)

    def room(self, before: Array, now: Array) -> float:
        """Follow each margin ahead as it shrinks. Return the least, as a share of the usual."""
        ahead = now + self.ahead * np.minimum(now - before, 0)
        return float(np.nan_to_num(ahead / self.usual).min(initial=np.inf))


class Blend:
    """Call it on every state of an episode. It remembers the integrals and the last margins."""

    def __init__(self, task: Task, formulas: Formulas) -> None:
        self._task, self._formulas = task, formulas
        self._low, self._high = np.array([(own.low, own.high) for own in task.action], float).T
        self._windups = np.array(formulas.windups)
        self._integrals = np.zeros(len(formulas.windups))
        self._margins: Array | None = None

    def __call__(self, state: Vector, previous: Vector, gauge: Gauge) -> tuple[Array, Array]:
        """Return the baseline's action, and the change that an authority of 1 allows here."""
        formulas, period = self._formulas, self._task.period
        row = np.array([(*state, *self._integrals, *previous, *previous)])
        command = formulas.commands(row)[0]
        integrals = self._integrals + period * formulas.integrands(row)[0]
        if not np.isfinite(command.sum() + integrals.sum()):
            where = zip(self._task.state_names, state, strict=True)
            raise NslError(
                f"baseline.command is not finite ({', '.join(f'{k} = {x:.4g}' for k, x in where)})"
            )
        self._integrals = integrals.clip(-self._windups, self._windups)
        margins = margins_of(formulas, np.array([state]), np.array([previous]))[0]
        left = gauge.room(margins if self._margins is None else self._margins, margins)
        self._margins = margins
        say = min(max((left - NO_SAY) / (FULL_SAY - NO_SAY), 0), 1)
        return command.clip(self._low, self._high), say * (self._high - self._low)
