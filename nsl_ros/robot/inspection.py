"""What `nsl check` finds out about a robot's signals and task."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nsl_ros.errors import suggest
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.formula import Scope
from nsl_ros.robot.gate import Gate
from nsl_ros.robot.meaning import Meaning, holds, value_of
from nsl_ros.robot.signals import Signal, Signals


class Finding(NamedTuple):
    """A fact, or with a remedy, a fault."""

    text: str
    remedy: str = ""


class Inspection:
    """Gathers samples while the robot stands still."""

    def __init__(self, meaning: Meaning, signals: Signals) -> None:
        self._meaning = meaning
        self._signals = signals
        self.arrivals: dict[str, list[float]] = {topic: [] for topic in signals.by_topic}
        self._joints: dict[str, dict[str, None]] = {topic: {} for topic in signals.by_topic}
        self._samples: dict[str, dict[float, float]] = {signal.name: {} for signal in signals.all}

    def note(self, topic: str, message: Any, now: float) -> None:
        self.arrivals[topic].append(now)
        for signal in self._signals.by_topic[topic]:
            if signal.settings.joint:
                self._joints[topic].update(dict.fromkeys(message.name))
            if np.isfinite(signal.time):
                self._samples[signal.name][signal.time] = signal.value

    def findings(self, now: float) -> Iterator[Finding]:
        sound = all(self.arrivals.values())
        for topic, times in self.arrivals.items():
            if not times:
                continue
            rate = (len(times) - 1) / max(times[-1] - times[0], 1e-9)
            joints = f", joints {', '.join(self._joints[topic])}" if self._joints[topic] else ""
            yield Finding(f"{topic}: {rate:.0f} Hz{joints}")
            for signal in self._signals.by_topic[topic]:
                finding = self._signal(signal, now)
                sound = sound and not finding.remedy
                yield finding
        if sound:
            try:
                yield from self._task()
            except Fault as fault:
                yield Finding(str(fault), "correct that formula")

    def _signal(self, signal: Signal, now: float) -> Finding:
        joint, joints = signal.settings.joint, self._joints[signal.settings.topic]
        setting = f"signals.{signal.name}"
        if joint and joint not in joints:
            return Finding(
                f"signal {signal.name}: there is no joint {joint}",
                f"set {setting}.joint; {suggest(joint, joints)}",
            )
        if problem := signal.problem(now):
            speed = joint and signal.settings.field == "velocity"
            hint = f"; without a speed, use field: position and {setting}.differentiate" * bool(
                speed
            )
            return Finding(problem, f"check the driver and {setting}.field{hint}")
        times, values = zip(*self._samples[signal.name].items(), strict=True)
        gap = max((b - a for a, b in itertools.pairwise(times)), default=0.0)
        spread = np.std(np.unwrap(values) if signal.wraps else values)
        text = (
            f"signal {signal.name} = {values[-1]:.4g}, noise {spread:.2g}, "
            f"longest gap {1e3 * gap:.0f} ms"
        )
        if gap > signal.max_age:
            return Finding(text, f"publish faster, or raise {setting}.max_age above {gap:.2f} s")
        return Finding(text)

    def _task(self) -> Iterator[Finding]:
        meaning, signals = self._meaning, self._signals.latest
        gate = Gate(meaning.settings, self._signals, lambda _: None)
        scope: Scope = {}
        raw = signals + meaning.draw(signals, np.random.default_rng(0))
        state = zip(meaning.task.state_names, meaning.fill(scope, raw, gate.safe, 0.0), strict=True)
        yield Finding("state: " + ", ".join(f"{name} = {value:.4g}" for name, value in state))
        yield Finding(f"reward: {value_of(meaning.reward, scope):.4g}")
        for condition in (*meaning.limits, meaning.failure):
            if condition and holds(condition, scope):
                yield Finding(
                    f"{condition.setting} is true already: {condition.text}",
                    "move the robot, or correct that formula",
                )
        if meaning.rest and not holds(meaning.rest, scope):
            yield Finding(
                meaning.unrest(scope), "put the robot at rest, and zero its encoders there"
            )
        if misplaced := gate.misplaced():
            yield Finding(misplaced, "move the joint, or widen its limits")
        if incentive := meaning.crash_incentive(scope):
            yield Finding(*incentive.split("; "))
