"""When the robot may move: arming, every cause of a stop, and the stop itself."""

import math
from collections.abc import Callable
from typing import Any

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.robot.activity import Activity
from nsl_ros.robot.fault import Fault, Implausible, LostSignal, Offset, Stop
from nsl_ros.robot.hardware import BrokenLimit
from nsl_ros.robot.mode import MOVING, Mode
from nsl_ros.robot.other_senders import OtherSenders
from nsl_ros.task import Vector

# The command in force goes out again at the first tick after this: about every 20 ms.
_REPEAT_SECONDS = 0.015
_CONFIRM_SECONDS = 1.0
_JUMP_SECONDS = 1e-3


class Supervisor:
    """Runs an activity while nothing is wrong. Call `tick` at least every 10 ms.

    `steady` is a clock that never pauses or jumps; `now` is the robot's, which may do both.
    """

    def __init__(
        self,
        activity: Activity,
        senders: OtherSenders,
        instance: str,
        steady: Callable[[], float],
        now: Callable[[], float],
        peers: tuple[str, ...] = ("watchdog", "controller"),
    ) -> None:
        self.activity = activity
        self.hardware = activity.hardware
        self.mode = Mode.DISARMED
        self.stopped_by: Fault | None = None
        self.on_stop: Callable[[Fault], object] = lambda fault: None
        self._senders = senders
        self._instance = instance
        self._steady = steady
        self._now = now
        self._meaning = self.hardware.meaning
        self._settings = self.hardware.settings
        self._timeout = self._meaning.task.period + self._settings.safety.timeout
        self._peers: dict[str, tuple[float, Beat | None]] = dict.fromkeys(peers, (-math.inf, None))
        self._digest = self._settings.digest()
        self._estop = False
        self._armings = 0
        self._needs_rest = True
        self._ticked = self._entered = steady()
        self._clock_moved = -math.inf
        self._clock_reads = now()

    @property
    def status(self) -> dict[str, Any]:
        """What the heartbeat tells the watchdog."""
        return {
            "phase": self.mode.value,
            "partner": f"{self._instance}/{self._armings}",
            "note": str(self.stopped_by or ""),
            "safe": () if self.mode is Mode.DISARMED else self.hardware.gate.safe,
        }

    @property
    def watchdog_listeners(self) -> int:
        _, beat = self._peers["watchdog"]
        return beat.listeners if beat else 0

    def hear_beat(self, beat: Beat, waited: float = 0.0) -> None:
        if beat.node not in self._peers:
            return
        heard, before = self._peers[beat.node]
        if before and before.instance != beat.instance and self._steady() - heard < self._timeout:
            return  # a rival must not vouch for the peer that we have
        self._peers[beat.node] = (self._steady() - waited, beat)

    def hear_estop(self, pressed: bool) -> None:
        if pressed and not self._estop:
            self.request_stop(Fault("the emergency stop (estop) is pressed"))
        self._estop = pressed

    def request_stop(self, fault: Fault) -> None:
        """A person's stop. If it finds the robot braking, they do not trust the braking."""
        fault.may_brake = self.mode is not Mode.BRAKING
        self.stop(fault)

    def hear_action(self, message: Vector) -> bool:
        self._check_freeze()
        self.hardware.now = self._now()
        return self.mode is Mode.ARMED and self.activity.hear_action(message)

    def refusal(self) -> str:
        """Return why arming is refused outright, or ""."""
        if self._estop:
            return "the emergency stop (estop) is pressed; publish false to release it"
        if self._senders.any_live(self._steady()):
            return f"another sender is live on {self._settings.command.topic}; stop it first"
        return ""

    def obstacle(self) -> str:
        """Return what stands in the way of arming just now, or ""."""
        if self.mode is Mode.BRAKING:
            return "the robot is still braking"
        _, controller = self._peers.get("controller", (0.0, None))
        self.hardware.now = self._now()
        try:
            self._check_surroundings()
            self.hardware.check_start(self._needs_rest, controller and controller.discount)
        except Fault as fault:
            return str(fault)
        return ""

    def arm(self) -> None:
        """Arm, given no `obstacle`. The first command waits for the watchdog's word."""
        self._armings += 1
        if self._needs_rest:
            self.activity.proof.doubt()
        self._needs_rest = False
        self.stopped_by = None
        self.hardware.gate.open()
        self._ticked = self._steady()
        self._enter(Mode.ARMING)

    def stop(self, fault: Fault) -> None:
        """Stop the robot: by braking first, if the file says how and that can be trusted."""
        if self.mode not in MOVING:
            return
        first = self.mode is not Mode.BRAKING
        trusted = fault.may_brake and not self.activity.awaits_person
        if isinstance(fault, Implausible):
            self.hardware.gate.distrust_pose()
            # Taking back a nudge needs no readings.
            can_mend = isinstance(fault, Offset) and not self.hardware.gate.positions
            trusted &= can_mend or not self.activity.proof.holds
        self.hardware.now = self._now()
        if isinstance(fault, BrokenLimit):  # its step is recorded with the command that led to it
            self.activity.halt(failed=True)
        if trusted and self.mode is Mode.ARMED and self._meaning.guard_command:
            self._enter(Mode.BRAKING)
        elif first or not fault.may_brake:
            self._go_safe()
        if first:
            self.stopped_by = fault
            self.activity.halt()
            self.on_stop(fault)

    def tick(self) -> None:
        self._check_freeze()
        self._ticked = self._steady()
        try:
            self._follow_clock()
            if self.mode in (Mode.ARMING, Mode.ARMED):
                self._check_surroundings()
                self._run()
            else:
                self.activity.idle()
                self.hardware.signals.read(self.hardware.now)
        except Fault as fault:
            self.stop(fault)
            # An encoder's zero moves when the power is cycled, and a lost signal is a sign of that.
            self._needs_rest |= isinstance(fault, LostSignal)
        if self.mode is Mode.BRAKING:
            self._brake()
        if self.mode not in (Mode.DISARMED, Mode.ARMING):
            self._repeat()

    def _run(self) -> None:
        if self.mode is Mode.ARMED:
            self.activity.tick()
            return
        self.hardware.signals.read(self.hardware.now)
        _, watchdog = self._peers["watchdog"]
        if watchdog and watchdog.partner == self.status["partner"]:
            self._enter(Mode.ARMED)
            self.activity.start()
        elif self._steady() - self._entered > _CONFIRM_SECONDS:
            raise Fault("the watchdog did not confirm the arming")

    def _brake(self) -> None:
        try:
            self._check_clock()
            done = self.activity.brake_to_rest()
        except Fault as fault:  # braking blind would be worse than not braking
            self._needs_rest |= isinstance(fault, LostSignal)
            done = True
        if done or self._steady() - self._entered > self._settings.guard.stop_timeout:
            self._go_safe()

    def _repeat(self) -> None:
        if self._steady() - self._senders.last_sent >= _REPEAT_SECONDS:
            self._check_freeze()
            self.hardware.gate.repeat()

    def _go_safe(self) -> None:
        self.mode = Mode.STOPPED
        self.hardware.gate.stop()

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        self._entered = self._steady()

    def _check_freeze(self) -> None:
        """Whatever was decided or queued before a freeze is out of date."""
        gap = self._steady() - self._ticked
        if gap > self._timeout:
            self.stop(Fault(f"the bridge itself was frozen for {gap:.2f} s", may_brake=False))

    def _follow_clock(self) -> None:
        now, before = self._now(), self._clock_reads
        self.hardware.now = now
        if now != before:
            self._clock_reads, self._clock_moved = now, self._steady()
        if now < before - _JUMP_SECONDS:
            self.hardware.excuse()
            if self.mode is Mode.ARMED:
                self.activity.start_over()

    def _check_clock(self) -> None:
        stood = self._steady() - self._clock_moved
        if stood > self._settings.safety.clock_timeout and not self.activity.awaits_service:
            how = "has not started" if math.isinf(stood) else "has stalled"
            raise Fault(f"the clock {how}: use_sim_time needs /clock to run", may_brake=False)

    def _check_surroundings(self) -> None:
        self._check_clock()
        for node, (heard, beat) in self._peers.items():
            if beat is None:
                raise Fault(f"no {node} has been heard")
            if beat.phase == "ending":
                raise Stop("the run has ended")
            if beat.phase == "leaving":
                raise Stop("the watchdog is leaving")
            if (silence := self._steady() - heard) > self._timeout:
                raise Fault(f"the {node} has been silent for {silence:.2f} s")
            if beat.settings not in ("", self._digest):
                raise Fault(f"the {node} was started with other robot settings than the bridge")
            if beat.phase == "tripped":
                raise Fault("the watchdog lost the bridge and is stopping the robot", False)
            if node == "controller" and beat.partner != self._instance:
                raise Fault("the controller is not ready")
        if refusal := self.refusal():
            raise Fault(refusal, may_brake=False)
