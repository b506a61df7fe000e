"""What all rigs share: a latched command that arrives late, and noisy sensors."""

import abc
import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nsl_ros.plants.plant import runge_kutta
from nsl_ros.task import Vector

GRAVITY = 9.81
JOINT_STATE = "sensor_msgs/msg/JointState"


class Rig(abc.ABC):
    """Like a stock ros2_control robot, it keeps its last command for ever."""

    joints: tuple[str, ...] = ()
    message_type = JOINT_STATE
    inputs = 1
    delay: float  # s
    step: float  # s, the longest that integrates its friction stably
    encoder_step: float
    speed_noise: float
    end_stop = math.inf  # of the first joint

    def __init__(
        self,
        random: np.random.Generator,
        mass: float = 1.0,
        friction: float = 1.0,
        noise: float = 1.0,
        delay: float | None = None,
    ) -> None:
        """`mass`, `friction` and `noise` scale the rig's own figures."""
        self.mass = mass
        self.friction = friction
        self.noise = noise
        self.delay = self.delay if delay is None else delay
        self.time = 0.0
        self.state = [0.0] * (2 * len(self.joints))  # positions, then speeds
        self.input: Vector = (0.0,) * self.inputs
        self.end_stop_touches = 0
        self._random = random
        self._in_transit: collections.deque[tuple[float, Vector]] = collections.deque()

    @abc.abstractmethod
    def rates(self, state: Sequence[float]) -> Sequence[float]:
        """Return the state's time derivative under `input`."""

    def command(self, values: Vector) -> None:
        """Like ros2_control, drop what is malformed, which leaves the last command on."""
        if len(values) == self.inputs and math.isfinite(sum(values)):
            self._in_transit.append((self.time + self.delay, values))

    def advance_to(self, time: float) -> None:
        while self._in_transit and self._in_transit[0][0] <= time:
            arrival, values = self._in_transit.popleft()
            self._integrate_to(arrival)
            self.input = values
        self._integrate_to(time)

    def report(self, message: Any) -> None:
        """Write what the sensors read into a message of `message_type`."""
        count = len(self.joints)
        resolution = self.noise * self.encoder_step
        errors = self._random.normal(0.0, self.noise * self.speed_noise, count).tolist()
        message.name = list(self.joints)
        message.position = [
            round(x / resolution) * resolution if resolution else x for x in self.state[:count]
        ]
        message.velocity = [v + error for v, error in zip(self.state[count:], errors, strict=True)]

    def _integrate_to(self, time: float) -> None:
        span = time - self.time
        if span <= 0:
            return
        count = math.ceil(span / self.step * max(1.0, self.friction / self.mass) * (1 - 1e-9))
        for _ in range(count):
            self.state = runge_kutta(self.rates, self.state, span / count)
            if abs(self.state[0]) > self.end_stop:
                self.end_stop_touches += 1
                self.state[0] = math.copysign(self.end_stop, self.state[0])
                self.state[len(self.joints)] = 0.0
        self.time = time
