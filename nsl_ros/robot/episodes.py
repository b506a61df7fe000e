"""An armed robot's side of the protocol: steps that never wait, the guard, and resets."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.loop.plant_side import LAST_PAIR_COPIES, read_answer
from nsl_ros.robot import manoeuvres
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.formula import TIME, Scope
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning, holds
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Outcome, Vector

# Limits, guard and reset are looked at this often, or once a period if that is shorter.
TICK_SECONDS = 0.01
_EARLY = 1e-6  # s; rounding must not cost a step a whole tick


class Report(NamedTuple):
    """One step's messages. Step 0 has no reward."""

    signals: Vector
    reward: Vector | None
    state: Vector


class Phase(enum.Enum):
    IDLE = "idle"
    RESETTING = "resetting"
    RUNNING = "running"
    GUARDING = "guarding"


class Episodes:
    """Call `tick` often. It raises a `Fault` when the robot must stop; then call `halt`."""

    def __init__(
        self,
        meaning: Meaning,
        signals: Signals,
        gate: Gate,
        report: Callable[[Report], object],
        random: Callable[[int], np.random.Generator],
        service: manoeuvres.ResetService | None = None,
    ) -> None:
        self.meaning = meaning
        self.signals = signals
        self.gate = gate
        self.phase = Phase.IDLE
        self.episode = self.step = 0
        self.due = math.inf  # when the open episode's next step is
        self.reset: manoeuvres.Reset | None = None
        self.answered = False
        self._report = report
        self._random = random
        self._service = service
        self._settings = meaning.settings
        self._period = meaning.task.period
        self._drawn: Vector = ()
        self._latest = Report((), None, ())
        self._copies_left = 0
        self._next_copy = -math.inf
        # The steps have a scope of their own, so that recorded signals give the same rewards again.
        self._step_scope: Scope = {}
        self._scope: Scope = {}
        self._since = 0.0
        self._guarded: Vector | None = None
        self._braking = manoeuvres.Braking(meaning, gate)
        # Hard limits keep their memory and their time for as long as the robot is armed.
        self._limit_scope: Scope = {}
        self._armed_at = 0.0
        self._guard_is_set = False
        self.guard_has_held = False  # since arming
        self._strikes = self._missed = 0

    @property
    def is_open(self) -> bool:
        return self.due < math.inf

    @property
    def awaits_person(self) -> bool:
        """A person's hands may be on the robot."""
        return self.reset is not None and self.reset.awaits_person

    @property
    def awaits_service(self) -> bool:
        """A simulator may be silent, and its clock may stand."""
        return self.reset is not None and self.reset.awaits_service

    def look(self, now: float) -> Scope:
        """Return the present values of all names, for a formula that is not part of a step."""
        signals = self.signals.read(now)
        if len(self._drawn) != len(self._settings.draw):
            self._drawn = self.meaning.draw(signals, self._random(0))
        self.meaning.fill(self._scope, signals + self._drawn, self.gate.in_force, now - self._since)
        return self._scope

    def start(self, now: float) -> None:
        self._open(now)
        self._begin_reset(now)
        if self.reset:
            self.reset.awaits_person = False  # whoever armed it is that person

    def halt(self, now: float, failed: bool = False) -> None:
        """End the open episode, as a failure or else as aborted."""
        self._enter(Phase.IDLE, now)
        if not self.is_open:
            return
        if failed or self._guarded is not None:
            try:
                self._take_step(now, failed=True)
                return
            except Fault:
                pass
        self.step += 1
        key = (self.episode, self.step)
        reward = (*key, 0.0, Outcome.ABORTED, *self.gate.in_force)
        self._publish(Report(key + self._latest.signals[2:], reward, key + self._latest.state[2:]))
        self._close(now)

    def start_over(self, now: float) -> None:
        """Time has jumped, so the open episode means nothing."""
        if self.reset:  # its own service may have made the jump, so it is not called again
            self._enter(Phase.RESETTING, now)
            self.reset.restart_clock()
        else:
            self.halt(now)
            self._begin_reset(now)

    def hear_action(self, message: Vector, now: float) -> bool:
        """Apply the first sound answer to the current step, if its period is not over."""
        if self.phase is not Phase.RUNNING or self.answered or now >= self.due:
            return False
        action = read_answer(message, self.episode, self.step, self.meaning.task)
        if action is None:
            return False
        self.answered = True
        self.gate.push(action, now)
        return True

    def repeat_last_pair(self, now: float) -> None:
        if self._copies_left and not now < self._next_copy <= now + self._period:
            self._copies_left -= 1
            self._next_copy = now + self._period
            self._report(self._latest)

    def tick(self, now: float) -> None:
        self.repeat_last_pair(now)
        if self.reset and self.reset.awaits_service:
            self._step_reset(self.reset, now)
            for signal in self.signals.all:  # a simulator may be silent while it resets
                signal.excuse(now)
            return
        scope = self.look(now)
        self._check_limits(now)
        self._watch_guard(scope, now)
        if self.phase is Phase.GUARDING:
            self._guard(now)
        elif self.phase is Phase.RESETTING:
            if (not self.reset or self._step_reset(self.reset, now)) and not self._copies_left:
                self._begin_episode(now)
        elif now >= self.due + self._period:
            self.start_over(now)
        elif now >= self.due - _EARLY:
            self._strikes = 0
            self._count_miss()
            self._take_step(now, failed=False)
            if not self.is_open:
                self._after_episode(now)

    def _open(self, now: float) -> None:
        self._strikes, self._limit_scope, self._armed_at = 0, {}, now
        self.guard_has_held = False
        self.gate.open()

    def _enter(self, phase: Phase, now: float) -> None:
        self.phase = phase
        self._scope = {}
        self._since = now
        if phase is not Phase.RESETTING:
            self.reset = None

    def _begin_reset(self, now: float) -> None:
        self._enter(Phase.RESETTING, now)
        self._guard_is_set = False  # braking may have ended beyond the guard's line
        self.gate.stop()
        if self._settings.episodic:
            self.reset = manoeuvres.Reset(self.meaning, self.gate, self._service)

    def _step_reset(self, reset: manoeuvres.Reset, now: float) -> bool:
        self._scope[TIME] = now - self._since
        return reset.step(self._scope, now)

    def _after_episode(self, now: float) -> None:
        if not self._settings.episodic:
            raise Fault("the policy failed, and without episodes there is no reset")
        self._begin_reset(now)

    def _begin_episode(self, now: float) -> None:
        signals = self.signals.read(now)
        self.episode += 1
        self._drawn = self.meaning.draw(signals, self._random(self.episode))
        self.gate.stop()
        self._step_scope = {}
        state = self.meaning.fill(self._step_scope, signals + self._drawn, self.gate.in_force, 0.0)
        self._enter(Phase.RUNNING, now)
        self._guard_is_set = True
        self.step = self._missed = 0
        self.due = now + self._period
        self._publish(
            Report((self.episode, 0, *signals, *self._drawn), None, (self.episode, 0, *state))
        )

    def _take_step(self, now: float, failed: bool) -> None:
        raw = self.signals.read(now) + self._drawn
        applied = self.gate.in_force if self._guarded is None else self._guarded
        state = self.meaning.fill(self._step_scope, raw, applied, (self.step + 1) * self._period)
        reward, outcome = self.meaning.judge(self._step_scope, failed)
        self.step += 1
        if not outcome and self._settings.episodic and self.step >= self.meaning.episode_steps:
            outcome = Outcome.TIMEOUT
        self.due += self._period
        key = (self.episode, self.step)
        self._publish(Report(key + raw, (*key, reward, outcome, *applied), key + state))
        if outcome:
            self._close(now)

    def _publish(self, report: Report) -> None:
        self._latest = report
        self.answered = False
        self._report(report)

    def _close(self, now: float) -> None:
        self.due = math.inf
        self._guarded = None
        self._copies_left = LAST_PAIR_COPIES - 1
        self._next_copy = now + self._period

    def _check_limits(self, now: float) -> None:
        raw, armed_for = self.signals.latest + self._drawn, max(now - self._armed_at, 0.0)
        self.meaning.fill(self._limit_scope, raw, self.gate.in_force, armed_for)
        if limit := self.meaning.broken_limit(self._limit_scope):
            may_brake = not self.awaits_person
            self.halt(now, failed=True)
            raise Fault(f"the hard limit {limit.setting} was broken: {limit.text}", may_brake)

    def _count_miss(self) -> None:
        self._missed = 0 if self.answered else self._missed + 1
        safety = self._settings.safety
        if self._missed >= safety.missed_answers and self._missed * self._period > safety.timeout:
            raise Fault(f"the controller left {self._missed} steps in a row unanswered")

    def _watch_guard(self, scope: Scope, now: float) -> None:
        if self.phase is Phase.GUARDING or self.awaits_person:
            return
        if not holds(self.meaning.guard, scope):
            self._guard_is_set = True
        elif self._guard_is_set:
            before = self.gate.in_force
            self._braking = manoeuvres.Braking(self.meaning, self.gate)
            self._braking.step(scope, now)
            if self.is_open:
                # The step is reported when its period is over, with the mean of what was applied.
                share = min(max((self.due - now) / self._period, 0.0), 1.0)
                pairs = zip(before, self.gate.in_force, strict=True)
                self._guarded = tuple(old + share * (new - old) for old, new in pairs)
            self._enter(Phase.GUARDING, now)
            self._strike()

    def _guard(self, now: float) -> None:
        scope = self.look(now)
        stopped = self._braking.step(scope, now)
        if now >= self.due - _EARLY:
            self._take_step(now, failed=True)
        if stopped and not self.is_open:
            self.guard_has_held = True
            self._after_episode(now)
        elif scope[TIME] > self._settings.guard.timeout:
            self._enter(Phase.GUARDING, now)
            self._strike()

    def _strike(self) -> None:
        """Count a trip, or braking that took too long. An unguarded step clears the count."""
        self._strikes += 1
        if self._strikes > self._settings.guard.strikes:
            raise Fault(f"the guard failed to hold {self._strikes - 1} times in a row", False)
