"""The order of an armed robot's work: the proof, then a reset and an episode, again and again."""

from collections.abc import Callable

import numpy as np

from nsl_ros.robot.activity import Activity, Phase
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.live_steps import LiveSteps
from nsl_ros.robot.reset import Reset, ResetService
from nsl_ros.robot.transitions import Report
from nsl_ros.task import Vector


class Episodes(Activity):
    def __init__(
        self,
        hardware: Hardware,
        report: Callable[[Report], object],
        random: Callable[[int], np.random.Generator],
        service: ResetService | None = None,
    ) -> None:
        """`random` gives the generator for an episode's drawn values."""
        super().__init__(hardware, service)
        self.steps = LiveSteps(hardware, report)
        self._random = random
        self._proving = self.proof.run()

    @property
    def due(self) -> float:
        return self.steps.due

    def start(self, proven: bool = False) -> None:
        self.hardware.open()
        self.guard.clear_strikes()
        if self.proof.is_needed and not proven:
            self.enter(Phase.PROVING)
            self._proving = self.proof.run()
        else:
            self._begin_reset(by_hand=False)

    def halt(self, failed: bool = False) -> None:
        super().halt()
        self.steps.end(failed)

    def idle(self) -> None:
        self.steps.repeat_last_pair()

    def start_over(self) -> None:
        if self.phase is Phase.PROVING:
            self.start()
        elif self.reset:  # its own service may have made the jump, so it is not called again
            self.reset.restart_clock()
        else:
            self.halt()
            self._begin_reset()

    def hear_action(self, message: Vector) -> bool:
        return self.phase is Phase.RUNNING and self.steps.hear_action(message)

    def tick(self) -> None:
        self.steps.repeat_last_pair()
        if self.reset and self.reset.awaits_service:
            self.reset.step()
            return
        self.hardware.watch()
        if self.phase is Phase.PROVING:
            if next(self._proving, True):
                self._begin_reset(by_hand=False)
            return
        if self.phase is not Phase.GUARDING and not self.awaits_person and self.guard.trips():
            self._trip()
        if self.phase is Phase.GUARDING:
            self._brake()
        elif self.phase is Phase.RESETTING:
            is_ready = not (self.steps.is_repeating or self.hardware.awaits_target)
            if (not self.reset or self.reset.step()) and is_ready:
                self._begin_episode()
        elif self.steps.is_overdue:
            self.start_over()
        elif self.steps.is_due:
            self.guard.clear_strikes()
            self.steps.take()
            if not self.steps.is_open:
                self._after_episode()

    def _begin_reset(self, by_hand: bool = True) -> None:
        """The first needs no hands: whoever armed the robot has put it at its start."""
        self.enter(Phase.RESETTING)
        self.guard.release()
        self.hardware.gate.rest(self.hardware.now)
        if self.hardware.settings.episodic:
            self.reset = Reset(self.hardware, self.service, by_hand)

    def _after_episode(self) -> None:
        if not self.hardware.settings.episodic:
            raise Fault("the policy failed, and without episodes there is no reset")
        self._begin_reset()

    def _begin_episode(self) -> None:
        self.hardware.gate.rest(self.hardware.now)
        self.steps.begin(self._random(self.steps.count.episode + 1))
        self.enter(Phase.RUNNING)
        self.guard.set()

    def _trip(self) -> None:
        before = self.hardware.gate.in_force
        self.guard.brake()
        self.steps.override(before)
        self.enter(Phase.GUARDING)
        self.guard.strike()
        self.hardware.look()

    def _brake(self) -> None:
        stopped = self.guard.brake()
        if self.steps.is_due:
            self.steps.take()
        if stopped and not self.steps.is_open:
            self._after_episode()
        elif self.hardware.elapsed > self.hardware.settings.guard.timeout:
            self.enter(Phase.GUARDING)
            self.guard.strike()
