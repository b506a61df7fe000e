"""A Gaussian process for each variable's change. A grid can evaluate these axis by axis."""

import dataclasses

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dynamics import Dynamics, read_common
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array


@dataclasses.dataclass(frozen=True)
class GaussianDynamics(Dynamics):
    """Its spread is the noise alone: the grid measures its own distance from the data."""

    change: RbfNetwork  # of each variable, from the features of a state and an action

    def predict(self, points: Array, actions: Array) -> tuple[Array, Array]:
        change = self.change(np.hstack([self.coordinates.features(points), actions]))
        return self.walls.confine(points + change), np.broadcast_to(self.noise, points.shape)

    def arrays(self) -> Arrays:
        return {**super().arrays(), **named(change=self.change.arrays())}

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, actions: int) -> "GaussianDynamics":
        inputs = coordinates.width + actions
        change = RbfNetwork.read(saved["change"], [inputs], [len(coordinates)])
        return cls(*read_common(saved, coordinates), change)
