"""Proof, at low power, that what steers by the readings steers the right way.

That is the guard's formula, or where there is none, that of a joint's reset. Under position
commands it is the stop itself, which holds the pose that it reads.
"""

import itertools
import math
from collections.abc import Iterator

from nsl_ros.formula import Formula, Scope
from nsl_ros.robot.drive import MOTOR_OFF
from nsl_ros.robot.fault import Implausible
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.nudges import Nudges, Script
from nsl_ros.robot.plausibility.track import PLAY
from nsl_ros.robot.signals import Signal, named
from nsl_ros.task import Array

# The next is tried only if the last moved nothing clearly.
_POWERS = (0.15, 0.3, 0.45, 0.8)
_POSITION_REACH = 0.1  # of its range, at full power
# In response times: the longest push, and for a rig that coasts, the most at full power. That one
# bounds how far it goes if its sensors are dead.
_LONGEST_PUSH, _MOST_IMPULSE = 0.7, 0.17


class Proof:
    def __init__(self, hardware: Hardware) -> None:
        self.nudges = Nudges(hardware)
        self._hardware = hardware
        self._kind = hardware.settings.command.interface
        self._formulas = [self._feedback(index) for index in range(len(hardware.gate.limits))]
        self.doubt()

    @property
    def is_needed(self) -> bool:
        if self._hardware.settings.safety.proof is False:
            return False
        return any(self._formulas) or (self._kind == "position" and not self._has_held)

    def doubt(self) -> None:
        """The robot may have lost its power, or been rewired."""
        self._has_held = False
        self.holds = not self.is_needed

    def run(self, jog_power: float | None = None) -> Script[None]:
        """Raises `Implausible` if the robot answers the wrong way, or not at all.

        A jog keeps to its power, and is about to try every formula.
        """
        self.holds = False
        for index, formulas in enumerate(self._formulas):
            if formulas or self._kind == "position":
                yield from self._prove(index, formulas if jog_power else formulas[:1], jog_power)
        self.holds = self._has_held = True

    def _feedback(self, index: int) -> list[Formula]:
        meaning, kind = self._hardware.meaning, self._kind
        # A position formula follows the pose, and a base's reset steers. Neither has to oppose.
        candidates = meaning.guard_command[index : index + 1] * (kind != "position")
        candidates += meaning.reset_command[index : index + 1] * (kind in ("effort", "velocity"))
        return list(filter(self._decisive, candidates))

    def _decisive(self, formula: Formula) -> list[Signal]:
        """Return the signals whose sign decides whether a formula runs away.

        A force does if it goes with the speed. A speed does if it goes with the position.
        """
        hardware = self._hardware
        signals = [hardware.signals.by_name[x] for x in hardware.meaning.signals_behind(formula)]
        if self._kind == "effort":
            return [signal for signal in signals if signal.is_speed] or signals
        return [signal for signal in signals if not signal.is_speed]

    def _prove(self, index: int, formulas: list[Formula], jog_power: float | None) -> Script[None]:
        hardware, signals = self._hardware, self._hardware.signals.all
        drive = hardware.response.drives[index]
        coasts = self._kind == "effort" and formulas[0].setting == "guard.command"
        watched = self._decisive(formulas[0]) if formulas else [hardware.gate.positions[index]]
        most_power = _POWERS[1] if self._has_held else jog_power or 1.0
        moved, earlier = not drive.witnesses, None
        for power, push in self._pushes(index, most_power):
            length = min(_LONGEST_PUSH, _MOST_IMPULSE / power if coasts else math.inf)
            seconds = length * hardware.settings.response_time
            start = hardware.now
            changes, was_calm = yield from self.nudges.nudge(index, push, seconds)
            for signal in drive.witnesses:
                # One tick of a coarse encoder is too little for a direction, but it is motion.
                track = signal.track
                ticked = (
                    track.continuous and track.grain.resolution > PLAY and track.changed > start
                )
                moved |= bool(changes[signals.index(signal)]) or ticked
            if not any(changes[signals.index(signal)] for signal in watched):
                continue
            culprit = self._culprit(formulas, watched, changes * math.copysign(1, push))
            # On a robot that sways, gravity can pass for a response once, but not both ways.
            if was_calm or culprit == earlier:
                self._conclude(index, watched, culprit)
                drive.note_breakaway(power if was_calm and formulas else 1.0)
                return
            earlier = culprit
        # A simulator may be in any state until its first reset, and a jog sees motion for itself.
        may_go_on = (
            formulas and not coasts and (moved or hardware.settings.reset.service or jog_power)
        )
        if earlier or not (self._has_held or may_go_on):
            action = hardware.meaning.task.action_names[index]
            order = "the order of command.joints, " * (len(self._formulas) > 1)
            more = "--power" if jog_power else "safety.response_time"
            raise Implausible(
                f"{named(watched)}: no response is clear; nothing moved for certain at "
                f"{power:.0%} of {action}",
                remedy=f"{MOTOR_OFF}, {order}that the driver is not frozen, and that the robot "
                f"is at rest; for a stiff or slow robot, raise {more}",
            )

    def _culprit(self, formulas: list[Formula], watched: list[Signal], changes: Array) -> str:
        """Say what would go wrong, given what an upward push does to the signals; or return ""."""
        signals = self._hardware.signals.all
        if not formulas:
            is_reversed = changes[signals.index(watched[0])] < 0
            return "a stop would send the servo to a false pose" * bool(is_reversed)
        if self._kind != "effort":
            changes = changes * [not signal.is_speed for signal in signals]
        wrong = (formula for formula in formulas if self._reaction(formula, changes) > 0)
        return next((f"{formula.setting} would add to the motion" for formula in wrong), "")

    def _conclude(self, index: int, watched: list[Signal], culprit: str) -> None:
        if culprit:
            action = self._hardware.meaning.task.action_names[index]
            raise Implausible(
                f"{named(watched)}: wrong sign; the response to {action} is reversed, so {culprit}",
                remedy="reverse the motor, the sensor or the formula",
            )

    def _pushes(self, index: int, most_power: float) -> Iterator[tuple[float, float]]:
        """Yield each power and its push. They alternate, since one way may be blocked."""
        gate = self._hardware.gate
        (low, high), home = self._hardware.settings.limits[index], gate.in_force[index]
        reach = min(high - home, home - low)
        sides: tuple[float, ...] = (reach, -reach) if reach else (high + low - 2 * home,)
        if gate.positions:
            inward = math.copysign(_POSITION_REACH * (high - low), high + low - 2 * home)
            sides = (inward, -inward) if reach > abs(inward) else (inward,)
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
