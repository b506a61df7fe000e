"""Formulas for many rows at once, with their gradients.

A program is a list of steps, each of which applies one operation to earlier results. A part that
several formulas share, such as an arm's kinematics, is worked out once.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nsl_ros.task import Array

_TINY = 1e-12


class Operation(NamedTuple):
    apply: Callable[..., Any]
    # From the result and the arguments to the derivative by each argument. None is a step function.
    slopes: Callable[..., Sequence[Any]] | None = None


def _test(compare: Callable[..., Any]) -> Operation:
    return Operation(lambda a, b: compare(a, b) * 1.0)


OPERATIONS = {
    "Add": Operation(np.add, lambda y, a, b: (1, 1)),
    "Sub": Operation(np.subtract, lambda y, a, b: (1, -1)),
    "Mult": Operation(np.multiply, lambda y, a, b: (b, a)),
    "Div": Operation(np.divide, lambda y, a, b: (1 / b, -y / b)),
    "Mod": Operation(np.mod, lambda y, a, b: (1, -np.floor(a / b))),
    "Pow": Operation(
        lambda a, b: a**b, lambda y, a, b: (b * a ** (b - 1), y * np.log(np.abs(a) + _TINY))
    ),
    "USub": Operation(np.negative, lambda y, a: (-1,)),
    "sin": Operation(np.sin, lambda y, a: (np.cos(a),)),
    "cos": Operation(np.cos, lambda y, a: (-np.sin(a),)),
    "tan": Operation(np.tan, lambda y, a: (1 + y * y,)),
    "asin": Operation(np.arcsin, lambda y, a: (1 / np.sqrt(1 - a * a),)),
    "acos": Operation(np.arccos, lambda y, a: (-1 / np.sqrt(1 - a * a),)),
    "atan": Operation(np.arctan, lambda y, a: (1 / (1 + a * a),)),
    "atan2": Operation(np.arctan2, lambda y, a, b: (b / (a * a + b * b), -a / (a * a + b * b))),
    "sqrt": Operation(np.sqrt, lambda y, a: (0.5 / (y + _TINY),)),
    "exp": Operation(np.exp, lambda y, a: (y,)),
    "log": Operation(np.log, lambda y, a: (1 / a,)),
    "tanh": Operation(np.tanh, lambda y, a: (1 - y * y,)),
    "abs": Operation(np.abs, lambda y, a: (np.sign(a),)),
    "wrap": Operation(lambda a: (a + math.pi) % math.tau - math.pi, lambda y, a: (1,)),
    "hypot": Operation(
        lambda a, b: np.sqrt(a * a + b * b), lambda y, a, b: (a / (y + _TINY), b / (y + _TINY))
    ),
    "min": Operation(np.minimum, lambda y, a, b: (a <= b, a > b)),
    "max": Operation(np.maximum, lambda y, a, b: (a >= b, a < b)),
    "if": Operation(lambda c, a, b: np.where(c, a, b), lambda y, c, a, b: (0, c != 0, c == 0)),
    "sign": Operation(np.sign),
    "Lt": _test(np.less),
    "LtE": _test(np.less_equal),
    "Gt": _test(np.greater),
    "GtE": _test(np.greater_equal),
    "Eq": _test(np.equal),
    "NotEq": _test(np.not_equal),
    "And": _test(np.logical_and),
    "Or": _test(np.logical_or),
}

# The steps without arguments hold a column's number, or a constant.
INPUT, CONSTANT = "input", "constant"


class Step(NamedTuple):
    operation: str
    arguments: tuple[int, ...] = ()
    value: float = 0.0


def _moved(step: Step, place: Callable[[int], int]) -> Step:
    return step._replace(arguments=tuple(map(place, step.arguments)))


class Program:
    """Computes the results of the steps `outputs`. Where one has no answer, it is NaN."""

    def __init__(self, steps: Sequence[Step], outputs: Sequence[int]) -> None:
        needed = set(outputs)
        for number in reversed(range(len(steps))):
            if number in needed:
                needed.update(steps[number].arguments)
        places = {number: place for place, number in enumerate(sorted(needed))}
        self.steps = [_moved(steps[number], places.__getitem__) for number in places]
        self.outputs = [places[number] for number in outputs]
        own = list(enumerate(self.steps))
        self._constants = {n: np.float64(s.value) for n, s in own if s.operation == CONSTANT}
        self._inputs = {n: int(s.value) for n, s in own if s.operation == INPUT}
        self._steps = [(n, OPERATIONS[s.operation], s.arguments) for n, s in own if s.arguments]
        self.columns = frozenset(self._inputs.values())  # those that it reads

    def __len__(self) -> int:
        return len(self.outputs)

    @classmethod
    def joined(cls, programs: Sequence["Program"]) -> "Program":
        """Return a program with the outputs of all, one after another."""
        numbers: dict[Step, int] = {}
        outputs = []
        for program in programs:
            places: list[int] = []
            for step in program.steps:
                places.append(numbers.setdefault(_moved(step, places.__getitem__), len(numbers)))
            outputs += [places[number] for number in program.outputs]
        return cls(list(numbers), outputs)

    def __call__(self, inputs: Array) -> Array:
        return self.differentiate(inputs)[0]

    def differentiate(self, inputs: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Return the outputs, and a function from a gradient at them to that at the inputs."""
        values: dict[int, Any] = {n: inputs[:, column] for n, column in self._inputs.items()}
        values.update(self._constants)
        with np.errstate(all="ignore"):
            for number, operation, arguments in self._steps:
                values[number] = operation.apply(*[values[i] for i in arguments])
        outputs = np.empty((len(self.outputs), len(inputs)))
        for row, number in zip(outputs, self.outputs, strict=True):
            row[:] = values[number]

        def pull_back(gradient: Array) -> Array:
            at: dict[int, Any] = {}
            for number, column in zip(self.outputs, gradient.T, strict=True):
                at[number] = at.get(number, 0) + column
            with np.errstate(all="ignore"):
                for number, (_, slopes), arguments in reversed(self._steps):
                    if slopes and number in at:
                        local = slopes(values[number], *[values[i] for i in arguments])
                        for i, slope in zip(arguments, local, strict=True):
                            if i not in self._constants:
                                at[i] = at.get(i, 0) + at[number] * slope
            total = np.zeros(inputs.shape[::-1])
            for number, column in self._inputs.items():
                total[column] = at.get(number, 0)
            return np.where(np.isfinite(total), total, 0).T

        return outputs.T, pull_back
