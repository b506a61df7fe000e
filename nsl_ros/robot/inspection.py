"""What `nsl check` finds out about a robot's signals and task."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nsl_ros.errors import suggest
from nsl_ros.robot.fault import Fault, Implausible
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.meaning import holds, value_of
from nsl_ros.robot.signals import Signal


class Finding(NamedTuple):
    """A fact, or with a remedy, a fault."""

    text: str
    remedy: str = ""


class Inspection:
    """Gathers samples while the robot stands still."""

    def __init__(self, hardware: Hardware, discount: float | None) -> None:
        """`discount` is the learner's, if it is to learn."""
        self._hardware = hardware
        self._discount = discount
        self._signals = signals = hardware.signals
        self.arrivals: dict[str, list[float]] = {topic: [] for topic in signals.by_topic}
        self._joints: dict[str, dict[str, None]] = {topic: {} for topic in signals.by_topic}
        self._samples: dict[str, dict[float, float]] = {signal.name: {} for signal in signals.all}

    def note(self, topic: str, message: Any, now: float) -> None:
        self.arrivals[topic].append(now)
        for signal in self._signals.by_topic[topic]:
            if signal.settings.joint:
                self._joints[topic].update(dict.fromkeys(message.name))
            if np.isfinite(signal.time):
                self._samples[signal.name][signal.time] = signal.unwrapped

    @property
    def saw_change(self) -> bool:
        return any(len({*samples.values()}) > 1 for samples in self._samples.values())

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
                yield from self._task(now)
            except Fault as fault:
                yield Finding(fault.cause, fault.remedy or "correct that formula")

    def _signal(self, signal: Signal, now: float) -> Finding:
        joint, joints = signal.settings.joint, self._joints[signal.settings.topic]
        setting = f"signals.{signal.name}"
        if joint and joint not in joints:
            return Finding(
                f"signal {signal.name}: there is no joint {joint}",
                f"set {setting}.joint; {suggest(joint, joints)}",
            )
        if isinstance(fault := signal.fault(now), Implausible):
            return Finding(fault.cause, fault.remedy)
        if fault:
            speed = joint and signal.settings.field == "velocity"
            hint = f"; without a speed, use field: position and {setting}.differentiate" * bool(
                speed
            )
            return Finding(fault.cause, f"check the driver and {setting}.field{hint}")
        times, values = zip(*self._samples[signal.name].items(), strict=True)
        gap = max((b - a for a, b in itertools.pairwise(times)), default=0.0)
        text = (
            f"signal {signal.name} = {signal.value:.4g}, noise {np.std(values):.2g}, "
            f"longest gap {1e3 * gap:.0f} ms"
        )
        if gap > signal.max_age:
            return Finding(text, f"publish faster, or raise {setting}.max_age above {gap:.2f} s")
        return Finding(text)

    def _task(self, now: float) -> Iterator[Finding]:
        hardware, meaning = self._hardware, self._hardware.meaning
        hardware.now = now
        hardware.open()
        scope = hardware.look()
        state = (f"{name} = {scope[name]:.4g}" for name in meaning.task.state_names)
        yield Finding(f"state: {', '.join(state)}")
        yield Finding(f"reward: {value_of(meaning.reward, scope):.4g}")
        if meaning.failure and holds(meaning.failure, scope):
            yield Finding(
                f"failure is true already: {meaning.failure.text}",
                "move the robot, or correct that formula",
            )
        hardware.check_start(needs_rest=True, discount=self._discount)
