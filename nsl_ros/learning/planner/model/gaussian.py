"""A Gaussian process for each variable's change. A grid can evaluate these axis by axis."""

import dataclasses

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dynamics import Dynamics, read_common
from nsl_ros.learning.planner.model.mechanics import Mechanics
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array


@dataclasses.dataclass(frozen=True)
class GaussianDynamics(Dynamics):
    """Its spread is the noise alone: the grid measures its own distance from the data."""

    # Each variable's change, beyond the mechanics', from the features of a state and an action.
    change: RbfNetwork
    mechanics: Mechanics | None = None

    def predict(self, points: Array, actions: Array) -> tuple[Array, Array]:
        change = self.change(np.hstack([self.coordinates.features(points), actions]))
        return self.arrivals(points, actions, change), np.broadcast_to(self.noise, points.shape)

    def arrivals(self, points: Array, actions: Array, change: Array) -> Array:
        """Finish a prediction from the network's outputs. `actions` repeats if it is shorter."""
        if self.mechanics:
            change = change + self.mechanics.change(points, actions)
        return self.walls.confine(points + change)

    def arrays(self) -> Arrays:
        mechanics = self.mechanics.arrays() if self.mechanics else {}
        return {**super().arrays(), **named(change=self.change.arrays(), mechanics=mechanics)}

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, actions: int) -> "GaussianDynamics":
        inputs = coordinates.width + actions
        change = RbfNetwork.read(saved["change"], [inputs], [len(coordinates)])
        mechanics = (
            Mechanics.read(saved["mechanics"], len(coordinates)) if saved.has("mechanics") else None
        )
        return cls(*read_common(saved, coordinates), change, mechanics)
