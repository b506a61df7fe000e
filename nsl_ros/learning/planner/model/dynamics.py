"""What every model of the plant's motion offers."""

import abc
import dataclasses
from typing import NamedTuple

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.walls import Walls
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array


@dataclasses.dataclass(frozen=True)
class Dynamics(abc.ABC):
    coordinates: Coordinates
    walls: Walls
    noise: Array  # the standard deviation of each variable's random disturbance in a step
    delay: Array  # in periods, of this run and of the one that it inherited from

    @abc.abstractmethod
    def predict(self, points: Array, actions: Array) -> tuple[Array, Array]:
        """Return the mean and the standard deviation of the next point, for each row.

        `actions` holds the features of the actions in force during the step.
        """

    def arrays(self) -> Arrays:
        return named(walls=self.walls.arrays(), noise=self.noise, delay=self.delay)


def read_common(saved: Reader, coordinates: Coordinates) -> tuple[Coordinates, Walls, Array, Array]:
    """Return the fields of `Dynamics`, in their order."""
    count = len(coordinates)
    walls = Walls.read(saved["walls"], count)
    return coordinates, walls, saved.floats("noise", count), saved.floats("delay", 2)


class Hindsight(NamedTuple):
    """What a model makes of the rows that it was fitted to."""

    arrivals: Array  # where it expected each step to arrive
    error: Array  # its usual miss in each variable
