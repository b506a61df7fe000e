"""The model and the reward as one network, which tries many actions at a point in one product."""

from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array


class Transitions:
    def __init__(self, dynamics: GaussianDynamics, objective: Objective) -> None:
        self.dynamics, self.objective = dynamics, objective
        self.coordinates = dynamics.coordinates
        # From the features of a state and an action to each variable's change, then the raw reward.
        self.motion = RbfNetwork.side_by_side([dynamics.change, objective.reward])

    def predict(self, points: Array, options: RbfNetwork) -> tuple[Array, Array]:
        """Try each action at each point; return the arrivals, and the rewards as points × actions.

        `options` is `motion.given` the features of those actions.
        """
        count, variables = points.shape
        outputs = options(self.coordinates.features(points)).reshape(count, -1, variables + 1)
        arrivals = (points[:, None] + outputs[..., :-1]).reshape(-1, variables)
        return self.dynamics.walls.confine(arrivals), self.objective.rewards(outputs[..., -1])

    def observed(self, points: Array, arrivals: Array) -> Array:
        """Return where the plant is judged on its way from each point to each of its arrivals.

        A plan's steps run from one action's taking effect to the next's: later than the plant's
        steps by the delay.
        """
        delay = self.dynamics.delay[0]
        if not delay:
            return arrivals
        moves = arrivals.reshape(len(points), -1, points.shape[1]) - points[:, None]
        judged: Array = arrivals - delay * moves.reshape(arrivals.shape)
        return judged
