"""What the planner does until it has a model to plan with."""

import numpy as np

from nsl_ros.learning.envelope import confine, narrowed
from nsl_ros.learning.known.terms import known_terms
from nsl_ros.learning.planner.actions import random_action
from nsl_ros.task import Array, Task, Vector

# Random actions are held for about this long.
_HOLD_SECONDS, _HOLD_STEPS = 0.1, 3
# A doublet's push lasts from half of this to all of it.
_PUSH_SECONDS = 0.3
# Shares of the margin to any limit, as it was at the start: a push ends early once it has used the
# first, and the robot rests while it has used the second.
_FAR_ENOUGH, _TOO_FAR = 0.1, 0.6


class FirstMoves:
    """Random actions: noise, or doublets, which keep the plant near its start.

    A doublet is a push, its opposite for twice as long, and the push again. A free mass then ends
    where it began, at rest.
    """

    def __init__(self, task: Task, power: float | None) -> None:
        """With a `power`, actions are plain noise over that share of their range."""
        self._task, self._power = task, power
        self._hold = max(_HOLD_SECONDS / task.period, _HOLD_STEPS)
        self._longest = max(_PUSH_SECONDS / task.period, _HOLD_STEPS)
        self._limits = known_terms(task).limits
        self.begin_episode()

    def begin_episode(self) -> None:
        # For each action variable: its doublet's size, the steps in one push, and the steps done.
        self._sizes, self._lengths, self._ages = np.zeros((3, len(self._task.action)))
        self._first_margins: Array | None = None
        self._used = np.zeros(len(self._task.action))  # as each doublet began

    def __call__(
        self, state: Vector, previous: Vector, share: float, steps: int, random: np.random.Generator
    ) -> Vector:
        task = self._task
        if self._power is not None:
            if random.random() * self._hold > 1 and steps:
                return tuple(a.nearest(x) for a, x in zip(task.action, previous, strict=True))
            return random_action(task, random, self._power)
        used = self._margin_used(state + previous + previous)
        if used > _TOO_FAR:
            return task.idle(previous)
        action, soft = [], narrowed(task, share)
        for own, old, push in zip(soft.action, previous, self._pushes(used, random), strict=True):
            rest = own.nearest(own.safe)
            reach = max(own.high - rest, rest - own.low)
            step = min(own.max_rate * task.period, share * reach / self._longest)
            if own.position and own.values:
                beyond = [x for x in own.values if (x - old) * push > 0]
                action.append((min if push > 0 else max)(beyond, default=old))
            else:
                action.append(old + push * step if own.position else rest + push * reach)
        return confine(soft, tuple(action), previous)

    def _margin_used(self, row: Vector) -> float:
        margins = self._limits(np.array([row]))[0]
        if self._first_margins is None:
            self._first_margins = np.where(margins > 0, margins, np.nan)
        return float(np.nanmax(1 - margins / self._first_margins, initial=0))

    def _pushes(self, used: float, random: np.random.Generator) -> list[float]:
        new, count = self._ages >= 4 * self._lengths, len(self._ages)
        self._sizes[new] = (random.choice([-1, 1], count) * random.uniform(0.8, 1, count))[new]
        self._lengths[new] = np.ceil(random.uniform(0.5, 1, count) * self._longest)[new]
        self._ages[new], self._used[new] = 0, used
        is_far = (used - self._used > _FAR_ENOUGH) & (self._ages > 0)
        self._lengths[is_far] = np.minimum(self._lengths, self._ages)[is_far]
        is_opposite = np.isin(self._ages // self._lengths, (1, 2))
        self._ages += 1
        pushes: list[float] = np.where(is_opposite, -self._sizes, self._sizes).tolist()
        return pushes
