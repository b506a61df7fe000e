"""A drive's set-point: it lags what is asked, keeps to the top speed, and never winds up."""

from nsl_ros.plants.models.model import Joint

_SPEED_LAG = 0.03  # s
_POSITION_LAG = 0.04  # s


class Servo:
    """`slack` is how far the set-point may lead a joint that cannot keep up."""

    def __init__(self, joint: Joint, position: float, slack: float) -> None:
        self.position, self.speed = position, 0.0
        self._joint = joint
        self._slack = slack

    def follow_speed(self, speed: float, measured: float, dt: float) -> None:
        self._move(self.speed + (speed - self.speed) * dt / (_SPEED_LAG + dt), measured, dt)

    def follow_position(self, target: float, measured: float, dt: float) -> None:
        """Critically damped."""
        pull = (target - self.position) * dt * 4 / _POSITION_LAG**2
        drag = 1 + 4 * dt / _POSITION_LAG + 4 * (dt / _POSITION_LAG) ** 2
        self._move((self.speed + pull) / drag, measured, dt)

    def _move(self, speed: float, measured: float, dt: float) -> None:
        joint = self._joint
        self.speed = min(max(speed, -joint.max_speed), joint.max_speed)
        held = min(max(self.position, measured - self._slack), measured + self._slack)
        wanted = held + self.speed * dt
        self.position = min(max(wanted, joint.low), joint.high)
        if self.position != wanted:
            self.speed = 0.0
