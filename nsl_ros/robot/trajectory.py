"""Position targets as trajectories, for ros2_control's joint_trajectory_controller.

That controller starts each trajectory afresh from the measured pose, so a target that is sent
again and again would hardly move a servo that lags. Each message therefore begins with the point
that the last one has reached by now, and only ends with the target.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nsl_ros.task import Vector

# After a longer silence, someone else may have moved the controller's set-point.
_MEMORY_SECONDS = 0.1


class Point(NamedTuple):
    seconds: float  # from the message's arrival
    positions: Vector


class Ramp:
    """Reaches each new target in one period."""

    def __init__(self, period: float, max_rates: Sequence[float]) -> None:
        self._period = period
        self._strides = [2 * period * rate for rate in max_rates]
        self._start: Vector | None = None  # unknown, which leaves it to the controller
        self._target: Vector = ()
        self._began = self._sent = -math.inf

    def points(self, target: Vector, now: float) -> list[Point]:
        is_fresh = 0 <= now - self._sent <= _MEMORY_SECONDS + self._period
        if target != self._target or not is_fresh:
            start = self._set_point(now) if is_fresh else None
            gaps = zip(start or (), target, self._strides, strict=False)
            is_near = all(abs(a - b) <= stride for a, b, stride in gaps)
            self._start, self._target, self._began = start if is_near else None, target, now
        self._sent = now
        left, here = self._began + self._period - now, self._set_point(now)
        if left < 1e-6:
            return [Point(0.0, target)]
        return [*([Point(0.0, here)] if here else []), Point(left, target)]

    def _set_point(self, now: float) -> Vector | None:
        share = (now - self._began) / self._period
        if share > 1 - 1e-6:
            return self._target
        if self._start is None:
            return None
        return tuple(a + share * (b - a) for a, b in zip(self._start, self._target, strict=True))
