"""A mock whose equations are written out, with dry friction and an end stop."""

import abc
import math
from collections.abc import Sequence

from nsl_ros.plants.plant import runge_kutta
from nsl_ros.plants.rigs.mock import Mock

GRAVITY = 9.81


class Rig(Mock):
    step: float  # s, the longest that integrates its friction stably
    end_stop = math.inf  # of the first joint

    @abc.abstractmethod
    def rates(self, state: Sequence[float]) -> Sequence[float]:
        """Return the state's time derivative under `input`."""

    def integrate(self, seconds: float) -> None:
        count = math.ceil(seconds / self.step * max(1.0, self.friction / self.mass) * (1 - 1e-9))
        for _ in range(count):
            if any(self.stiction):
                self._step_with_stiction(seconds / count)
            else:
                self.state = runge_kutta(self.rates, self.state, seconds / count)
            if abs(self.state[0]) > self.end_stop:
                self.end_stop_touches += 1
                self.state[0] = math.copysign(self.end_stop, self.state[0])
                self.state[self.positions] = 0.0

    def _step_with_stiction(self, dt: float) -> None:
        """Friction is the force that would stop a joint within this step, up to its limit."""
        asked, before = self.input, self.state
        unforced = self.rates(before)
        inputs, stuck = list(asked), []
        for i, (joint, limit) in enumerate(zip(self.driven, self.stiction, strict=True)):
            speed = self.positions + joint
            self.input = (*asked[:i], asked[i] + 1.0, *asked[i + 1 :])
            gain = self.rates(before)[speed] - unforced[speed]
            stopping = (before[speed] / dt + unforced[speed]) / gain
            inputs[i] -= min(max(stopping, -limit), limit)
            stuck += [joint] * (abs(stopping) <= limit)
        self.input = tuple(inputs)
        self.state, self.input = runge_kutta(self.rates, before, dt), asked
        for joint in stuck:
            self.state[self.positions + joint] = 0.0
            if self.joints and not before[self.positions + joint]:
                self.state[joint] = before[joint]
