"""A differential-drive base with no time-out of its own."""

import math
from collections.abc import Sequence
from typing import Any

from nsl_ros.plants.rigs.mock import ODOMETRY
from nsl_ros.plants.rigs.rig import Rig

_LAG = 0.1  # s, with which the wheels reach their speed


class BaseRig(Rig):
    """It takes a forward speed and a turning rate, and reports odometry."""

    name = "base"
    message_types = (ODOMETRY,)
    command_kinds = ("twist", "twist_stamped")
    driven = (0, 1)
    fields = ("linear.x", "angular.z")
    positions = 3
    delay = 0.03
    step = 0.01
    speed_noise = 0.005
    pose_noise = 0.002

    def reset(self) -> None:
        self.state = [0.0] * 5  # x, y, yaw, speed, turning rate

    def rates(self, state: Sequence[float]) -> Sequence[float]:
        _, _, yaw, speed, turn = state
        lag = _LAG * self.mass
        return (
            speed * math.cos(yaw),
            speed * math.sin(yaw),
            turn,
            (self.input[0] - speed) / lag,
            (self.input[1] - turn) / lag,
        )

    def measure(self) -> list[float]:
        spread = [self.noise * size for size in 3 * [self.pose_noise] + 2 * [self.speed_noise]]
        readings: list[float] = self._random.normal(self.state, spread).tolist()
        return readings

    def write(self, readings: Sequence[float], message: Any, kind: str = ODOMETRY) -> None:
        x, y, yaw, speed, turn = readings
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = x, y
        pose.orientation.x = pose.orientation.y = 0.0
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = speed, turn
