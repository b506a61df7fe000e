"""Angles that are never wrapped, as of a joint that turns on and on.

Nothing in the readings marks one. It shows in the motion, which repeats with every turn.
"""

import dataclasses
import math

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.regression.stepwise import explain
from nsl_ros.task import Array, Task

_FEWEST_TURNS, _MOST_ROWS = 1.5, 300
# An angle moves less than this in a step, in radians, and less than this share of its range.
_LONGEST_MOVE, _SLOW = 1.5, 0.03
# As an angle, a variable must shrink some error to this share, and let none grow by this factor.
_BETTER, _WORSE = 0.7, 1.25
_ROUNDING = 1e-4


def with_unwrapped_angles(coordinates: Coordinates, task: Task, seen: Experience) -> Coordinates:
    """Return coordinates in which each variable that only matters modulo 2π is an angle."""
    every = len(seen.state) // _MOST_ROWS + 1
    start, end = (coordinates.of(states[::every]) for states in (seen.state, seen.next_state))
    change, radius = coordinates.difference(end, start), coordinates.radius
    slow = np.abs(change).max(axis=0) < _LONGEST_MOVE
    slow &= np.abs(change).mean(axis=0) < _SLOW * 2 * radius
    candidates = np.flatnonzero(~coordinates.angle & slow & (radius > _FEWEST_TURNS * math.pi))
    if not len(candidates):
        return coordinates
    actions = action_features(task, seen.action[::every])
    outputs = np.column_stack([change, seen.reward[::every]])

    def errors(tried: Coordinates) -> Array:
        inputs = np.hstack([tried.features(start), actions])
        return np.array([explain(inputs, x)[1] + _ROUNDING * x.std() for x in outputs.T])

    least = errors(coordinates)
    for variable in candidates:
        only = np.arange(len(coordinates)) == variable
        tried = dataclasses.replace(
            coordinates,
            angle=coordinates.angle | only,
            radius=np.where(only, math.pi, coordinates.radius),
        )
        found = errors(tried)
        if (found < _BETTER * least).any() and (found <= _WORSE * least).all():
            coordinates, least = tried, found
    return coordinates
