"""Where imagined episodes begin, and so which states the policy is good for."""

import numpy as np

from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.neural import Servos
from nsl_ros.learning.planner.solvers.gradient.payoff import favour
from nsl_ros.learning.planner.solvers.gradient.rollout import Starts
from nsl_ros.task import Array

_EPISODES, _CURIOUS = 64, 16
# The chances that an episode begins at a favoured row, and where a real one did.
_FAVOURED, _FROM_THE_START = 0.5, 0.2
# That it takes half its variables from another row, so that a new goal can meet an old pose.
_MIXED = 0.25
# That it goes on from the last update's instead, which reaches where the policy leads.
_CONTINUED = 0.5
_FAVOURED_ROWS = 2000


class Starter:
    def __init__(self, data: Dataset, servos: Servos, random: np.random.Generator) -> None:
        self._data, self._servos, self._random = data, servos, random
        self._firsts = np.flatnonzero(data.seen.first)
        self.favoured = random.choice(len(data.start), _FAVOURED_ROWS, p=favour(data.seen.reward))

    def for_a_trial(self, curious_share: float) -> Starts:
        """Return starts of which half are where real episodes began, and half at favoured rows."""
        pools = self._firsts if len(self._firsts) else self.favoured, self.favoured
        rows = np.concatenate([self._random.choice(pool, _EPISODES // 2) for pool in pools])
        curious = self._random.random(_EPISODES) < curious_share
        return Starts(self._data.start[rows], self._data.previous[rows], curious.astype(float))

    def draw(self, last: Starts | None = None, credible: Array | float = 0.0) -> Starts:
        """`last` is where the last episodes ended, and `credible` how far each is believed."""
        data, random = self._data, self._random
        rows, others = random.integers(len(data.start), size=(2, _EPISODES))
        for chance, pool in ((_FAVOURED, self.favoured), (_FROM_THE_START, self._firsts)):
            if len(pool):
                drawn = pool[random.integers(len(pool), size=_EPISODES)]
                rows = np.where(random.random(_EPISODES) < chance, drawn, rows)
        points, previous = data.start[rows], data.previous[rows]
        mixed = (random.random((_EPISODES, 1)) < _MIXED) & (random.random(points.shape) < 0.5)
        points[mixed] = data.start[others][mixed]
        # A position target moves with its pose.
        previous += self._servos.at_pose(points) - self._servos.at_pose(data.start[rows])
        if last:
            going = random.random(_EPISODES) < _CONTINUED * credible
            points[going], previous[going] = last.points[going], last.previous[going]
        return Starts(points, previous, np.where(np.arange(_EPISODES) < _CURIOUS, 1.0, 0.0))
