"""A recording's steps, by the bridge's own reading of signals and its own formulas."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.loop.controller_side import Step
from nsl_ros.loop.steps import Reward
from nsl_ros.recordings.recording import INSTANT, Recording, Series, usual_interval
from nsl_ros.recordings.schedule import LATE, Stretch, default_hold, schedule
from nsl_ros.robot.fault import Fault, Implausible
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.plausibility.track import REPEAT_SECONDS
from nsl_ros.robot.signals import Signal, Signals
from nsl_ros.robot.transitions import Transitions
from nsl_ros.task import Array, Outcome, Transition, Vector

_ENDINGS = {Outcome.GOAL: "at the goal", Outcome.FAILURE: "past a limit or in a failure"}
_FALSE = "with readings that cannot be true"
# A false reading is found out up to this long after it began.
_JUMP_SECONDS, _DOUBT_SECONDS = REPEAT_SECONDS + 0.06, 0.5

Episode = list[tuple[float, Step]]  # each step with the time of its end


class Replay:
    """`episodes` fills in the rest, as it goes."""

    def __init__(self, recording: Recording, meaning: Meaning, hold: float | None = None) -> None:
        self._recording, self._meaning = recording, meaning
        self._period = period = meaning.task.period
        self._signals = Signals(meaning.settings, period)
        max_age = max(signal.max_age for signal in self._signals.all)
        if not usual_interval(recording.heard, max_age):
            intervals = np.diff(np.unique(recording.heard))
            apart = f"are {np.median(intervals):.3g} s apart" if len(intervals) else "have one time"
            raise NslError(
                f"its readings {apart}, and the period is {period:g} s; "
                "check the unit of time, or raise the period or the signals' max_age"
            )
        hold = hold or default_hold(recording, meaning.settings.command.kind)
        # The seconds that were left out, for each reason.
        self._stretches, self.left_out = schedule(recording, period, max_age, hold)
        self.notes = list(recording.notes)
        self._examples: dict[str, str] = {}

    def episodes(self, random: np.random.Generator) -> Iterator[Episode]:
        """A recording holds no drawn values, such as a target, so each episode draws its own."""
        if not self._stretches:
            return
        times = np.concatenate([stretch.times for stretch in self._stretches])
        readings, flaws = self._read(times, self._recording.sample(times))
        offset = 0
        for stretch in self._stretches:
            own = slice(offset, offset := offset + len(stretch.times))
            yield from self._walk(stretch, readings[own], flaws[own], random)
        self.notes += [f"The first {what}: {why}." for what, why in self._examples.items()]
        self._note_drift()

    def _read(self, times: Array, series: list[Series]) -> tuple[Array, list[str]]:
        """Return the signals at each time, and why any of those cannot be used."""
        flaws = [""] * len(times)
        readings = np.empty((len(times), len(series)))
        arrivals = np.concatenate([own.times for own in series])
        order = np.argsort(arrivals, kind="stable")
        owners = np.repeat(np.arange(len(series)), [len(own.times) for own in series])[order]
        arrivals, values = arrivals[order], np.concatenate([own.values for own in series])[order]
        ends = np.searchsorted(arrivals, times + INSTANT, "right").tolist()
        lasts = np.r_[np.diff(arrivals) > 0, True]  # of the readings in a message
        latest, heard = [math.nan] * len(series), -math.inf
        for index in range(len(times)):
            new = slice(ends[index - 1] if index else 0, ends[index])
            for time, owner, value, is_last in zip(
                *(column[new].tolist() for column in (arrivals, owners, values, lasts)), strict=True
            ):
                if time - heard > self._signals.all[owner].max_age:
                    self._forget()  # in a pause, the robot may have been moved
                self._signals.all[owner].add(value, time, time)
                latest[owner], heard = value, time
                if is_last:
                    self._signals.compare(time)
            # The next reading tells whether one that is held back was a jump.
            readings[index] = [
                signal.value if signal.settings.differentiate else value
                for signal, value in zip(self._signals.all, latest, strict=True)
            ]
            self._check(times, index, flaws)
        for signal, own in zip(self._signals.all, series, strict=True):
            for index in self._late(signal, own, times):
                flaws[index] = flaws[index] or f"with {signal.name} missing or late"
        return readings, flaws

    def _check(self, times: Array, index: int, flaws: list[str]) -> None:
        """Where the bridge would have stopped the robot, mark the readings and start afresh."""
        for signal in self._signals.all:
            fault = signal.fault(times[index])
            if isinstance(fault, Implausible):
                self._examples.setdefault("false reading", str(fault))
                back = _JUMP_SECONDS if signal.offset else _DOUBT_SECONDS
                first = min(int(np.searchsorted(times, times[index] - back)), max(index - 1, 0))
                flaws[first : index + 1] = [_FALSE] * (index + 1 - first)
                self._forget()
                return
            if fault:
                flaws[index] = flaws[index] or f"with {signal.name} missing or late"

    def _forget(self) -> None:
        self._signals = Signals(self._meaning.settings, self._period)

    def _late(self, signal: Signal, series: Series, times: Array) -> list[int]:
        """The bridge bears with an old reading for a while, but a model must not learn from it."""
        usual = usual_interval(series.times, signal.max_age)
        if usual > LATE * self._period:
            self.notes.append(f"{signal.name} has a new reading only every {usual:.3g} s.")
        latest = np.maximum(np.searchsorted(series.times, times + INSTANT, "right") - 1, 0)
        is_late = times - series.times[latest] > max(self._period / 2, LATE * usual)
        late: list[int] = np.flatnonzero(is_late | ~np.isfinite(series.values[latest])).tolist()
        return late

    def _walk(
        self, stretch: Stretch, readings: Array, flaws: list[str], random: np.random.Generator
    ) -> Iterator[Episode]:
        meaning = self._meaning
        steps = Transitions(meaning, meaning.episode_steps)
        episode: Episode = []
        actions = list(map(tuple, stretch.actions.tolist()))
        signals = list(map(tuple, readings.tolist()))
        for index, (previous, action) in enumerate(itertools.pairwise(actions)):
            reason = flaws[index] or flaws[index + 1]
            try:
                if not (reason or episode):
                    steps.begin(0, signals[index] + meaning.draw(signals[index], random), previous)
                    reason = _ENDINGS.get(meaning.judge(dict(steps.scope), None)[1], "")
                if not reason:
                    step = _step(steps, signals[index + 1], action, previous)
                    episode.append((float(stretch.times[index + 1]), step))
            except Fault as fault:
                reason = "where a formula has no value"
                self._examples.setdefault("formula without a value", str(fault))
            if reason:
                self.left_out[reason] = self.left_out.get(reason, 0.0) + self._period
            if episode and (reason or steps.count.ended or index + 2 == len(actions)):
                yield _ended(episode)
                episode = []

    def _note_drift(self) -> None:
        lengths = np.concatenate([np.diff(stretch.times) for stretch in self._stretches])
        if abs(lengths.mean() / self._period - 1) > 0.01:
            self.notes.append(
                f"Its commands come every {lengths.mean():.3g} s, not {self._period:g} s. Each "
                "counts as one step, so the model runs that much off; better to match the period."
            )


def _step(steps: Transitions, signals: Vector, action: Vector, previous: Vector) -> Step:
    before = steps.latest
    raw = signals + before.signals[2 + len(signals) :]
    report = steps.step(raw, action, failed=None)
    reward = Reward.read(report.reward or ())
    outcome = Outcome(int(reward.outcome))
    moved = Transition(before.state[2:], action, reward.reward, report.state[2:], outcome, previous)
    return Step(steps.count.step, moved, action, math.nan, before.signals[2:], raw)


def _ended(episode: Episode) -> Episode:
    """Where the recording breaks off, the clock stops but the value goes on."""
    time, step = episode[-1]
    moved = step.transition._replace(outcome=step.transition.outcome or Outcome.TIMEOUT)
    return [*episode[:-1], (time, step._replace(transition=moved))]
