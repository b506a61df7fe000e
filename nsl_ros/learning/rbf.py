"""Normalised radial basis functions on a grid: equations 7 to 9 and 14 to 16 of the paper."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.task import Array

# In spacings between centres: neighbours then cross at half their height.
HALF_HEIGHT_WIDTH = 1 / (2 * math.sqrt(math.log(2)))


class Axis:
    """One input's evenly spaced Gaussians, each exp(-(x - centre)² / σ²)."""

    def __init__(self, low: float, high: float, count: int, width: float) -> None:
        """`width` is σ, in spacings between centres."""
        self.centres = np.linspace(low, high, count)
        self.sigma = width * (high - low) / max(count - 1, 1)

    def __len__(self) -> int:
        return len(self.centres)

    def activations(self, x: Array) -> Array:
        """Return a row that sums to 1 for each x."""
        # Further out than this the nearest centre has taken all, and squares could overflow.
        reach = 1e6 * self.sigma
        inside = np.clip(x, self.centres[0] - reach, self.centres[-1] + reach)
        distances = ((inside[:, None] - self.centres) / self.sigma) ** 2
        heights: Array = np.exp(distances.min(axis=1, keepdims=True) - distances)
        heights /= heights.sum(axis=1, keepdims=True)
        return heights


def outer_rows(factors: Sequence[Array]) -> Array:
    """Return the flattened outer product of the factors' rows, row by row."""
    product = factors[0]
    for factor in factors[1:]:
        product = (product[:, :, None] * factor[:, None, :]).reshape(len(factor), -1)
    return product


class Grid:
    """One unit for each combination of the axes' centres."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes = axes
        self._scales = [(float(axis.centres.mean()), 1 / axis.sigma) for axis in axes]
        scaled = [(axis.centres - axis.centres.mean()) / axis.sigma for axis in axes]
        centres = np.array(list(itertools.product(*scaled)))
        # -|z - c|² = 2 c·z - |c|² - |z|², so one product gives every unit's exponent.
        self._exponents = np.column_stack(
            [2 * centres, -(centres**2).sum(axis=1), np.full(len(centres), -1.0)]
        )

    def __len__(self) -> int:
        return len(self._exponents)

    def features(self, points: Array) -> Array:
        """Return the normalised activations of many points. They factorise over the axes."""
        return outer_rows([axis.activations(points[:, i]) for i, axis in enumerate(self._axes)])

    def heights(self, point: Sequence[float]) -> Array:
        """Return one point's activations up to a common factor, in the fewest numpy calls.

        Far from every centre they underflow, and `features` is needed instead.
        """
        z = []
        norm = 0.0
        for x, (middle, scale) in zip(point, self._scales):  # noqa: B905
            x = (x - middle) * scale
            z.append(x)
            norm += x * x
        if norm > 1e8:  # the expanded square would lose its precision
            return np.zeros(len(self))
        z += (1.0, norm)
        heights: Array = np.exp(self._exponents.dot(z))
        return heights
