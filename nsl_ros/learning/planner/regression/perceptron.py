"""A neural network of two hidden layers, and its gradients, in single precision.

The inputs are scaled, and also reach the outputs directly, so a linear function is easy to learn.
Each matrix's last row is its bias. A unit's response to z is z (1 + tanh z), a scaled SiLU.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

Singles = NDArray[np.float32]

# Inputs span about ±1. One that seldom moves is not magnified beyond this deviation.
_LEAST_DEVIATION = 0.05
_LAYERS = ("first", "second", "last", "direct")


@dataclasses.dataclass(frozen=True)
class Perceptron:
    scaling: Singles  # of the inputs; it is not trained
    layers: list[Singles]  # as in `_LAYERS`; training changes them in place

    def __call__(self, inputs: Floats) -> Singles:
        return Pass(self, inputs).outputs

    @classmethod
    def untrained(
        cls, inputs: Array, width: int, outputs: int, random: np.random.Generator
    ) -> "Perceptron":
        """Return a network for inputs like these, whose outputs are zero."""
        count = inputs.shape[1]
        hidden = [random.normal(0, 0.7 / n**0.5, (n + 1, width)) for n in (count, width)]
        silent = [np.zeros((n + 1, outputs)) for n in (width, count)]
        return cls(_standardising(inputs), [layer.astype(np.float32) for layer in hidden + silent])

    def carried_over(self, old: Array, new: Array, mixing: Array) -> "Perceptron":
        """Return a copy that does on `new` inputs what this does on the same rows as `old` ones.

        Its outputs are these times `mixing`. Scales and even variables change between replans.
        """
        scaling = _standardising(new)
        source, target = (
            np.column_stack([x @ matrix[:-1] + matrix[-1], np.ones(len(x))])
            for x, matrix in ((new, scaling), (old, self.scaling))
        )
        gram = source.T @ source + 1e-4 * np.eye(source.shape[1])
        mapping = np.linalg.solve(gram, source.T @ target)
        first, second, last, direct = self.layers
        layers = mapping @ first, second, last @ mixing, mapping @ direct @ mixing
        return Perceptron(scaling, [layer.astype(np.float32) for layer in layers])

    def arrays(self) -> Arrays:
        return named(scaling=self.scaling, **dict(zip(_LAYERS, self.layers, strict=True)))

    @classmethod
    def read(cls, saved: Reader, inputs: int, outputs: int) -> "Perceptron":
        width = saved.floats("first", inputs + 1, None).shape[1]
        shapes = (inputs, width), (width, width), (width, outputs), (inputs, outputs)
        layers = [
            saved.floats(name, n + 1, m) for name, (n, m) in zip(_LAYERS, shapes, strict=True)
        ]
        return cls(saved.floats("scaling", inputs + 1, inputs), layers)


class Pass:
    """A network's evaluation of a batch, with all that is needed to go back through it."""

    def __init__(self, network: Perceptron, inputs: Floats) -> None:
        self._network = network
        first, second, last, direct = network.layers
        self.scaled = _affine(inputs.astype(np.float32, copy=False), network.scaling)
        self._inner, self._inner_gate = _respond(_affine(self.scaled, first))
        self.hidden, self._hidden_gate = _respond(_affine(self._inner, second))
        self.outputs = _affine(self.hidden, last) + _affine(self.scaled, direct)
        # For each layer, what it took in and the gradient at what it gave out.
        self.ends: list[tuple[Singles, Singles]] = []

    def pull_back(self, gradient: Floats, at_hidden: Singles | None = None) -> Singles:
        """From a gradient at the outputs, and any more at `hidden`, to that at the inputs."""
        first, second, last, direct = self._network.layers
        outer = gradient.astype(np.float32, copy=False)
        hidden = outer @ last[:-1].T
        if at_hidden is not None:
            hidden += at_hidden
        hidden *= _slope(self.hidden, self._hidden_gate)
        inner = hidden @ second[:-1].T
        inner *= _slope(self._inner, self._inner_gate)
        self.ends = [
            (self.scaled, inner),
            (self._inner, hidden),
            (self.hidden, outer),
            (self.scaled, outer),
        ]
        return (inner @ first[:-1].T + outer @ direct[:-1].T) @ self._network.scaling[:-1].T


def weight_gradients(passes: Sequence[Pass]) -> list[Singles]:
    """Return the gradient at each layer, summed over passes that have been pulled back."""
    gradients = []
    for layer in zip(*(each.ends for each in passes), strict=True):
        taken, given = (np.concatenate(side) for side in zip(*layer, strict=True))
        gradients.append(np.vstack([taken.T @ given, np.ones(len(given), np.float32) @ given]))
    return gradients


def _affine(inputs: Singles, matrix: Singles) -> Singles:
    result: Singles = inputs @ matrix[:-1]
    result += matrix[-1]
    return result


def _respond(sums: Singles) -> tuple[Singles, Singles]:
    gate = np.tanh(sums)
    gate += 1
    sums *= gate
    return sums, gate


def _slope(response: Singles, gate: Singles) -> Singles:
    slope = 2 - gate
    slope *= response
    slope += gate
    return slope


def _standardising(inputs: Array) -> Singles:
    """Return an affine map after which each input has a mean of 0 and a variance of about 1."""
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    matrix = np.diag((deviation > 1e-9) / np.maximum(deviation, _LEAST_DEVIATION))
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)
