"""What the bridge does by formula, not by learner: braking and resetting."""

import math
from collections.abc import Callable

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.formula import TIME, Scope
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning, holds, value_of

# Starts the reset service, and returns a function that says whether it has answered.
ResetService = Callable[[], Callable[[], bool]]


def brake(meaning: Meaning, gate: Gate, scope: Scope, now: float) -> bool:
    """Apply the guard's braking formula once, and say whether the braking is done."""
    gate.push([value_of(formula, scope) for formula in meaning.guard_command], now, urgent=True)
    if meaning.guard_until:
        return holds(meaning.guard_until, scope)
    return not holds(meaning.guard, scope)


class Reset:
    """One reset: the service if any, then the formula, until the condition holds."""

    def __init__(self, meaning: Meaning, gate: Gate, service: ResetService | None) -> None:
        self._meaning = meaning
        self._settings = meaning.settings.reset
        self._gate = gate
        self._answered = service() if service and self._settings.service else None
        self.awaits_service = self._answered is not None
        self.awaits_person = self._settings.manual
        self.restart_clock()

    def restart_clock(self) -> None:
        self._since = 0.0
        self._divergence = _Divergence()

    def step(self, scope: Scope, now: float) -> bool:
        """Apply the reset once, and say whether it is done. The scope's time starts with it."""
        meaning, elapsed = self._meaning, scope[TIME]
        if self.awaits_person or self.awaits_service:
            # A person's hands may be on the robot.
            self._gate.stop()
            self._since = elapsed
            self.awaits_service = self._answered is not None and not self._answered()
            if self.awaits_service and elapsed > self._settings.timeout:
                raise Fault(f"the reset service {self._settings.service} did not answer")
            return False
        if meaning.reset_command:
            target = [value_of(formula, scope) for formula in meaning.reset_command]
            if self._divergence.grows(self._gate.demand(target), elapsed):
                raise Fault("the reset diverges; check the signs in reset.command")
            self._gate.push(target, now)
        else:
            self._gate.stop()
        settled = meaning.reset_until is None or holds(meaning.reset_until, scope)
        if settled and elapsed - self._since >= self._settings.wait:
            return True
        if elapsed - self._since > self._settings.timeout + self._settings.wait:
            raise Fault(
                f"the reset timed out: reset.until was not met in {self._settings.timeout:g} s"
            )
        return False


class _Divergence:
    """A reset diverges when it asks for more than the limit, and more again, window on window."""

    _WINDOW = 0.75  # s
    _GROWTH = 1.15

    def __init__(self) -> None:
        self._window_end = self._WINDOW
        self._total = self._count = 0.0
        self._means = (math.inf, math.inf)

    def grows(self, demand: float, elapsed: float) -> bool:
        self._total += demand
        self._count += 1
        if elapsed < self._window_end:
            return False
        first, second, third = *self._means, self._total / self._count
        self._means = (second, third)
        self._window_end = elapsed + self._WINDOW
        self._total = self._count = 0.0
        return second > max(1.0, self._GROWTH * first) and third > self._GROWTH * second
