"""What every simulated robot offers: a latched command that arrives late, and noisy sensors."""

import abc
import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nsl_ros.task import Vector

JOINT_STATE = "sensor_msgs/msg/JointState"
ODOMETRY = "nav_msgs/msg/Odometry"
POSE = "geometry_msgs/msg/PoseStamped"


class Mock(abc.ABC):
    """Like a stock ros2_control robot, it keeps its last command for ever.

    A subclass gives the physics. Its `state` is its positions, then its speeds.
    """

    name: str
    joints: tuple[str, ...] = ()
    message_types: tuple[str, ...] = (JOINT_STATE,)
    command_kinds: tuple[str, ...] = ("effort",)
    driven: tuple[int, ...] = (0,)  # for each input, the speed that it drives
    fields: tuple[str, ...] = ()  # for each input, its component of a twist
    delay: float  # s
    encoder_step: float
    speed_noise: float

    def __init__(
        self,
        random: np.random.Generator,
        mass: float = 1.0,
        friction: float = 1.0,
        noise: float = 1.0,
        delay: float | None = None,
    ) -> None:
        """`mass`, `friction` and `noise` scale its own figures."""
        self.mass = mass
        self.friction = friction
        self.noise = noise
        self.delay = self.delay if delay is None else delay
        self.time = 0.0
        self.input: Vector = (0.0,) * len(self.driven)
        self.stiction: Vector = self.input  # the dry friction against each input
        self.end_stop_touches = 0
        self._random = random
        self._in_transit: collections.deque[tuple[float, Vector]] = collections.deque()
        self.reset()

    @property
    def positions(self) -> int:
        """How many of the state's numbers are positions."""
        return len(self.joints)

    def reset(self) -> None:
        """Put it at rest, at its start."""
        self.state = [0.0] * (2 * self.positions)

    @abc.abstractmethod
    def integrate(self, seconds: float) -> None:
        """Advance `state` under `input`."""

    def command(self, values: Vector) -> None:
        """Like ros2_control, drop what is malformed, which leaves the last command on."""
        if len(values) == len(self.driven) and math.isfinite(sum(values)):
            self._in_transit.append((self.time + self.delay, values))

    def advance_to(self, time: float) -> None:
        while self._in_transit and self._in_transit[0][0] <= time:
            arrival, values = self._in_transit.popleft()
            self._integrate_to(arrival)
            self.receive(values)
        self._integrate_to(time)

    def receive(self, values: Vector) -> None:
        """A command has reached the motors."""
        self.input = values

    def measure(self) -> list[float]:
        """Return the state as its sensors read it."""
        count, resolution = self.positions, self.noise * self.encoder_step
        errors = self._random.normal(0.0, self.noise * self.speed_noise, len(self.state) - count)
        return [
            *(round(x / resolution) * resolution if resolution else x for x in self.state[:count]),
            *(v + error for v, error in zip(self.state[count:], errors.tolist(), strict=True)),
        ]

    def write(self, readings: Sequence[float], message: Any, kind: str = JOINT_STATE) -> None:
        """Put readings into a message of one of its `message_types`."""
        message.name = list(self.joints)
        message.position = list(readings[: len(self.joints)])
        message.velocity = list(readings[self.positions :][: len(self.joints)])

    def _integrate_to(self, time: float) -> None:
        if time > self.time:
            self.integrate(time - self.time)
            self.time = time
