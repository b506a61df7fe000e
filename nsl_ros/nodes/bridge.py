"""The `bridge` node: a plant to the controller, and a client to the robot."""

import math
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.loop.randomness import PLANT, episode_random
from nsl_ros.nodes.arming import PATIENCE_SECONDS, Arming
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.plant_port import PlantPort
from nsl_ros.nodes.presence import ROBOT_SECONDS, Presence
from nsl_ros.nodes.reporting import ERROR, OK, WARN
from nsl_ros.nodes.reset_service import ResetClient
from nsl_ros.nodes.robot_port import CommandPublisher, subscribe_to_signals, subscribe_to_target
from nsl_ros.robot import black_box
from nsl_ros.robot.activity import Activity
from nsl_ros.robot.episodes import Episodes
from nsl_ros.robot.fault import Fault, Stop
from nsl_ros.robot.hardware import TICK_SECONDS, Hardware
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import rig_name
from nsl_ros.robot.mode import MOVING, Mode
from nsl_ros.robot.other_senders import OtherSenders
from nsl_ros.robot.reset import ResetService
from nsl_ros.robot.supervisor import Supervisor
from nsl_ros.robot.target import Target
from nsl_ros.robot.watchdog import REPEAT_SECONDS
from nsl_ros.runs.checkpoint import CHECKPOINT
from nsl_ros.task import Vector


class BridgeNode:
    peers: tuple[str, ...] = ("watchdog", "controller")

    def __init__(self, host: Host) -> None:
        settings = host.robot
        self.host = host
        self.arms_itself = settings.mock.enabled and settings.mock.arm
        meaning = Meaning(settings, f"{rig_name(settings)}_robot".lstrip("_"))
        self.hardware = Hardware(meaning, self._send)
        if settings.target.topic and not settings.episodic:
            self.hardware.target = Target(settings)
            subscribe_to_target(host, self.hardware.target)
        self._senders = OtherSenders()
        self._presence = presence = Presence(host.node, host.loop, "bridge", ROBOT_SECONDS)
        self._command = command = CommandPublisher(host)
        self._inputs = [
            *subscribe_to_signals(host, self.hardware.signals),
            command.subscribe(lambda values: self._senders.heard(values, time.monotonic())),
        ]
        for subscription in self._inputs:
            host.loop.leave_to_caller(subscription)
        reset = ResetClient(host).call if settings.reset.service else None
        self.activity = self.make_activity(reset)
        self.supervisor = supervisor = Supervisor(
            self.activity, self._senders, presence.instance, time.monotonic, host.now, self.peers
        )
        supervisor.on_stop = self._stopped
        presence.status = lambda: supervisor.status
        presence.on_beat = self._hear_beat
        self.arming = Arming(host, supervisor, command)
        self._port = PlantPort(host, presence, meaning.task, supervisor.hear_action)
        self._port.health = self._health
        self._box = black_box.BlackBox(list(settings.signals), list(settings.actions))
        self._saver = ThreadPoolExecutor(1)
        self._saver.submit(bool)  # starts its thread, which a stop must not wait for
        self._run_folder = ""
        self._said = ""
        self._next_tick = 0.0
        self._tick_seconds = min(TICK_SECONDS, meaning.task.period)

    def make_activity(self, service: ResetService | None) -> Activity:
        return Episodes(
            self.hardware,
            lambda report: self._port.send(*report),
            lambda episode: episode_random(self.host.settings.seed, episode, PLANT),
            service,
        )

    def run(self) -> None:
        host, supervisor = self.host, self.supervisor
        self._port.open()
        limits = zip(host.robot.actions, host.robot.limits, strict=True)
        ranges = ", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in limits)
        host.log.info(f"will command {host.topic(self._command.name)}: {ranges}")
        host.loop.every(0.25, self.advise)
        try:
            while not host.interrupted():
                self._run_once()
            supervisor.stop(Stop("interrupted, by Ctrl-C or the end of the run"))
            while supervisor.mode in MOVING:
                self._run_once()
            farewell = time.monotonic() + REPEAT_SECONDS  # the watchdog may be what has died
            while supervisor.mode is Mode.STOPPED and time.monotonic() < farewell:
                self._run_once()
        finally:
            supervisor.stop(Fault("the bridge failed", may_brake=False))
            self._presence.beat()
            self._command.await_delivery()

    def advise(self) -> None:
        """Tell whoever is at the terminal what the bridge waits for, whenever that changes."""
        advice = ""
        if self.activity.awaits_person:
            advice = "put the robot at its start, then `nsl arm` for the next episode"
        elif self.supervisor.mode is Mode.ARMED:
            advice = "armed"
            if self.hardware.awaits_target:
                advice += (
                    f", and waiting for a point on {self.host.topic(self.host.robot.target.topic)}"
                )
        elif self.supervisor.mode is Mode.DISARMED:
            obstacle = self.arming.obstacle()
            if obstacle and self._presence.age > PATIENCE_SECONDS:
                advice = f"disarmed, and not ready: {obstacle}"
            elif not obstacle and self.arms_itself:
                self.supervisor.arm()
            elif not obstacle:
                advice = f"disarmed and ready: `nsl arm`, or call {self.host.topic('enable')}"
        gist = "".join(filter(str.isalpha, advice))  # changing figures are no news
        if advice and gist != self._said:
            self.host.log.info(advice)
        self._said = gist

    def _run_once(self) -> None:
        """Wake for the next step exactly; under simulated time, each /clock message wakes it."""
        host = self.host
        step_is_due = self.activity.due <= host.now() and self.supervisor.mode is Mode.ARMED
        if step_is_due or time.monotonic() >= self._next_tick:
            self._tick()
        to_step = math.inf if host.settings.use_sim_time else self.activity.due - host.now()
        host.loop.run_once(min(to_step, self._next_tick - time.monotonic()))

    def _tick(self) -> None:
        for subscription in self._inputs:
            self.host.loop.drain(subscription)
        self._presence.listen()
        self._next_tick = time.monotonic() + self._tick_seconds
        self._note()
        self.supervisor.tick()
        self.arming.tend()

    def _note(self) -> None:
        mode, hardware = self.supervisor.mode, self.hardware
        phase = (self.activity.phase if mode is Mode.ARMED else mode).value
        self._box.note(time.monotonic(), phase, hardware.signals.latest + hardware.gate.in_force)

    def _send(self, command: Vector) -> None:
        self._command.send(command)
        self._senders.sent(command, time.monotonic())

    def _hear_beat(self, beat: Beat, waited: float) -> None:
        self.supervisor.hear_beat(beat, waited)
        if beat.node == "controller" and beat.partner == self._presence.instance:
            self._run_folder = beat.note

    def _stopped(self, fault: Fault) -> None:
        self._presence.beat()
        self._port.diagnose()
        if isinstance(fault, Stop):
            self.host.log.info(f"stopped: {fault}")
            return
        self.host.log.error(f"stopped: {fault}")
        self._note()
        saving = self._saver.submit(self._save, self._box.table(str(fault)))
        saving.add_done_callback(Future.result)  # prints any error

    def _save(self, table: list[list[object]]) -> None:
        """Into the run's folder, if that is on this host."""
        try:
            here = self._run_folder and Path(self._run_folder, CHECKPOINT).is_file()
            path = black_box.save(table, Path(self._run_folder if here else "runs", "faults"))
            self.host.log.info(f"the last {black_box.SECONDS:g} s are in {path}")
        except OSError as error:
            self.host.log.error(f"cannot save the seconds before the fault: {error}")

    def _health(self) -> tuple[bytes, str]:
        mode, fault = self.supervisor.mode, self.supervisor.stopped_by
        if fault:
            level = WARN if isinstance(fault, Stop) else ERROR
            return level, f"stopped: {fault}"
        if mode is Mode.DISARMED:
            return WARN, f"disarmed: {self.arming.obstacle() or 'ready'}"
        return OK, f"armed: {self.activity.phase.value}"


def main() -> int:
    return run_node("bridge", lambda host: BridgeNode(host).run())


if __name__ == "__main__":
    sys.exit(main())
