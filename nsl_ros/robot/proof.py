"""Proof, at low power, that the file's braking formulas oppose the motion that a push causes."""

import itertools
import math
from collections.abc import Iterator

from nsl_ros.robot.fault import Implausible
from nsl_ros.robot.formula import Formula, Scope
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.nudges import Nudges, Script
from nsl_ros.robot.response import MOTOR_OFF, named, witnesses
from nsl_ros.task import Array

# The next is tried only if the last moved nothing clearly.
_POWERS = (0.15, 0.3, 0.45, 0.8)
# In response times: the longest push, and for a rig that coasts, the most at full power. That one
# bounds how far it goes if its sensors are dead.
_LONGEST_PUSH, _MOST_IMPULSE = 0.7, 0.17


class Proof:
    """A guard's formula is proven, or where there is none, that of a joint's reset."""

    def __init__(self, hardware: Hardware) -> None:
        self.nudges = Nudges(hardware)
        self._hardware = hardware
        self._formulas = [self._feedback(index) for index in range(len(hardware.gate.limits))]
        self.doubt()

    @property
    def is_needed(self) -> bool:
        return any(self._formulas)

    def doubt(self) -> None:
        """The robot may have lost its power, or been rewired."""
        self.holds = self._has_held = not self.is_needed

    def run(self, most_power: float = 1.0, every_formula: bool = False) -> Script[None]:
        """Raises `Implausible` if a formula would add to the motion."""
        self.holds = False
        for index, formulas in enumerate(self._formulas):
            if formulas:
                tried = formulas if every_formula else formulas[:1]
                yield from self._prove(index, tried, _POWERS[1] if self._has_held else most_power)
        self.holds = self._has_held = True

    def _feedback(self, index: int) -> list[Formula]:
        meaning, kind = self._hardware.meaning, self._hardware.settings.command.kind
        # A position formula follows the pose, and a base's reset steers. Neither has to oppose.
        candidates = meaning.guard_command[index : index + 1] * (kind != "position")
        candidates += meaning.reset_command[index : index + 1] * (kind in ("effort", "velocity"))
        return list(filter(meaning.signals_behind, candidates))

    def _prove(self, index: int, formulas: list[Formula], most_power: float) -> Script[None]:
        hardware, first = self._hardware, formulas[0]
        signals, action = hardware.signals, hardware.meaning.task.action_names[index]
        # Only a force that brakes the wrong way runs away, so only that must have a verdict.
        coasts = hardware.settings.command.kind == "effort" and first.setting == "guard.command"
        watched = [signals.by_name[name] for name in hardware.meaning.signals_behind(first)]
        # It is the part that answers to a speed that takes energy out, or puts it in.
        watched = [signal for signal in watched if signal.is_speed] or watched
        columns = [signals.all.index(signal) for signal in watched]
        for power, push in self._pushes(index, most_power):
            length = min(_LONGEST_PUSH, _MOST_IMPULSE / power if coasts else math.inf)
            seconds = length * hardware.settings.response_time
            changes, ranges = yield from self.nudges.nudge(index, push, seconds)
            if changes[columns].any():
                break
        else:
            movers = witnesses(hardware.meaning, signals, index)
            moved = not movers or any(
                ranges[signals.all.index(s)] > s.track.grain.noise for s in movers
            )
            if self._has_held or (moved and not coasts):
                return
            more = "--power" if most_power < _POWERS[-1] else "safety.response_time"
            raise Implausible(
                f"{named(watched)}: no response; nothing moved clearly at {power:.0%} of "
                f"{action}, so {first.setting} is not proven",
                remedy=f"{MOTOR_OFF}, that the driver is not frozen, and that the robot is at "
                f"rest; for a stiff or slow robot, raise {more}",
            )
        for formula in formulas:
            if push * self._reaction(formula, changes) > 0:
                raise Implausible(
                    f"{named(watched)}: wrong sign; the response to {action} is reversed, so "
                    f"{formula.setting} would add to the motion",
                    remedy="reverse the motor, the sensor or the formula",
                )

    def _pushes(self, index: int, most_power: float) -> Iterator[tuple[float, float]]:
        """Yield each power and its push. They alternate, since one way may be blocked."""
        low, high = self._hardware.settings.limits[index]
        safe = self._hardware.gate.safe[index]
        reach = min(high - safe, safe - low)
        sides = (reach, -reach) if reach else (high + low - 2 * safe,)
        powers = sorted({min(power, most_power) for power in _POWERS})
        for power, side in zip(powers, itertools.cycle(sides)):
            yield power, power * side

    def _reaction(self, formula: Formula, changes: Array) -> float:
        """Return how the formula answers this motion, enlarged until it leaves any dead zone."""
        hardware = self._hardware

        def value(scale: float) -> float:
            scope: Scope = {}
            raw = (*(hardware.signals.latest + scale * changes).tolist(), *hardware.drawn)
            hardware.meaning.fill(scope, raw, hardware.gate.safe, 0.0)
            return formula.evaluate(scope)

        reactions = (value(2.0**power) - value(-(2.0**power)) for power in range(12))
        return next((x for x in reactions if x and not math.isnan(x)), 0.0)
