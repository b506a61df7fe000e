"""One action, and whether the signals that it must move do move."""

import math

from nsl_ros.robot.fault import Implausible
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.plausibility.agreement import FROZEN
from nsl_ros.robot.plausibility.stillness import Stillness
from nsl_ros.robot.signals import Signal, Signals, named
from nsl_ros.robot.travel import Travel

_STRONG = 0.5  # of full power, unless the robot has shown that less moves it
# In response times: the push at full power that must show, and the wait after it, beyond which
# the readings are taken for frozen, or the motor for dead.
_FROZEN_AFTER = (0.3, 0.65)
_DEAD_AFTER = (0.45, 4.0)
MOTOR_OFF = "check that the motor has power and that its controller is active"
_HONEST = (
    "if the robot is only slow, raise safety.response_time; if the joint is against a stop, "
    "give that as its state's low or high"
)


class Drive:
    """Call `check` often while commands are sent. It raises `Implausible`."""

    def __init__(self, meaning: Meaning, signals: Signals, index: int) -> None:
        settings = meaning.settings
        self.witnesses = _witnesses(meaning, signals, index)
        self._action = action = meaning.task.action[index]
        self._is_force = settings.command.kind == "effort"
        self._seconds = max([settings.response_time, *(s.longest_repeat for s in self.witnesses)])
        tracks = [signal.track for signal in self.witnesses]
        self._repeating = Stillness(tracks, within_noise=False)
        self._resting = Stillness(tracks, within_noise=True)
        self._strong = _STRONG
        # A position target pushes by having moved, and this far is full power.
        span = action.high - action.low
        self._stride = min(max(action.max_rate * settings.response_time, span / 20), span / 5)
        # A guard keeps a joint that coasts off its stops, so that one is never taken to be on one.
        coasts = meaning.guard and self._is_force
        joints = [] if coasts else [s for s in self.witnesses if s.settings.joint]
        self._travels = [Travel(signal, settings) for signal in joints if signal.track.continuous]

    def restart(self, now: float, command: float) -> None:
        """`impulse` integrates the command from now, as a share of full power."""
        self._time, self.impulse, self._command = now, 0.0, command
        self._sent = (command, command)  # the least and the greatest target
        self._repeating.restart(now, command)
        self._resting.restart(now, command)

    def note_breakaway(self, power: float) -> None:
        """This share of full power has moved it, so friction cannot hold over twice that."""
        self._strong = min(2.3 * power, _STRONG)

    def check(self, now: float, command: float) -> None:
        """`command` has been in force since the last call."""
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
                remedy=f"{FROZEN}; {MOTOR_OFF}; {_HONEST}",
            )
        if self._is_dead(now):
            raise Implausible(
                f"{named(self.witnesses)}: no response to {action.name}, which has pushed "
                f"to no effect for {now - self._resting.since:.1f} s",
                remedy=f"{MOTOR_OFF}; {_HONEST}",
            )

    def _is_frozen(self, now: float) -> bool:
        still, (pushing, wait) = self._repeating, _FROZEN_AFTER
        if still.has_moved():
            still.restart(now, self._command)
            return False
        halted = [signal for signal in self.witnesses if self._was_moving(signal)]
        push = self._push(still, came_to_rest=not halted)
        for signal in self.witnesses:
            track = signal.track
            if track.time - still.since > 1.5 * signal.longest_repeat:
                # A servo may stop dead when it is told to.
                may_stop = not (self._is_force or push) or any(
                    t.has_hit_stop for t in self._travels
                )
                is_sudden = signal in halted and track.continuous and track.pace.stopped_dead
                if track.grain.jitters or (is_sudden and not may_stop):
                    return True
        pushing *= max(signal.track.coarseness for signal in self.witnesses)
        return still.unanswered_for(now, push, pushing * self._seconds) >= wait * self._seconds

    def _is_dead(self, now: float) -> bool:
        still, (pushing, wait) = self._resting, _DEAD_AFTER
        if still.has_moved():
            still.restart(now, self._command)
            return False
        push = self._push(still, came_to_rest=True)
        return still.unanswered_for(now, push, pushing * self._seconds) >= wait * self._seconds

    def _push(self, still: Stillness, came_to_rest: bool) -> float:
        """Return the share of full power in force, if that ought to move it from where it is."""
        if self._action.position:
            push, before = min(max((self._command - still.command) / self._stride, -1.0), 1.0), 0.0
        else:
            push, before = self._share(self._command), self._share(still.command)
        side = math.copysign(1, push)
        # If it came to rest pushing this way, it may have stalled, as against a spring.
        head_start = max(before * side, 0.0) if came_to_rest else 0.0
        if abs(push) - head_start < self._strong or head_start >= _STRONG / 2:
            return 0.0
        is_blocked = any(
            t.is_at_end(side) and (came_to_rest or t.has_hit_stop) for t in self._travels
        )
        return 0.0 if is_blocked else push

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


def _witnesses(meaning: Meaning, signals: Signals, index: int) -> list[Signal]:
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
