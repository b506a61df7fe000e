"""Named numbers read from a robot's messages, each with its own age."""

import collections
import math
import re
from collections.abc import Callable
from typing import Any

from nsl_ros.errors import NslError, shown
from nsl_ros.plants.rigs.rig import JOINT_STATE
from nsl_ros.robot.fault import LostSignal
from nsl_ros.robot.settings import RobotSettings, SignalSettings
from nsl_ros.task import Vector, wrap

_JOINT_FIELDS = ("position", "velocity", "effort")
_PATH = re.compile(r"[a-z]\w*(\.[a-z]\w*|\[\d{1,6}\])*", re.ASCII)


class Signal:
    """One number's latest sample."""

    def __init__(self, name: str, settings: SignalSettings, period: float, timeout: float) -> None:
        self.name = name
        self.settings = settings
        self.max_age = settings.max_age or timeout
        self.message_type = JOINT_STATE if settings.joint else settings.type
        self.value = math.nan
        self.time = self._sampled = -math.inf
        self._read = (
            _joint_reader(name, settings) if settings.joint else _field_reader(name, settings)
        )
        self.wraps = bool(settings.angle or settings.joint or settings.take == "yaw")
        # Speed is taken over half a period: long enough to tame noise, short enough to be current.
        self._baseline = period / 2
        self._history: collections.deque[tuple[float, float]] = collections.deque(maxlen=4096)
        self._flaw = ""
        self._last_flaw = "is missing"
        self._stamp_lag = 0.0

    @property
    def source(self) -> str:
        settings = self.settings
        part = f"{settings.field} of joint {settings.joint}" if settings.joint else settings.field
        return f"{part} on {settings.topic}"

    def hear(self, message: Any, now: float) -> None:
        try:
            value = self._read(message)
        except (AttributeError, TypeError, ValueError):
            self._flaw = "is not a number in that message type"
            return
        if value is None:
            return
        if not math.isfinite(value):
            self._flaw = "is not finite"  # kept until it is reported, however soon the next comes
            return
        time = self._sample_time(message, now)
        if time < self._sampled:
            return
        self._sampled = time
        if self.settings.differentiate:
            value = self._speed(value, time)
        if value is not None:
            self.value, self.time = value, time

    def problem(self, now: float) -> str:
        """Say why the value cannot be trusted, or return "" if it can."""
        flaw, self._flaw = self._flaw, ""
        age = now - self.time
        if flaw:
            self.time = -math.inf
            self._history.clear()
            self._last_flaw = flaw
        elif age <= self.max_age:
            return ""
        elif self.time == -math.inf:
            flaw = self._last_flaw
        else:
            flaw = f"is stale: {age:.3f} s old, and the limit is {self.max_age:.3f} s"
            if self._stamp_lag > self.max_age:
                flaw += "; its stamps lag, so check the clocks, use_sim_time or use_stamp"
        return f"signal {self.name} ({self.source}) {flaw}"

    def excuse(self, now: float) -> None:
        """The clock jumped or the world was reset: give the next sample time to come."""
        if self.time > -math.inf:
            self.time = now
        self._sampled = -math.inf
        self._history.clear()

    def _sample_time(self, message: Any, now: float) -> float:
        stamp = getattr(getattr(message, "header", None), "stamp", None)
        if not (self.settings.use_stamp and stamp and (stamp.sec or stamp.nanosec)):
            return now
        self._stamp_lag = now - (stamp.sec + 1e-9 * stamp.nanosec)
        return now - max(self._stamp_lag, 0.0)

    def _speed(self, position: float, time: float) -> float | None:
        history = self._history
        if history and self.wraps:
            position = history[-1][1] + wrap(position - history[-1][1])
        if history and time - history[-1][0] > self.max_age:
            history.clear()
        history.append((time, position))
        while len(history) > 2 and time - history[1][0] >= self._baseline:
            history.popleft()
        then, before = history[0]
        return (position - before) / (time - then) if time - then >= self._baseline / 2 else None


class Signals:
    def __init__(self, settings: RobotSettings, period: float) -> None:
        timeout = period + settings.safety.timeout
        self.all = [Signal(name, own, period, timeout) for name, own in settings.signals.items()]
        self.by_topic: dict[str, list[Signal]] = {}
        for signal in self.all:
            group = self.by_topic.setdefault(signal.settings.topic, [])
            group.append(signal)
            if group[0].message_type != signal.message_type:
                raise NslError(
                    f"signals {group[0].name} and {signal.name} give {signal.settings.topic} "
                    "different types"
                )

    def hear(self, topic: str, message: Any, now: float) -> None:
        for signal in self.by_topic[topic]:
            signal.hear(message, now)

    def read(self, now: float) -> Vector:
        """Return every value, or raise a `Fault` that names one that cannot be trusted."""
        if problems := [problem for signal in self.all if (problem := signal.problem(now))]:
            raise LostSignal(problems[0])
        return self.latest

    @property
    def latest(self) -> Vector:
        """The last valid values, however old."""
        return tuple([signal.value for signal in self.all])


def _joint_reader(name: str, settings: SignalSettings) -> Callable[[Any], float | None]:
    if settings.field not in _JOINT_FIELDS or settings.take != "value":
        raise NslError(
            f"signals.{name} reads a joint, so it takes the value of {', '.join(_JOINT_FIELDS)}"
        )

    def read(message: Any) -> float | None:
        try:
            return float(getattr(message, settings.field)[message.name.index(settings.joint)])
        except (ValueError, IndexError):  # another message may carry it
            return None

    return read


def _field_reader(name: str, settings: SignalSettings) -> Callable[[Any], float | None]:
    if not settings.type:
        raise NslError(f"signals.{name} needs a joint, or the type of {settings.topic}")
    if not _PATH.fullmatch(settings.field):
        raise NslError(f"signals.{name}.field is {shown(settings.field)}, not a path like data[0]")
    path = [int(part) if part.isdigit() else part for part in re.findall(r"\w+", settings.field)]

    def read(message: Any) -> float | None:
        if settings.take == "least_range":
            return _least_range(message)
        value = message
        try:
            for part in path:
                value = value[part] if isinstance(part, int) else getattr(value, part)
        except IndexError:
            return None
        return _yaw(value) if settings.take == "yaw" else float(value)

    return read


def _yaw(q: Any) -> float:
    if not (q.x or q.y or q.z or q.w):
        return math.nan
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)


def _least_range(scan: Any) -> float:
    """By REP 117, +inf is nothing in range and -inf too close; other outliers are errors."""
    low, high = scan.range_min, scan.range_max
    valid = [r for r in scan.ranges if (low <= r <= high and r > 0) or math.isinf(r)]
    return float(min(max(min(valid), low), high)) if valid else math.nan
