"""An episode's steps against the clock. The robot never waits for an answer."""

import math
from collections.abc import Callable

import numpy as np

from nsl_ros.loop.steps import LAST_PAIR_COPIES
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.transitions import Report, Transitions
from nsl_ros.task import Vector

_EARLY = 1e-6  # s; rounding must not cost a step a whole tick


class LiveSteps:
    def __init__(self, hardware: Hardware, report: Callable[[Report], object]) -> None:
        meaning = hardware.meaning
        self.due = math.inf  # when the open episode's next step is
        self.answered = False
        self._hardware = hardware
        self._report = report
        self._period = meaning.task.period
        limit = meaning.episode_steps if meaning.settings.episodic else None
        self._transitions = Transitions(meaning, limit)
        self.count = self._transitions.count
        self._overridden: Vector | None = None
        self._missed = self._copies_left = 0
        self._next_copy = -math.inf

    @property
    def is_open(self) -> bool:
        return self.due < math.inf

    @property
    def is_due(self) -> bool:
        return self._hardware.now >= self.due - _EARLY

    @property
    def is_overdue(self) -> bool:
        """A whole period has gone by unseen."""
        return self._hardware.now >= self.due + self._period

    @property
    def is_repeating(self) -> bool:
        return bool(self._copies_left)

    def begin(self, random: np.random.Generator) -> None:
        hardware = self._hardware
        signals = hardware.signals.read(hardware.now)
        hardware.drawn = hardware.meaning.draw(signals, random)
        episode, raw = self.count.episode + 1, signals + hardware.drawn
        report = self._transitions.begin(episode, raw, hardware.gate.in_force)
        self._missed, self.due = 0, hardware.now
        self._publish(report)

    def hear_action(self, message: Vector) -> bool:
        """Apply the first sound answer to the current step, if its period is not over."""
        hardware = self._hardware
        if self.answered or hardware.now >= self.due:
            return False
        action = self.count.read_answer(message, hardware.meaning.task)
        if action is None:
            return False
        self.answered = True
        hardware.gate.push(action, hardware.now)
        return True

    def override(self, before: Vector) -> None:
        """The guard has replaced this command. The step will fail, with the mean of the two."""
        if self.is_open:
            share = min(max((self.due - self._hardware.now) / self._period, 0.0), 1.0)
            pairs = zip(before, self._hardware.gate.in_force, strict=True)
            self._overridden = tuple(old + share * (new - old) for old, new in pairs)

    def take(self) -> None:
        """Report the step that is due."""
        if self._overridden is None:
            self._count_miss()
        self._take(failed=self._overridden is not None)

    def end(self, failed: bool) -> None:
        """End the open episode, as a failure or else as aborted."""
        if not self.is_open:
            return
        if failed or self._overridden is not None:
            try:
                self._take(failed=True)
                return
            except Fault:
                pass
        self._publish(self._transitions.abort(self._hardware.gate.in_force))

    def repeat_last_pair(self) -> None:
        now = self._hardware.now
        if self._copies_left and not now < self._next_copy <= now + self._period:
            self._copies_left -= 1
            self._next_copy = now + self._period
            self._report(self._transitions.latest)

    def _take(self, failed: bool) -> None:
        hardware = self._hardware
        raw = hardware.signals.read(hardware.now) + hardware.drawn
        applied = hardware.gate.in_force if self._overridden is None else self._overridden
        self._publish(self._transitions.step(raw, applied, failed))

    def _publish(self, report: Report) -> None:
        self.answered = False
        self.due += self._period
        if self.count.ended:
            self.due, self._overridden = math.inf, None
            self._copies_left = LAST_PAIR_COPIES - 1
            self._next_copy = self._hardware.now + self._period
        self._report(report)

    def _count_miss(self) -> None:
        self._missed = 0 if self.answered else self._missed + 1
        safety = self._hardware.settings.safety
        if self._missed >= safety.missed_answers and self._missed * self._period > safety.timeout:
            raise Fault(f"the controller left {self._missed} steps in a row unanswered")
