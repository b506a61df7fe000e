"""Acting on a plan of the gradient solver: one pass through a small network."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features, feature_count
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.neural import NeuralDynamics, pose_columns
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.learning.planner.solvers.gradient.squash import Squash
from nsl_ros.learning.planner.solvers.policy import Outlook, Policy
from nsl_ros.task import Array, Task, Vector

# Inputs span about ±1. A wild reading is cut to this, so that nothing overflows.
_WILDEST = 1e3


class Networks(NamedTuple):
    """What the gradient solver finds. Both networks take `network_inputs`."""

    actor: Perceptron
    # Its outputs are the mean reward to come, and the log odds of each kind of end, all discounted.
    # Kept apart, the large stake of an end does not drown small differences among safe states.
    critic: Perceptron
    # A value is (offset + scale × (that reward + stakes · those chances)) / (1 - discount).
    offset: float
    scale: float
    stakes: Array
    steps: Array  # see `Squash`

    def arrays(self) -> Arrays:
        return named(
            actor=self.actor.arrays(),
            critic=self.critic.arrays(),
            offset=self.offset,
            scale=self.scale,
            ends=named(stakes=self.stakes),
            squash=named(steps=self.steps),
        )

    @classmethod
    def read(cls, saved: Reader, inputs: int, outputs: int) -> "Networks":
        # Format 2 has one stake for all ends, and no steps.
        stakes = (
            saved["ends"].floats("stakes", None) if saved.has("ends") else saved.floats("stake")
        )
        return cls(
            Perceptron.read(saved["actor"], inputs, outputs),
            Perceptron.read(saved["critic"], inputs, 1 + stakes.size),
            float(saved.floats("offset")),
            float(saved.floats("scale")),
            stakes.ravel(),
            saved["squash"].floats("steps", outputs) if saved.has("squash") else np.zeros(outputs),
        )


def logistic(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def network_inputs(features: Floats, leads: Floats, curious: Floats, remembers: bool) -> Array:
    """Join the features of states, the leads of the actions in force if they matter, and 1 or 0."""
    return np.concatenate([features, *[leads] * remembers, curious[:, None]], axis=1)


class NetworkPolicy(Policy):
    dynamics: NeuralDynamics

    def __init__(self, saved: Reader, task: Task) -> None:
        coordinates, width = Coordinates.read(saved["coordinates"], task), feature_count(task)
        self.dynamics = NeuralDynamics.read(saved["dynamics"], coordinates, width)
        objective = Objective.read(saved["objective"], coordinates, width)
        super().__init__(task, self.dynamics, objective, Outlook.read(saved["outlook"]))
        inputs = saved["gradient"]["actor"].floats("scaling", None, None).shape[1]
        self._remembers: bool = inputs > coordinates.width + 1
        inputs = coordinates.width + width * self._remembers + 1
        self.networks = Networks.read(saved["gradient"], inputs, width)
        self._squash, self._pose_columns = Squash(task, self.networks.steps), pose_columns(task)

    @property
    def needs_previous(self) -> bool:
        """Whether the action depends on the one in force."""
        return self._remembers

    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        states, in_force = np.array([state], dtype=float), np.array([previous], dtype=float)
        outputs = self.networks.actor(self.inputs(states, in_force, np.array([float(curious)])))
        return tuple(self._squash.actions(outputs, in_force)[0].tolist())

    def values(self, states: Array) -> Array:
        _, critic, offset, scale, stakes, _ = self.networks
        inputs = self.inputs(states, self._at_rest(states), np.zeros(len(states)))
        outputs = critic(inputs).astype(float)
        values: Array = offset + scale * (outputs[:, 0] + logistic(outputs[:, 1:]) @ stakes)
        return values / (1 - self.outlook.discount)

    def actions(self, states: Array) -> Array:
        rest = self._at_rest(states)
        outputs = self.networks.actor(self.inputs(states, rest, np.zeros(len(states))))
        return self._squash.actions(outputs, rest)

    def inputs(self, states: Array, previous: Array, curious: Array) -> Array:
        """Return the networks' inputs for rows of observations and of actions in force."""
        with np.errstate(over="ignore", invalid="ignore"):
            points = self.coordinates.of(states)
            if self._remembers:
                previous = self.dynamics.servos.leads(points, action_features(self.task, previous))
            features = self.coordinates.features(points)
        inputs = network_inputs(features, previous, curious, self._remembers)
        tame: Array = np.fmin(np.fmax(inputs, -_WILDEST), _WILDEST)
        return tame

    def _at_rest(self, states: Array) -> Array:
        """Return the actions that do nothing. A position target lies at its pose."""
        rest = np.array([self.task.rest]).repeat(len(states), axis=0)
        for i, column in enumerate(self._pose_columns):
            if column is not None:
                rest[:, i] = states[:, column]
        return rest
