"""The jog: low-power pushes that find a wrong sign before full power does."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from nsl_ros.robot.activity import Activity, Phase
from nsl_ros.robot.drive import MOTOR_OFF
from nsl_ros.robot.fault import Fault, Implausible, Stop
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.meaning import holds, value_of
from nsl_ros.robot.nudges import Script
from nsl_ros.robot.reset import Reset, ResetService, ResetTimeout
from nsl_ros.robot.step_response import CLEAR, StepResponse
from nsl_ros.task import Array

_LONGEST_PUSH = 4.3  # response times
_FOLLOW_SECONDS = 0.15  # a step goes on this long after it shows, to measure its delay
_REST_SECONDS = 0.3
_CALM_SECONDS = 4.0
_POSITION_REACH = 0.2  # a position is moved by only this share of the jog's power


class Jog(Activity):
    """It ends with a `Stop` if all is well. `say` gets each finding."""

    def __init__(
        self, hardware: Hardware, say: Callable[[str], object], service: ResetService | None = None
    ) -> None:
        super().__init__(hardware, service)
        self._say = say
        self._settings = hardware.settings
        self._power = hardware.settings.jog_power

    def start(self) -> None:
        self.hardware.open()
        self.enter(Phase.RUNNING)
        gate = self.hardware.gate
        self._home = gate.safe
        reach = self._power * (_POSITION_REACH if gate.positions else 1.0)
        gate.limits = [
            (home + reach * (low - home), home + reach * (high - home))
            for home, (low, high) in zip(self._home, self._settings.limits, strict=True)
        ]
        self._script = self._run()

    def start_over(self) -> None:
        if self.reset:
            self.reset.restart_clock()
        else:
            raise Fault("the clock jumped")

    def tick(self) -> None:
        if not self.awaits_service:
            self.hardware.watch()
        next(self._script)

    def _run(self) -> Script[None]:
        limits = list(zip(self._settings.actions, self.hardware.gate.limits, strict=True))
        caps = ", ".join(f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in limits)
        self._say(f"commands are capped by --power {self._power:g}: {caps}")
        rest = yield from self._record(2 * _REST_SECONDS, lambda: self._home)
        self._noise = np.maximum(rest[:, 1:].std(axis=0), 1e-3)
        # A rig that coasts needs its formulas after any push, and a servo its pose at any stop.
        if self._settings.guard.command or self.hardware.gate.positions:
            yield from self._prove()
        unmoved = []
        for index, (name, (low, high)) in enumerate(limits):
            reaches = (high - self._home[index], low - self._home[index])
            moved = False
            for reach in reaches:
                if abs(reach) < (high - low) / 10:
                    continue  # it is at that limit
                if (yield from self._try_direction(index, name, reach)):
                    moved = True
                else:
                    self._say(f"{name} {reach:+.3g}: nothing moved; is it against a stop?")
            unmoved += [name] * (not moved)
        if unmoved:
            raise Fault(
                f"no response: nothing moved either way for {', '.join(unmoved)}",
                remedy=f"{MOTOR_OFF}, and that the driver is not frozen; "
                "if the dead band is larger than this, raise --power",
            )
        yield from self._calm()
        raise Stop("the jog is done")

    def _prove(self) -> Script[None]:
        if not self.proof.holds:
            yield from self._calm()
            yield from self.proof.run(self._power)

    def _try_direction(self, index: int, name: str, reach: float) -> Script[bool]:
        """First a ramp, which ends as soon as anything moves, and only then a step."""
        seconds = _LONGEST_PUSH * self._settings.response_time
        ramp = yield from self._push(index, lambda time: reach * time / seconds, seconds, 0.0)
        step = yield from self._push(index, lambda _: reach, seconds, _FOLLOW_SECONDS)
        if not step.moved:
            return False
        self._check_servo(index, reach, step)
        is_force = self._settings.command.kind == "effort"
        delay = step.delay([1 + (is_force and not s.is_speed) for s in self.hardware.signals.all])
        dead_band = abs(reach) * max(ramp.times[-1] - delay, 0.0) / seconds
        self._say(
            f"{name} {reach:+.3g}: {step.directions(list(self._settings.signals))}; "
            f"delay about {1e3 * delay:.0f} ms; dead band at most {dead_band:.2g}"
        )
        yield from self._prove()
        yield from self._try_guard()
        yield from self._try_reset()
        return True

    def _push(
        self, index: int, offset: Callable[[float], float], seconds: float, follow: float
    ) -> Script[StepResponse]:
        """Push for `seconds`, or until `follow` seconds after something has moved."""
        yield from self._calm()
        # Whatever drift is left must not pass for a response.
        rest = yield from self._record(_REST_SECONDS, lambda: self._home)
        hardware, target, rows = self.hardware, list(self._home), rest.tolist()
        start, end = hardware.now, hardware.now + seconds
        slope, level = np.polyfit(rest[:, 0] - start, rest[:, 1:], 1)
        steps = [signal.track.grain.resolution / 2 for signal in hardware.signals.all]
        noise = np.max([self._noise, np.abs(slope) * _REST_SECONDS / CLEAR, steps], axis=0)
        while hardware.now < end:
            target[index] = self._home[index] + offset(hardware.now - start)
            self._command(target)
            yield
            rows.append(self.proof.nudges.row())
            table = np.array(rows)
            times = table[:, 0] - start
            response = StepResponse(times, table[:, 1:] - level - np.outer(times, slope), noise)
            if response.moved:
                end = min(end, max(hardware.now + follow, start + 2 * follow))
        hardware.gate.rest(hardware.now)
        return response

    def _command(self, target: Sequence[float]) -> None:
        hardware = self.hardware
        if holds(hardware.meaning.guard, hardware.scope):
            raise Fault(
                "the jog reached the guard",
                remedy="check the signs in reset.command, start further away, or lower --power",
            )
        hardware.gate.push(target, hardware.now)

    def _record(self, seconds: float, target: Callable[[], Sequence[float]]) -> Script[Array]:
        return (yield from self.proof.nudges.record(seconds, lambda: self._command(target())))

    def _calm(self) -> Script[None]:
        """Wait a while for the signals to settle."""
        hardware = self.hardware
        # Left alone, a cart would coast.
        may_damp = self.proof.holds and self._settings.command.kind == "effort"
        formulas = hardware.meaning.reset_command * may_damp
        start = hardware.now
        while True:
            rows = yield from self._record(
                _REST_SECONDS, lambda: [value_of(x, hardware.scope) for x in formulas] or self._home
            )
            still = np.all(np.ptp(rows[:, 1:], axis=0) < CLEAR * self._noise)
            on_its_way = hardware.gate.positions and hardware.gate.in_force != self._home
            if not on_its_way and (still or hardware.now - start > _CALM_SECONDS):
                return

    def _check_servo(self, index: int, reach: float, step: StepResponse) -> None:
        action = self.hardware.meaning.task.action[index]
        if not action.position:
            return
        column = list(self._settings.signals).index(action.position)
        if step.clarity[column] < CLEAR or step.changes[-1, column] * reach < 0:
            raise Implausible(
                f"{action.name} {reach:+.3g} should move {action.position} that way, but "
                f"{step.directions(list(self._settings.signals))}",
                remedy="check that signal's sign, and the order of command.joints",
            )

    def _try_guard(self) -> Script[None]:
        hardware, formulas = self.hardware, self.hardware.meaning.guard_command
        if not formulas or hardware.gate.positions:
            return

        def demand() -> float:
            return hardware.gate.demand([value_of(x, hardware.scope) for x in formulas])

        before, start = demand(), hardware.now
        while demand() > before / 4:
            if hardware.now - start > 2 * self._settings.guard.timeout:
                self._say(
                    f"  the guard brakes the right way, slowly: after {hardware.now - start:.1f} s "
                    f"within the cap it asks for {demand() / before:.0%} of what it did"
                )
                return
            self.guard.brake()
            yield
        self._say(f"  the guard brakes it in {hardware.now - start:.2f} s")

    def _try_reset(self) -> Script[None]:
        hardware = self.hardware
        self.enter(Phase.RESETTING)
        # A service could put a servo beyond the cap, from where its target would have to jump.
        service = None if hardware.gate.positions else self.service
        self.reset = reset = Reset(hardware, service, by_hand=False)
        start, capped = hardware.now, ""
        yield
        try:
            while not (hardware.gate.positions and self._capping(reset)):
                if not reset.awaits_service:
                    capped = capped or self._capping(reset)
                    if holds(hardware.meaning.guard, hardware.scope):
                        raise Fault(
                            "the reset drove the robot to the guard",
                            remedy="check the signs in reset.command",
                        )
                if reset.step():
                    note = f", though {capped}" if capped else ""
                    self._say(f"  the reset takes {abs(hardware.now - start):.1f} s{note}")
                    break
                yield
            else:
                self._say(f"  the reset was not tried, since {self._capping(reset)}")
        except ResetTimeout:
            if not capped:
                raise
            self._say(f"  the reset did not finish, perhaps because {capped}")
        self.enter(Phase.RUNNING)
        hardware.gate.rest(hardware.now)
        yield

    def _capping(self, reset: Reset) -> str:
        """Say so if the jog's cap, and not the file's own limit, holds the reset back."""
        if not (asked := reset.target):
            return ""
        allowed = self.hardware.gate.within_limits(asked)
        for name, x, y, (low, high) in zip(
            self._settings.actions, asked, allowed, self._settings.limits, strict=True
        ):
            if not math.isclose(min(max(x, low), high), y):
                return f"it asks for {name} {x:.3g}, which the jog capped at {y:.3g}"
        return ""
