"""A mock's driver: it passes commands on and publishes readings, as badly as the settings ask."""

import collections
import math
from typing import NamedTuple

from nsl_ros.plants.rigs.mock import Mock
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.task import Vector

_SPEED_SECONDS = 0.02  # over which a coarse encoder's counts give a speed
_RIVAL_SECONDS = 0.07
_FAR_FROM_ZERO = 0.3  # an encoder that resets nearer than this would show nothing


class Sample(NamedTuple):
    readings: list[float]
    source: int  # 0 is the driver itself, and 1 a second publisher
    number: int  # its place among those of its source


class MockDriver:
    def __init__(self, settings: RobotSettings, mock: Mock, elapsed: float | None = None) -> None:
        """`elapsed` is the time since the first command, if an earlier mock was sent that."""
        self.mock = mock
        self.fault = settings.mock.fault
        self._settings = settings.mock
        fields = [own.field for own in settings.actions.values()]
        # For each of the mock's inputs, the action that gives it, if any does.
        self._wiring = [
            fields.index(field) if field in fields else None for field in mock.fields
        ] or list(range(len(fields)))
        reaches = tuple(max(-low, high) for low, high in settings.limits)
        mock.stiction = tuple(settings.mock.stiction * x for x in self._wired(reaches))
        self._began = math.inf if elapsed is None else -elapsed
        self._counts: collections.deque[tuple[float, list[float]]] = collections.deque()
        self._last: list[float] = []
        self._zero = 0.0
        self._takes_positions = settings.command.interface == "position"
        self._idle: Vector = ()
        self._queued: list[Sample] = []
        self._numbers = [0, 0]
        self._next_burst = self._next_rival = 0.0

    @property
    def elapsed(self) -> float | None:
        return self.mock.time - self._began if self._began < math.inf else None

    def command(self, values: Vector) -> None:
        self._began = min(self._began, self.mock.time)
        if len(values) == len({*self._wiring} - {None}):
            values, fault = self._wired(values), self._fault
            if fault not in ("motor_off", "reversed") or not self._idle:
                # A position servo that goes wrong does so from where it was last sent.
                self._idle = values if self._takes_positions else (0.0,) * len(values)
            if gain := {"motor_off": -1.0, "reversed": -2.0}.get(fault):
                pairs = zip(values, self._idle, strict=False)
                values = tuple(x + gain * (x - idle) for x, idle in pairs)
            self.mock.command(values)

    def advance_to(self, time: float) -> list[Sample]:
        """Return what is published at that time."""
        self.mock.advance_to(time)
        self._queue(self._read(), source=0)
        if self._fault == "second_source" and time >= self._next_rival:
            self._next_rival = time + _RIVAL_SECONDS
            self._queue([0.0] * len(self._last), source=1)
        if time < self._next_burst:
            return []
        self._next_burst = max(self._next_burst + self._settings.burst, time - self._settings.burst)
        samples, self._queued = self._queued, []
        return samples

    @property
    def _fault(self) -> str:
        after = self._settings.fault_after
        return self.fault if not after or self.mock.time - self._began >= after else ""

    def _wired(self, values: Vector) -> Vector:
        return tuple(0.0 if index is None else values[index] for index in self._wiring)

    def _queue(self, readings: list[float], source: int) -> None:
        self._numbers[source] += 1
        self._queued.append(Sample(readings, source, self._numbers[source]))

    def _read(self) -> list[float]:
        readings, count, fault = self.mock.measure(), self.mock.positions, self._fault
        if step := self._settings.resolution:
            readings = self._counted([round(x / step) * step for x in readings[:count]], readings)
        if fault == "encoder_reset" and not self._zero and abs(readings[0]) > _FAR_FROM_ZERO:
            self._zero = readings[0]
        readings[0] -= self._zero
        if fault == "zero_speed":
            readings[count:] = [0.0] * (len(readings) - count)
        if fault != "frozen" or not self._last:
            self._last = readings
        return self._last

    def _counted(self, positions: list[float], readings: list[float]) -> list[float]:
        now, counts = self.mock.time, self._counts
        counts.append((now, positions))
        while len(counts) > 2 and now - counts[1][0] >= _SPEED_SECONDS - 1e-9:
            counts.popleft()
        span = max(now - counts[0][0], _SPEED_SECONDS)
        joints = len(self.mock.joints)
        speeds = [
            (x - old) / span for x, old in zip(positions[:joints], counts[0][1], strict=False)
        ]
        return positions + speeds + readings[len(positions) + joints :]
