"""A linear regulator for the best equilibrium, where a grid is too coarse to hold still."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array


class Regulator(NamedTuple):
    """Actions are features, and an offset is a point less `point`."""

    point: Array
    action: Array  # which holds the plant there
    gain: Array  # variables × actions
    region: Array  # it acts while no entry of offset @ region is beyond ±1
    while_curious: bool  # whether a curious episode has nothing better to do either

    def covers(self, offsets: Array) -> Array:
        inside: Array = np.abs(offsets @ self.region).max(axis=1) <= 1
        return inside

    def __call__(self, offsets: Array) -> Array:
        return self.action - offsets @ self.gain

    def arrays(self) -> Arrays:
        return named(**self._asdict())

    @classmethod
    def read(cls, saved: Reader, variables: int, actions: int) -> "Regulator":
        return cls(
            saved.floats("point", variables),
            saved.floats("action", actions),
            saved.floats("gain", variables, actions),
            saved.floats("region", variables, None),
            bool(saved.flags("while_curious")),
        )
