"""A robot that coasts must go on answering its forces as it has so far.

Gravity and drag change a speed smoothly, while a change of force puts a kink in it. The older data
give the delay and the size of that kink, and the last few seconds must still show it.
"""

import collections
import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.task import Array

SLOWEST_SAMPLES = 0.04  # s apart; slower ones blur a kink
_GRID_SECONDS = 0.01
# These count steps of that grid.
_SPAN = 5  # on either side of a kink
_DELAYS = 26
_CHUNK = 40
_RECENT_CHUNKS = 7

_LEAST_EXCITATION = 12.0  # about four changes by full power
_DEAD, _REVERSED = 0.2, -0.6  # of the usual response
_KNOWN, _ALIVE = 0.45, 0.5  # correlations
_ECHO, _SECOND_ECHO = 0.6, 0.85  # of the best correlation
_OVERLAP = 3  # neighbouring rows share their data
_SURE = 4.0  # standard errors


class Influence:
    """`is_position` says, for each joint, whether its reading is a position or a speed."""

    def __init__(self, actions: int, is_position: Sequence[bool]) -> None:
        self._actions = actions
        self._is_position = np.array(is_position, dtype=bool)
        self._rows: list[tuple[float, ...]] = []
        # By delay, action and joint, each holds the sums of x², xy, y², x⁴, x³y and x²y²,
        # where x is a change of force and y a kink.
        self._recent: collections.deque[Array] = collections.deque()
        self._older = np.zeros((6, _DELAYS, actions, len(is_position)))
        # For each action and joint, the older data's fit as it was at its surest.
        self._sureness, self._usual = np.zeros((2, actions, len(is_position)))
        self._delay = np.zeros((1, actions, len(is_position)), dtype=int)

    def interrupt(self) -> None:
        """The next sample does not follow on from the last."""
        self._rows.clear()

    def add(self, time: float, impulses: Sequence[float], readings: Sequence[float]) -> bool:
        """Take each action's integral so far, as a share of full power. True: a verdict is due."""
        if math.isnan(sum(readings)):  # none has come since a reset
            return False
        if not self._rows or time - self._rows[-1][0] > _GRID_SECONDS / 2:
            self._rows.append((time, *impulses, *readings))
        return time - self._rows[0][0] >= (_CHUNK + _DELAYS + 3 * _SPAN) * _GRID_SECONDS

    def verdict(self, noises: Sequence[float]) -> float | None:
        """If the response is surely lost, return it as a share of the usual one: about 0, or -1."""
        self._recent.append(self._sums(np.array(noises)))
        if len(self._recent) > _RECENT_CHUNKS:
            self._learn(self._recent.popleft())
        recent = np.sum(self._recent, axis=0)
        at_delay = np.take_along_axis(recent, self._delay[None], 1)[:, 0]
        tried = (self._sureness > _SURE) & (at_delay[0] >= _LEAST_EXCITATION)
        if not tried.any():
            return None
        gain, error = _gain(at_delay[:, tried])
        share, error = gain / self._usual[tried], error / np.abs(self._usual[tried])
        # Wild motion bends a speed too, and can mislead the older fit. So no other delay may fit.
        fits = np.abs(_correlation(recent))
        if share.max() < _REVERSED:
            is_clear = np.abs(fits.argmax(axis=0) - self._delay[0])[tried].max() <= 1
        else:
            # An arm's pose can shrink its response a lot, but not hide it.
            faint = np.take_along_axis(fits, self._delay, 0)[0, tried].max()
            is_clear = share.max() < _DEAD and fits.max() < _ALIVE and faint < _ALIVE / 2
        return float(share.mean()) if is_clear and (share + _SURE * error).max() < 1 else None

    def _learn(self, sums: Array) -> None:
        self._older += sums
        correlation = _correlation(self._older)
        delay = np.abs(correlation).argmax(axis=0)[None]
        best = np.take_along_axis(correlation, delay, 0)[0]
        at_delay = np.take_along_axis(self._older, delay[None], 1)[:, 0]
        gain, error = _gain(at_delay)
        # A perfect fit to one or two changes proves little.
        sureness = np.minimum(np.abs(gain) / (error + 1e-300), np.sqrt(4 * at_delay[0]))
        # A command that alternates, or follows a swing, looks the same later with the other sign,
        # and later still with the same.
        is_unique = (-np.sign(best) * correlation).max(axis=0) < _ECHO * np.abs(best)
        is_far = np.abs(np.arange(_DELAYS)[:, None, None] - delay) > 2 * _SPAN
        is_unique &= (np.abs(correlation) * is_far).max(axis=0) < _SECOND_ECHO * np.abs(best)
        # An action has one delay. Its fits are given up if more data point to another.
        has_moved = (np.abs(delay - self._delay)[0] > _SPAN) & (np.abs(best) > _KNOWN)
        self._sureness[(has_moved & (self._sureness > 0)).any(axis=1)] = 0
        better = is_unique & (np.abs(best) > _KNOWN) & (sureness > self._sureness)
        self._sureness[better], self._usual[better] = sureness[better], gain[better]
        self._delay[0, better] = delay[0, better]

    def _sums(self, noises: Array) -> Array:
        rows = np.array(self._rows)
        grid = rows[0, 0] + _GRID_SECONDS * np.arange(_CHUNK + _DELAYS + 3 * _SPAN)
        del self._rows[: np.searchsorted(rows[:, 0], grid[_CHUNK], side="right") - 1]
        series = np.array([np.interp(grid, rows[:, 0], column) for column in rows.T[1:]]).T
        impulses, readings = series[:, : self._actions], series[:, self._actions :]
        speeds = np.where(self._is_position, _difference(readings), readings[_SPAN:])[
            -_CHUNK - 2 * _SPAN :
        ]
        # Friction may hold a joint that is at rest, whatever the force does.
        moves = np.logical_and.reduce(np.abs(speeds) > noises / 5, axis=1)
        counts = moves[2 * _SPAN :] & moves[_SPAN:-_SPAN] & moves[: -2 * _SPAN]
        changes = _difference(_difference(impulses)) / (_SPAN * _GRID_SECONDS)
        index = np.arange(-_CHUNK, 0)[counts] - np.arange(_DELAYS)[:, None]
        x, y = changes[index], _difference(_difference(speeds))[counts]
        sums = np.empty_like(self._older)
        x = x.transpose(0, 2, 1)
        for row, (i, j) in enumerate(((2, 0), (1, 1), (0, 2), (4, 0), (3, 1), (2, 2))):
            sums[row] = x**i @ y**j
        return sums


def _difference(series: Array) -> Array:
    return series[_SPAN:] - series[:-_SPAN]


def _gain(sums: Array) -> tuple[Array, Array]:
    """Return the least-squares gain, and an error that allows for wild and calm stretches alike."""
    xx, xy, _, xxxx, xxxy, xxyy = sums
    size = np.maximum(xx, 1e-9)
    gain = xy / size
    misfit = np.maximum(xxyy - 2 * gain * xxxy + gain**2 * xxxx, 0.0)
    return gain, np.sqrt(_OVERLAP * misfit) / size


def _correlation(sums: Array) -> Array:
    correlation: Array = sums[1] / np.maximum(np.sqrt(sums[0] * sums[2]), 1e-300)
    return correlation
