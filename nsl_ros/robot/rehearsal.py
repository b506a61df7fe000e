"""A robot's file as a simulated plant: the bridge's own episodes, on a mock, in simulated time."""

import dataclasses
import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.loop.steps import Reward
from nsl_ros.plants.plant import Plant
from nsl_ros.robot.episodes import Episodes
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.hardware import TICK_SECONDS, BrokenLimit, Hardware
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_mock, rig_name
from nsl_ros.robot.mock_driver import MockDriver, Sample
from nsl_ros.robot.proof import Proof
from nsl_ros.robot.settings import ResetSettings, RobotSettings
from nsl_ros.robot.signals import Signals
from nsl_ros.robot.transitions import Report
from nsl_ros.task import Outcome, Vector


class Reading(SimpleNamespace):
    """Holds whichever fields a mock writes, in place of a message."""

    header = None

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, Reading())
        return getattr(self, name)


def deliver(driver: MockDriver, sample: Sample, signals: Signals, now: float) -> None:
    """Hand a mock's sample straight to the signals."""
    for topic, group in signals.by_topic.items():
        reading = Reading()
        driver.mock.write(sample.readings, reading, group[0].message_type)
        signals.hear(topic, reading, now, sample.number)


class Rehearsal(Plant):
    """Each episode starts on a new mock at rest, so no time goes on resets."""

    def __init__(self, settings: RobotSettings) -> None:
        meaning = Meaning(settings, f"{rig_name(settings)}_rig")
        self.task = meaning.task
        self.episode_steps = meaning.episode_steps if settings.episodic else 2**62
        self._ticks_per_step = math.ceil(self.task.period / TICK_SECONDS - 1e-9)
        self._reports: list[Report] = []
        self._settings = settings
        self._driver = MockDriver(settings, make_mock(settings, np.random.default_rng(0)))
        self._unproven: Hardware | None = Hardware(meaning, self._send)
        without_reset = Meaning(dataclasses.replace(settings, reset=ResetSettings()))
        self._hardware = Hardware(without_reset, self._send)

    def check_start(self, discount: float | None) -> None:
        """Refuse what the bridge would refuse at arming, but for the rest pose."""
        self._power_up(self._hardware, np.random.default_rng(0))
        self._hardware.check_start(needs_rest=False, discount=discount)

    def reset(self, random: np.random.Generator) -> Vector:
        if self._unproven:
            self._prove(self._unproven)
            self._unproven = None
        self._power_up(self._hardware, random)
        hardware = self._hardware
        # The first look must not depend on what an earlier episode drew.
        hardware.drawn = hardware.meaning.draw(hardware.signals.read(hardware.now), random)
        self._episodes = Episodes(hardware, self._reports.append, lambda _: random)
        self._episodes.start(proven=True)
        self._tick()
        return self._take_report().state[2:]

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        self._episodes.hear_action((*self._episodes.steps.count.key, *action))
        while not self._reports:
            self._advance(self._hardware)
            self._tick()
        report = self._take_report()
        reward = Reward.read(report.reward or ())
        self.applied = reward.applied
        return report.state[2:], reward.reward, Outcome(int(reward.outcome))

    def _prove(self, hardware: Hardware) -> None:
        self._power_up(hardware, np.random.default_rng(0))
        hardware.open()
        proof = Proof(hardware)
        for _ in proof.run() if proof.is_needed else ():
            self._advance(hardware)
            hardware.watch()

    def _power_up(self, hardware: Hardware, random: np.random.Generator) -> None:
        mock = make_mock(self._settings, random)
        self._driver = MockDriver(self._settings, mock, self._driver.elapsed)
        self._ticks = 0
        for signal in hardware.signals.all:
            signal.forget()
        for _ in range(self._ticks_per_step):  # an estimated speed needs earlier samples
            self._advance(hardware)
        while math.isnan(sum(hardware.signals.latest)) and hardware.now < 2:
            self._advance(hardware)

    def _send(self, command: Vector) -> None:
        self._driver.command(command)

    def _advance(self, hardware: Hardware) -> None:
        self._ticks += 1
        hardware.now = self._ticks * self.task.period / self._ticks_per_step
        for sample in self._driver.advance_to(hardware.now):
            deliver(self._driver, sample, hardware.signals, hardware.now)

    def _tick(self) -> None:
        try:
            self._episodes.tick()
        except BrokenLimit:
            self._episodes.halt(failed=True)
            if not self._reports:
                raise
        except Fault as fault:
            if not self._reports:  # after an episode's last step, nothing matters
                raise NslError(f"in step {self._episodes.steps.count.step + 1}, {fault}") from None

    def _take_report(self) -> Report:
        report = self._reports.pop()
        self.signals = report.signals[2:]
        return report
