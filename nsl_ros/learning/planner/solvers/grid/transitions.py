"""The model and the reward as one network, which tries many actions at a point in one product."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array


class Options(NamedTuple):
    """Actions to try."""

    features: Array
    motion: RbfNetwork  # `given` those features


class Transitions:
    def __init__(self, dynamics: GaussianDynamics, objective: Objective) -> None:
        self.dynamics, self.objective = dynamics, objective
        self.coordinates = dynamics.coordinates
        # From the features of a state and an action to each variable's change, then the raw reward.
        self.motion = RbfNetwork.side_by_side([dynamics.change, objective.reward])
        # A robot's limits are watched all the time, and are nearest just as a brake takes effect.
        is_watched = objective.known and objective.known.has_limits
        self.judged_earlier = 0.0 if is_watched else float(dynamics.delay[0])  # in periods

    def options(self, actions: Array) -> Options:
        """`actions` holds features."""
        return Options(actions, self.motion.given(actions))

    def predict(
        self, points: Array, options: Options, previous: Array | None = None
    ) -> tuple[Array, Array]:
        """Try each action at each point; return the arrivals and the rewards, point by point.

        `previous` holds the features of the action in force at each point. Else it is held.
        """
        count = len(options.features)
        outputs = options.motion(self.coordinates.features(points))
        before = None if previous is None else previous.repeat(count, axis=0)
        outputs = outputs.reshape(len(points) * count, -1)
        return self.judge(points.repeat(count, axis=0), outputs, options.features, before)

    def predict_each(self, points: Array, actions: Array, previous: Array) -> tuple[Array, Array]:
        """Return the arrivals and the rewards, where each point has an action of its own."""
        outputs = self.motion(np.hstack([self.coordinates.features(points), actions]))
        return self.judge(points, outputs, actions, previous)

    def judge(
        self, points: Array, outputs: Array, actions: Array, previous: Array | None
    ) -> tuple[Array, Array]:
        """Turn the outputs of `motion` into arrivals and rewards."""
        arrivals, known = (
            self.dynamics.arrivals(points, actions, outputs[:, :-1]),
            self.objective.known,
        )
        if known and self.objective.knows_reward:
            return arrivals, known.rewards(known.inputs(arrivals, actions, previous))
        return arrivals, self.objective.rewards(outputs[:, -1])

    def observed(self, points: Array, arrivals: Array) -> Array:
        """Return where the plant is judged on its way from each point to each of its arrivals.

        A plan's steps run from one action's taking effect to the next's: later than the plant's
        steps by the delay.
        """
        delay = self.judged_earlier
        if not delay:
            return arrivals
        moves = arrivals.reshape(len(points), -1, points.shape[1]) - points[:, None]
        judged: Array = arrivals - delay * moves.reshape(arrivals.shape)
        return judged
