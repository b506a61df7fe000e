"""The bridge's and the watchdog's logic around a mock, on clocks that the test moves."""

from pathlib import Path

import numpy as np

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.plants.rigs.rig import Rig
from nsl_ros.robot.activity import Phase
from nsl_ros.robot.episodes import Episodes
from nsl_ros.robot.hardware import TICK_SECONDS, Hardware
from nsl_ros.robot.jog import Jog
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.mock_driver import MockDriver
from nsl_ros.robot.mode import Mode
from nsl_ros.robot.other_senders import OtherSenders
from nsl_ros.robot.rehearsal import Reading
from nsl_ros.robot.supervisor import Supervisor
from nsl_ros.robot.watchdog import Watchdog
from nsl_ros.runs.request import resolve

ARM = Path(__file__).with_name("robot") / "files" / "arm.yaml"


def request_of(file, **options):
    """In an option's name, __ stands for a dot."""
    options = {name.replace("__", "."): value for name, value in options.items()}
    return resolve([str(file)], options, owns_folder=False)


def settings_of(file, **options):
    return request_of(file, **options).settings.robot


class Servos(Rig):
    """Joints that follow a position or a velocity, each starting somewhere else."""

    delay = 0.01
    step = 0.005
    encoder_step = 0.001
    speed_noise = 0.01

    def __init__(self, settings, random, pose=(1.2, -0.4)):
        self.joints = tuple(settings.joint_of(name) for name in settings.actions)
        self.driven = tuple(range(len(self.joints)))
        self._follows_position = settings.command.kind == "position"
        super().__init__(random, noise=settings.mock.noise, delay=settings.mock.delay)
        self.state[: self.positions] = pose[: self.positions]
        if self._follows_position:
            self.input = tuple(pose[: self.positions])

    def rates(self, state):
        positions, speeds = state[: self.positions], state[self.positions :]
        wanted = self.input
        if self._follows_position:
            wanted = [15 * (target - x) for target, x in zip(wanted, positions, strict=True)]
        return [*speeds, *(50 * (w - v) for w, v in zip(wanted, speeds, strict=True))]


class Workbench:
    """Take a name out of `alive` to silence that part."""

    def __init__(self, file="pendulum_robot", jog=False, service=None, mock=None, **options):
        whole = request_of(file, **options).settings
        self.settings = settings = whole.robot
        random = np.random.default_rng(whole.seed)
        self.rig = (mock or make_mock)(settings, random)
        self.driver = MockDriver(settings, self.rig)
        self.alive = {"controller", "watchdog", "bridge", "sensors", "clock"}
        self.steady = self.now = 100.0
        self.discount = whole.discount
        self.tamper = lambda reading: None
        self.policy = lambda state: tuple(high for _, high in settings.limits)
        self.commands, self.rescues, self.reports, self.said = [], [], [], []
        self.hardware = Hardware(Meaning(settings), self._send)
        self.senders = OtherSenders()
        if jog:
            self.activity = Jog(self.hardware, self.said.append, service)
        else:
            report = self.reports.append
            self.activity = Episodes(self.hardware, report, np.random.default_rng, service)
        self.supervisor = Supervisor(
            self.activity, self.senders, "bridge1", lambda: self.steady, lambda: self.now
        )
        timeout = settings.period + settings.safety.timeout
        self.watchdog = Watchdog(timeout, settings.limits, self.rescues.append, lambda: self.steady)
        self._answered = 0
        self.run(0.3)

    @property
    def cause(self):
        return str(self.supervisor.stopped_by or "")

    @property
    def stopped(self):
        return self.supervisor.mode is Mode.STOPPED

    @property
    def episode(self):
        return self.activity.steps.count.episode

    @property
    def endings(self):
        """The outcome of each episode that has ended."""
        ended = {r.reward[0]: r.reward[3] for r in self.reports if r.reward and r.reward[3]}
        return list(ended.values())

    def arm(self, seconds=0.5):
        """Arm, wait for any proof of the brake to end, and then run."""
        assert self.supervisor.obstacle() == ""
        self.supervisor.arm()
        self.armed_at = self.now
        self.run_until(
            lambda: (
                self.supervisor.mode is not Mode.ARMING and self.activity.phase is not Phase.PROVING
            )
        )
        return self.run(seconds)

    def place(self, *state):
        """Put the mock somewhere else, as a simulator's reset does."""
        self.rig.state = [*state, *[0.0] * (len(self.rig.state) - len(state))]
        self.hardware.excuse()
        return self

    def break_down(self, fault):
        """From now on the mock has this fault."""
        self.driver.fault = fault
        return self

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
        for _ in range(2):  # a driver publishes more often than the bridge looks
            self.steady += TICK_SECONDS / 2
            if "clock" in self.alive:
                self.now += TICK_SECONDS / 2
            self._publish(TICK_SECONDS / 2 * ("clock" in self.alive))
        if "watchdog" in self.alive:
            self.watchdog.tick()
        if "bridge" in self.alive:
            self._tick_bridge()

    def _publish(self, seconds):
        samples = self.driver.advance_to(self.rig.time + seconds)
        for sample in samples if {"sensors", "bridge"} <= self.alive else ():
            self.rig.write(sample.readings, reading := Reading())
            self.tamper(reading)
            for topic in self.hardware.signals.by_topic:
                self.hardware.signals.hear(topic, reading, self.now, sample.number)

    def _tick_bridge(self):
        if "controller" in self.alive:
            beat = Beat("controller", "c", 1, "ready", "bridge1", discount=self.discount)
            self.supervisor.hear_beat(beat)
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
        self.driver.command(command)
