"""Sarsa's update for a batch of remembered steps, with traces and a normalised step."""

import numpy as np

from nsl_ros.learning.sarsa.memory import Rows
from nsl_ros.learning.sarsa.network import Network
from nsl_ros.learning.sarsa.rbf import Axis, FactoredGrid
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.task import Array

PATH = 4  # consecutive rows, along which traces reach
# A lone step removes 1 / (1 + damping) of its error. The damping is this for a usual row.
_DAMPING, _LEAST_DEPTH, _MOST_DEPTH = 0.2, 0.3, 30.0
# Traces pass an action whose Q is below the best by this share of the usual gap with weight 1/e.
_TRACE_TEMPERATURE = 0.4
TINY = 1e-9  # in the network's units: a gap below this is rounding


class BatchUpdate:
    """w += Σ α K φ(s, a): equation 20, with a step α for each row and a smoothing matrix K."""

    def __init__(self, network: Network, settings: SarsaSettings, common: float) -> None:
        """`common` is the share of a change that all values of an action variable get alike."""
        assert isinstance(network.grid, FactoredGrid)
        self._network, self._grid, self._trace_decay = network, network.grid, settings.trace_decay
        self._common = common if settings.smoothing else 0.0
        most = max(self._grid.counts)
        self._kernels = np.zeros((len(self._grid.axes), most, most))
        for kernel, axis in zip(self._kernels, self._grid.axes, strict=True):
            kernel[: len(axis), : len(axis)] = _kernel(axis, settings.smoothing)

    def __call__(self, rows: Rows, end: float, low: float, high: float) -> Array:
        """Learn from paths of rows, and return each row's δ.

        The rewards, the value after an `end` and the limits of Q are in the network's units.
        """
        network, count = self._network, len(rows.state)
        factors = self._grid.factors(network.points(np.concatenate([rows.state, rows.next_state])))
        first, rest = self._grid.halves(factors)
        weights = network.weights.reshape(-1, len(rest))
        by_code = np.einsum("cub,ub->cb", (weights @ rest).reshape(-1, *first.shape), first)
        by_choice = network.code.of_choices @ by_code
        best, codes = by_choice.max(axis=0), rows.code.T
        taken = (by_code[:, :count] * codes).sum(axis=0)
        onward = np.where(rows.terminal, end, np.minimum(np.maximum(best[count:], low), high))
        errors: Array = rows.reward + rows.discount * onward - taken

        gap = (best - by_choice.min(axis=0)).mean()
        regret = np.maximum(best[:count] - taken, 0) / (_TRACE_TEMPERATURE * gap + TINY)
        traced = self._traced(errors, rows.discount, rows.follows * np.exp(-regret))

        wide_first, wide_rest = self._grid.halves(self._kernels @ factors[:, :, :count])
        wide_codes = self._smoothed(rows.code).T
        # How far a unit step for each row moves Q at each other: for one row, φ·Kφ.
        overlap = (first[:, :count].T @ wide_first) * (rest[:, :count].T @ wide_rest)
        overlap *= codes.T @ wide_codes
        overlap.flat[:: count + 1] *= 1 + _damping(best[:count])
        steps = np.linalg.solve(overlap, traced)
        weights += ((wide_codes * steps)[:, None] * wide_first).reshape(-1, count) @ wide_rest.T
        return errors

    def _traced(self, errors: Array, discounts: Array, passes: Array) -> Array:
        """Add to each δ the later ones of its path. A trace fades at an action that is not best."""
        traced = errors.reshape(-1, PATH).copy()
        decays = (self._trace_decay * discounts).reshape(-1, PATH)[:, :-1]
        decays = decays * passes.reshape(-1, PATH)[:, 1:]
        for i in reversed(range(PATH - 1)):
            traced[:, i] += decays[:, i] * traced[:, i + 1]
        return traced.ravel()

    def _smoothed(self, codes: Array) -> Array:
        wide = codes.reshape(-1, *self._network.code.shape)
        for axis in range(1, wide.ndim):
            wide = self._common * wide.sum(axis=axis, keepdims=True) + (1 - self._common) * wide
        return wide.reshape(codes.shape)


def _damping(values: Array) -> Array:
    """Errors grow with a state's depth below the best value, and would drown those near it."""
    depths = values.max() - values
    depths /= np.sort(depths)[len(depths) // 2] + TINY
    damping: Array = _DAMPING * np.minimum(np.maximum(depths, _LEAST_DEPTH), _MOST_DEPTH) ** 2
    return damping


def _kernel(axis: Axis, reach: float) -> Array:
    """Return exp(-distance / reach) between the centres, along a line of 1 or a ring of 2."""
    if not reach:
        return np.eye(len(axis))
    index = np.arange(len(axis))
    apart = np.abs(index[:, None] - index)
    chords = 2 / np.pi * np.sin(np.pi * apart / len(axis))
    kernel: Array = np.exp(-(chords if axis.turn else apart / max(len(axis) - 1, 1)) / reach)
    return kernel
