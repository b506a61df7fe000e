"""A sum of a few products of inputs: a polynomial of the second degree with most terms absent."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.saved import Reader, named

Floats = NDArray[Any]  # of either precision; numpy 1.21 cannot spell np.floating[Any]


@dataclasses.dataclass(frozen=True)
class Polynomial:
    """It computes in the precision of its weights."""

    inputs: int
    pairs: Indices  # terms × 2: the factors of each, where 0 is the number 1 and i is input i - 1
    weights: Floats  # terms × outputs

    def __call__(self, inputs: Floats) -> Floats:
        return self.differentiate(inputs)[0]

    def differentiate(self, inputs: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """Return the outputs, and a function from a gradient at them to that at the inputs."""
        pick, ones = self._factors
        left, right = inputs @ pick[0], inputs @ pick[1]
        left += ones[0]
        right += ones[1]

        def pull_back(gradient: Floats) -> Floats:
            at_terms = gradient @ self.weights.T
            total: Floats = (at_terms * right) @ pick[0].T + (at_terms * left) @ pick[1].T
            return total

        return (left * right) @ self.weights, pull_back

    def arrays(self) -> Arrays:
        return named(pairs=self.pairs, weights=self.weights)

    @classmethod
    def read(cls, saved: Reader, inputs: int, outputs: int | None) -> "Polynomial":
        pairs = saved.integers("pairs", None, 2, low=0, high=inputs)
        return cls(inputs, pairs, saved.floats("weights", len(pairs), outputs))

    @functools.cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """Matrices that pick each term's factors, which is faster than indexing columns."""
        pick = np.arange(self.inputs + 1)[:, None] == self.pairs.T[:, None]
        numbers = np.ascontiguousarray(pick, dtype=self.weights.dtype)
        return numbers[:, 1:], numbers[:, 0]
