"""The paper's network, equation 10.

Q(s, a) = ψ(a) · W φ(s), where φ are the state's normalised radial basis functions and ψ the
action's code. Since a normalised product of Gaussians factorises, this is the paper's single
network over (state, action), with its weights held as a matrix.
"""

import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.action_code import ActionCode
from nsl_ros.learning.sarsa.inputs import Input
from nsl_ros.learning.sarsa.rbf import ExpandedGrid, FactoredGrid
from nsl_ros.learning.sarsa.settings import MAX_WEIGHTS
from nsl_ros.task import Array, Vector

_UNDERFLOW = 1e-200
_BATCH_SIZE = 2**22  # numbers in a block of features
_POINTS_PER_CENTRE = 4

# A state, its units' heights, their sum, and each choice's Q times that sum.
Evaluation = tuple[Vector, Array, float, list[float]]


class Network:
    """Its weights start at 0, and change in place. Its inputs never change: see `moved_to`."""

    def __init__(
        self, inputs: Sequence[Input], code: ActionCode, width: float, factored: bool
    ) -> None:
        size = math.prod(one.centres for one in inputs) * code.size
        if size > MAX_WEIGHTS:
            raise NslError(
                f"the network would have {size:,} weights; the limit is {MAX_WEIGHTS:,}. "
                "Lower sarsa.centres (1 ignores a variable), or use the planner"
            )
        self.inputs, self.code, self._width = inputs, code, width
        axes = [one.axis(width) for one in inputs]
        self.grid = FactoredGrid(axes) if factored else ExpandedGrid(axes)
        self._factored = factored
        self._angles = [(one.column, one.low, one.high) for one in inputs if one.angle]
        # A last row of ones makes the product that gives Q give the normalising sum as well.
        self._table = np.zeros((code.size + 1, len(self.grid)))
        self._table[-1] = 1.0
        self.weights = self._table[:-1]
        self.flat_weights = self.weights.reshape(-1)  # a view
        self._mix = np.zeros((len(code.choices) + 1, len(self._table)))
        self._mix[:-1, :-1] = code.of_choices
        self._mix[-1, -1] = 1.0

    def evaluate(self, state: Vector) -> Evaluation:
        needs_reading = self._factored  # the paper's inputs are the state, but for a stray angle
        for i, low, high in self._angles:
            if not low <= state[i] <= high:
                needs_reading = True
        point = [one.read(state) for one in self.inputs] if needs_reading else state
        heights = self.grid.heights(point)
        values = self._mix.dot(self._table.dot(heights)).tolist()
        if values[-1] < _UNDERFLOW:
            heights = self.grid.features(np.array([point]))[0]
            values = self._mix.dot(self._table.dot(heights)).tolist()
        return state, heights, values.pop(), values

    def points(self, states: Array) -> Array:
        return np.array([one.of(one.variable(states)) for one in self.inputs]).T

    def action_values(self, states: Array) -> Array:
        """Return Q with a row for each state and a column for each choice of action."""
        blocks = np.array_split(
            self.points(states), 1 + len(states) * len(self.grid) // _BATCH_SIZE
        )
        codes = self.code.of_choices
        return np.concatenate([self.grid.features(x) @ self.weights.T @ codes.T for x in blocks])

    def load(self, weights: Array) -> None:
        if weights.shape != self.weights.shape:
            raise NslError(
                f"it has {weights.size} weights where sarsa.centres and the learner "
                f"give {self.weights.size}"
            )
        self.weights[:] = weights

    def blank(self, inputs: Sequence[Input]) -> "Network":
        """Return a network like this one on these inputs, which has learned nothing."""
        return Network(inputs, self.code, self._width, self._factored)

    def moved_to(self, inputs: Sequence[Input]) -> "Network":
        """Return the nearest Q on other ranges. If the inputs read other variables, it is blank."""
        moved = self.blank(inputs)
        if [(x.column, x.sine) for x in inputs] != [(x.column, x.sine) for x in self.inputs]:
            return moved
        weights = self.weights.T
        for old, new, before, after in zip(
            self.inputs, inputs, self.grid.axes, moved.grid.axes, strict=True
        ):
            x = np.linspace(new.low, new.high, _POINTS_PER_CENTRE * new.centres)
            wanted = before.activations(old.of(new.back(x)))
            change = np.linalg.lstsq(after.activations(x), wanted, rcond=1e-3)[0]
            # Each axis in turn is changed and goes to the back, which restores their order.
            weights = (change @ weights.reshape(old.centres, -1)).T
        moved.flat_weights[:] = weights.ravel()
        return moved
