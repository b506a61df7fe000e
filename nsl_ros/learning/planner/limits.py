"""Walls and speed limits, which a smooth model must not be fitted to."""

import numpy as np

from nsl_ros.learning.planner.coordinates import Coordinates
from nsl_ros.learning.planner.memory import Mask
from nsl_ros.task import Array, Task


def find_limits(
    task: Task, coordinates: Coordinates, start: Array, end: Array
) -> tuple[Array, Mask, Mask]:
    """Return `Model.limits`, `Model.stops` and the rows that ran into a limit.

    A limit shows as an extreme that is reached exactly: at a declared bound, or again and again.
    """
    count = len(coordinates)
    limits = np.outer([-1, 1], np.full(count, np.finfo(float).max))
    stops = np.zeros((2, count, count), dtype=bool)
    clipped = np.zeros(len(end), dtype=bool)
    for i in np.flatnonzero(~coordinates.angle):
        declared, values = task.state[coordinates.column[i]], end[:, i]
        both = np.r_[start[:, i], values]
        for side, (extreme, bound) in enumerate(
            [(both.min(), declared.low), (both.max(), declared.high)]
        ):
            hit = values == extreme
            arrivals = len(np.unique(start[hit & (start[:, i] != extreme), i]))
            on_bound = abs(extreme - bound) <= 1e-6 * coordinates.radius[i]
            if arrivals >= (1 if on_bound else 3):
                limits[side, i] = extreme
                stops[side, i] = ~end[hit].any(axis=0) & start[hit].any(axis=0)
                clipped |= hit
    return limits, stops, clipped
