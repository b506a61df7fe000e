"""A differential-drive base with no time-out of its own."""

import math
from collections.abc import Sequence
from typing import Any

from nsl_ros.plants.rigs.rig import Rig

_LAG = 0.1  # s, with which the wheels reach their speed


class BaseRig(Rig):
    """It takes a forward speed and a turning rate, and reports odometry."""

    message_type = "nav_msgs/msg/Odometry"
    inputs = 2
    delay = 0.03
    step = 0.01
    speed_noise = 0.005
    pose_noise = 0.002

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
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

    def report(self, message: Any) -> None:
        spread = [self.noise * size for size in 3 * [self.pose_noise] + 2 * [self.speed_noise]]
        x, y, yaw, speed, turn = self._random.normal(self.state, spread).tolist()
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = x, y
        pose.orientation.x = pose.orientation.y = 0.0
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = speed, turn
