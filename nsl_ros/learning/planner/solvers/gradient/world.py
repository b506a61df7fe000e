"""The terms on which episodes are imagined."""

import dataclasses
import math

import numpy as np

from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.solvers.gradient.payoff import Payoff
from nsl_ros.learning.planner.solvers.gradient.squash import Squash, position_steps
from nsl_ros.task import Array

# Imagined points stay within this many times the data's half range of its centre.
_REACH = 3.0
# An imagined step holds its action until the quickest variable has moved by about this share of
# its deviation, but for no more than that share of the horizon.
_STRIDE_MOVE, _LONGEST_STRIDE = 0.1, 50
# A model on few rows is not believed far ahead, whatever the discount. In imagined steps:
_FIRST_HORIZON, _ROWS_PER_STEP_AHEAD = 30, 150
# In units of all the rewards' deviation, up to that many times their scale. It must outweigh the
# cost of moving, which the well-paid rows say little of.
_CURIOSITY, _BROADEST = 0.5, 3.0
# A state is novel if its doubt is this many times that of the remembered ones.
_NOVEL = 4.0
# The price of changing an action by half its range, in units of the rewards' scale: on a robot, and
# elsewhere, where chatter only spoils the data. Under a rate limit it is higher, or no change that
# is allowed would cost anything.
_ROUGHNESS, _SLIGHT = 0.5, 0.1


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
    remembers: bool  # the networks see the action in force
    roughness: Array  # the price of the squared change in each feature of an action

    @property
    def delay(self) -> float:
        """As a share of an imagined step."""
        return float(self.dynamics.delay[0]) / self.stride

    @property
    def carry(self) -> float:
        """The discount for an imagined step."""
        return self.discount**self.stride

    @classmethod
    def of(cls, job: Job, data: Dataset, dynamics: NeuralDynamics, objective: Objective) -> "World":
        coordinates, stride = data.coordinates, _stride(data, dynamics, job.discount)
        horizon = stride * (_FIRST_HORIZON + len(data.start) / _ROWS_PER_STEP_AHEAD)
        discount = min(job.discount, 1 - 1 / horizon)
        reach = np.where(coordinates.angle, np.inf, _REACH * coordinates.radius)
        leads = dynamics.servos.leads(data.start, data.action)
        doubt = dynamics.differentiate(coordinates.features(data.start), leads).doubt
        squash, is_robot = Squash(job.task, position_steps(job.task), stride), job.task.is_robot
        roughness = _ROUGHNESS if is_robot else _SLIGHT
        limited = any(action.max_rate < math.inf or action.position for action in job.task.action)
        payoff = Payoff(objective, data, discount, stride)
        return cls(
            dynamics=dynamics,
            payoff=payoff,
            squash=squash,
            discount=discount,
            stride=stride,
            box=np.clip(coordinates.centre + np.array([[-1], [1]]) * reach, *data.walls.limits),
            sensor_noise=_sensor_noise(dynamics),
            curiosity=_CURIOSITY * job.settings.curiosity * min(payoff.breadth, _BROADEST),
            novel=_NOVEL * float(doubt.mean()),
            remembers=is_robot or limited or bool(dynamics.delay[0]),
            roughness=roughness / np.minimum(squash.largest, 1, dtype=float),
        )


def _stride(data: Dataset, dynamics: NeuralDynamics, discount: float) -> int:
    """A servo's lead counts as a variable, for it may settle much faster than its pose moves."""
    servos = dynamics.servos
    before, after = (
        servos.leads(x, data.action)[:, servos.present] for x in (data.start, data.end)
    )
    offsets = np.hstack([data.coordinates.difference(data.start, data.coordinates.centre), before])
    deviation, change = offsets.std(axis=0), np.hstack([data.change, after - before]).std(axis=0)
    quickest = np.max(change / np.where(deviation > 0, deviation, np.inf))
    longest = min(_LONGEST_STRIDE, _STRIDE_MOVE / (1 - discount))
    return max(int(min(_STRIDE_MOVE / max(quickest, 1e-9), longest)), 1)


def _sensor_noise(dynamics: NeuralDynamics) -> Array:
    """What is left of the error, once the disturbance is taken out, is two readings' noise."""
    coordinates = dynamics.coordinates
    noise = np.sqrt(np.maximum(dynamics.error**2 - dynamics.noise**2, 0) / 2)
    noise /= np.where(coordinates.angle, 1, coordinates.radius)
    return np.pad(noise[coordinates.owner], (0, coordinates.width - len(coordinates.owner)))
