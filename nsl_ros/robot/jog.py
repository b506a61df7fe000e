"""The jog: low-power nudges that find a wrong sign before full power does."""

import dataclasses
from collections.abc import Callable, Generator, Sequence

import numpy as np

from nsl_ros.robot import manoeuvres
from nsl_ros.robot.episodes import Episodes, Phase
from nsl_ros.robot.fault import Fault, Stop
from nsl_ros.robot.formula import Formula, Scope
from nsl_ros.robot.meaning import holds, value_of
from nsl_ros.task import Array

_LEVELS = (0.5, 0.75, 1.0)  # of the jog's power
_NUDGE_SECONDS = 0.25
_REST_SECONDS = 0.6
_CALM_SECONDS = 4.0
_CLEAR = 6.0  # standard deviations of noise, beyond which a signal has moved
_POSITION_REACH = 0.2  # a position is nudged by only this share of the jog's power

# Rows of the time and then each signal.
_Recording = Generator[None, None, Array]
_Script = Generator[None, None, None]


@dataclasses.dataclass(frozen=True)
class _Nudge:
    command: float
    times: Array
    changes: Array  # of each signal, since just before the nudge

    @property
    def response(self) -> Array:
        late: Array = self.changes[-max(len(self.changes) // 4, 1) :].mean(axis=0)
        return late


class Jog(Episodes):
    """Takes the place of the episodes, so that every safety rule holds while it runs."""

    say: Callable[[str], object] = print

    def start(self, now: float) -> None:
        self.gate.open()
        self._home = self.gate.safe
        reach = self._settings.jog_power * (_POSITION_REACH if self.gate.positions else 1.0)
        self.gate.limits = [
            (home + reach * (low - home), home + reach * (high - home))
            for home, (low, high) in zip(self._home, self._settings.limits, strict=True)
        ]
        self._enter(Phase.RUNNING, now)
        self._now = now
        self._script = self._run()

    def start_over(self, now: float) -> None:
        self._script = self._abandon()

    def tick(self, now: float) -> None:
        self._now = now
        if not (self.reset and self.reset.awaits_service):
            self._check_limits(self.look(now), now)
        next(self._script)

    def _abandon(self) -> _Script:
        raise Fault("the clock jumped")
        yield

    def _run(self) -> _Script:
        self.gate.stop()
        rest = yield from self._record(_REST_SECONDS)
        self._noise = np.maximum(rest[:, 1:].std(axis=0), 1e-3)
        for index, name in enumerate(self._settings.actions):
            low, high = self.gate.limits[index]
            for limit in (high, low):
                if limit != self._home[index]:
                    yield from self._try_direction(index, name, limit - self._home[index])
        raise Stop("the jog is done")

    def _try_direction(self, index: int, name: str, reach: float) -> _Script:
        moving: list[_Nudge] = []
        for level in _LEVELS:
            before = yield from self._calm()
            at_rest = dict(self._scope)
            target = list(self._home)
            target[index] += level * reach
            rows = yield from self._record(max(_NUDGE_SECONDS, 3 * self._period), target)
            self.gate.stop()
            nudge = _Nudge(level * reach, rows[:, 0], rows[:, 1:] - before)
            if np.any(np.abs(nudge.response) > _CLEAR * self._noise):
                moving.append(nudge)
                self._check_signs(index, name, reach, at_rest)
                if level == _LEVELS[-1]:
                    self.say(self._describe(name, moving))
                    yield from self._try_guard()
                yield from self._try_reset(tell=level == _LEVELS[-1])
        if not moving:
            raise Fault(
                f"nothing moved at {name} {reach:+.3g}: is the robot's controller active? "
                "If the dead band is larger than this, raise --power"
            )

    def _record(self, seconds: float, target: Sequence[float] | None = None) -> _Recording:
        start, rows = self._now, []
        while self._now - start < seconds:
            if target:
                if holds(self.meaning.guard, self._scope):
                    raise Fault(
                        "a nudge reached the guard; start further from it, or lower --power"
                    )
                self.gate.push(target, self._now)
            yield
            rows.append((self._now - start, *self.signals.latest))
        return np.array(rows)

    def _calm(self) -> _Recording:
        """Wait a while for the signals to settle, and return their level."""
        start = self._now
        while True:
            rows = (yield from self._record(_REST_SECONDS / 2))[:, 1:]
            still = np.all(np.ptp(rows, axis=0) < _CLEAR * self._noise)
            if still or self._now - start > _CALM_SECONDS:
                level: Array = rows[-5:].mean(axis=0)
                return level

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

    def _describe(self, name: str, moving: Sequence[_Nudge]) -> str:
        strongest = moving[-1]
        clarity = np.abs(strongest.response) / self._noise
        changes = ", ".join(
            f"{signal} {'rises' if change > 0 else 'falls'} by {abs(change):.2g}"
            for signal, change, clear in zip(
                self._settings.signals, strongest.response, clarity, strict=True
            )
            if clear > _CLEAR
        )
        # The signal that leaves its noise first is the nearest to the motor.
        first = np.argmax(np.abs(strongest.changes) > _CLEAR * self._noise, axis=0)
        lead = min(np.flatnonzero(clarity > _CLEAR), key=lambda i: (first[i], -clarity[i]))
        delay = _onset(strongest.times, strongest.changes[:, lead])
        return (
            f"{name} {strongest.command:+.3g}: {changes}; delay about {1e3 * delay:.0f} ms; "
            f"dead band {_dead_band(moving, int(lead))}"
        )

    def _try_guard(self) -> _Script:
        if not self.meaning.guard_command:
            return

        def demand() -> float:
            return max(
                abs(value_of(formula, self._scope)) for formula in self.meaning.guard_command
            )

        before, start = demand(), self._now
        while demand() > before / 4:
            if self._now - start > 2 * self._settings.guard.timeout or demand() > 2 * before:
                raise Fault("guard.command does not stop the motion of a nudge", may_brake=False)
            manoeuvres.brake(self.meaning, self.gate, self._scope, self._now)
            yield
        self.say(f"  the guard brakes it in {self._now - start:.2f} s")

    def _try_reset(self, tell: bool) -> _Script:
        self._begin_reset(start := self._now)
        if self.reset:
            self.reset.awaits_person = False
        yield
        while self.reset and not self._step_reset(self.reset, self._now):
            yield
        self._enter(Phase.RUNNING, self._now)
        self.gate.stop()
        if tell:
            self.say(f"  the reset takes {self._now - start:.1f} s")


def _onset(times: Array, changes: Array) -> float:
    """Return when a response began, by fitting a flat line and then a parabola from that time."""

    def misfit(onset: float) -> float:
        since = np.maximum(times - onset, 0.0)
        terms = np.column_stack([since, since**2])
        return float(
            np.sum((terms @ np.linalg.lstsq(terms, changes, rcond=None)[0] - changes) ** 2)
        )

    return float(min(np.arange(0.0, 0.7 * times[-1], 0.002), key=misfit))


def _dead_band(moving: Sequence[_Nudge], signal: int) -> str:
    """Extend the line from command to response down to no response."""
    commands = [abs(nudge.command) for nudge in moving]
    if len(moving) > 1:
        slope, offset = np.polyfit(commands, [abs(nudge.response[signal]) for nudge in moving], 1)
        if slope > 0:
            return f"about {min(max(-offset / slope, 0.0), commands[0]):.2g}"
    return f"under {commands[0]:.2g}"
