"""One reading over time: its wraps and its jumps."""

import math
from typing import NamedTuple

from nsl_ros.robot.plausibility import Doubt
from nsl_ros.robot.plausibility.grain import Grain
from nsl_ros.robot.plausibility.pace import Pace

# An honest driver may repeat one value this long, as when it publishes faster than it measures.
REPEAT_SECONDS = 0.12
# In radians or metres. Backlash and flex explain a disagreement this small.
PLAY = 0.02
_FIRST_TICK = 0.4  # the coarsest encoder that is believed at first sight
_FINE_TICKS = 50
_FIRST_SAMPLES = 10  # too few to tell a jump from noise
_JITTER_SECONDS = 0.02
_PARDON_SECONDS = 0.5


class _Suspect(NamedTuple):
    """A step that its predecessors do not explain."""

    step: float
    took: float
    before: float  # the reading


class Track:
    """Give it every sample. `value` follows the reading, through wraps but not jumps.

    Only a `continuous` reading, such as a position, can jump. `stride` is how far a servo may
    rightly step at once. A `turn` is where the reading is known to wrap.
    """

    def __init__(self, continuous: bool, turn: float | None, stride: float = 0.0) -> None:
        self.continuous = continuous
        self._wraps = turn is not None
        self._turn = turn or math.tau
        self._stride = stride
        self.forget()

    def forget(self) -> None:
        self.grain = Grain()
        self.pace = Pace(self.grain)
        self.value = self._reading = math.nan
        self.time = self.changed = self._pardoned_until = -math.inf
        self._least, self._greatest = math.inf, -math.inf
        self._suspect: _Suspect | None = None

    def pardon(self, now: float, restart: bool = False) -> None:
        """The robot may be put somewhere else, just about now."""
        self._pardoned_until = now + _PARDON_SECONDS
        if restart:
            self.value, self.time, self._suspect = math.nan, -math.inf, None

    @property
    def is_pardoned(self) -> bool:
        return self.time < self._pardoned_until

    @property
    def withholds(self) -> bool:
        """The latest sample may be a jump, which the next one will tell."""
        return self._suspect is not None

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest reading so far."""
        return self._least, self._greatest

    @property
    def coarseness(self) -> float:
        """How many times longer a push needs to show, where its travel spans few ticks: 1 to 3."""
        if not (self.continuous and self.grain.resolution):
            return 1.0
        ticks = (self._greatest - self._least) / self.grain.resolution
        return min(max(math.sqrt(_FINE_TICKS / ticks), 1.0), 3.0)

    @property
    def creep(self) -> float:
        """How far it may wander while the robot is, to all intents, at rest."""
        travel = (self._greatest - self._least) * self.continuous
        return max(self.grain.noise, min(travel / 20, PLAY))

    def add(self, reading: float, time: float) -> Doubt | None:
        if math.isnan(self.value):
            self.value = self._reading = reading
            self.time = self.changed = time
            self.pace.restart(time)
        if not self._least <= reading <= self._greatest:
            self._least, self._greatest = min(self._least, reading), max(self._greatest, reading)
        gap, self.time = time - self.time, time
        step, expected = reading - self._reading, 0.0 if self._suspect else self.pace.step
        if step and abs(step - expected) > self._turn / 2:
            step = self._unwrapped(step, expected, reading)
        doubt = None
        if self._suspect and (step or time - self.changed > REPEAT_SECONDS):
            doubt = self._try(self._suspect, step)
        self.grain.add(step, expected, gap)
        if step:
            self._take(step, reading, min(time - self.changed, max(gap, REPEAT_SECONDS)))
        return doubt

    def _unwrapped(self, step: float, expected: float, reading: float) -> float:
        """Return a step, less whole turns if the file or the values show that it wraps."""
        turns = round((expected - step) / self._turn)
        unwrapped = step + turns * self._turn
        if self._wraps:
            return unwrapped
        is_count = reading.is_integer() and self._reading.is_integer()
        stays_within = self._greatest - self._least <= 1.01 * self._turn * abs(turns)
        fits = abs(unwrapped - expected) < self._turn / 12 + abs(expected)
        return unwrapped if self.continuous and stays_within and fits and not is_count else step

    def _take(self, step: float, reading: float, took: float) -> None:
        before, self._reading, self.changed = self._reading, reading, self.time
        excused = not self.continuous or abs(step) <= PLAY or self.grain.samples < _FIRST_SAMPLES
        if excused or abs(step) <= self._reach(self.pace.rate, took):
            self._accept(step, took)
        else:
            self._suspect = _Suspect(step, took, before)

    def _reach(self, rate: float, took: float) -> float:
        """How far it can go at this rate. Stamps are often late, so time counts generously."""
        play = max(PLAY, 0.01 * (self._greatest - self._least), self._stride)
        if not self.grain.resolution:
            play = max(play, _FIRST_TICK, 1.5 * self._reading.is_integer())
        lateness = max(self.pace.took - self.grain.interval, 0.0) + _JITTER_SECONDS
        return rate * (1.5 * max(took, self.grain.interval) + lateness) + self.grain.blur + play

    def _try(self, suspect: _Suspect, following: float) -> Doubt | None:
        """A sudden start goes on as it began. A jump does not."""
        step, took, before = suspect
        self._suspect = None
        rate = self.pace.rate_of(following, self.time - self.changed)
        if step * following > 0 and abs(step) <= self._reach(rate, took):
            self._accept(step, took)
            return None
        if self.is_pardoned:
            return None
        cause = f"jumped from {before:.4g} to {self._reading:.4g}, which no speed explains"
        if abs(step + following) < abs(step) / 2:
            return Doubt(f"{cause}, and came back", "stop any second node that publishes it")
        remedy = "check the encoder and its power; if it wraps there, set its `turn`"
        return Doubt(cause, remedy, jump=step)

    def _accept(self, step: float, took: float) -> None:
        self.value += step
        if abs(step) < self.grain.resolution or not self.grain.resolution:
            self.grain.resolution = abs(step)
        self.pace.add(step, took, self.time)
