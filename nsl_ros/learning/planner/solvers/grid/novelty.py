"""How far each node of a grid lies from the states that have been visited."""

import numpy as np

from nsl_ros.learning.planner.model.coordinates import Coordinates, wrapped
from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table
from nsl_ros.task import Array


def tally(grid: Grid, points: Array) -> Table:
    """Share one unit out among the points, and each one's part among the nodes around it."""
    nodes, weights = grid.simplices(points)
    return np.bincount(nodes.ravel(), weights.ravel() / len(points), grid.size).astype(np.float32)


def remoteness(grid: Grid, coordinates: Coordinates, points: Array) -> Table:
    """Return the distance to the nearest point, in units of the data's half range.

    A squared distance is a sum over the axes, so it can be minimised one axis at a time.
    """
    squares = np.full(grid.size, np.inf, dtype=np.float32)
    squares[grid.nearest(points)] = 0
    for knots, angle, radius in zip(grid.axes, grid.angle, coordinates.radius, strict=True):
        gaps = knots[:, None] - knots
        costs = (((wrapped(gaps) if angle else gaps) / radius) ** 2).astype(np.float32)
        slices = squares.reshape(len(knots), -1)
        # Stacking on the last axis brings the next one to the front.
        squares = np.stack([(slices + cost[:, None]).min(axis=0) for cost in costs], axis=-1)
    return np.sqrt(squares.ravel())
