"""How fast a reading has been changing, which tells a robot that came to rest from a frozen one."""

from nsl_ros.robot.plausibility.grain import Grain

_MOMENT_SECONDS = 0.05
_SLOWING = 0.7
_CREEP = 0.08  # per second


class Pace:
    """Give it each change of the reading. A repeat changes nothing here."""

    def __init__(self, grain: Grain) -> None:
        self._grain = grain
        self._agility = 0.0  # the most that the speed has changed within a moment
        self.restart(0.0)

    def restart(self, time: float) -> None:
        self.step = self.took = 0.0  # the last change, and the time that it took
        self._rates = self._speeds = (0.0, 0.0)  # over the last two changes, and moments
        self._travel, self._moment = 0.0, time

    @property
    def rate(self) -> float:
        return max(self._rates)

    @property
    def was_changing(self) -> bool:
        """Whether its last change came at speed, and not as it crept or slowed to a stop."""
        before, speed = abs(self._speeds[0]), abs(self._speeds[1])
        creeping = speed <= 2 * self._grain.blur / _MOMENT_SECONDS + _CREEP
        return not (creeping or speed < _SLOWING * before or self.rate < _SLOWING * speed)

    @property
    def stopped_dead(self) -> bool:
        """Whether a stop after its last change would be far more sudden than any change so far."""
        could_lose = self._agility * max(self.took, self._grain.interval) / _MOMENT_SECONDS
        speed = min(*self._rates, abs(self._speeds[1]))
        return abs(self.step) > self._grain.blur and speed > 4 * could_lose

    def rate_of(self, step: float, took: float) -> float:
        """Samples that come in a burst were not measured in one."""
        return abs(step) / max(took, self._grain.interval, 1e-4)

    def add(self, step: float, took: float, time: float) -> None:
        self._rates = (self._rates[1], self.rate_of(step, took))
        self.step, self.took = step, took
        self._travel += step
        if time - self._moment >= _MOMENT_SECONDS:
            speed = self._travel / (time - self._moment)
            self._agility = max(self._agility, abs(speed - self._speeds[1]))
            self._speeds = (self._speeds[1], speed)
            self._travel, self._moment = 0.0, time
