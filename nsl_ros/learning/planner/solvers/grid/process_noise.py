"""The plant's random disturbances, as an averaging of values over nearby nodes."""

import math

import numpy as np

from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table
from nsl_ros.task import Array

# Noise that moves less than this share of a typical node's weight is lost in the grid's own blur.
_NEGLIGIBLE = 0.1


class ProcessNoise:
    """Turns the value of being at a node into that of aiming at it."""

    def __init__(self, grid: Grid, deviations: Array) -> None:
        self._shape = grid.shape
        self._matrices = {
            axis: _spreading(knots, deviation)
            for axis, (knots, deviation) in enumerate(zip(grid.axes, deviations, strict=True))
            if deviation**2 > _NEGLIGIBLE * np.median(np.diff(knots)) ** 2
        }

    def __call__(self, values: Table) -> Table:
        for axis, matrix in self._matrices.items():
            if axis == len(self._shape) - 1:
                values = values.reshape(-1, len(matrix)) @ matrix.T
            else:
                values = matrix @ values.reshape(math.prod(self._shape[:axis]), len(matrix), -1)
        return values.ravel()


def _spreading(knots: Array, deviation: float) -> Table:
    """Move weight from each knot to a point on either side, so as to match the variance."""
    reach = np.maximum(math.sqrt(3) * deviation, np.gradient(knots))
    share = (deviation / reach)[:, None] ** 2 / 2
    identity = np.eye(len(knots))
    sides = sum(
        np.column_stack([np.interp(knots + sign * reach, knots, unit) for unit in identity])
        for sign in (-1, 1)
    )
    return np.asarray((1 - 2 * share) * identity + share * sides, dtype=np.float32)
