"""A network of Gaussian units plus a linear trend: the form of everything the planner fits."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nsl_ros.task import Array

# Below this exponent a unit is nothing, and smaller numbers would slow the processor.
_FAINTEST = -200.0


def exponent_map(centres: Array, sharpness: Array) -> Array:
    """Return Q such that [x, x², 1] Q = -|sharpness (x - centre)|² / 2 for each centre."""
    squared = np.broadcast_to(sharpness**2, centres.shape)
    constant = -0.5 * np.sum(squared * centres**2, axis=1)
    return np.vstack([(squared * centres).T, -0.5 * squared.T, constant])


def activations(inputs: Array, exponents: Array) -> Array:
    """Return each unit's response to each row of inputs, given their `exponent_map`."""
    result: Array = np.concatenate([inputs, inputs * inputs], axis=1) @ exponents[:-1]
    result += exponents[-1]
    np.maximum(result, _FAINTEST, out=result)
    return np.exp(result, out=result)


def gaussians(inputs: Array, centres: Array, sharpness: Array) -> Array:
    return activations(inputs, exponent_map(centres, sharpness))


@dataclasses.dataclass(frozen=True)
class Network:
    centres: Array  # units × inputs
    sharpness: Array  # units × inputs: one over the width
    weights: Array  # units × outputs
    trend: Array  # inputs × outputs
    bias: Array  # outputs

    def __call__(self, inputs: Array) -> Array:
        return activations(inputs, self._exponents) @ self.weights + inputs @ self.trend + self.bias

    @functools.cached_property
    def _exponents(self) -> Array:
        return exponent_map(self.centres, self.sharpness)

    @classmethod
    def constant(cls, inputs: int, value: float) -> "Network":
        none = np.zeros((0, inputs))
        return cls(none, none, np.zeros((0, 1)), np.zeros((inputs, 1)), np.array([value]))

    @classmethod
    def side_by_side(cls, networks: Sequence["Network"]) -> "Network":
        """Join networks of one output each into one that has all their outputs."""
        outputs = np.eye(len(networks))
        return cls(
            np.vstack([network.centres for network in networks]),
            np.vstack([network.sharpness for network in networks]),
            np.vstack([n.weights * output for n, output in zip(networks, outputs, strict=True)]),
            np.hstack([network.trend for network in networks]),
            np.concatenate([network.bias for network in networks]),
        )

    def given(self, last: Array) -> "Network":
        """Fix the last inputs at each row of `last` in turn; the outputs follow one another.

        A Gaussian is a product over its inputs, so all the rows share one set of units.
        """
        free = self.centres.shape[1] - last.shape[1]
        factors = gaussians(last, self.centres[:, free:], self.sharpness[:, free:])
        weights = factors.T[:, :, None] * self.weights[:, None, :]
        return Network(
            self.centres[:, :free],
            self.sharpness[:, :free],
            weights.reshape(len(weights), len(last) * len(self.bias)),
            np.tile(self.trend[:free], len(last)),
            (last @ self.trend[free:] + self.bias).ravel(),
        )

    def on_product(self, left: Array, right: Array, is_left: NDArray[np.bool_]) -> Array:
        """Evaluate on all pairs of a left row and a right row, as outputs × pairs.

        `is_left` marks the inputs that the left rows give.
        """
        sides = ((left, is_left), (right, ~is_left))
        first, second = (gaussians(x, self.centres, self.sharpness * own) for x, own in sides)
        first_trend, second_trend = ((x * own) @ self.trend for x, own in sides)
        result = np.empty((len(self.bias), len(left), len(right)))
        for output, weights in enumerate(self.weights.T):
            used = np.flatnonzero(weights)
            np.matmul(first[:, used] * weights[used], second[:, used].T, out=result[output])
            result[output] += first_trend[:, output, None] + self.bias[output]
            result[output] += second_trend[:, output]
        return result.reshape(len(result), -1)
