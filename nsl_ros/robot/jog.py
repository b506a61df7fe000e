"""The jog: low-power nudges that find a wrong sign before full power does."""

import math
import re
from collections.abc import Callable, Generator, Sequence

import numpy as np

from nsl_ros.robot import manoeuvres
from nsl_ros.robot.episodes import Episodes, Phase
from nsl_ros.robot.fault import Fault, Stop
from nsl_ros.robot.formula import Formula, Scope
from nsl_ros.robot.meaning import holds, value_of
from nsl_ros.robot.response import CLEAR, Response
from nsl_ros.robot.settings import SignalSettings
from nsl_ros.task import Array, wrap

_RAMP_SECONDS = 1.5
_NUDGE_SECONDS = 0.25
_REST_SECONDS = 0.6
_CALM_SECONDS = 4.0
_POSITION_REACH = 0.2  # a position is nudged by only this share of the jog's power

# Rows of the time and then each signal.
_Recording = Generator[None, None, Array]
_Script = Generator[None, None, None]


class Jog(Episodes):
    """Takes the place of the episodes, so that every safety rule holds while it runs."""

    say: Callable[[str], object] = print

    def start(self, now: float) -> None:
        self._open(now)
        self._home = self.gate.safe
        reach = self._settings.jog_power * (_POSITION_REACH if self.gate.positions else 1.0)
        self.gate.limits = [
            (home + reach * (low - home), home + reach * (high - home))
            for home, (low, high) in zip(self._home, self._settings.limits, strict=True)
        ]
        self._enter(Phase.RUNNING, now)
        self._now = now
        self._signs_checked = False
        self._script = self._run()

    def start_over(self, now: float) -> None:
        self._script = self._abandon()

    def tick(self, now: float) -> None:
        self._now = now
        if not self.awaits_service:
            self.look(now)
            self._check_limits(now)
        next(self._script)

    def _abandon(self) -> _Script:
        raise Fault("the clock jumped")
        yield

    def _run(self) -> _Script:
        self.gate.stop()
        rest = yield from self._record(_REST_SECONDS, lambda: self._home)
        self._noise = np.maximum(rest[:, 1:].std(axis=0), 1e-3)
        for index, name in enumerate(self._settings.actions):
            low, high = self.gate.limits[index]
            for limit in (high, low):
                if limit != self._home[index]:
                    yield from self._try_direction(index, name, limit - self._home[index])
        raise Stop("the jog is done")

    def _try_direction(self, index: int, name: str, reach: float) -> _Script:
        """First a ramp, which ends as soon as anything moves, and only then a step."""
        seconds = max(_NUDGE_SECONDS, 3 * self._period)
        ramp_seconds = max(_RAMP_SECONDS, 2 * seconds)
        ramp = yield from self._nudge(index, name, reach, ramp_seconds, ramped=True)
        step = yield from self._nudge(index, name, reach, seconds, ramped=False)
        self._signs_checked = True
        delay = step.delay([self._order(own) for own in self._settings.signals.values()])
        dead_band = abs(reach) * max(ramp.times[-1] - delay, 0.0) / ramp_seconds
        self.say(
            f"{name} {reach:+.3g}: {step.directions(list(self._settings.signals))}; "
            f"delay about {1e3 * delay:.0f} ms; dead band at most {dead_band:.2g}"
        )
        yield from self._try_guard()
        yield from self._try_reset()

    def _nudge(
        self, index: int, name: str, reach: float, seconds: float, ramped: bool
    ) -> Generator[None, None, Response]:
        before = yield from self._calm(_CALM_SECONDS if self._signs_checked else 0.0)
        at_rest, start, target = dict(self._scope), self._now, list(self._home)
        rows = np.empty((0, 1 + len(before)))
        while (elapsed := self._now - start) < seconds:
            target[index] = self._home[index] + reach * (elapsed / seconds if ramped else 1.0)
            rows = np.vstack([rows, (yield from self._push(target, start))])
            response = Response(rows[:, 0], rows[:, 1:] - before, self._noise)
            if ramped and response.moved:
                break
        self.gate.stop()
        if not response.moved:
            raise Fault(
                f"nothing moved at {name} {reach:+.3g}: is the robot's controller active? "
                "If the dead band is larger than this, raise --power"
            )
        if not ramped:
            self._check_speeds(response)
            self._check_signs(index, name, reach, at_rest)
        return response

    def _order(self, signal: SignalSettings) -> int:
        is_speed = signal.differentiate or re.search("velocity|twist", signal.field)
        return 2 if self._settings.command.kind == "effort" and not is_speed else 1

    def _push(self, target: Sequence[float], start: float) -> _Recording:
        """Command for one tick, and return the time and the signals after it."""
        if holds(self.meaning.guard, self._scope):
            raise Fault("the jog reached the guard; start further from it, or lower --power")
        self.gate.push(target, self._now)
        yield
        return np.array((self._now - start, *self.signals.latest))

    def _record(self, seconds: float, target: Callable[[], Sequence[float]]) -> _Recording:
        start, rows = self._now, []
        while self._now - start < seconds:
            rows.append((yield from self._push(target(), start)))
        return np.array(rows)

    def _calm(self, patience: float) -> _Recording:
        """Wait a while for the signals to settle, and return their level."""

        def hold() -> Sequence[float]:
            """Left alone, a cart would coast. The reset is trusted once its sign is checked."""
            formulas = self.meaning.reset_command if self._signs_checked else []
            return [value_of(formula, self._scope) for formula in formulas] or self._home

        start = self._now
        while True:
            rows = (yield from self._record(_REST_SECONDS / 2, hold))[:, 1:]
            still = np.all(np.ptp(rows, axis=0) < CLEAR * self._noise)
            if still or self._now - start > patience:
                level: Array = rows[-5:].mean(axis=0)
                return level

    def _check_speeds(self, response: Response) -> None:
        """A joint's position must move the way that its velocity says."""
        columns = {
            (own.joint, own.field): index
            for index, own in enumerate(self._settings.signals.values())
            if own.joint and not own.differentiate
        }
        for (joint, field), position in columns.items():
            speed = columns.get((joint, "velocity"))
            if field != "position" or speed is None or response.clarity[position] < CLEAR:
                continue
            speeds = response.changes[:, speed]
            clear = abs(speeds.mean()) > CLEAR * self._noise[speed] / math.sqrt(len(speeds))
            if clear and speeds.mean() * wrap(response.changes[-1, position]) < 0:
                raise Fault(
                    f"wrong sign: {joint}'s position and velocity disagree", may_brake=False
                )

    def _check_signs(self, index: int, name: str, reach: float, at_rest: Scope) -> None:
        """A reset or a brake must push against the motion that the nudge has caused."""
        formulas: list[Formula] = [
            each[index] for each in (self.meaning.reset_command, self.meaning.guard_command) if each
        ]
        for formula in formulas if not self.gate.positions else ():
            moved = {
                **self._scope,
                **{action: at_rest[action] for action in self._settings.actions},
            }
            change = value_of(formula, moved) - value_of(formula, at_rest)
            if change / reach > 0.05:
                raise Fault(
                    f"wrong sign: after {name} {reach:+.3g}, {formula.setting} pushes the same "
                    "way; reverse the motor or the formula",
                    may_brake=False,
                )

    def _try_guard(self) -> _Script:
        if not self.meaning.guard_command:
            return

        def demand() -> float:
            return max(
                abs(value_of(formula, self._scope)) for formula in self.meaning.guard_command
            )

        before, start = demand(), self._now
        braking = manoeuvres.Braking(self.meaning, self.gate)
        while demand() > before / 4:
            if self._now - start > 2 * self._settings.guard.timeout or demand() > 2 * before:
                raise Fault("guard.command does not stop the motion of a nudge", may_brake=False)
            braking.step(self._scope, self._now)
            yield
        self.say(f"  the guard brakes it in {self._now - start:.2f} s")

    def _try_reset(self) -> _Script:
        self._begin_reset(start := self._now)
        if self.reset:
            self.reset.awaits_person = False
        yield
        while self.reset and not self._step_reset(self.reset, self._now):
            if not self.reset.awaits_service and holds(self.meaning.guard, self.look(self._now)):
                raise Fault(
                    "the reset drove the robot to the guard; check the signs in reset.command"
                )
            yield
        self._enter(Phase.RUNNING, self._now)
        self.gate.stop()
        self.say(f"  the reset takes {self._now - start:.1f} s")
        yield
