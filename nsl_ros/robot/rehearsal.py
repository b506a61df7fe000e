"""A robot's file as a simulated plant: the bridge's own episodes, on a rig, in simulated time."""

import dataclasses
import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.plants.plant import Plant
from nsl_ros.robot.episodes import TICK_SECONDS, Episodes, Report
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_rig, rig_input, rig_name
from nsl_ros.robot.settings import ResetSettings, RobotSettings
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Outcome, Vector


class Reading(SimpleNamespace):
    """Holds whichever fields a rig writes, in place of a message."""

    header = None

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, Reading())
        return getattr(self, name)


class Rehearsal(Plant):
    """Each episode starts on a new rig at rest, so no time goes on resets."""

    def __init__(self, settings: RobotSettings) -> None:
        self._settings = dataclasses.replace(settings, reset=ResetSettings())
        self._meaning = Meaning(self._settings, f"{rig_name(settings)}_rig")
        self.task = self._meaning.task
        self.episode_steps = self._meaning.episode_steps if settings.episodic else 2**62
        self._ticks_per_step = math.ceil(self.task.period / TICK_SECONDS - 1e-9)
        self._reports: list[Report] = []
        self.reset(np.random.default_rng(0))

    def reset(self, random: np.random.Generator) -> Vector:
        self.rig = make_rig(self._settings, random)
        self._ticks = 0
        signals = Signals(self._settings, self.task.period)
        gate = Gate(
            self._settings, signals, lambda x: self.rig.command(rig_input(self._settings, x))
        )
        self._episodes = Episodes(
            self._meaning, signals, gate, self._reports.append, lambda _: random
        )
        for _ in range(self._ticks_per_step):  # an estimated speed needs earlier samples
            self._advance()
        self._episodes.start(self.rig.time)
        self._episodes.tick(self.rig.time)
        return self._take_report().state[2:]

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        episodes = self._episodes
        episodes.hear_action((episodes.episode, episodes.step, *action), self.rig.time)
        while not self._reports:
            self._advance()
            try:
                episodes.tick(self.rig.time)
            except Fault as fault:
                if not self._reports:  # a hard limit reports its failure; anything else is an error
                    raise NslError(f"in step {episodes.step + 1}, {fault}") from None
        _, reward, state = self._take_report()
        assert reward is not None
        self.applied = reward[4:]
        return state[2:], reward[2], Outcome(int(reward[3]))

    def _advance(self) -> None:
        self._ticks += 1
        self.rig.advance_to(self._ticks * self.task.period / self._ticks_per_step)
        reading = Reading()
        self.rig.report(reading)
        for signal in self._episodes.signals.all:
            signal.hear(reading, self.rig.time)

    def _take_report(self) -> Report:
        report = self._reports.pop()
        self.signals = report.signals[2:]
        return report
