"""A sparse polynomial for the bulk of the motion, and a neural network for what that leaves.

The polynomial needs few data and extrapolates as mechanics does. The network learns the rest, such
as friction and contact. Its last layer is read as a Bayesian linear regression, which gives the
model's doubt: the variance of its prediction, as a multiple of that of its usual error.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Mask
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dynamics import Dynamics, read_common
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, Singles
from nsl_ros.learning.planner.regression.polynomial import Floats, Polynomial
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array, Task

# A variable that has had no effect so far may have one, such as an end stop, beyond the range that
# was seen. Each squared half range out there adds this much doubt.
_BEYOND = 30.0


class Prediction(NamedTuple):
    change: Array
    doubt: Singles  # near 0 among plenty of data, and above 1 away from them
    # From gradients at the change and at the doubt to that at the features and the leads.
    pull_back: Callable[[Array, Floats], Singles]


def pose_columns(task: Task) -> list[int | None]:
    """Return for each action the observation that is its pose, if it has one."""
    signals = [task.formulas.get(f"state.{name}", name) for name in task.state_names]
    return [signals.index(a.position) if a.position in signals else None for a in task.action]


@dataclasses.dataclass(frozen=True)
class Servos:
    """A servo answers to the *lead* of its target over its pose, so that is the model's input.

    The last axis of each array goes by the features of an action.
    """

    poses: Array  # an affine map from a point to the features of targets that lie at its pose
    gains: Array  # from a lead in features to an input; 1 where there is no servo
    turns: Array  # a whole turn in features if the pose is an angle, or else 0

    @classmethod
    def none(cls, variables: int, actions: int) -> "Servos":
        return cls(np.zeros((variables + 1, actions)), np.ones(actions), np.zeros(actions))

    @functools.cached_property
    def present(self) -> Mask:
        return np.asarray(self.poses.any(axis=0))

    def at_pose(self, points: Array) -> Array:
        targets: Array = points @ self.poses[:-1] + self.poses[-1]
        return targets

    def leads(self, points: Array, actions: Floats) -> Floats:
        """Return the features of actions, with each position target's replaced by its lead."""
        if not self.present.any():
            return actions
        leads = actions - self.at_pose(points)
        if self.turns.any():
            leads -= self.turns * np.round(leads / np.where(self.turns, self.turns, 1))
        inputs: Floats = leads * self.gains
        return inputs

    def pull_back(self, at_leads: Floats) -> tuple[Array | float, Floats]:
        """From a gradient at the leads to those at the points and at the actions."""
        if not self.present.any():
            return 0.0, at_leads
        at_actions = at_leads * self.gains
        return -at_actions @ self.poses[:-1].T, at_actions

    def arrays(self) -> Arrays:
        return named(poses=self.poses, gains=self.gains, turns=self.turns)

    @classmethod
    def read(cls, saved: Reader, variables: int, actions: int) -> "Servos":
        poses = saved.floats("poses", variables + 1, actions)
        return cls(poses, saved.floats("gains", actions), saved.floats("turns", actions))


@dataclasses.dataclass(frozen=True)
class NeuralDynamics(Dynamics):
    servos: Servos
    # Both take the features of a state, the `Servos.leads` of an action, and then 1 for this run or
    # 0 for another.
    polynomial: Polynomial  # gives each variable's change, in units of its radius
    network: Perceptron  # gives what is left, in units of `residual`
    residual: Array
    trust: Array  # in each of the network's outputs, from 0 to 1
    doubt_root: Singles  # among the data, the doubt is |[hidden units, 1] doubt_root|²
    error: Array  # the standard deviation of each variable's usual miss

    def predict(self, points: Array, actions: Array) -> tuple[Array, Array]:
        leads = self.servos.leads(points, actions)
        change, doubt, _ = self.differentiate(self.coordinates.features(points), leads)
        return self.walls.confine(points + change), self.error * np.sqrt(1 + doubt[:, None])

    def differentiate(self, features: Array, leads: Floats) -> Prediction:
        inputs = np.ones((len(features), self.polynomial.inputs), dtype=np.float32)
        inputs[:, : features.shape[1]], inputs[:, features.shape[1] : -1] = features, leads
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
            servos=self.servos.arrays(),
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
            Servos.read(saved["servos"], count, actions)
            if saved.has("servos")
            else Servos.none(count, actions),
            Polynomial.read(saved["polynomial"], inputs, count),
            network,
            saved.floats("residual", count),
            saved.floats("trust", count),
            saved.floats("doubt_root", len(network.layers[1]), None),
            saved.floats("error", count),
        )
