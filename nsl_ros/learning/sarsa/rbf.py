"""Normalised radial basis functions on a grid: equations 7 to 9 and 14 to 16 of the paper."""

import abc
import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.task import Array

# In spacings between centres: neighbours then cross at half their height.
HALF_HEIGHT_WIDTH = 1 / (2 * math.sqrt(math.log(2)))
# In widths. Further out than this the nearest centre has taken all, and squares could overflow.
_REACH = 1e6
_FAINTEST = -30.0  # exponent


class Axis:
    """One input's evenly spaced Gaussians, each exp(-(x - centre)² / σ²)."""

    def __init__(
        self, low: float, high: float, count: int, width: float, ring: bool = False
    ) -> None:
        """`width` is σ, in spacings between centres. On a ring, `high` is `low` again."""
        self.centres = np.linspace(low, high, count, endpoint=not ring)
        self.sigma = width * (high - low) / (count if ring else max(count - 1, 1))
        self.turn = high - low if ring else 0.0

    def __len__(self) -> int:
        return len(self.centres)

    def activations(self, x: Array) -> Array:
        """Return a row that sums to 1 for each x."""
        reach = _REACH * self.sigma
        inside = np.clip(x, self.centres[0] - reach, self.centres[-1] + reach)
        apart = inside[:, None] - self.centres
        if self.turn:
            apart -= self.turn * np.rint(apart / self.turn)
        distances = (apart / self.sigma) ** 2
        heights: Array = np.exp(distances.min(axis=1, keepdims=True) - distances)
        heights /= heights.sum(axis=1, keepdims=True)
        return heights


def outer_rows(factors: Sequence[Array]) -> Array:
    """Return the flattened outer product of the factors' rows, row by row."""
    product = factors[0]
    for factor in factors[1:]:
        product = (product[:, :, None] * factor[:, None, :]).reshape(len(factor), -1)
    return product


def _outer_columns(left: Array, right: Array) -> Array:
    return (left[:, None] * right).reshape(-1, left.shape[1])


class Grid(abc.ABC):
    """One unit for each combination of the axes' centres."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = axes

    def __len__(self) -> int:
        return math.prod(map(len, self.axes))

    def features(self, points: Array) -> Array:
        """Return the normalised activations of many points. They factorise over the axes."""
        return outer_rows([axis.activations(points[:, i]) for i, axis in enumerate(self.axes)])

    @abc.abstractmethod
    def heights(self, point: Sequence[float]) -> Array:
        """Return one point's activations up to a common factor, quickly.

        Far from every centre they may underflow, and `features` is needed instead.
        """


class ExpandedGrid(Grid):
    """Works on all units at once, in the fewest numpy calls. It has no rings."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        super().__init__(axes)
        self._scales = [(float(axis.centres.mean()), 1 / axis.sigma) for axis in axes]
        scaled = [(axis.centres - axis.centres.mean()) / axis.sigma for axis in axes]
        centres = np.array(list(itertools.product(*scaled)))
        # -|z - c|² = 2 c·z - |c|² - |z|², so one product gives every unit's exponent.
        self._exponents = np.column_stack(
            [2 * centres, -(centres**2).sum(axis=1), np.full(len(centres), -1.0)]
        )

    def heights(self, point: Sequence[float]) -> Array:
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


class FactoredGrid(Grid):
    """Works on all axes at once, which suits many units and batches of points."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        super().__init__(axes)
        self.counts = [len(axis) for axis in axes]
        self._origins = np.array([axis.centres[0] for axis in axes])
        self._sigmas = np.array([axis.sigma for axis in axes])
        self._reaches = _REACH * self._sigmas
        # An axis with fewer centres than the others is filled up with some that are out of reach.
        self._centres = np.full((len(axes), max(self.counts), 1), 3 * _REACH)
        for row, axis in zip(self._centres, axes, strict=True):
            row[: len(axis), 0] = (axis.centres - axis.centres[0]) / axis.sigma
        self._rings = [(i, len(a), a.turn / a.sigma) for i, a in enumerate(axes) if a.turn]

    def factors(self, points: Array) -> Array:
        """Return each axis's normalised activations, as axes × centres × points."""
        reach = self._reaches
        z = np.minimum(np.maximum(points - self._origins, -reach), reach) / self._sigmas
        apart = z.T[:, None] - self._centres
        for i, count, turn in self._rings:
            apart[i, :count] -= turn * np.rint(apart[i, :count] / turn)
        apart *= apart
        # Tiny heights are cut off where their products would be subnormal, which is slow.
        heights: Array = np.exp(np.maximum(apart.min(axis=1, keepdims=True) - apart, _FAINTEST))
        heights /= heights.sum(axis=1, keepdims=True)
        return heights

    def halves(self, factors: Array) -> tuple[Array, Array]:
        """Return the features of the first axes and of the rest, each as units × points.

        φ is their outer product, which a batch then never has to form.
        """
        own = [factor[:count] for factor, count in zip(factors, self.counts, strict=True)]
        split = len(own) // 2
        first = own[:split] or [np.ones((1, factors.shape[2]))]
        return functools.reduce(_outer_columns, first), functools.reduce(
            _outer_columns, own[split:]
        )

    def heights(self, point: Sequence[float]) -> Array:
        first, rest = self.halves(self.factors(np.array([point])))
        heights: Array = first.dot(rest.T).ravel()
        return heights
