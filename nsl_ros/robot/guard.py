"""The guard: braking by formula, near a limit and at a stop."""

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.meaning import holds, value_of


class Guard:
    """Its methods read the hardware's scope, so look first. Use only a brake that is proven."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._meaning = hardware.meaning
        self._is_set = False
        self._strikes = 0

    def release(self) -> None:
        """Braking may have ended beyond the guard's line, so wait until the robot is back."""
        self._is_set = False

    def set(self) -> None:
        self._is_set = True

    def trips(self) -> bool:
        if holds(self._meaning.guard, self._hardware.scope):
            return self._is_set
        self._is_set = True
        return False

    def brake(self, until_still: bool = False) -> bool:
        """Apply the formula once, and say whether the braking is done."""
        hardware, meaning = self._hardware, self._meaning
        target = [value_of(formula, hardware.scope) for formula in meaning.guard_command]
        hardware.gate.push(target, hardware.now, urgent=True)
        until = (meaning.guard_still if until_still else None) or meaning.guard_until
        return holds(until, hardware.scope) if until else not holds(meaning.guard, hardware.scope)

    def strike(self) -> None:
        """Count a trip, or braking that took too long."""
        self._strikes += 1
        if self._strikes > self._meaning.settings.guard.strikes:
            raise Fault(f"the guard failed to hold {self._strikes - 1} times in a row", False)

    def clear_strikes(self) -> None:
        self._strikes = 0
