"""Acting on a plan: a beam search through the model, judged at its tips by the grid's values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features, action_set, feature_count
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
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


class _Options(NamedTuple):
    actions: Array
    features: Array
    motion: RbfNetwork  # `given` those features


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
        self._first = self._options(action_set(task, _FIRST_ACTIONS))
        self._later = self._options(tables.actions)
        # The continuous variables, their bounds, and the gaps between their listed values.
        self._continuous = np.flatnonzero([not a.values and a.low < a.high for a in task.action])
        listed = self._first.actions[:, self._continuous]
        self._bounds = listed.min(axis=0), listed.max(axis=0)
        self._gaps = np.ptp(listed, axis=0) / [len(np.unique(x)) - 1 for x in listed.T]
        self._offset = objective.baseline / (1 - self._discount)
        self._width = max(_TIPS // len(tables.actions), 3)

    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        values = self._tables.curious_values if curious else self._tables.values
        paths, _ = self._search(self._start(state, previous), self._first, values)
        return tuple(self._first.actions[paths[0, 0]].tolist())

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        """Move each continuous variable off its listed value, to the top of a parabola.

        The parabola is that of the best path's score, as its first action varies.
        """
        start, values = self._start(state, previous), self._tables.values
        path = self._search(start, self._first, values)[0][0]
        best = self._first.actions[path[0]].copy()
        if len(self._continuous):
            which, gaps, (low, high) = self._continuous, self._gaps, self._bounds
            middles = np.clip(best[which], low + gaps, high - gaps)
            tried = np.tile(best, (3, len(which), 1))
            tried[:, np.arange(len(which)), which] = middles + np.outer([-1, 0, 1], gaps)
            options = self._options(tried.reshape(-1, len(best)))
            below, middle, above = self._search(start, options, values, path)[1].reshape(3, -1)
            bend = 2 * middle - below - above
            top = middles + gaps * (above - below) / (2 * np.where(bend > 0, bend, 1))
            top = np.clip(top, best[which] - gaps / 2, best[which] + gaps / 2)
            best[which] = np.where(bend > 0, np.clip(top, low, high), best[which])
        return tuple(best.tolist())

    def values(self, states: Array) -> Array:
        tables = self._tables
        return tables.grid.interpolate(tables.values, self.coordinates.of(states)) + self._offset

    def actions(self, states: Array) -> Array:
        """These come straight from the grid; `choose` refines them by a search."""
        tables = self._tables
        return tables.actions[tables.best[tables.grid.nearest(self.coordinates.of(states))]]

    def _options(self, actions: Array) -> _Options:
        features = action_features(self.task, actions)
        return _Options(actions, features, self._model.motion.given(features))

    def _start(self, state: Vector, previous: Vector) -> tuple[Array, Array]:
        """Return the point now, and at the end of the delay, after which plans can ignore it."""
        now = self.coordinates.of(np.array([state], dtype=float))
        if not self.delay:
            return now, now
        dynamics = self._model.dynamics
        in_force = action_features(self.task, np.array([previous], dtype=float))
        change = dynamics.change(np.hstack([self.coordinates.features(now), in_force]))
        return now, dynamics.walls.confine(now + self.delay * change)

    def _search(
        self,
        start: tuple[Array, Array],
        first: _Options,
        values: Table,
        tail: Indices | None = None,
    ) -> tuple[Indices, Array]:
        """Return paths, as the numbers of their actions, and their scores, the best first.

        With a `tail`, each first action goes on as that path does, and they stay in their order.
        """
        model, grid, (now, points) = self._model, self._tables.grid, start
        earned, weight, paths = np.zeros(1), np.ones(1), np.zeros((1, self._depth), dtype=np.intp)
        for depth in range(self._depth):
            options = self._later if depth else first
            count = len(options.actions)
            arrivals, rewards = model.predict(points, options.motion)
            earned = (earned[:, None] + weight[:, None] * rewards).ravel()
            weight = weight.repeat(count)
            if self.objective.has_events:
                judged = model.observed(points, arrivals)
                if self.delay and not depth:
                    # A failure in this very step is worth the exact prediction.
                    moves = model.predict(now, options.motion)[0] - now
                    judged = points + (1 - self.delay) * moves
                chance, pay = self.objective.ending(judged, options.features)
                earned += weight * pay
                weight *= 1 - chance
            weight *= self._discount
            kept, is_last = np.arange(len(arrivals)), depth == self._depth - 1
            if is_last or (tail is None and len(kept) > self._width):
                scores = earned + weight * grid.interpolate(values, arrivals)
                if tail is None:
                    kept = np.argsort(-scores, kind="stable")[: self._width]
            if tail is not None and depth:
                kept = kept[tail[depth] :: count]
            points, earned, weight, paths = (
                arrivals[kept],
                earned[kept],
                weight[kept],
                paths[kept // count],
            )
            paths[:, depth] = kept % count
        return paths, scores[kept]
