"""What happens between two episodes."""

import math
from collections.abc import Callable

from nsl_ros.robot.fault import Fault
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.meaning import holds, value_of

# Starts the reset service, and returns a function that says whether it has answered.
ResetService = Callable[[], Callable[[], bool]]
_POSE_SECONDS = 0.05


class ResetTimeout(Fault):
    """The reset's condition was not met in time."""


class Reset:
    """One reset: the service if any, then the formula, until the condition holds."""

    def __init__(self, hardware: Hardware, service: ResetService | None, by_hand: bool) -> None:
        self._hardware = hardware
        self._settings = hardware.settings.reset
        self._answered = None
        if service and self._settings.service:
            hardware.excuse()
            self._answered = service()
        self.awaits_service = self._answered is not None
        self.awaits_person = self._settings.manual and by_hand
        self._was_moved = self.awaits_service or self.awaits_person
        self.restart_clock()

    def restart_clock(self) -> None:
        self._hardware.restart_time()
        self._since = 0.0
        self._divergence = _Divergence()

    @property
    def target(self) -> list[float]:
        """What its formulas ask for, as of the hardware's last look."""
        hardware = self._hardware
        return [value_of(formula, hardware.scope) for formula in hardware.meaning.reset_command]

    def step(self) -> bool:
        """Apply the reset once, and say whether it is done. Look first, unless a service is due."""
        hardware, settings, elapsed = self._hardware, self._settings, self._hardware.elapsed
        if self.awaits_person or self.awaits_service:
            self._wait()
            return False
        if self._was_moved and hardware.gate.positions and not self._take_up_pose():
            return False
        if target := self.target:
            if self._divergence.grows(hardware.gate.demand(target), elapsed):
                raise Fault("the reset diverges", remedy="check the signs in reset.command")
            hardware.gate.push(target, hardware.now)
        else:
            hardware.gate.rest(hardware.now)
        until = hardware.meaning.reset_until
        if (not until or holds(until, hardware.scope)) and elapsed - self._since >= settings.wait:
            return True
        if elapsed - self._since > settings.timeout + settings.wait:
            raise ResetTimeout(
                f"the reset timed out: reset.until was not met in {settings.timeout:g} s"
            )
        return False

    def _take_up_pose(self) -> bool:
        """Start the targets afresh from the new pose, once there has been time to hear of it."""
        hardware = self._hardware
        heard = min(signal.time for signal in hardware.gate.positions)
        if hardware.elapsed - self._since - (hardware.now - heard) < _POSE_SECONDS:
            return False
        self._was_moved = False
        hardware.gate.check_pose()
        hardware.gate.open()
        hardware.response.restart(hardware.now, hardware.gate.in_force)
        return True

    def _wait(self) -> None:
        hardware = self._hardware
        self._since = hardware.elapsed
        if self.awaits_service and hardware.gate.positions:
            hardware.gate.let_go()
        else:
            hardware.gate.rest(hardware.now)
        if not (self._answered and self.awaits_service):
            hardware.allow_handling()
            return
        hardware.excuse()
        self.awaits_service = not self._answered()
        if self.awaits_service and hardware.elapsed > self._settings.timeout:
            raise Fault(f"the reset service {self._settings.service} did not answer")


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
