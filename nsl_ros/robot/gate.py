"""The last gate before the motor. Every command passes through it."""

import math
from collections.abc import Callable, Sequence

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Task, Vector


class Gate:
    """Sends only finite commands of the right length, within the limits of value and rate."""

    def __init__(
        self,
        task: Task,
        limits: Sequence[tuple[float, float]],
        signals: Signals,
        send: Callable[[Vector], object],
    ) -> None:
        self.limits = list(limits)  # a jog narrows these
        self._full_limits = limits
        self._task = task
        self.positions = [signals.by_name[a.position] for a in task.action if a.position]
        self._send = send
        self._latched: Vector | None = None
        self._changed = -math.inf
        self._has_let_go = False
        self.in_force: Vector = tuple(action.safe for action in task.action)

    @property
    def safe(self) -> Vector:
        """The file's, or the last valid pose. A stop latches it: a sagging arm is not chased."""
        if self._latched is not None:
            return self._latched
        if self.positions:
            return self.within_limits([signal.value for signal in self.positions])
        return tuple(action.safe for action in self._task.action)

    def open(self) -> None:
        """The robot is being armed, and may have been moved by hand."""
        self._latched, self._has_let_go = None, False
        self.in_force = self.safe

    def let_go(self) -> None:
        """The robot is being put somewhere else, and an old position target would pull it back."""
        self.open()
        self._has_let_go = True

    def push(self, target: Sequence[float], now: float, urgent: bool = False) -> None:
        """Move toward a target. An `urgent` one brakes, so only a position keeps its rate limit."""
        if len(target) != len(self.limits) or not all(map(math.isfinite, target)):
            raise Fault(f"the command {list(target)} is malformed")
        if self.positions or not urgent:
            elapsed = min(max(now - self._changed, 1e-9), self._task.period)
            target = self._task.reachable(target, self.in_force, elapsed)
        self._latched = None
        self._changed = now
        self.in_force = self.within_limits(target)
        self._send(self.in_force)

    def rest(self, now: float) -> None:
        """Do nothing, where nothing is wrong. A position target does not jump for that."""
        if not self.positions:
            self.stop()
            return
        pose = self.safe
        self.push(pose, now)
        self._latched = pose

    def stop(self) -> None:
        """Send the safe command, whatever the rate limit."""
        self._latched = self.in_force = self.safe
        self._has_let_go = False
        self._send(self.in_force)

    def distrust_pose(self) -> None:
        """A false reading must not become a target, so a stop keeps the target in force."""
        if self.positions:
            self._latched = self.in_force

    def repeat(self) -> None:
        """Send the command in force again, for a receiver that has lost it or times out."""
        if not self._has_let_go:
            self._send(self.in_force)

    def check_pose(self) -> None:
        """Refuse a joint that is so far outside its limits that holding it would make it jump."""
        for signal, action in zip(self.positions, self._task.action, strict=False):
            if not action.can_start_from(signal.value, self._task.period):
                raise Fault(
                    f"signal {signal.name} is {signal.value:.4g}, "
                    f"outside {action.low:g} to {action.high:g}",
                    remedy=f"move the joint back, or widen actions.{action.name}",
                )

    def demand(self, target: Sequence[float]) -> float:
        """Return how hard a target asks: above 1, it lies outside the file's limits."""
        return max(
            abs(x - middle) / (max(high - middle, middle - low) or 1.0)
            for x, action, (low, high) in zip(
                target, self._task.action, self._full_limits, strict=True
            )
            for middle in [(low + high) / 2 if action.position else action.safe]
        )

    def within_limits(self, values: Sequence[float]) -> Vector:
        return tuple(
            [min(max(x, low), high) for x, (low, high) in zip(values, self.limits, strict=True)]
        )
