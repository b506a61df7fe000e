"""Acting on a plan: a beam search through the model, judged at its tips by the grid's values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features, action_set, feature_count
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.learning.planner.solvers.grid.grid import MAX_VARIABLES, Grid, Table
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.learning.planner.solvers.policy import Outlook, Policy
from nsl_ros.task import Array, Task, Vector

# The action that is about to be applied is chosen from a finer set than the later ones.
_FIRST_ACTIONS = 25
# The beam is as wide as leads to about this many states at each step.
_TIPS = 48


class Tables(NamedTuple):
    """What the grid solver finds."""

    grid: Grid
    actions: Array  # those that were compared at each node
    best: NDArray[np.int16]  # the row of `actions` that is best at each node
    values: Table
    curious_values: Table  # with a bonus for the unknown

    def arrays(self) -> Arrays:
        return named(
            knots=self.grid.knots,
            counts=self.grid.counts,
            actions=self.actions,
            best=self.best,
            values=self.values,
            curious_values=self.curious_values,
        )

    @classmethod
    def read(cls, saved: Reader, task: Task, coordinates: Coordinates) -> "Tables":
        if len(coordinates) > MAX_VARIABLES:
            raise saved.refusal("counts", f"would have {len(coordinates)} axes")
        most = len(saved.floats("knots", None))
        counts = saved.integers("counts", len(coordinates), low=2, high=most)
        grid = Grid(saved.floats("knots", int(counts.sum())), counts, coordinates.angle)
        actions = saved.floats("actions", None, len(task.action))
        best = saved.integers("best", grid.size, low=0, high=len(actions) - 1)
        values = (saved.floats(name, grid.size) for name in ("values", "curious_values"))
        return cls(grid, actions, best, *values)


class GridPolicy(Policy):
    def __init__(self, saved: Reader, task: Task, look_ahead: int) -> None:
        coordinates, width = Coordinates.read(saved["coordinates"], task), feature_count(task)
        dynamics = GaussianDynamics.read(saved["dynamics"], coordinates, width)
        objective = Objective.read(saved["objective"], coordinates, width)
        super().__init__(task, dynamics, objective, Outlook.read(saved["outlook"]))
        self._tables = tables = Tables.read(saved["grid"], task, coordinates)
        self._model, self._discount = Transitions(dynamics, objective), self.outlook.discount
        # With one or two variables the grid is so fine that searching adds little.
        self._depth = look_ahead if len(coordinates) > 2 else min(look_ahead, 2)
        self._choices = action_set(task, _FIRST_ACTIONS)
        self._features = [action_features(task, each) for each in (self._choices, tables.actions)]
        self._first, self._later = map(self._model.motion.given, self._features)
        self._offset = objective.baseline / (1 - self._discount)
        self._width = max(_TIPS // len(tables.actions), 3)

    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        model, tables = self._model, self._tables
        values = tables.curious_values if curious else tables.values
        now = model.coordinates.of(np.array([state], dtype=float))
        points = self._when_action_arrives(now, previous)
        earned, weight = np.zeros(1), np.ones(1)
        first = np.arange(len(self._choices))
        for depth in range(self._depth):
            arrivals, rewards = model.predict(points, self._later if depth else self._first)
            if depth:
                first = first.repeat(rewards.shape[1])
            earned = (earned[:, None] + weight[:, None] * rewards).ravel()
            weight = weight.repeat(rewards.shape[1])
            if model.objective.has_events:
                judged = model.observed(points, arrivals)
                if self.delay and not depth:
                    # A failure in this very step is worth the exact prediction.
                    moves = model.predict(now, self._first)[0] - now
                    judged = points + (1 - self.delay) * moves
                chance, pay = model.objective.ending(judged, self._features[depth > 0])
                earned += weight * pay
                weight *= 1 - chance
            points, weight = arrivals, weight * self._discount
            if depth == self._depth - 1 or len(points) > self._width:
                scores = earned + weight * tables.grid.interpolate(values, points)
                kept = np.argsort(-scores, kind="stable")[: self._width]
                points, first = points[kept], first[kept]
                earned, weight = earned[kept], weight[kept]
        return tuple(self._choices[first[0]].tolist())

    def values(self, states: Array) -> Array:
        tables = self._tables
        return tables.grid.interpolate(tables.values, self.coordinates.of(states)) + self._offset

    def actions(self, states: Array) -> Array:
        """These come straight from the grid; `choose` refines them by a search."""
        tables = self._tables
        return tables.actions[tables.best[tables.grid.nearest(self.coordinates.of(states))]]

    def _when_action_arrives(self, point: Array, previous: Vector) -> Array:
        """Predict the state at the end of the delay; from there on, plans need not know of it."""
        if not self.delay:
            return point
        dynamics = self._model.dynamics
        in_force = action_features(self.task, np.array([previous], dtype=float))
        change = dynamics.change(np.hstack([self.coordinates.features(point), in_force]))
        return dynamics.walls.confine(point + self.delay * change)
