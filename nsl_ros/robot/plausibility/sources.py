"""Each publisher numbers its messages upward, so two of them show as a count that keeps falling."""

import math

from nsl_ros.robot.plausibility import Doubt

# One fall is a driver that has restarted. Two within this time are not.
FALLS_SECONDS = 2.5


class Sources:
    def __init__(self) -> None:
        self._number = 0
        self._fell = -math.inf

    def check(self, number: int | None, now: float) -> Doubt | None:
        """`number` is the message's place among its publisher's, if the middleware gives it."""
        if not number:
            return None
        before, self._number = self._number, number
        if number > before:
            return None
        since, self._fell = now - self._fell, now
        if not 0 <= since < FALLS_SECONDS:
            return None
        return Doubt(
            "comes from a second source too",
            "stop the other node that publishes it, such as a joint_state_publisher",
        )
