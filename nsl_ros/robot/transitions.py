"""From a robot's signals and commands to the steps of an episode. It needs no clock.

The live bridge, a mock in simulated time and the relabelling of a record all use this, so the same
signals always give the same states and rewards.
"""

from typing import NamedTuple

from nsl_ros.formula import Scope
from nsl_ros.loop.steps import Reward, StepCount
from nsl_ros.robot.meaning import Meaning
from nsl_ros.task import Outcome, Vector


class Report(NamedTuple):
    """One step's messages, each of which starts with the episode and the step."""

    signals: Vector
    reward: Vector | None  # none at step 0
    state: Vector


class Transitions:
    """`raw` is always the signals and then the episode's drawn values."""

    def __init__(self, meaning: Meaning, episode_steps: int | None) -> None:
        self.count = StepCount(episode_steps)
        self.latest = Report((), None, ())
        self.scope: Scope = {}
        self._meaning = meaning

    def begin(self, episode: int, raw: Vector, in_force: Vector, step: int = 0) -> Report:
        self.count.start(episode, step)
        self.scope = {}
        state = self._meaning.fill(self.scope, raw, in_force, step * self._meaning.task.period)
        return self._report(raw, None, state)

    def step(self, raw: Vector, applied: Vector, failed: bool | None) -> Report:
        """`failed` says whether the guard or a hard limit tripped; None works it out from `raw`."""
        meaning, count = self._meaning, self.count
        state = meaning.fill(self.scope, raw, applied, (count.step + 1) * meaning.task.period)
        reward, outcome = meaning.judge(self.scope, failed)
        outcome = count.advance(outcome)
        return self._report(raw, Reward(*count.key, reward, outcome, applied), state)

    def abort(self, applied: Vector) -> Report:
        """End the episode where it was last seen."""
        outcome = self.count.advance(Outcome.ABORTED)
        reward = Reward(*self.count.key, 0.0, outcome, applied)
        return self._report(self.latest.signals[2:], reward, self.latest.state[2:])

    def _report(self, raw: Vector, reward: Reward | None, state: Vector) -> Report:
        key = self.count.key
        self.latest = Report(key + raw, reward and reward.message, key + state)
        return self.latest
