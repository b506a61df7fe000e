"""The slice of the state space that maps and surfaces show."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.learning.learner import Learner
from nsl_ros.task import Array, Task, Variable
from nsl_ros.views.shapes import printable

# Whatever a plant sends is cut to this, so that no sum or difference in a picture overflows.
LARGEST = 1e30


class Axis(NamedTuple):
    column: int  # of the state
    name: str
    low: float
    high: float
    angle: bool

    def fold(self, values: Array) -> Array:
        """Bring angles within half a turn of the middle."""
        middle = (self.low + self.high) / 2
        return middle + shortest(values - middle) if self.angle else values

    def share(self, states: Array) -> Array:
        """Return where states lie along the axis, from 0 to 1."""
        values = self.fold(states[:, self.column])
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)


class Values(NamedTuple):
    """What a learner believes over a plane, indexed by the first axis and then the second."""

    plane: "Plane"
    best: Array  # max Q
    actions: Array  # the greedy ones, along a third index


@dataclasses.dataclass(frozen=True)
class Plane:
    """Two variables, with the others held still. A task with one variable has it on both axes."""

    axes: tuple[Axis, Axis]
    held: tuple[Axis, ...]

    @classmethod
    def through(cls, task: Task, names: Sequence[str], seen: Array) -> "Plane":
        """Span the named variables, or else the first that move. `seen` bounds the unbounded."""
        every = {v.name: _axis(i, v, seen[:, i]) for i, v in enumerate(task.state)}
        for name in names:
            if name not in every:
                raise NslError(f"there is no state variable {shown(name)}; {suggest(name, every)}")
        if len(set(names)) < len(names):
            raise NslError("the axes must be two different variables")
        by_use = [v.name for v in sorted(task.state, key=lambda v: v.low == v.high)]
        chosen = [every.pop(name) for name in list(dict.fromkeys([*names, *by_use]))[:2]]
        return cls((chosen[0], chosen[-1]), tuple(every.values()))

    @property
    def is_line(self) -> bool:
        return self.axes[0] == self.axes[1]

    @property
    def caption(self) -> str:
        """Say where the slice is, or return "" if it is the whole state space."""
        words = [f"{printable(axis.name, 12)} = {_held_at(axis):.3g}" for axis in self.held]
        return "at " + ", ".join(words[:3] + ["..."] * (len(words) > 3)) if words else ""

    def shares(self, states: Array) -> Array:
        first, second = (axis.share(states) for axis in self.axes)
        return np.column_stack([first, np.full(len(states), 0.5) if self.is_line else second])

    def joins(self, shares: Array) -> Array:
        """Return the pairs of ends of a path's steps, less those over a gap or an angle's seam."""
        longest = [0.5 if axis.angle else 1.0 for axis in self.axes]
        whole = (np.abs(np.diff(shares, axis=0)) <= longest).all(axis=1)
        return np.stack([shares[:-1], shares[1:]], axis=1)[whole].reshape(-1, 2)

    def sample(self, learner: Learner, count: int) -> Values:
        width = len(self.held) + len(set(self.axes))
        states = np.empty((count, count, width))
        for axis in self.held:
            states[..., axis.column] = _held_at(axis)
        first, second = self.axes
        states[..., second.column] = np.linspace(second.low, second.high, count)
        states[..., first.column] = np.linspace(first.low, first.high, count)[:, None]
        best, actions = learner.values(states.reshape(-1, width))
        return Values(self, tame(best).reshape(count, count), actions.reshape(count, count, -1))


def shortest(turns: Array) -> Array:
    """Return the same changes of angle, the short way round."""
    return turns - math.tau * np.round(turns / math.tau)


def tame(numbers: Array) -> Array:
    return np.clip(np.nan_to_num(numbers), -LARGEST, LARGEST)


def round_range(numbers: Array) -> tuple[float, float]:
    """Return round limits around the finite numbers, which change seldom as more are added."""
    finite = tame(numbers[np.isfinite(numbers)])
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-9):
        margin = max(0.1 * abs(low), 1.0)
        low, high = low - margin, high + margin
    step = 10.0 ** math.floor(math.log10((high - low) / 2))
    return math.floor(low / step) * step, math.ceil(high / step) * step


def _axis(column: int, variable: Variable, seen: Array) -> Axis:
    span = variable.span
    if span is None:
        bounds = [bound for bound in (variable.low, variable.high) if abs(bound) < LARGEST]
        span = round_range(np.append(seen, bounds))
    return Axis(column, variable.name, *span, variable.angle)


def _held_at(axis: Axis) -> float:
    return 0.0 if axis.low <= 0 <= axis.high else (axis.low + axis.high) / 2
