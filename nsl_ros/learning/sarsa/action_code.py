"""How an action enters the network: the one thing that sets NSL apart from its baseline."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.rbf import Axis, outer_rows
from nsl_ros.task import Action, Array, Vector

MAX_CHOICES = 4096
# The levels at which softmax weighs each of 1, 2, ... continuous actions; odd, to have a middle.
# With fewer, it tries the ends of a range more often.
FINE_LEVELS, COARSE_LEVELS = (21, 9, 5, 3), (7, 5, 3)


class ActionCode:
    """The actions to choose among, and the features of any action.

    With `as_input` an ordered variable has radial basis functions like any other input (NSL).
    Otherwise each value has an output of its own (Främling), and a range is cut into `centres`.
    """

    def __init__(
        self,
        actions: Sequence[Action],
        centres: Sequence[int],
        width: float,
        as_input: bool,
        fineness: Sequence[int],
    ) -> None:
        self._actions = actions
        self._axes: list[Axis | None] = []
        self._levels: list[Array] = []
        self._cells: list[float] = []
        ranges = sum(not action.values for action in actions)
        fine = fineness[min(ranges, len(fineness)) - 1]
        for action, count in zip(actions, centres, strict=True):
            smooth = as_input and action.ordered and action.low < action.high
            levels = fine if smooth else count
            spread = np.unique(np.linspace(action.low, action.high, levels))
            self._axes.append(Axis(action.low, action.high, count, width) if smooth else None)
            self._levels.append(np.array(action.values) if action.values else spread)
            self._cells.append(spread[1] - spread[0] if smooth and not action.values else 0.0)
        count = math.prod(map(len, self._levels))
        if count > MAX_CHOICES:
            raise NslError(f"the task has {count:,} combined actions; the limit is {MAX_CHOICES:,}")
        self.choices: list[Vector] = list(itertools.product(*(x.tolist() for x in self._levels)))
        self.continuous = any(self._cells)
        self.shape = [len(a or levels) for a, levels in zip(self._axes, self._levels, strict=True)]
        self.size = math.prod(self.shape)
        if count * self.size > MAX_CHOICES**2:
            raise NslError(
                f"sarsa.centres gives each of {count:,} actions {self.size:,} features; "
                f"the limit is {MAX_CHOICES**2:,} in all"
            )
        self.of_choices = self.features(self.choices)
        self.known = {
            choice: (index, self.of_choices[index], self.of_choices[index, :, None])
            for index, choice in enumerate(self.choices)
        }

    def look_up(self, action: Vector) -> tuple[int, Array, Array]:
        """Return an action's index among the choices or -1, its features, and those as a column."""
        if entry := self.known.get(action):
            return entry
        code = self.features([action])[0]
        return -1, code, code[:, None]

    def features(self, actions: Sequence[Vector]) -> Array:
        """Return a row that sums to 1 for each action, whether or not it is among the choices."""
        factors = []
        for x, axis, levels in zip(np.array(actions).T, self._axes, self._levels, strict=True):
            if axis:
                factors.append(axis.activations(x))
            else:
                nearest = np.abs(x[:, None] - levels).argmin(axis=1)
                factors.append(1.0 * (nearest[:, None] == np.arange(len(levels))))
        return outer_rows(factors)

    def scatter(self, choice: Vector, uniform: Callable[[], float]) -> Vector:
        """Return a point of the cell that a choice stands for, so that any action can occur."""
        return tuple(
            action.nearest(float(value + cell * (uniform() - 0.5)))
            for action, value, cell in zip(self._actions, choice, self._cells, strict=True)
        )
