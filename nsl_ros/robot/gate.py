"""The last gate before the motor. Every command passes through it."""

import math
from collections.abc import Callable, Sequence

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Vector


class Gate:
    """Sends only finite commands of the right length, within the limits of value and rate."""

    def __init__(
        self, settings: RobotSettings, signals: Signals, send: Callable[[Vector], object]
    ) -> None:
        actions = settings.actions.values()
        self.limits = settings.limits
        self._rates = [action.max_rate or math.inf for action in actions]
        self._period = settings.period or 0.0
        by_name = {signal.name: signal for signal in signals.all}
        holds_position = settings.command.kind == "position"
        self.positions = [by_name[action.position] for action in actions if holds_position]
        self._send = send
        self._latched: Vector | None = None
        self._changed = -math.inf
        self.in_force: Vector = (0.0,) * len(self.limits)

    @property
    def safe(self) -> Vector:
        """Zero, or the last valid position. A stop latches it: a sagging arm must not be chased."""
        if self._latched is not None:
            return self._latched
        if self.positions:
            return self._within_limits([signal.value for signal in self.positions])
        return (0.0,) * len(self.limits)

    def open(self) -> None:
        """The robot is being armed, and may have been moved by hand."""
        self._latched = None
        self.in_force = self.safe

    def push(self, target: Sequence[float], now: float, urgent: bool = False) -> None:
        """Move toward a target; an `urgent` one, which brakes, skips the rate limit."""
        if len(target) != len(self.limits) or not all(map(math.isfinite, target)):
            raise Fault(f"the command {list(target)} is malformed", may_brake=False)
        if not urgent:
            elapsed = min(max(now - self._changed, 1e-9), self._period)
            target = [
                min(max(x, old - rate * elapsed), old + rate * elapsed)
                for x, old, rate in zip(target, self.in_force, self._rates, strict=True)
            ]
        self._latched = None
        self._changed = now
        self.in_force = self._within_limits(target)
        self._send(self.in_force)

    def stop(self) -> None:
        """Send the safe command, whatever the rate limit."""
        self._latched = self.in_force = self.safe
        self._send(self.in_force)

    def misplaced(self) -> str:
        """Say so if a joint is outside its limits, where holding it would move it."""
        for signal, (low, high) in zip(self.positions, self.limits, strict=False):
            if not low <= signal.value <= high:
                return f"signal {signal.name} is {signal.value:.4g}, outside {low:g} to {high:g}"
        return ""

    def demand(self, target: Sequence[float]) -> float:
        """Return how hard a target asks: above 1, it lies outside the limits."""
        rest = [(low + high) / 2 if self.positions else 0.0 for low, high in self.limits]
        return max(
            abs(x - middle) / (max(high - middle, middle - low) or 1.0)
            for x, middle, (low, high) in zip(target, rest, self.limits, strict=True)
        )

    def _within_limits(self, values: Sequence[float]) -> Vector:
        return tuple(
            min(max(x, low), high) for x, (low, high) in zip(values, self.limits, strict=True)
        )
