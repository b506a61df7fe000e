"""A sparse polynomial for the bulk of the motion, and a neural network for what that leaves.

The polynomial needs few data and extrapolates as mechanics does. The network learns the rest, such
as friction and contact. Its last layer is read as a Bayesian linear regression, which gives the
model's doubt: the variance of its prediction, as a multiple of that of its usual error.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dynamics import Dynamics, read_common
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, Singles
from nsl_ros.learning.planner.regression.polynomial import Floats, Polynomial
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# A variable that has had no effect so far may have one, such as an end stop, beyond the range that
# was seen. Each squared half range out there adds this much doubt.
_BEYOND = 30.0


class Prediction(NamedTuple):
    change: Array
    doubt: Singles  # near 0 among plenty of data, and above 1 away from them
    # From gradients at the change and at the doubt to that at the features and the actions.
    pull_back: Callable[[Array, Floats], Singles]


@dataclasses.dataclass(frozen=True)
class NeuralDynamics(Dynamics):
    # Both take the features of a state and an action, then 1 for this run or 0 for another.
    polynomial: Polynomial  # gives each variable's change, in units of its radius
    network: Perceptron  # gives what is left, in units of `residual`
    residual: Array
    trust: Array  # in each of the network's outputs, from 0 to 1
    doubt_root: Singles  # among the data, the doubt is |[hidden units, 1] doubt_root|²
    error: Array  # the standard deviation of each variable's usual miss

    def predict(self, points: Array, actions: Array) -> tuple[Array, Array]:
        change, doubt, _ = self.differentiate(self.coordinates.features(points), actions)
        return self.walls.confine(points + change), self.error * np.sqrt(1 + doubt[:, None])

    def differentiate(self, features: Array, actions: Floats) -> Prediction:
        inputs = np.ones((len(features), self.polynomial.inputs), dtype=np.float32)
        inputs[:, : features.shape[1]], inputs[:, features.shape[1] : -1] = features, actions
        bulk, through_polynomial = self.polynomial.differentiate(inputs)
        rest = Pass(self.network, inputs)
        radius, gain = self.coordinates.radius, self.residual * self.trust
        root = self.doubt_root[:-1]
        unknown = rest.hidden @ root + self.doubt_root[-1]
        beyond = inputs - np.minimum(np.maximum(inputs, -1), 1)

        def pull_back(at_change: Array, at_doubt: Floats) -> Singles:
            at_hidden = (unknown * (2 * at_doubt[:, None]).astype(np.float32)) @ root.T
            gradient = rest.pull_back(at_change * gain, at_hidden)
            gradient += through_polynomial((at_change * radius).astype(np.float32))
            gradient += beyond * (2 * _BEYOND * at_doubt[:, None])
            return gradient[:, :-1]

        doubt = np.einsum("ij,ij->i", unknown, unknown) + _BEYOND * np.einsum(
            "ij,ij->i", beyond, beyond
        )
        return Prediction(bulk * radius + rest.outputs * gain, doubt, pull_back)

    def arrays(self) -> Arrays:
        own = named(
            polynomial=self.polynomial.arrays(),
            network=self.network.arrays(),
            residual=self.residual,
            trust=self.trust,
            doubt_root=self.doubt_root,
            error=self.error,
        )
        return {**super().arrays(), **own}

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, actions: int) -> "NeuralDynamics":
        inputs, count = coordinates.width + actions + 1, len(coordinates)
        network = Perceptron.read(saved["network"], inputs, count)
        return cls(
            *read_common(saved, coordinates),
            Polynomial.read(saved["polynomial"], inputs, count),
            network,
            saved.floats("residual", count),
            saved.floats("trust", count),
            saved.floats("doubt_root", len(network.layers[1]), None),
            saved.floats("error", count),
        )
