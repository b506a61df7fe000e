"""Whether the robot answers its commands: which signals must, and what to say if they do not."""

import math
from collections.abc import Sequence

from nsl_ros.robot.fault import Implausible
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.plausibility.agreement import FROZEN
from nsl_ros.robot.plausibility.influence import Influence
from nsl_ros.robot.plausibility.stillness import STRONG, Stillness
from nsl_ros.robot.signals import Signal, Signals
from nsl_ros.task import Action, Vector

# In response times: the push at full power that must show, and the wait after it, beyond which
# the readings are taken for frozen, or the motor for dead.
_FROZEN_AFTER = (0.3, 0.65)
_FINE_FROZEN_AFTER = (0.06, 0.89)  # for a sensor that shows the least push
_DEAD_AFTER = (0.45, 4.0)
MOTOR_OFF = "check that the motor has power and that its controller is active"
_SLOW = "for a slow robot, raise safety.response_time"


class Response:
    """Call `check` often while commands are sent. It raises `Implausible`."""

    def __init__(self, meaning: Meaning, signals: Signals) -> None:
        seconds = meaning.settings.response_time
        self._is_force = meaning.settings.command.kind == "effort"
        self._drives = [
            _Drive(action, witnesses(meaning, signals, index), seconds, self._is_force)
            for index, action in enumerate(meaning.task.action)
        ]
        # For each joint, its speed if the file reads one, and else its position.
        joints = {s.settings.joint: s.speed or s for d in self._drives for s in d.witnesses}
        self._joints = [signal for joint, signal in joints.items() if joint]
        self._influence = Influence(len(self._drives), [s.track.continuous for s in self._joints])
        self.restart(0.0, meaning.task.rest)

    def restart(self, now: float, command: Vector) -> None:
        """What came before now says nothing about what follows."""
        for drive, value in zip(self._drives, command, strict=True):
            drive.restart(now, value)
        self._influence.interrupt()

    def check(self, now: float, command: Vector) -> None:
        """`command` has been in force since the last call."""
        for drive, value in zip(self._drives, command, strict=True):
            drive.check(now, value)
        # A servo that loses its power stands still, which its drive notices.
        if self._is_force and self._joints:
            self._check_influence(now)

    def _check_influence(self, now: float) -> None:
        impulses = [drive.impulse for drive in self._drives]
        if not self._influence.add(now, impulses, [s.track.value for s in self._joints]):
            return
        share = self._influence.verdict([signal.track.grain.noise for signal in self._joints])
        if share is not None:
            how = "a reversed response" if share < -0.5 else "no response"
            raise Implausible(
                f"{named(self._joints)}: {how} to the commands of the last seconds",
                remedy=f"{MOTOR_OFF}, and that nothing has reversed it",
            )


class _Drive:
    """One action, and the signals that it must move."""

    def __init__(
        self, action: Action, witnesses: list[Signal], response_time: float, is_force: bool
    ) -> None:
        self._is_force = is_force
        self.witnesses = witnesses
        self._action = action
        self._seconds = max([response_time, *(signal.longest_repeat for signal in witnesses)])
        tracks = [signal.track for signal in witnesses]
        self._repeating = Stillness(tracks, within_noise=False)
        self._resting = Stillness(tracks, within_noise=True)
        # A position target pushes by having moved, and this far is full power.
        self._stride = max(action.max_rate * response_time, (action.high - action.low) / 20)

    def restart(self, now: float, command: float) -> None:
        self._time, self.impulse, self._command = now, 0.0, command
        self._sent = (command, command)  # the least and the greatest target
        self._repeating.restart(now, command)
        self._resting.restart(now, command)

    def check(self, now: float, command: float) -> None:
        action = self._action
        if action.position:
            self._check_following(command)
        else:
            self.impulse += self._share(command) * (now - self._time)
        self._time, self._command = now, command
        if not self.witnesses:
            return
        if self._is_frozen(now):
            raise Implausible(
                f"{named(self.witnesses)}: frozen, with no response to {action.name} "
                f"for {now - self._repeating.since:.2f} s",
                remedy=f"{FROZEN}; {MOTOR_OFF}; {_SLOW}",
            )
        if self._is_dead(now):
            raise Implausible(
                f"{named(self.witnesses)}: no response to {action.name}, which has pushed "
                f"to no effect for {now - self._resting.since:.1f} s",
                remedy=f"{MOTOR_OFF}; {_SLOW}",
            )

    def _is_frozen(self, now: float) -> bool:
        still = self._repeating
        if still.has_moved():
            still.restart(now, self._command)
            return False
        halted = [signal for signal in self.witnesses if self._was_moving(signal)]
        for signal in halted if self._is_force else ():
            track = signal.track
            is_long = track.time - still.since > 1.5 * signal.longest_repeat
            if is_long and track.continuous and track.pace.stopped_dead:
                return True
        is_fine = any(signal.track.grain.jitters for signal in self.witnesses)
        pushing, wait = _FINE_FROZEN_AFTER if is_fine else _FROZEN_AFTER
        push = self._push(still, came_to_rest=not halted)
        return still.unanswered_for(now, push, pushing * self._seconds) >= wait * self._seconds

    def _is_dead(self, now: float) -> bool:
        still, (pushing, wait) = self._resting, _DEAD_AFTER
        if still.has_moved():
            still.restart(now, self._command)
        push = self._push(still, came_to_rest=True)
        return still.unanswered_for(now, push, pushing * self._seconds) >= wait * self._seconds

    def _push(self, still: Stillness, came_to_rest: bool) -> float:
        """Return the share of full power that ought to move it from where it stands."""
        if self._action.position:
            return (self._command - still.command) / self._stride
        push = self._share(self._command)
        # If it came to rest pushing this way, it may have stalled, as against a spring.
        is_stalled = self._share(still.command) * math.copysign(1, push) >= STRONG / 2
        return 0.0 if came_to_rest and is_stalled else push

    def _was_moving(self, signal: Signal) -> bool:
        if signal.track.changed < self._repeating.since - signal.longest_repeat / 2:
            return False  # it had stopped before the others
        if signal.track.continuous:
            return signal.track.pace.was_changing or bool(signal.speed and signal.speed.value)
        # A servo may reach a new speed at once, and then rightly keep it.
        return self._is_force and signal.track.pace.was_changing and bool(signal.value)

    def _check_following(self, target: float) -> None:
        """A servo must stay near the targets that it was given."""
        for signal in self.witnesses:
            if signal.name != self._action.position:
                continue
            # A reset may put it anywhere, and it then has to come back from there.
            placed = signal.value if signal.track.is_pardoned else target
            least, greatest = min(*self._sent, target, placed), max(*self._sent, target, placed)
            self._sent, margin = (least, greatest), self._stride + (greatest - least) / 4
            if not least - margin < signal.value < greatest + margin:
                raise Implausible(
                    f"{named([signal])}: it is at {signal.value:.3g}, though {self._action.name} "
                    f"has only been from {least:.3g} to {greatest:.3g}",
                    remedy="check its sign, its unit and the order of command.joints",
                )

    def _share(self, command: float) -> float:
        action = self._action
        return (command - action.safe) / max(action.high - action.safe, action.safe - action.low)


def witnesses(meaning: Meaning, signals: Signals, index: int) -> list[Signal]:
    """Return the signals that an action should move: those of its own joint, if that is known."""
    settings = meaning.settings
    # An effort may only echo the command, and a scan may see nothing wherever the robot goes.
    checked = [
        signal
        for signal in signals.all
        for own in [signal.settings]
        if not (own.trusted or own.field == "effort" or own.take == "least_range")
    ]
    name, own = list(settings.actions.items())[index]
    braked = meaning.signals_behind(meaning.guard_command[index]) if meaning.guard_command else ()
    for names in ([own.position], braked):
        joints = {settings.signals[signal].joint for signal in names if signal} - {""}
        if found := [s for s in checked if s.name == own.position or s.settings.joint in joints]:
            return found
    return (
        [signal for signal in checked if signal.settings.joint == settings.joint_of(name)]
        or [signal for signal in checked if signal.settings.joint or signal.track.continuous]
        or checked
    )


def named(signals: Sequence[Signal]) -> str:
    topics = ", ".join(dict.fromkeys(signal.settings.topic for signal in signals))
    names = ", ".join(signal.name for signal in signals)
    return f"signal{'s' * (len(signals) > 1)} {names} on {topics}"
