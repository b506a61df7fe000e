"""What the bridge does by formula, not by learner: braking and resetting."""

import math
from collections.abc import Callable

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.formula import TIME, Scope
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning, holds, value_of

# Starts the reset service, and returns a function that says whether it has answered.
ResetService = Callable[[], Callable[[], bool]]


class Braking:
    """The guard's formula, for as long as it is seen to slow the robot.

    A reversed motor or a frozen encoder would otherwise turn a brake into full power.
    """

    # Seconds at the limit that it may spend with no fall in what it asks for. A swinging load
    # can hide the fall for a moment, so the guard, which has nobody to hand over to, gets longer.
    _FAULT_PATIENCE = 0.12
    _GUARD_PATIENCE = 0.3
    _FALL = 0.97

    def __init__(
        self, meaning: Meaning, gate: Gate, after_fault: bool = False, proven: bool = False
    ) -> None:
        """A brake is `proven` if it has worked, and nothing has gone wrong since."""
        self._meaning = meaning
        self._gate = gate
        self._until = (meaning.guard_still if after_fault else None) or meaning.guard_until
        self._patience = (
            self._FAULT_PATIENCE if after_fault and not proven else self._GUARD_PATIENCE
        )
        self._peak = self._effort = 0.0
        self._stepped = math.inf

    def step(self, scope: Scope, now: float) -> bool:
        """Apply the formula once, and say whether the braking is done."""
        target = [value_of(formula, scope) for formula in self._meaning.guard_command]
        demand = self._gate.demand(target)
        if demand < self._FALL * self._peak:
            self._peak, self._effort = demand, 0.0
        self._peak = max(self._peak, demand)
        if not self._gate.positions:
            self._effort += min(demand, 1.0) * max(now - self._stepped, 0.0)
        self._stepped = now
        if self._effort > self._patience:
            raise Fault(
                "braking does not slow the robot; check guard.command and the sensors", False
            )
        self._gate.push(target, now, urgent=True)
        return holds(self._until, scope) if self._until else not holds(self._meaning.guard, scope)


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
            self._gate.stop()
            self._since = elapsed
            self.awaits_service = self._answered is not None and not self._answered()
            if self.awaits_service and elapsed > self._settings.timeout:
                raise Fault(f"the reset service {self._settings.service} did not answer")
            return False
        if meaning.reset_command:
            target = [value_of(formula, scope) for formula in meaning.reset_command]
            if self._divergence.grows(self._gate.demand(target), elapsed):
                raise Fault("the reset diverges; check the signs in reset.command", may_brake=False)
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
