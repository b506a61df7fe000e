"""Acting on a plan: a search through the model, or near the best equilibrium, a regulator."""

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
from nsl_ros.learning.planner.solvers.grid.regulator import Regulator
from nsl_ros.learning.planner.solvers.grid.search import Search, Start
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.learning.planner.solvers.policy import Outlook, Policy
from nsl_ros.task import Array, Task, Vector

# The action that is about to be applied is chosen from a finer set than the later ones.
_FIRST_ACTIONS = 25


class Tables(NamedTuple):
    """What the grid solver finds."""

    grid: Grid
    actions: Array  # those that were compared at each node
    best: NDArray[np.int16]  # the row of `actions` that is best at each node
    values: Table
    curious_values: Table  # with a bonus for the unknown
    toll: float  # for each length of an axis that a point lies beyond it
    regulator: Regulator | None = None
    paced: Table | None = None  # under a rate limit: both kinds of values, by action in force

    def onward(self, curious: bool) -> Table:
        if self.paced is not None:
            return np.asarray(self.paced[int(curious)])
        return self.curious_values if curious else self.values

    def arrays(self) -> Arrays:
        return named(
            knots=self.grid.knots,
            counts=self.grid.counts,
            actions=self.actions,
            best=self.best,
            values=self.values,
            curious_values=self.curious_values,
            paced={} if self.paced is None else named(values=self.paced),
            edge=named(toll=self.toll),
            regulator=self.regulator.arrays() if self.regulator else {},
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
        values, curious = (saved.floats(name, grid.size) for name in ("values", "curious_values"))
        toll = float(saved["edge"].floats("toll")) if saved.has("edge") else 0.0
        regulator = None
        if saved.has("regulator"):
            regulator = Regulator.read(saved["regulator"], len(coordinates), len(task.action))
        paced = None
        if saved.has("paced"):
            paced = saved["paced"].floats("values", 2, len(actions), grid.size)
        return cls(grid, actions, best, values, curious, toll, regulator, paced)


class GridPolicy(Policy):
    def __init__(self, saved: Reader, task: Task, look_ahead: int, gentle: Task | None) -> None:
        """On a robot, `gentle` holds the limits on actions that are in force."""
        coordinates, width = Coordinates.read(saved["coordinates"], task), feature_count(task)
        dynamics = GaussianDynamics.read(saved["dynamics"], coordinates, width)
        objective = Objective.read(saved["objective"], coordinates, width)
        super().__init__(task, dynamics, objective, Outlook.read(saved["outlook"]))
        self._tables = tables = Tables.read(saved["grid"], task, coordinates)
        self._model = Transitions(dynamics, objective)
        self._gentle = gentle
        # With one or two variables the grid is so fine that searching adds little.
        depth = look_ahead if len(coordinates) > 2 else min(look_ahead, 2)
        self._search = Search(
            task, gentle, self._model, tables.grid, tables.actions, tables.toll, self.outlook, depth
        )
        self._first = action_set(gentle or task, _FIRST_ACTIONS)
        self._options = self._model.options(action_features(task, self._first))
        # The continuous variables, their bounds, and the gaps between their listed values.
        self._continuous = np.flatnonzero([not a.values and a.low < a.high for a in task.action])
        listed = self._first[:, self._continuous]
        self._bounds = listed.min(axis=0), listed.max(axis=0)
        self._gaps = np.ptp(listed, axis=0) / [len(np.unique(x)) - 1 for x in listed.T]
        self._offset = objective.baseline / (1 - self.outlook.discount)

    @property
    def needs_previous(self) -> bool:
        return bool(self.delay or self._gentle)

    def is_holding(self, state: Vector) -> bool:
        return self._held(self.coordinates.of(np.array([state], dtype=float)), True) is not None

    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        start = self._start(state, previous)
        if held := self._held(start.later, curious):
            return held
        paths, _ = self._search(start, self._options, self._tables.onward(curious))
        return self._search.reached(self._first[paths[0, 0]], previous)

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        """Move each continuous variable off its listed value, to the top of a parabola.

        The parabola is that of the best path's score, as its first action varies.
        """
        start, values = self._start(state, previous), self._tables.onward(curious=False)
        if held := self._held(start.later, curious=False):
            return held
        path = self._search(start, self._options, values)[0][0]
        best = self._first[path[0]].copy()
        if len(self._continuous):
            which, gaps, (low, high) = self._continuous, self._gaps, self._bounds
            middles = np.clip(best[which], low + gaps, high - gaps)
            tried = np.tile(best, (3, len(which), 1))
            tried[:, np.arange(len(which)), which] = middles + np.outer([-1, 0, 1], gaps)
            options = self._model.options(action_features(self.task, tried.reshape(-1, len(best))))
            below, middle, above = self._search(start, options, values, path)[1].reshape(3, -1)
            bend = 2 * middle - below - above
            top = middles + gaps * (above - below) / (2 * np.where(bend > 0, bend, 1))
            top = np.clip(top, best[which] - gaps / 2, best[which] + gaps / 2)
            best[which] = np.where(bend > 0, np.clip(top, low, high), best[which])
        return self._search.reached(best, previous)

    def values(self, states: Array) -> Array:
        tables = self._tables
        return tables.grid.interpolate(tables.values, self.coordinates.of(states)) + self._offset

    def actions(self, states: Array) -> Array:
        """These come straight from the grid; `choose` refines them by a search."""
        tables = self._tables
        return tables.actions[tables.best[tables.grid.nearest(self.coordinates.of(states))]]

    def _held(self, point: Array, curious: bool) -> Vector | None:
        """Return the regulator's action, if it is in charge here."""
        regulator = self._tables.regulator
        if not regulator or (curious and not regulator.while_curious):
            return None
        offset = self.coordinates.difference(point, regulator.point)
        if not regulator.covers(offset)[0]:
            return None
        features = zip(self.task.action, regulator(offset)[0].tolist(), strict=True)
        return tuple(a.nearest((a.low + a.high + x * (a.high - a.low)) / 2) for a, x in features)

    def _start(self, state: Vector, previous: Vector) -> Start:
        now = self.coordinates.of(np.array([state], dtype=float))
        if not self.needs_previous:
            return Start(now, now, None)
        dynamics = self._model.dynamics
        in_force = action_features(self.task, np.array([previous], dtype=float))
        if not self.delay:
            return Start(now, now, in_force)
        return Start(now, now + self.delay * (dynamics.predict(now, in_force)[0] - now), in_force)
