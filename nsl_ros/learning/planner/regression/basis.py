"""Choosing a few rows that stand for many."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.regression.rbf import gaussians
from nsl_ros.task import Array

# One row in this many is drawn at random: close pairs are what tells noise from detail.
_RANDOM_PART = 5


class Basis(NamedTuple):
    """Gaussian units, mixed so that independent unit weights give a Gaussian process."""

    centres: Array
    inverse_widths: Array
    mixing: Array

    def __call__(self, inputs: Array) -> Array:
        return gaussians(inputs, self.centres, self.inverse_widths) @ self.mixing


def pivoted_basis(pool: Array, inverse_widths: Array, most: int, tolerance: float) -> Basis:
    """Take centres from the pool, each time the row that those so far explain least."""
    scaled = pool * inverse_widths
    half_norms = np.sum(scaled**2, axis=1) / 2
    factor = np.empty((min(most, len(pool)), len(pool)))
    unexplained = np.ones(len(pool))
    chosen: list[int] = []
    for rank in range(len(factor)):
        pivot = int(unexplained.argmax())
        if chosen and unexplained[pivot] < tolerance:
            break
        column = np.exp(scaled @ scaled[pivot] - half_norms - half_norms[pivot])
        column -= factor[:rank, pivot] @ factor[:rank]
        factor[rank] = column / np.sqrt(unexplained[pivot])
        unexplained -= factor[rank] ** 2
        chosen.append(pivot)
    mixing, _ = lapack.dtrtri(np.triu(factor[: len(chosen), chosen]))
    return Basis(pool[chosen], np.tile(inverse_widths, (len(chosen), 1)), mixing)


def spread_out(inputs: Array, count: int, random: np.random.Generator) -> Indices:
    """Return up to `count` row numbers: most as far apart as can be, a few at random."""
    if len(inputs) <= count:
        return np.arange(len(inputs))
    norms = np.sum(inputs**2, axis=1)
    distance = np.full(len(inputs), np.inf)
    for _ in range(count - count // _RANDOM_PART):
        row = distance.argmax()
        np.minimum(distance, norms - 2 * (inputs @ inputs[row]) + norms[row], out=distance)
        distance[row] = -np.inf
    taken = np.isneginf(distance)
    taken[random.choice(np.flatnonzero(~taken), count // _RANDOM_PART, replace=False)] = True
    return np.flatnonzero(taken)


def some(rows: Indices, count: int, random: np.random.Generator) -> Indices:
    """Return up to `count` of the row numbers, at random."""
    return rows if len(rows) <= count else random.choice(rows, count, replace=False)
