"""The terms on which episodes are imagined."""

import dataclasses

import numpy as np

from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.solvers.gradient.payoff import Payoff
from nsl_ros.learning.planner.solvers.gradient.squash import Squash
from nsl_ros.task import Array

# Imagined points stay within this many times the data's half range of its centre.
_REACH = 3.0
# An imagined step holds its action until the quickest variable has moved by about this share of
# its deviation, but for no more than that share of the horizon.
_STRIDE_MOVE, _LONGEST_STRIDE = 0.1, 50
# A model on few rows is not believed far ahead, whatever the discount. In imagined steps:
_FIRST_HORIZON, _ROWS_PER_STEP_AHEAD = 30, 150
# In units of the rewards' scale.
_CURIOSITY = 0.5
# A state is novel if its doubt is this many times that of the remembered ones.
_NOVEL = 4.0


@dataclasses.dataclass(frozen=True)
class World:
    dynamics: NeuralDynamics
    payoff: Payoff
    squash: Squash
    discount: float  # for each of the plant's steps
    stride: int  # the plant's steps in an imagined one
    box: Array  # low and high × variables: no imagined point leaves it
    sensor_noise: Array  # on each feature
    curiosity: float  # the most that doubt adds to the reward, in a curious episode
    novel: float  # the doubt at which it adds half of that

    @property
    def delay(self) -> float:
        """As a share of an imagined step."""
        return float(self.dynamics.delay[0]) / self.stride

    @classmethod
    def of(cls, job: Job, data: Dataset, dynamics: NeuralDynamics, objective: Objective) -> "World":
        coordinates, stride = data.coordinates, _stride(data, job.discount)
        horizon = stride * (_FIRST_HORIZON + len(data.start) / _ROWS_PER_STEP_AHEAD)
        discount = min(job.discount, 1 - 1 / horizon)
        reach = np.where(coordinates.angle, np.inf, _REACH * coordinates.radius)
        doubt = dynamics.differentiate(coordinates.features(data.start), data.action).doubt
        return cls(
            dynamics=dynamics,
            payoff=Payoff(objective, data.seen, discount),
            squash=Squash(job.task),
            discount=discount,
            stride=stride,
            box=np.clip(coordinates.centre + np.array([[-1], [1]]) * reach, *data.walls.limits),
            sensor_noise=_sensor_noise(dynamics),
            curiosity=_CURIOSITY * job.settings.curiosity,
            novel=_NOVEL * float(doubt.mean()),
        )


def _stride(data: Dataset, discount: float) -> int:
    deviation = data.coordinates.difference(data.start, data.coordinates.centre).std(axis=0)
    quickest = np.max(data.change.std(axis=0) / np.where(deviation > 0, deviation, np.inf))
    longest = min(_LONGEST_STRIDE, _STRIDE_MOVE / (1 - discount))
    return max(int(min(_STRIDE_MOVE / max(quickest, 1e-9), longest)), 1)


def _sensor_noise(dynamics: NeuralDynamics) -> Array:
    """What is left of the error, once the disturbance is taken out, is two readings' noise."""
    coordinates = dynamics.coordinates
    noise = np.sqrt(np.maximum(dynamics.error**2 - dynamics.noise**2, 0) / 2)
    noise /= np.where(coordinates.angle, 1, coordinates.radius)
    return np.pad(noise[coordinates.owner], (0, coordinates.width - len(coordinates.owner)))
