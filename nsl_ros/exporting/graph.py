"""A function as a graph of a few operations on rows of float32, which numpy, ONNX and C all run."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

Singles = NDArray[np.float32]
Operand = Union["Node", ArrayLike]


class Elementwise(NamedTuple):
    numpy: Callable[..., Any]
    onnx: str
    c: str


# An operand of width 1 is repeated to fit the others.
ELEMENTWISE = {
    "add": Elementwise(np.add, "Add", "{} + {}"),
    "subtract": Elementwise(np.subtract, "Sub", "{} - {}"),
    "multiply": Elementwise(np.multiply, "Mul", "{} * {}"),
    "divide": Elementwise(np.divide, "Div", "{} / {}"),
    "minimum": Elementwise(np.minimum, "Min", "fminf({}, {})"),
    "maximum": Elementwise(np.maximum, "Max", "fmaxf({}, {})"),
    "abs": Elementwise(np.abs, "Abs", "fabsf({})"),
    "power": Elementwise(np.power, "Pow", "powf({}, {})"),
    **{
        name: Elementwise(getattr(np, name), name.title(), f"{name}f({{}})")
        for name in ("floor", "sqrt", "exp", "log", "sin", "cos", "tanh")
    },
    "atan": Elementwise(np.arctan, "Atan", "atanf({})"),
    "less": Elementwise(np.less, "Less", "{} < {}"),  # only as the condition of `where`
    "where": Elementwise(np.where, "Where", "{} != 0 ? {} : {}"),
}
# The others take the operation's own numbers, and then its operands.
_OTHERS: dict[str, Callable[..., Any]] = {
    "constant": lambda numbers: numbers[None],
    "affine": lambda matrix, x: x @ matrix[:-1] + matrix[-1],
    "take": lambda columns, x: x[:, columns],
    "join": lambda _, *parts: np.concatenate(parts, axis=1),
    "outer": lambda _, x, y: (x[:, :, None] * y[:, None, :]).reshape(len(x), -1),
    "largest": lambda _, x: x.max(axis=1, keepdims=True),
    "choose": lambda table, scores: table[scores.argmax(axis=1)],
}


@dataclasses.dataclass(frozen=True, eq=False)
class Node:
    """A row of numbers for each member of a batch. An input's operation is its name."""

    operation: str
    width: int
    operands: tuple["Node", ...] = ()
    numbers: NDArray[Any] = dataclasses.field(default_factory=lambda: np.empty(0))

    def __add__(self, other: Operand) -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: Operand) -> "Node":
        return apply("subtract", self, other)

    def __mul__(self, other: Operand) -> "Node":
        return apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> "Node":
        return apply("divide", self, other)

    def __getitem__(self, columns: Any) -> "Node":
        chosen = np.atleast_1d(np.arange(self.width, dtype=np.int64)[columns])
        if np.array_equal(chosen, np.arange(self.width)):
            return self
        return Node("take", len(chosen), (self,), chosen)

    def affine(self, matrix: ArrayLike) -> "Node":
        """Multiply by a matrix whose last row is a bias."""
        numbers = np.array(matrix, dtype=np.float32)
        assert len(numbers) == self.width + 1
        return Node("affine", numbers.shape[1], (self,), numbers)

    def clip(self, low: Operand, high: Operand) -> "Node":
        return apply("minimum", apply("maximum", self, low), high)

    def outer(self, other: "Node") -> "Node":
        """Give the product of every pair, with the other's member changing fastest."""
        return Node("outer", self.width * other.width, (self, other))

    def largest(self) -> "Node":
        return Node("largest", 1, (self,))

    def choose(self, table: ArrayLike) -> "Node":
        """Give the table's row that has the largest score: the first, of equals."""
        numbers = np.array(table, dtype=np.float32).reshape(self.width, -1)
        return Node("choose", numbers.shape[1], (self,), numbers)


def node(value: Operand) -> Node:
    if isinstance(value, Node):
        return value
    numbers = np.array(value, dtype=np.float32).ravel()
    return Node("constant", len(numbers), (), numbers)


def apply(operation: str, *operands: Operand) -> Node:
    nodes = tuple(map(node, operands))
    width = max(each.width for each in nodes)
    assert all(each.width in (1, width) for each in nodes)
    return Node(operation, width, nodes)


def if_below(value: Operand, limit: Operand, then: Operand, otherwise: Operand) -> Node:
    """NaN is below nothing."""
    return apply("where", apply("less", value, limit), then, otherwise)


def wrapped(x: Node, turn: ArrayLike = math.tau) -> Node:
    """Take off whole turns, to leave at most half of one."""
    return x - apply("floor", x / turn + 0.5) * turn


def atan2(y: Node, x: Node) -> Node:
    """ONNX has none. The half angle's tangent is written in the way that cancels least."""
    length = apply("sqrt", x * x + y * y)
    is_level = if_below(0, apply("abs", y), 0, 1)
    behind = if_below(is_level, 0.5, apply("atan", (length - x) / y) * 2, math.pi)
    ahead = if_below(is_level, 0.5, apply("atan", y / (length + x)) * 2, 0)
    return if_below(x, 0, behind, ahead)


def join(parts: Iterable[Node]) -> Node:
    """Put rows side by side. Each must depend on an input, so that it has the batch's length."""
    kept = tuple(part for part in parts if part.width)
    return kept[0] if len(kept) == 1 else Node("join", sum(part.width for part in kept), kept)


@dataclasses.dataclass(frozen=True)
class Graph:
    inputs: tuple[Node, ...]
    outputs: Mapping[str, Node]

    @functools.cached_property
    def steps(self) -> list[Node]:
        """Every node that the outputs need but the inputs, each after its operands."""
        ordered = dict.fromkeys(self.inputs)
        waiting = list(self.outputs.values())
        while waiting:
            if missing := [operand for operand in waiting[-1].operands if operand not in ordered]:
                waiting += reversed(missing)
            else:
                ordered[waiting.pop()] = None
        return list(ordered)[len(self.inputs) :]

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return sum(step.numbers.size for step in self.steps)

    def width(self, name: str) -> int:
        """Return the width of an input, or 0 if there is none of this name."""
        return sum(each.width for each in self.inputs if each.operation == name)

    def __call__(self, **inputs: ArrayLike) -> dict[str, Singles]:
        with np.errstate(all="ignore"):
            known = {each: np.asarray(inputs[each.operation], np.float32) for each in self.inputs}
            for step in self.steps:
                operands = [known[operand] for operand in step.operands]
                if step.operation in ELEMENTWISE:
                    known[step] = ELEMENTWISE[step.operation].numpy(*operands)
                else:
                    known[step] = _OTHERS[step.operation](step.numbers, *operands)
        return {name: known[output] for name, output in self.outputs.items()}
