"""The network's inputs from the state: what each one reads, and where its centres lie."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.rbf import Axis
from nsl_ros.task import Array, Task, Variable, Vector

_MOST_CENTRES, _FEWEST_CENTRES = 16, 2
_FEWEST_ON_AN_ANGLE = 3  # two on a ring could not tell left from right
_MARGIN = 0.1  # of the data's range, on each side
_NEARLY_A_TURN = 0.75 * math.tau
# The squares of a cosine and its sine have a correlation of -1, but for rounding.
_ON_A_CIRCLE = -1 + 1e-6
_FEWEST_ON_A_CIRCLE = 8  # distinct points: two, such as the goals of two episodes, prove nothing
_FINEST_SCALE = 0.02  # of the data's range
_STILL = 1e-9  # of a variable's size

Numbers = TypeVar("Numbers", float, Array)


class Input(NamedTuple):
    """One state variable, or the angle of a cosine in `column` and its `sine`."""

    column: int
    low: float
    high: float
    centres: int = 1
    angle: bool = False
    ring: bool = False  # its centres go all the way round
    sine: int = -1
    # The circle's centre, and its width over its height: the two may have units of their own.
    cosine_middle: float = 0.0
    sine_middle: float = 0.0
    aspect: float = 1.0
    # With a `scale`, the input is asinh((x - focus) / scale), so centres crowd around the focus.
    focus: float = 0.0
    scale: float = 0.0

    def axis(self, width: float) -> Axis:
        return Axis(self.low, self.high, self.centres, width, self.ring)

    def read(self, state: Vector) -> float:
        """`of(variable(...))` for one state, without numpy's overhead."""
        x = state[self.column]
        if self.scale:
            return math.asinh((x - self.focus) / self.scale)
        if self.sine >= 0:
            sine = self.aspect * (state[self.sine] - self.sine_middle)
            x = math.atan2(sine, x - self.cosine_middle)
        return self._within_turn(x) if self.angle and not self.low <= x <= self.high else x

    def variable(self, states: Array) -> Array:
        x = states[:, self.column]
        if self.sine >= 0:
            sine = self.aspect * (states[:, self.sine] - self.sine_middle)
            x = np.arctan2(sine, x - self.cosine_middle)
        return x

    def of(self, x: Array) -> Array:
        """Return the input for values of its variable."""
        if self.scale:
            return np.arcsinh((x - self.focus) / self.scale)
        if self.ring or not self.angle:
            return x
        return np.where((self.low <= x) & (x <= self.high), x, self._within_turn(x))

    def back(self, inputs: Array) -> Array:
        """Undo `of`."""
        return self.focus + self.scale * np.sinh(inputs) if self.scale else inputs

    def _within_turn(self, x: Numbers) -> Numbers:
        """Return the same angle, within half a turn of the middle of its range."""
        start = (self.low + self.high) / 2 - math.pi
        return (x - start) % math.tau + start


def declared_inputs(task: Task, counts: Sequence[int]) -> list[Input]:
    """The paper's: one for each state variable, from its minimum to its maximum."""
    return [
        Input(i, *_declared_span(variable), count, variable.angle)
        for i, (variable, count) in enumerate(zip(task.state, counts, strict=True))
    ]


class InputFitter:
    """Chooses inputs for the states seen so far."""

    def __init__(
        self, task: Task, counts: Sequence[int], units: int, fixed: Collection[str]
    ) -> None:
        """Without `counts` it shares out about `units`. `fixed` variables keep a declared range."""
        self._state, self._counts, self._units = task.state, counts, units
        self._fixed = {i for i, v in enumerate(task.state) if v.name in fixed and v.span}
        self._middles = np.array([sum(v.span or (0,)) / 2 for v in task.state])

    def first(self) -> list[Input]:
        """Return inputs to hold the place until there are data. They show the network's size."""
        spans = [(variable.span or (-1.0, 1.0), variable.angle) for variable in self._state]
        inputs = [Input(i, low, high, angle=angle) for i, ((low, high), angle) in enumerate(spans)]
        return self._counted(inputs, [True] * len(inputs))

    def fit(self, states: Array, focused: bool = True) -> list[Input]:
        """If `focused`, centres crowd where the later half of the states lie."""
        # Counts that the user gave are for the variables as they are.
        circles = {} if self._counts else self._circles(states)
        sines = {circle.sine for circle in circles.values()}
        inputs = [
            self._ranged(circles.get(i) or Input(i, 0, 0, angle=v.angle), states, focused)
            for i, v in enumerate(self._state)
            if i not in sines
        ]
        moves = np.ptp(states, axis=0) > 0
        return self._counted(inputs, [moves[one.column] for one in inputs])

    def _counted(self, inputs: Sequence[Input], moving: Sequence[bool]) -> list[Input]:
        """An input that has never moved needs only one centre."""
        angles = [one.angle for one in itertools.compress(inputs, moving)]
        shares = iter(_shared_out(self._units, angles))
        counts = self._counts or [next(shares) if moves else 1 for moves in moving]
        return [one._replace(centres=count) for one, count in zip(inputs, counts, strict=True)]

    def _ranged(self, one: Input, states: Array, focused: bool) -> Input:
        span = self._state[one.column].span
        if span and one.column in self._fixed:
            is_ring = one.angle and math.isclose(span[1] - span[0], math.tau, rel_tol=1e-3)
            return one._replace(low=span[0], high=span[1], ring=is_ring)
        x = one.variable(states)
        low, high = _arc(x) if one.angle else (float(x.min()), float(x.max()))
        margin = _MARGIN * (high - low) + _STILL * (max(abs(low), abs(high)) or 1.0)
        ends = [low - margin, high + margin]
        if one.angle and ends[1] - ends[0] > _NEARLY_A_TURN:
            return one._replace(low=-math.pi, high=math.pi, ring=True)
        is_line = not one.angle and low < high
        if is_line and span:
            ends = [max(ends[0], min(span[0], low)), min(ends[1], max(span[1], high))]
        if is_line and focused:
            recent = np.sort(x[len(x) // 2 :])
            lower, focus, upper = (float(recent[len(recent) * i // 4]) for i in (1, 2, 3))
            one = one._replace(focus=focus, scale=max(upper - lower, _FINEST_SCALE * (high - low)))
            ends = one.of(np.array(ends)).tolist()
        return one._replace(low=ends[0], high=ends[1])

    def _circles(self, states: Array) -> dict[int, Input]:
        """Return an input for each pair of variables that stays on a circle, by its cosine."""
        squares = (states - self._middles) ** 2
        spreads = squares.std(axis=0)
        moves = spreads > _STILL * squares.mean(axis=0)
        free = [
            i for i, v in enumerate(self._state) if moves[i] and not (v.angle or i in self._fixed)
        ]
        scores = (squares - squares.mean(axis=0))[:, free] / spreads[free]
        circles: dict[int, Input] = {}
        taken: set[int] = set()
        for pair in np.argwhere(np.triu(scores.T @ scores < _ON_A_CIRCLE * len(states))):
            i, j = (free[k] for k in pair)
            if not {i, j} & taken and len(np.unique(squares[:, i])) >= _FEWEST_ON_A_CIRCLE:
                taken |= {i, j}
                shape = *self._middles[[i, j]].tolist(), math.sqrt(spreads[i] / spreads[j])
                circles[i] = Input(i, -math.pi, math.pi, 1, True, False, j, *shape)
        return circles


def inputs_from(rows: Array, task: Task) -> list[Input]:
    """Undo `np.array(inputs)`."""
    if rows.shape[1:] != (len(Input._fields),):
        raise NslError("its network's inputs are in another format")
    kinds = Input.__annotations__.values()
    inputs = [Input(*(kind(x) for kind, x in zip(kinds, row, strict=True))) for row in rows]
    columns = sorted(i for one in inputs for i in (one.column, one.sine) if i != -1)
    are_sound = all(one.low < one.high and one.centres > 0 and one.column >= 0 for one in inputs)
    if not are_sound or columns != list(range(len(task.state))):
        raise NslError("its network's inputs are not those of this task")
    return inputs


def _declared_span(variable: Variable) -> tuple[float, float]:
    if variable.span is None:
        raise NslError(
            f"the paper's method needs a range for {variable.name}, which has {variable.low:g} to "
            f"{variable.high:g}: set bounds.{variable.name}=[LOW, HIGH], or sarsa.replay=16"
        )
    return variable.span


def _shared_out(units: int, angles: Sequence[bool]) -> list[int]:
    """Add a centre to the input with the fewest, angles first, while the product fits."""
    counts = [_FEWEST_ON_AN_ANGLE if angle else _FEWEST_CENTRES for angle in angles]
    while counts:
        i = min(range(len(counts)), key=lambda i: (counts[i], not angles[i]))
        if counts[i] == _MOST_CENTRES or math.prod(counts) * (counts[i] + 1) > units * counts[i]:
            break
        counts[i] += 1
    return counts


def _arc(angles: Array) -> tuple[float, float]:
    """Return the ends of the shortest arc that holds all the angles."""
    ordered = np.sort(angles % math.tau)
    gaps = np.diff(ordered, prepend=ordered[-1] - math.tau)
    start = float(ordered[gaps.argmax()])
    return start, start + max(math.tau - float(gaps.max()), 0.0)
