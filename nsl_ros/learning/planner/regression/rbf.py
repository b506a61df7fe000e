"""A network of Gaussian units plus a linear trend: the form of a fitted Gaussian process."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# Below this exponent a unit is nothing, and smaller numbers would slow the processor.
_FAINTEST = -200.0


def exponent_map(centres: Array, inverse_widths: Array) -> Array:
    """Return Q such that [x, x², 1] Q = -|inverse_widths (x - centre)|² / 2 for each centre."""
    squared = np.broadcast_to(inverse_widths**2, centres.shape)
    constant = -0.5 * np.sum(squared * centres**2, axis=1)
    return np.vstack([(squared * centres).T, -0.5 * squared.T, constant])


def activations(inputs: Array, exponents: Array) -> Array:
    """Return each unit's response to each row of inputs, given their `exponent_map`."""
    result: Array = np.concatenate([inputs, inputs * inputs], axis=1) @ exponents[:-1]
    result += exponents[-1]
    np.maximum(result, _FAINTEST, out=result)
    return np.exp(result, out=result)


def gaussians(inputs: Array, centres: Array, inverse_widths: Array) -> Array:
    return activations(inputs, exponent_map(centres, inverse_widths))


@dataclasses.dataclass(frozen=True)
class RbfNetwork:
    centres: Array  # units × inputs
    inverse_widths: Array  # units × inputs
    weights: Array  # units × outputs
    trend: Array  # inputs × outputs
    bias: Array  # outputs

    def __call__(self, inputs: Array) -> Array:
        return activations(inputs, self._exponents) @ self.weights + inputs @ self.trend + self.bias

    def differentiate(self, inputs: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Return the outputs, and a function from a gradient at them to that at the inputs."""
        active, count = activations(inputs, self._exponents), inputs.shape[1]

        def pull_back(gradient: Array) -> Array:
            both = (active * (gradient @ self.weights.T)) @ self._exponents[:-1].T
            return both[:, :count] + 2 * inputs * both[:, count:] + gradient @ self.trend.T

        return active @ self.weights + inputs @ self.trend + self.bias, pull_back

    def arrays(self) -> Arrays:
        return named(
            centres=self.centres,
            inverse_widths=self.inverse_widths,
            weights=self.weights,
            trend=self.trend,
            bias=self.bias,
        )

    @classmethod
    def read(cls, saved: Reader, inputs: Sequence[int], outputs: Sequence[int]) -> "RbfNetwork":
        """`inputs` and `outputs` hold the counts that are allowed."""
        trend = saved.floats("trend", None, None)
        count, results = trend.shape
        if count not in inputs or results not in outputs:
            raise saved.refusal("trend", f"has the shape {trend.shape}, which fits no such network")
        centres = saved.floats("centres", None, count)
        return cls(
            centres,
            saved.floats("inverse_widths", *centres.shape),
            saved.floats("weights", len(centres), results),
            trend,
            saved.floats("bias", results),
        )

    @functools.cached_property
    def _exponents(self) -> Array:
        return exponent_map(self.centres, self.inverse_widths)

    @classmethod
    def constant(cls, inputs: int, value: float) -> "RbfNetwork":
        none = np.zeros((0, inputs))
        return cls(none, none, np.zeros((0, 1)), np.zeros((inputs, 1)), np.array([value]))

    @classmethod
    def side_by_side(cls, networks: Sequence["RbfNetwork"]) -> "RbfNetwork":
        """Join networks into one that has all their outputs."""
        edges = np.cumsum([len(network.bias) for network in networks])
        outputs = np.split(np.eye(edges[-1]), edges[:-1])
        return cls(
            np.vstack([network.centres for network in networks]),
            np.vstack([network.inverse_widths for network in networks]),
            np.vstack([n.weights @ output for n, output in zip(networks, outputs, strict=True)]),
            np.hstack([network.trend for network in networks]),
            np.concatenate([network.bias for network in networks]),
        )

    def given(self, last: Array) -> "RbfNetwork":
        """Fix the last inputs at each row of `last` in turn; the outputs follow one another.

        A Gaussian is a product over its inputs, so all the rows share one set of units.
        """
        free = self.centres.shape[1] - last.shape[1]
        factors = gaussians(last, self.centres[:, free:], self.inverse_widths[:, free:])
        weights = factors.T[:, :, None] * self.weights[:, None, :]
        return RbfNetwork(
            self.centres[:, :free],
            self.inverse_widths[:, :free],
            weights.reshape(len(weights), len(last) * len(self.bias)),
            np.tile(self.trend[:free], len(last)),
            (last @ self.trend[free:] + self.bias).ravel(),
        )

    def on_product(self, left: Array, right: Array, is_left: NDArray[np.bool_]) -> Array:
        """Evaluate on all pairs of a left row and a right row, as outputs × pairs.

        `is_left` marks the inputs that the left rows give.
        """
        sides = ((left, is_left), (right, ~is_left))
        first, second = (gaussians(x, self.centres, self.inverse_widths * own) for x, own in sides)
        first_trend, second_trend = ((x * own) @ self.trend for x, own in sides)
        result = np.empty((len(self.bias), len(left), len(right)))
        for output, weights in enumerate(self.weights.T):
            used = np.flatnonzero(weights)
            np.matmul(first[:, used] * weights[used], second[:, used].T, out=result[output])
            result[output] += first_trend[:, output, None] + self.bias[output]
            result[output] += second_trend[:, output]
        return result.reshape(len(result), -1)
