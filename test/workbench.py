"""The bridge's and the watchdog's logic around a rig, on clocks that the test moves."""

import numpy as np

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.robot.episodes import TICK_SECONDS, Episodes
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_rig, rig_input
from nsl_ros.robot.mode import Mode
from nsl_ros.robot.other_senders import OtherSenders
from nsl_ros.robot.rehearsal import Reading
from nsl_ros.robot.signals import Signals
from nsl_ros.robot.supervisor import Supervisor
from nsl_ros.robot.watchdog import Watchdog
from nsl_ros.runs.request import resolve


def settings_of(file, **options):
    """In an option's name, __ stands for a dot."""
    options = {name.replace("__", "."): value for name, value in options.items()}
    return resolve([file], options, owns_folder=False).settings


class Workbench:
    """Take a name out of `alive` to silence that part."""

    def __init__(self, file="pendulum_robot", kind=Episodes, service=None, rig_of=None, **options):
        self.settings = settings = settings_of(file, **options)
        self.rig = make_rig(settings_of(rig_of) if rig_of else settings, np.random.default_rng(0))
        self.alive = {"controller", "watchdog", "bridge", "sensors", "clock"}
        self.steady = self.now = 100.0
        self.wiring = 1.0  # -1 reverses the motor
        self.tamper = lambda reading: None
        self.policy = lambda state: tuple(high for _, high in settings.limits)
        self.commands, self.rescues, self.reports = [], [], []
        meaning = Meaning(settings)
        self.signals = Signals(settings, meaning.task.period)
        self.senders = OtherSenders()
        gate = Gate(settings, self.signals, self._send)
        self.episodes = kind(
            meaning, self.signals, gate, self.reports.append, np.random.default_rng, service
        )
        self.supervisor = Supervisor(
            self.episodes, self.senders, "bridge1", lambda: self.steady, lambda: self.now
        )
        timeout = meaning.task.period + settings.safety.timeout
        self.watchdog = Watchdog(timeout, settings.limits, self.rescues.append, lambda: self.steady)
        self._answered = 0
        self.run(0.1)

    @property
    def cause(self):
        return str(self.supervisor.stopped_by or "")

    @property
    def stopped(self):
        return self.supervisor.mode is Mode.STOPPED

    @property
    def endings(self):
        """The outcome of each episode that has ended."""
        ended = {r.reward[0]: r.reward[3] for r in self.reports if r.reward and r.reward[3]}
        return list(ended.values())

    def arm(self, seconds=0.5):
        assert self.supervisor.obstacle() == ""
        self.supervisor.arm()
        return self.run(seconds)

    def run(self, seconds):
        for _ in range(round(seconds / TICK_SECONDS)):
            self.tick()
        return self

    def run_until(self, condition, seconds=60):
        """Return how long it took."""
        start = self.steady
        while not condition():
            assert self.steady - start < seconds, self.cause
            self.tick()
        return self.steady - start

    def tick(self):
        self.steady += TICK_SECONDS
        if "clock" in self.alive:
            self.now += TICK_SECONDS
            self.rig.advance_to(self.rig.time + TICK_SECONDS)
        if "watchdog" in self.alive:
            self.watchdog.tick()
        if "bridge" in self.alive:
            self._tick_bridge()

    def _tick_bridge(self):
        if "sensors" in self.alive:
            self.rig.report(reading := Reading())
            self.tamper(reading)
            for topic in self.signals.by_topic:
                self.signals.hear(topic, reading, self.now)
        if "controller" in self.alive:
            self.supervisor.hear_beat(Beat("controller", "c", 1, "ready", "bridge1"))
        if "watchdog" in self.alive:
            self.watchdog.hear(Beat("bridge", "bridge1", 1, **self.supervisor.status))
            beat = Beat("watchdog", "w", 1, self.watchdog.phase, self.watchdog.arming)
            self.supervisor.hear_beat(beat)
        self.supervisor.tick()
        if "controller" in self.alive and self._answered < len(self.reports):
            self._answered, state = len(self.reports), self.reports[-1].state
            if (action := self.policy(state[2:])) is not None:
                self.supervisor.hear_action((*state[:2], *action))

    def _send(self, command):
        self.commands.append(command)
        self.senders.sent(command, self.steady)
        self.senders.heard(command, self.steady)
        if self.settings.command.kind != "position":
            self.rig.command(rig_input(self.settings, tuple(self.wiring * x for x in command)))
