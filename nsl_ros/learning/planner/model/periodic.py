"""Angles that are never wrapped, as of a joint that turns on and on.

Nothing in the readings marks one. It shows in the motion, which repeats with every turn.
"""

import dataclasses

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.regression.stepwise import least_squares
from nsl_ros.task import Array, Task

# In radians: over a smaller half range a polynomial does as well, and no angle moves further.
_WIDE, _LONGEST_MOVE = 2.0, 1.5
# Its cosine and sine must shrink the squared error of some variable's change to this share.
_BETTER = 0.8
_ROWS_PER_INPUT, _ROUNDING = 5, 1e-8


def with_turning(coordinates: Coordinates, task: Task, seen: Experience) -> Coordinates:
    """Return coordinates in which each variable that acts like an angle is `turning`."""
    start, end = coordinates.of(seen.state), coordinates.of(seen.next_state)
    change, actions = coordinates.difference(end, start), action_features(task, seen.action)
    linear = np.column_stack([np.ones(len(start)), coordinates.features(start), actions])
    turning = ~coordinates.angle & (coordinates.radius > _WIDE)
    turning &= np.abs(change).max(axis=0) < _LONGEST_MOVE

    def errors(variable: int, *waves: Array) -> Array:
        """Gravity goes by the waves alone, a link's speed and a thrust by products with them."""
        factors = np.column_stack([linear[:, 0], change[:, variable], actions])
        design = np.hstack([linear, *(wave[:, None] * factors for wave in waves)])
        if len(design) < _ROWS_PER_INPUT * design.shape[1]:
            return np.ones(len(turning))
        misses = design @ least_squares(design, change) - change
        total: Array = misses.var(axis=0) + _ROUNDING * change.var(axis=0)
        return total

    for i in np.flatnonzero(turning).tolist():
        scaled = (start[:, i] - coordinates.centre[i]) / coordinates.radius[i]
        waves = errors(i, np.cos(start[:, i]), np.sin(start[:, i]))
        turning[i] = np.delete(waves < _BETTER * errors(i, scaled, scaled**2), i).any()
    return dataclasses.replace(coordinates, turning=turning)
