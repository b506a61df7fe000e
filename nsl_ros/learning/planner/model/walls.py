"""Walls and speed limits, which a smooth model must not be fitted to."""

import dataclasses
import functools

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Mask
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array, Task


@dataclasses.dataclass(frozen=True)
class Walls:
    limits: Array  # low and high × variables: where the plant clips, else the largest float
    stops: Mask  # low and high × variables × variables: reaching this limit zeroes that variable

    def confine(self, points: Array) -> Array:
        """Apply the limits to points, in place."""
        for side, variable, stopped in self._known:
            limit, values = self.limits[side, variable], points[:, variable]
            hit = values >= limit if side else values <= limit
            values[hit] = limit
            for other in stopped:
                points[hit, other] = 0.0
        return points

    def arrays(self) -> Arrays:
        return named(limits=self.limits, stops=self.stops)

    @classmethod
    def read(cls, saved: Reader, variables: int) -> "Walls":
        limits = saved.floats("limits", 2, variables)
        return cls(limits, saved.flags("stops", 2, variables, variables))

    @functools.cached_property
    def _known(self) -> list[tuple[int, int, list[int]]]:
        known = np.argwhere(np.abs(self.limits) < np.finfo(float).max).tolist()
        return [(side, i, np.flatnonzero(self.stops[side, i]).tolist()) for side, i in known]


def find_walls(
    task: Task, coordinates: Coordinates, start: Array, end: Array
) -> tuple[Walls, Mask]:
    """Return the walls, and the rows that ran into one.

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
    return Walls(limits, stops), clipped
