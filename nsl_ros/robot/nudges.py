"""Nudges that show which way the robot answers, and that are safe whichever way it does.

A nudge is a push, a pause, and the same push backward. It adds no momentum, so it leaves a cart at
rest even if its motor is reversed or its sensors are dead.
"""

import math
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from nsl_ros.robot.first_motion import FEWEST_SAMPLES, first_changes
from nsl_ros.robot.hardware import TICK_SECONDS, Hardware
from nsl_ros.robot.plausibility.track import PLAY
from nsl_ros.task import Array, Vector

_T = TypeVar("_T")
# Work that takes time: it yields at each tick, and returns its result.
Script = Generator[None, None, _T]

# In response times. A robot that sways is listened to for longer, to see a whole swing.
_LISTEN, _LISTEN_TO_SWAY = 1.3, 3.5


class Nudges:
    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._action = 0
        self._home: Vector = ()
        self._strength = self._impulse = self._time = 0.0
        self._tick = TICK_SECONDS  # the longest in this nudge: a simulator's clock may run fast

    def record(self, seconds: float, command: Callable[[], object]) -> Script[Array]:
        """Command at each tick, and return rows of the time and each signal, from now on."""
        hardware = self._hardware
        start, rows = hardware.now, [self.row()]
        while hardware.now - start < seconds or len(rows) < FEWEST_SAMPLES:
            command()
            yield
            rows.append(self.row())
        return np.array(rows)

    def row(self) -> list[float]:
        return [self._hardware.now, *(signal.unwrapped for signal in self._hardware.signals.all)]

    def nudge(self, action: int, push: float, seconds: float) -> Script[tuple[Array, bool]]:
        """Return each signal's first clear change, or 0; and whether the robot was at rest."""
        hardware, patience = self._hardware, self._hardware.settings.response_time
        self._action, self._strength, self._impulse = action, 0.0, 0.0
        self._home = hardware.gate.in_force if hardware.gate.positions else hardware.gate.safe
        quiet, sways = yield from self._listen(patience)
        ramp = min(abs(push) / hardware.meaning.task.action[action].max_rate, patience)
        self._strength, self._tick = abs(push), TICK_SECONDS
        self._time = start = hardware.now
        # Only what moves before the backward push counts, so its direction is never in doubt.
        rows = yield from self.record(
            patience + ramp, lambda: self._push(push * (hardware.now - start < seconds + ramp))
        )
        while not self.take_back():
            yield
        self._strength = self._impulse = 0.0
        resolutions = np.array([signal.track.grain.resolution for signal in hardware.signals.all])
        return first_changes(quiet[:, 1:], rows[1:, 1:], resolutions, sways), not sways

    def take_back(self) -> bool:
        """Push against whatever a nudge has added so far, and say whether none is left."""
        gate = self._hardware.gate
        if gate.positions:
            if self._strength:
                self._push(0.0)
            return not self._strength or gate.in_force == gate.within_limits(self._home)
        self._account()
        owed = abs(self._impulse)
        is_one_way = gate.safe[self._action] in gate.limits[self._action]
        if is_one_way or owed <= self._strength * TICK_SECONDS / 50:
            return True
        # Ease off in time, given the tick and any rate limit.
        rate = self._hardware.meaning.task.action[self._action].max_rate
        size = min(self._strength, owed / (1.5 * self._tick), math.sqrt(owed * rate))
        self._push(-math.copysign(size, self._impulse))
        return False

    def _listen(self, patience: float) -> Script[tuple[Array, bool]]:
        """Return a recording with no push, and whether the robot moves by itself."""
        hardware = self._hardware
        tracks = [signal.track for signal in hardware.response.drives[self._action].witnesses]
        levels, sways = [track.value for track in tracks], False

        def wait() -> None:
            nonlocal sways
            self._push(0.0)
            for track, level in zip(tracks, levels, strict=True):
                sways |= abs(track.value - level) > track.grain.blur + PLAY / 2

        rows = yield from self.record(_LISTEN * patience, wait)
        if not sways:
            return rows, False
        more = yield from self.record(_LISTEN_TO_SWAY * patience, wait)
        return np.vstack([rows, more[1:]]), True

    def _push(self, push: float) -> None:
        self._account()
        gate = self._hardware.gate
        target = list(self._home)
        target[self._action] += push
        gate.push(target, self._hardware.now)

    def _account(self) -> None:
        hardware, action = self._hardware, self._action
        if self._strength:
            push = hardware.gate.in_force[action] - hardware.gate.safe[action]
            self._impulse += push * (hardware.now - self._time)
            self._tick = max(self._tick, hardware.now - self._time)
        self._time = hardware.now
