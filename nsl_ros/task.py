"""What a plant is: its variables, its period, a transition and its outcome."""

import dataclasses
import enum
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.errors import NslError, shown
from nsl_ros.form import Form

Vector = tuple[float, ...]
Array = NDArray[np.float64]

MAX_STATE_VARIABLES = 64
MAX_ACTION_VARIABLES = 8
MAX_ACTION_VALUES = 1024
MAX_NAME_LENGTH = 200
# Gymnasium writes "no bound" as the largest float32.
_NO_BOUND = 1e30
_SAG = 0.005  # of its range, by which a joint that was sent to its limit may pass it


class Outcome(enum.IntEnum):
    """How a step left its episode. The numbers are those on the wire."""

    RUNNING = 0
    GOAL = 1
    FAILURE = 2
    TIMEOUT = 3
    ABORTED = 4
    ENDED = 5  # for good, but not known to be a goal or a failure


# These end the value. A timeout only stops the clock, so learners bootstrap through it.
TERMINAL = frozenset({Outcome.GOAL, Outcome.FAILURE, Outcome.ENDED})


class Transition(NamedTuple):
    """One step. `previous` is the action in force before it, which a delay makes matter."""

    state: Vector
    action: Vector
    reward: float
    next_state: Vector
    outcome: Outcome
    previous: Vector


def wrap(angle: float) -> float:
    """Return the same angle in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


@dataclasses.dataclass(frozen=True)
class Variable:
    """A state variable. Its bounds are a guide: a state may lie outside them."""

    name: str
    low: float = -math.inf
    high: float = math.inf
    angle: bool = False

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise NslError(f"state {shown(self.name)} has low {self.low} above high {self.high}")

    @property
    def span(self) -> tuple[float, float] | None:
        """The range that the variable moves in, if that is known."""
        if -_NO_BOUND < self.low < self.high < _NO_BOUND:
            return self.low, self.high
        return (-math.pi, math.pi) if self.angle else None


@dataclasses.dataclass(frozen=True)
class Action:
    """An action variable: one of `values`, or if there are none, any number from low to high."""

    name: str
    low: float
    high: float
    values: Vector = ()
    ordered: bool = True
    # How a robot takes it. These leave the meaning of a value alone, so they are not compared.
    max_rate: float = dataclasses.field(default=math.inf, compare=False, repr=False)  # per s
    safe: float = dataclasses.field(default=0.0, compare=False, repr=False)
    # For a position target: the signal that measures it. Its rest is that signal, never `safe`.
    position: str = dataclasses.field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(abs(x) < _NO_BOUND for x in (self.low, self.high, *self.values)):
            raise NslError(f"action {shown(self.name)} needs finite values or bounds")
        if self.low > self.high:
            raise NslError(f"action {shown(self.name)} has low {self.low} above high {self.high}")
        if len(set(self.values)) < len(self.values):
            raise NslError(f"action {shown(self.name)} lists a value twice")
        if not (self.max_rate > 0 and math.isfinite(self.safe)):
            raise NslError(f"action {shown(self.name)} needs max_rate above 0, and a finite safe")

    @classmethod
    def among(cls, name: str, values: Sequence[float], ordered: bool = True) -> "Action":
        """Describe an action that takes one of a few values."""
        if not 1 <= len(values) <= MAX_ACTION_VALUES:
            raise NslError(
                f"action {shown(name)} has {len(values)} values; it needs 1 to {MAX_ACTION_VALUES}"
            )
        floats = tuple(map(float, values))
        return cls(name, min(floats), max(floats), floats, ordered)

    def can_start_from(self, pose: float, period: float) -> bool:
        """Whether a position is within a step of its limits, or only sags past them."""
        margin = max(self.max_rate * period, _SAG * (self.high - self.low))
        return self.low - margin <= pose <= self.high + margin

    def in_force(self, value: float) -> float:
        """Like `nearest`, but under a rate limit a command passes between its listed values."""
        return value if self.values and self.max_rate < math.inf else self.nearest(value)

    def nearest(self, value: float) -> float:
        """Return the allowed value nearest to a finite one."""
        if not self.values:
            return min(max(value, self.low), self.high)
        return value if value in self.values else min(self.values, key=lambda v: abs(v - value))


@dataclasses.dataclass(frozen=True)
class Task:
    """All that a learner is told about a plant."""

    period: float
    state: tuple[Variable, ...]
    action: tuple[Action, ...]
    name: str = ""
    instance: str = ""
    lock_step: bool = True
    # The plant starts any episode on request, always in the same way.
    replayable: bool = False
    simulated: bool = False  # by a plant of ours, so that no real motor is involved
    # How a Gymnasium environment lays out its observation and its action.
    state_form: Form | None = None
    action_form: Form | None = None
    # A robot's raw signals, and the formulas that give its state and reward their meaning.
    signals: tuple[str, ...] = ()
    formulas: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.period < math.inf:
            raise NslError(f"the period must be a number of seconds above 0, not {self.period}")
        for kind, count, most in (
            ("state", len(self.state), MAX_STATE_VARIABLES),
            ("action", len(self.action), MAX_ACTION_VARIABLES),
        ):
            if not 1 <= count <= most:
                raise NslError(f"the task has {count} {kind} variables; it needs 1 to {most}")
        for names in (self.state_names, self.action_names, self.signals):
            if len(set(names)) < len(names):
                raise NslError(f"the task uses a name twice in {shown(list(names))}")
            if not all(0 < len(name) <= MAX_NAME_LENGTH for name in names):
                raise NslError(f"a name needs 1 to {MAX_NAME_LENGTH} characters: {shown(names)}")

    @property
    def state_names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.state)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(action.name for action in self.action)

    @property
    def is_robot(self) -> bool:
        """Whether it is a machine, or the rehearsal of one, which a learner must treat gently."""
        return bool(self.formulas) or not (self.lock_step or self.simulated)

    @property
    def rest(self) -> Vector:
        """The action nearest to doing nothing. A position target has none: see `idle`."""
        return tuple(action.nearest(action.safe) for action in self.action)

    def idle(self, previous: Vector) -> Vector:
        """Return the action that does nothing after `previous`: a position target stays."""
        return tuple(
            action.nearest(old if action.position else action.safe)
            for action, old in zip(self.action, previous, strict=True)
        )

    def at_rest(self, readings: Mapping[str, float]) -> Vector:
        """Return the action in force as an episode starts: for a position, the pose as read."""
        return tuple(
            readings.get(a.position, math.nan) if a.position else a.in_force(a.safe)
            for a in self.action
        )

    def reachable(self, target: Sequence[float], previous: Vector, seconds: float) -> Vector:
        """Return the nearest that the rate limits let a command get to a target in this time."""
        return tuple(
            min(max(x, old - action.max_rate * seconds), old + action.max_rate * seconds)
            for action, x, old in zip(self.action, target, previous, strict=True)
        )

    def difference(self, other: "Task") -> str:
        """Say why a policy for `other` does not fit this task, or return "" if it does."""
        if not math.isclose(self.period, other.period):
            return f"its period is {other.period:g} s, not {self.period:g} s"
        if self.state_names != other.state_names:
            return f"its state is {shown(other.state_names)}, not {shown(self.state_names)}"
        for ours, theirs in zip(self.state, other.state, strict=True):
            if ours != theirs:
                return f"its state has {theirs}, not {ours}"
        if self.action != other.action:
            return f"its actions are {other.action}, not {self.action}"
        for action, old in zip(self.action, other.action, strict=True):
            if action.max_rate > old.max_rate:
                return (
                    f"its {old.name} may change by at most {old.max_rate:g} per s; "
                    f"set actions.{old.name}.max_rate to that, or less"
                )
        return ""
