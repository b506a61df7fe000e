"""Named numbers read from a robot's messages, each with its own age."""

import collections
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from nsl_ros.errors import NslError, shown
from nsl_ros.plants.rigs.mock import JOINT_STATE
from nsl_ros.robot.fault import Implausible, LostSignal, Offset
from nsl_ros.robot.plausibility import Doubt
from nsl_ros.robot.plausibility.agreement import Agreement
from nsl_ros.robot.plausibility.sources import FALLS_SECONDS, Sources
from nsl_ros.robot.plausibility.track import REPEAT_SECONDS, Track
from nsl_ros.robot.settings import RobotSettings, SignalSettings
from nsl_ros.task import Vector

_JOINT_FIELDS = ("position", "velocity", "effort")
_PATH = re.compile(r"[a-z]\w*(\.[a-z]\w*|\[\d{1,6}\])*", re.ASCII)


class Signal:
    """One number's latest sample. `stride` is how far a servo may rightly move it at once."""

    def __init__(
        self, name: str, settings: SignalSettings, period: float, timeout: float, stride: float
    ) -> None:
        self.name = name
        self.settings = settings
        self.max_age = settings.max_age or timeout
        self.longest_repeat = max(REPEAT_SECONDS, settings.max_age or 0.0)
        self.message_type = JOINT_STATE if settings.joint else settings.type
        self.speed: Signal | None = None  # of a joint's position, if the file reads that too
        self.read = (
            _joint_reader(name, settings) if settings.joint else _field_reader(name, settings)
        )
        wraps = settings.angle or settings.take == "yaw"
        turn = settings.turn or (math.tau if wraps else None)
        self.track = Track(_is_position(settings), turn, math.inf if settings.trusted else stride)
        # Speed is taken over half a period: long enough to tame noise, short enough to be current.
        self._baseline = period / 2
        self._history: collections.deque[tuple[float, float]] = collections.deque(maxlen=4096)
        self.forget()

    def forget(self) -> None:
        self.value = math.nan
        self.time = self._sampled = -math.inf
        self.track.forget()
        self._history.clear()
        self._sources = Sources()
        self._flaw = ""
        self._last_flaw = "is missing"
        self._stamp_lag = 0.0
        self._doubt: Doubt | None = None
        self._doubted = 0.0
        self.offset = 0.0  # of the jumps that have stopped the robot since it was armed

    @property
    def source(self) -> str:
        settings = self.settings
        part = f"{settings.field} of joint {settings.joint}" if settings.joint else settings.field
        return f"{'least range' if settings.take == 'least_range' else part} on {settings.topic}"

    @property
    def is_speed(self) -> bool:
        return self.settings.differentiate or bool(re.search("velocity|twist", self.settings.field))

    @property
    def unwrapped(self) -> float:
        is_own = self.settings.differentiate or math.isnan(self.track.value)
        return self.value if is_own else self.track.value

    def hear(self, message: Any, now: float, number: int | None = None) -> None:
        """`number` is the message's place among its publisher's, if the middleware gives it."""
        try:
            value = self.read(message)
        except (AttributeError, TypeError, ValueError):
            self._flaw = "is not a number in that message type"
            return
        if value is None:
            return
        if doubt := self._sources.check(number, now):
            self.doubt(doubt, now)
        self.add(value, self._sample_time(message, now), now)

    def add(self, value: float, time: float, now: float) -> None:
        """Take a reading that was made at `time`."""
        if not math.isfinite(value):
            self._flaw = "is not finite"  # kept until it is reported, however soon the next comes
            return
        if time < self._sampled:
            return
        self._sampled = time
        if doubt := self.track.add(value, time):
            self.doubt(doubt, now)
            self.offset += doubt.jump
        if self.track.withholds:
            self.time = time if self.time > -math.inf else self.time
            return
        taken = self._speed(self.track.value, time) if self.settings.differentiate else value
        if taken is not None:
            self.value, self.time = taken, time

    def doubt(self, doubt: Doubt, now: float) -> None:
        """Distrust the signal for a while. A doubt that follows from an earlier one is not news."""
        if not self.settings.trusted:
            standing = self._standing_doubt(now)
            self._doubt = standing if standing and not standing.jump else doubt
            self._doubted = now

    def fault(self, now: float) -> LostSignal | None:
        """Return why the value cannot be trusted, if it cannot."""
        if problem := self._problem(now):
            return LostSignal(f"signal {self.name} ({self.source}) {problem}")
        if self._doubt and (doubt := self._standing_doubt(now)):
            cause = f"signal {self.name} ({self.source}) {doubt.cause}"
            return (Offset if doubt.jump else Implausible)(cause, remedy=doubt.remedy)
        return None

    def excuse(self, now: float) -> None:
        """The clock jumped or the world was reset: give the next sample time to come."""
        if self.time > -math.inf:
            self.time = now
        self._sampled = -math.inf
        self._history.clear()
        self.track.pardon(now, restart=True)

    def _standing_doubt(self, now: float) -> Doubt | None:
        return self._doubt if abs(now - self._doubted) < FALLS_SECONDS else None

    def _problem(self, now: float) -> str:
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
        return flaw

    def _sample_time(self, message: Any, now: float) -> float:
        stamp = getattr(getattr(message, "header", None), "stamp", None)
        if not (self.settings.use_stamp and stamp and (stamp.sec or stamp.nanosec)):
            return now
        self._stamp_lag = now - (stamp.sec + 1e-9 * stamp.nanosec)
        return now - max(self._stamp_lag, 0.0)

    def _speed(self, position: float, time: float) -> float | None:
        history = self._history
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
        strides = {a.position: 2 * period * (a.max_rate or 0.0) for a in settings.actions.values()}
        self.all = [
            Signal(name, own, period, timeout, strides.get(name, 0.0))
            for name, own in settings.signals.items()
        ]
        self.by_name = {signal.name: signal for signal in self.all}
        self.by_topic: dict[str, list[Signal]] = {}
        for signal in self.all:
            group = self.by_topic.setdefault(signal.settings.topic, [])
            group.append(signal)
            if group[0].message_type != signal.message_type:
                raise NslError(
                    f"signals {group[0].name} and {signal.name} give {signal.settings.topic} "
                    "different types"
                )
        self._agreements = list(self._pair_up())

    def hear(self, topic: str, message: Any, now: float, number: int | None = None) -> None:
        for signal in self.by_topic[topic]:
            signal.hear(message, now, number)
        self.compare(now)

    def compare(self, now: float) -> None:
        """Check each joint's speed against its position, after new readings."""
        for speed, agreement in self._agreements:
            if doubt := agreement.check():
                speed.doubt(doubt, now)

    def read(self, now: float) -> Vector:
        """Return every value, or raise a `Fault` that names one that cannot be trusted."""
        if faults := [fault for signal in self.all if (fault := signal.fault(now))]:
            raise faults[0]
        return self.latest

    def read_mended(self, now: float) -> Vector:
        """Like `read`, but take the jump out of a reading whose zero has moved."""
        values = []
        for signal in self.all:
            if (fault := signal.fault(now)) and not isinstance(fault, Offset):
                raise fault
            offset = 0.0 if signal.settings.differentiate else signal.offset
            values.append(signal.value - offset)
        return tuple(values)

    def _pair_up(self) -> Iterator[tuple[Signal, Agreement]]:
        joints = [s for s in self.all if s.settings.joint and not s.settings.trusted]
        speeds = {s.settings.joint: s for s in joints if s.settings.field == "velocity"}
        for position in joints:
            speed = speeds.get(position.settings.joint)
            if speed and position.settings.field == "position":
                position.speed = speed
                longest = max(position.longest_repeat, speed.longest_repeat)
                yield speed, Agreement(position.track, speed.track, longest)

    @property
    def latest(self) -> Vector:
        """The last valid values, however old."""
        return tuple([signal.value for signal in self.all])


def _is_position(settings: SignalSettings) -> bool:
    """Only these cannot jump. REP 105 promises it of odometry."""
    if settings.joint:
        return settings.field == "position"
    if settings.take == "least_range":
        return False
    is_pose = settings.take == "yaw" or settings.field.startswith("pose.pose.position")
    return settings.differentiate or (is_pose and settings.type.endswith("/Odometry"))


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
    """By REP 117, +inf is nothing in range and -inf too close. Many drivers give 0 for nothing."""
    low, high = scan.range_min, scan.range_max
    valid = [r or high for r in scan.ranges if r >= low or r in (0, -math.inf)]
    return float(min(max(min(valid), low), high)) if valid else math.nan


def named(signals: Sequence[Signal]) -> str:
    topics = ", ".join(dict.fromkeys(signal.settings.topic for signal in signals))
    names = ", ".join(signal.name for signal in signals)
    return f"signal{'s' * (len(signals) > 1)} {names} on {topics}"
