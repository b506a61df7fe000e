"""Nudges that show which way the robot answers, and that are safe whichever way it does.

A nudge is a push, a pause, and the same push backward. It adds no momentum, so it leaves a cart at
rest even if its motor is reversed or its sensors are dead.
"""

import math
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nsl_ros.robot.hardware import TICK_SECONDS, Hardware
from nsl_ros.task import Array

_T = TypeVar("_T")
# Work that takes time: it yields at each tick, and returns its result.
Script = Generator[None, None, _T]

_LISTEN = 1.3  # response times
_CLEAR = 2.0  # times the most that a signal moved by itself in as long
_SMOOTHING = (3, 10)  # ticks: for a quick response, and for one that is deep in noise
_LASTING = 4  # ticks, which one wild sample cannot fill


class Nudges:
    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._action = 0
        self._strength = self._impulse = self._time = 0.0
        self._tick = TICK_SECONDS  # the longest in this nudge: a simulator's clock may run fast

    def record(self, seconds: float, command: Callable[[], object]) -> Script[Array]:
        """Command at each tick, and return rows of the time and each signal, from now on."""
        hardware = self._hardware
        start, rows = hardware.now, [self.row()]
        while hardware.now - start < seconds or len(rows) <= max(_SMOOTHING) + 1:
            command()
            yield
            rows.append(self.row())
        return np.array(rows)

    def row(self) -> list[float]:
        return [self._hardware.now, *(signal.unwrapped for signal in self._hardware.signals.all)]

    def nudge(self, action: int, push: float, seconds: float) -> Script[tuple[Array, Array]]:
        """Return each signal's first clear change, or 0 if it had none; and its whole range."""
        hardware, patience = self._hardware, self._hardware.settings.response_time
        self._strength = self._impulse = 0.0
        quiet = yield from self.record(_LISTEN * patience, lambda: self._push(0.0))
        ramp = min(abs(push) / hardware.meaning.task.action[action].max_rate, patience)
        self._action, self._strength = action, abs(push)
        self._time = start = hardware.now
        self._tick = TICK_SECONDS
        # Only what moves before the backward push counts, so its direction is never in doubt.
        rows = yield from self.record(
            patience + ramp, lambda: self._push(push * (hardware.now - start < seconds + ramp))
        )
        while not self.take_back():
            yield
        self._strength = self._impulse = 0.0
        ranges = np.ptp(rows[:, 1:], axis=0)
        quick, slow = (self._first_changes(quiet[:, 1:], rows[1:, 1:], n) for n in _SMOOTHING)
        return np.where(quick, quick, slow), ranges

    def take_back(self) -> bool:
        """Push against whatever a nudge has added so far, and say whether none is left."""
        self._account()
        owed = abs(self._impulse)
        gate = self._hardware.gate
        is_one_way = gate.safe[self._action] in gate.limits[self._action]
        if is_one_way or owed <= self._strength * TICK_SECONDS / 50:
            return True
        # Ease off in time, given the tick and any rate limit.
        rate = self._hardware.meaning.task.action[self._action].max_rate
        size = min(self._strength, owed / (1.5 * self._tick), math.sqrt(owed * rate))
        self._push(-math.copysign(size, self._impulse))
        return False

    def _push(self, push: float) -> None:
        self._account()
        gate = self._hardware.gate
        target = list(gate.safe)
        target[self._action] += push
        gate.push(target, self._hardware.now)

    def _account(self) -> None:
        hardware, action = self._hardware, self._action
        if self._strength:
            push = hardware.gate.in_force[action] - hardware.gate.safe[action]
            self._impulse += push * (hardware.now - self._time)
            self._tick = max(self._tick, hardware.now - self._time)
        self._time = hardware.now

    def _first_changes(self, quiet: Array, pushed: Array, width: int) -> Array:
        """Compare the motion after the push with that of the time before it."""
        smooth = sliding_window_view(np.vstack([quiet, pushed]), width, axis=0).mean(axis=2)
        calm = smooth[: -len(pushed)]
        changes = smooth[-len(pushed) :] - calm[-1]
        lags = np.minimum(np.arange(len(pushed)) + width, len(calm) - 1)
        drift = np.array([np.abs(calm[lag:] - calm[:-lag]).max(axis=0) for lag in lags])
        resolutions = np.array(
            [signal.track.grain.resolution for signal in self._hardware.signals.all]
        )
        bound = np.maximum.accumulate(drift) + resolutions / 2
        # A rebound can be clearer than the push itself, so fainter motion must agree.
        clear, faint = (_first_direction(changes, size * bound) for size in (_CLEAR, 1.0))
        sizes: Array = clear * (clear == faint) * (clear * changes).max(axis=0)
        return sizes


def _first_direction(changes: Array, bound: Array) -> Array:
    """Return, for each column, the sign of the first lasting change beyond the bound, or 0."""
    signs = np.sign(changes) * (np.abs(changes) > bound)
    lasting = np.trunc(sliding_window_view(signs, _LASTING, axis=0).mean(axis=2))
    directions: Array = lasting[np.abs(lasting).argmax(axis=0), np.arange(changes.shape[1])]
    return directions
