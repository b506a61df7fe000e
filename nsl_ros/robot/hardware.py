"""The robot as whatever drives it sees it: its readings, its gate and its hard limits."""

from collections.abc import Callable

import numpy as np

from nsl_ros.formula import Scope
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning, holds
from nsl_ros.robot.response import Response
from nsl_ros.robot.signals import Signals
from nsl_ros.robot.target import Target
from nsl_ros.task import Vector

# Limits, guard and reset are looked at this often, or once a period if that is shorter.
TICK_SECONDS = 0.01


class BrokenLimit(Fault):
    """A hard limit: the open episode ends as a failure."""


class Hardware:
    """Set `now` to the robot's time before each use."""

    def __init__(self, meaning: Meaning, send: Callable[[Vector], object]) -> None:
        self.meaning = meaning
        self.settings = settings = meaning.settings
        self.signals = Signals(settings, meaning.task.period)
        self.gate = Gate(meaning.task, settings.limits, self.signals, send)
        self.response = Response(meaning, self.signals)
        self.now = 0.0
        self.target: Target | None = None  # if a topic gives it
        self._drawn: Vector = ()
        self.scope: Scope = {}
        self._since = 0.0
        # Hard limits keep their memory and their time for as long as the robot is armed.
        self._limit_scope: Scope = {}
        self._armed_at = 0.0

    @property
    def elapsed(self) -> float:
        """The formulas' `time`."""
        return self.now - self._since

    @property
    def drawn(self) -> Vector:
        """The episode's drawn values, with any target from a topic in their place."""
        return self.target.laid_over(self._drawn) if self.target else self._drawn

    @drawn.setter
    def drawn(self, values: Vector) -> None:
        self._drawn = values

    @property
    def awaits_target(self) -> bool:
        return self.target is not None and self.target.point is None

    def open(self) -> None:
        """Commands are about to begin."""
        if self.target:
            self.target.point = None  # arming must not act on an old click
        self._limit_scope, self._armed_at = {}, self.now
        for signal in self.signals.all:
            signal.offset = 0.0
        self.gate.open()
        self.response.restart(self.now, self.gate.in_force)
        self.restart_time()

    def restart_time(self) -> None:
        """Count the formulas' `time` from now, and have `held` forget."""
        self.scope, self._since = {}, self.now

    def look(self, mended: bool = False) -> Scope:
        """Return the present values of all names, for a formula that is not part of a step."""
        signals = (self.signals.read_mended if mended else self.signals.read)(self.now)
        if len(self.drawn) != len(self.settings.draw):
            self.drawn = self.meaning.draw(signals, np.random.default_rng(0))
        self.meaning.fill(self.scope, signals + self.drawn, self.gate.in_force, self.elapsed)
        return self.scope

    def watch(self) -> Scope:
        """`look`, after the checks that hold whenever the robot is driven."""
        scope, in_force = self.look(), self.gate.in_force
        self.response.check(self.now, in_force)
        raw, armed_for = self.signals.latest + self.drawn, max(self.now - self._armed_at, 0.0)
        self.meaning.fill(self._limit_scope, raw, in_force, armed_for)
        if limit := self.meaning.broken_limit(self._limit_scope):
            raise BrokenLimit(f"the hard limit {limit.setting} was broken: {limit.text}")
        return scope

    def excuse(self) -> None:
        """The clock has jumped, or a simulator is resetting its world."""
        for signal in self.signals.all:
            signal.excuse(self.now)
        self.response.restart(self.now, self.gate.in_force)

    def allow_handling(self) -> None:
        """A person may lift the robot, or zero its odometry."""
        for signal in self.signals.all:
            signal.track.pardon(self.now)
        self.response.restart(self.now, self.gate.in_force)

    def check_start(self, needs_rest: bool, discount: float | None) -> None:
        """Refuse to start from where the robot is. Without a discount, nothing is learned."""
        meaning = self.meaning
        scope = self.look()
        if limit := meaning.limit_against_arming(scope):
            raise Fault(
                f"the hard limit {limit.setting} is broken: {limit.text}",
                remedy="move the robot, or correct that formula",
            )
        if needs_rest and meaning.rest and not holds(meaning.rest, scope):
            raise Fault(meaning.unrest(scope), remedy="put it at rest, and zero its encoders there")
        self.gate.check_pose()
        if discount is not None:
            meaning.check_incentive(scope, discount)
