"""When a recording's steps begin, and which command each of them had.

Where a controller acted once a period, steps begin as its commands do. Elsewhere they come a period
apart, and a step's action is the mean of the commands in force during it.
"""

import itertools
from typing import NamedTuple

import numpy as np

from nsl_ros.recordings.recording import INSTANT, Recording, Series, usual_interval
from nsl_ros.task import Array

PAUSED = "in pauses"
NO_COMMAND = "with no known command"
# One lost sample doubles an interval.
LATE = 1.7

_JITTER = 0.2  # of a period, by which a step may be too long or too short
_DRIFT = 0.1  # the same for the mean of many steps
_FEWEST_BEATS = 5  # commands a period apart, to show a controller that keeps time
# A stock base stops this long after its last twist. Other controllers keep their command for
# ever, but after a long silence someone may have switched them off.
_TWIST_SECONDS, _HOLD_SECONDS = 0.5, 1.0
_LONGEST_PAUSE = 100.0  # s; a longer one is not counted as time that was left out


class Stretch(NamedTuple):
    """Steps that follow one another: the times between them, and the action up to each time."""

    times: Array
    actions: Array


def schedule(
    recording: Recording, period: float, max_age: float, hold: float
) -> tuple[list[Stretch], dict[str, float]]:
    """Return the stretches, and the seconds left out for each reason.

    Signals that are silent for over `max_age` have paused. A command lasts for `hold` seconds.
    """
    heard, commands = recording.heard, recording.commands
    silences = np.diff(heard)
    longest = min(max(period, LATE * usual_interval(heard, max_age)), max_age)
    pauses = np.flatnonzero(silences > longest + INSTANT)
    starts, ends = heard[np.r_[0, pauses + 1]], heard[np.r_[pauses, -1]]
    stretches, commanded = [], 0.0
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        # A command from before a pause may have been replaced during it.
        since = start - min(period, (start - ends[index - 1]) / 2) if index else -np.inf
        first, last = np.searchsorted(commands.times, [since, end + INSTANT])
        for known, until in _known(Series(*(own[first:last] for own in commands)), end, hold):
            commanded += max(until - max(start, known.times[0]), 0.0)
            stretches += _stretches(known, start, until, period)
    paused = silences[pauses]
    left_out = {
        PAUSED: paused[paused < _LONGEST_PAUSE].sum(),
        NO_COMMAND: (ends - starts).sum() - commanded,
    }
    return stretches, left_out


def default_hold(recording: Recording, kind: str) -> float:
    """Return for how long a command is taken to last, going by how often they came."""
    intervals = np.diff(recording.commands.times)
    if kind.startswith("twist"):
        return _TWIST_SECONDS
    if recording.commands_last or not len(intervals):
        return np.inf
    return max(_HOLD_SECONDS, 3 * float(np.quantile(intervals, 0.9)))


def _known(commands: Series, end: float, hold: float) -> list[tuple[Series, float]]:
    """Split the commands where the one in force is not known. Give each part with its end."""
    times, values = commands
    if not len(times):
        return []
    lasted, is_sound = np.diff(times, append=end), np.isfinite(values.sum(axis=1))
    is_overdue = lasted > hold
    usual = float(np.median(lasted[~is_overdue])) if not is_overdue.all() else hold
    ends = times + np.where(is_overdue, usual, lasted)
    cuts = np.flatnonzero(is_overdue[:-1] | (is_sound[:-1] != is_sound[1:])) + 1
    return [
        (Series(times[first:last], values[first:last]), ends[last - 1])
        for first, last in itertools.pairwise([0, *cuts, len(times)])
        if is_sound[first]
    ]


def _stretches(commands: Series, start: float, end: float, period: float) -> list[Stretch]:
    """Fill the time around the controller's beats with whole periods."""
    pieces, reached = [], max(start, commands.times[0])
    for beats in _beats(commands, period):
        beats = beats[beats >= reached - INSTANT]
        if len(beats):
            pieces += [np.arange(reached, beats[0] - _JITTER * period, period), beats[:-1]]
            reached = beats[-1]
    times = np.concatenate([*pieces, np.arange(reached, end + INSTANT, period)])
    breaks = np.flatnonzero(np.diff(times) < (1 - _JITTER) * period - INSTANT) + 1
    if len(times) < 2:
        return []
    actions = _mean_commands(commands, times)
    actions = np.vstack([actions[:1], actions])
    return [
        Stretch(times[first:last], actions[first:last])
        for first, last in itertools.pairwise([0, *breaks, len(times)])
        if last - first > 1
    ]


def _beats(commands: Series, period: float) -> list[Array]:
    """Return the times of a controller's steps, for each stretch in which it kept the period."""
    times, values = commands
    if len(times) > 1 and np.median(np.diff(times)) < (1 - _JITTER) * period:  # it repeats itself
        times = times[np.r_[True, np.diff(values, axis=0).any(axis=1)]]
    periods = np.diff(times) / period
    whole = np.round(periods)
    slips = np.flatnonzero((whole < 1) | (np.abs(periods - whole) > _JITTER)) + 1
    edges = np.r_[0, slips, len(times)]
    found = []
    for run in np.flatnonzero(np.diff(edges) >= _FEWEST_BEATS):
        first, last = edges[run], edges[run + 1]
        counts = np.r_[0, np.cumsum(whole[first : last - 1])]
        if abs(periods[first : last - 1].sum() / counts[-1] - 1) <= _DRIFT:
            found.append(np.interp(np.arange(counts[-1] + 1), counts, times[first:last]))
    return found


def _mean_commands(commands: Series, times: Array) -> Array:
    areas = np.cumsum(commands.values[:-1] * np.diff(commands.times)[:, None], axis=0)
    areas = np.vstack([np.zeros_like(commands.values[:1]), areas])
    latest = np.searchsorted(commands.times, times + INSTANT) - 1
    so_far = areas[latest] + commands.values[latest] * (times - commands.times[latest])[:, None]
    means = np.diff(so_far, axis=0) / np.diff(times)[:, None]
    # A command that held throughout is kept to the last digit.
    changes = np.cumsum(np.r_[False, np.diff(commands.values, axis=0).any(axis=1)])
    before_end = np.searchsorted(commands.times, times[1:] - INSTANT) - 1
    held = changes[latest[:-1]] == changes[before_end]
    return np.where(held[:, None], commands.values[latest[:-1]], means)
