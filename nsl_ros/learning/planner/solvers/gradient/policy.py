"""Acting on a plan of the gradient solver: one pass through a small network."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.neural import NeuralDynamics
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
    # Its outputs are the mean reward to come, and the log odds of an end, both discounted. Kept
    # apart, the large stake of an end does not drown small differences among safe states.
    critic: Perceptron
    # A value is (offset + scale × (that reward + stake × that chance)) / (1 - discount).
    offset: float
    scale: float
    stake: float

    def arrays(self) -> Arrays:
        return named(
            actor=self.actor.arrays(),
            critic=self.critic.arrays(),
            offset=self.offset,
            scale=self.scale,
            stake=self.stake,
        )

    @classmethod
    def read(cls, saved: Reader, inputs: int, outputs: int) -> "Networks":
        return cls(
            Perceptron.read(saved["actor"], inputs, outputs),
            Perceptron.read(saved["critic"], inputs, 2),
            float(saved.floats("offset")),
            float(saved.floats("scale")),
            float(saved.floats("stake")),
        )


def logistic(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def network_inputs(features: Floats, previous: Floats, curious: Floats, delayed: bool) -> Array:
    """Join the features of states, those of the actions in force if they matter, and 1 or 0."""
    return np.concatenate([features, *[previous] * delayed, curious[:, None]], axis=1)


class NetworkPolicy(Policy):
    def __init__(self, saved: Reader, task: Task) -> None:
        self._squash = Squash(task)
        coordinates, width = Coordinates.read(saved["coordinates"], task), self._squash.width
        self.dynamics = NeuralDynamics.read(saved["dynamics"], coordinates, width)
        objective = Objective.read(saved["objective"], coordinates, width)
        super().__init__(task, self.dynamics, objective, Outlook.read(saved["outlook"]))
        inputs = coordinates.width + width * bool(self.delay) + 1
        self.networks = Networks.read(saved["gradient"], inputs, width)

    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        states, in_force = np.array([state], dtype=float), np.array([previous], dtype=float)
        outputs = self.networks.actor(self.inputs(states, in_force, np.array([float(curious)])))
        return tuple(self._squash.actions(outputs)[0].tolist())

    def values(self, states: Array) -> Array:
        _, critic, offset, scale, stake = self.networks
        reward, odds = critic(self._at_rest(states)).T.astype(float)
        values: Array = offset + scale * (reward + stake * logistic(odds))
        return values / (1 - self.outlook.discount)

    def actions(self, states: Array) -> Array:
        return self._squash.actions(self.networks.actor(self._at_rest(states)))

    def inputs(self, states: Array, previous: Array, curious: Array) -> Array:
        """Return the networks' inputs for rows of observations and of actions in force."""
        with np.errstate(over="ignore", invalid="ignore"):
            features = self.coordinates.features(self.coordinates.of(states))
        features = np.fmin(np.fmax(features, -_WILDEST), _WILDEST)
        if self.delay:
            previous = action_features(self.task, previous)
        return network_inputs(features, previous, curious, bool(self.delay))

    def _at_rest(self, states: Array) -> Array:
        rest = np.array([self.task.rest]).repeat(len(states), axis=0) if self.delay else states
        return self.inputs(states, rest, np.zeros(len(states)))
