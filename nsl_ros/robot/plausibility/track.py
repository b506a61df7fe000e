"""One reading over time: its wraps, its resolution, its noise and its jumps."""

import math

from nsl_ros.robot.plausibility import Doubt

# An honest driver may repeat one value this long, as when it publishes faster than it measures.
REPEAT_SECONDS = 0.12
# In radians or metres. Backlash and flex explain a disagreement this small.
PLAY = 0.02
_FIRST_TICK = 0.4  # the coarsest encoder that is believed at first sight
_NOISE_SAMPLES = 40
# Each of these multiples is about 13 standard deviations of Gaussian noise.
_ZIGZAGS, _BENDS = 25, 7
_JITTER_SECONDS = 0.02
_PARDON_SECONDS = 0.5
_SPEED_SECONDS = 0.05
_SLOWING = 0.7


class Track:
    """Give it every sample. `value` follows the reading, through its wraps but not its jumps.

    Only a `continuous` reading, such as a position, can jump. `stride` is how far a servo may
    rightly step at once. A `turn` is where the reading is known to wrap.
    """

    value: float
    _step: float

    def __init__(self, continuous: bool, turn: float | None, stride: float = 0.0) -> None:
        self.continuous = continuous
        self._turn = turn
        self._stride = stride
        self.forget()

    def forget(self) -> None:
        self.resolution = 0.0  # the least step seen
        self.noise = 0.0  # the band that noise alone stays in, at its quietest
        self.jitters = False  # it is so noisy that it never repeats
        self._agility = 0.0  # the most that the speed has changed within a moment
        self._zigzag = self._bend = self._last_step = 0.0
        self._samples = self._reversals = 0
        self._interval = 0.0
        self._least, self._greatest = math.inf, -math.inf
        self._restart()
        self._pardoned_until = -math.inf

    def pardon(self, now: float, restart: bool = False) -> None:
        """The robot may be put somewhere else, just about now."""
        self._pardoned_until = now + _PARDON_SECONDS
        if restart:
            self._restart()

    def is_pardoned(self) -> bool:
        return self.time < self._pardoned_until

    @property
    def blur(self) -> float:
        """How far the reading may be from the truth."""
        return 3 * self.resolution + _ZIGZAGS * self._zigzag

    @property
    def creep(self) -> float:
        """How far it may wander while the robot is, to all intents, at rest."""
        travel = (self._greatest - self._least) * self.continuous
        return max(self.noise, min(travel / 20, PLAY))

    @property
    def withholds(self) -> bool:
        """The latest sample may be a jump, which the next one will tell."""
        return self._suspect is not None

    @property
    def was_changing(self) -> bool:
        """Whether its last change came at speed, and not as it crept or slowed to a stop."""
        before, speed = abs(self._speeds[0]), abs(self._speeds[1])
        creeping = speed * _SPEED_SECONDS <= 2 * self.blur + PLAY / 5
        return not (creeping or speed < _SLOWING * before or max(self._paces) < _SLOWING * speed)

    @property
    def stopped_dead(self) -> bool:
        """Whether a stop after its last change would be far more sudden than any change so far."""
        could_lose = self._agility * max(self._took, self._interval) / _SPEED_SECONDS
        pace = min(*self._paces, abs(self._speeds[1]))
        return self.continuous and abs(self._step) > self.blur and pace > 4 * could_lose

    def add(self, reading: float, time: float) -> Doubt | None:
        if math.isnan(self.value):
            self.value = self._reading = self._marked = reading
            self.time = self.changed = self._mark_time = time
        self._least, self._greatest = min(self._least, reading), max(self._greatest, reading)
        gap, self.time = time - self.time, time
        self._samples += 1
        weight = 1 / min(self._samples, _NOISE_SAMPLES)
        self._interval += weight * (gap - self._interval)
        step = self._step_to(reading)
        doubt = None
        if self._suspect is not None and (step or time - self.changed > REPEAT_SECONDS):
            doubt = self._try_suspect(self._suspect, step)
        self._gauge_noise(step, weight)
        if step:
            self._take(step, reading, min(time - self.changed, max(gap, REPEAT_SECONDS)))
        return doubt

    def _gauge_noise(self, step: float, weight: float) -> None:
        """Zigzags ignore the steps of a coarse encoder, and bends ignore steady motion."""
        reverses = step * self._step < 0
        self._zigzag += weight * (min(abs(step), abs(self._step)) * reverses - self._zigzag)
        self._bend += weight * (abs(step - self._last_step) - self._bend)
        self._last_step = step
        if self._samples < _NOISE_SAMPLES:
            self._reversals += reverses
        elif self._samples == _NOISE_SAMPLES:
            self.noise, self.jitters = _BENDS * self._bend, self._reversals > _NOISE_SAMPLES / 2
        elif _BENDS * self._bend < self.noise:
            self.noise = _BENDS * self._bend

    def _restart(self) -> None:
        self.value = self._reading = math.nan
        self.time = self.changed = -math.inf
        self._step = self._took = 0.0  # the last change, and the time that it took
        self._paces = self._speeds = (0.0, 0.0)  # over the last two changes, and moments
        self._suspect: tuple[float, float] | None = None  # a step, and the reading before it

    def _step_to(self, reading: float) -> float:
        """Return the change, less whole turns if the file or the values show that it wraps."""
        step = reading - self._reading
        turn = self._turn or math.tau
        turns = round((self._step - step) / turn) if step and (self._turn or self.continuous) else 0
        if turns and not self._turn:
            is_count = reading.is_integer() and self._reading.is_integer()
            stays_within = self._greatest - self._least <= 1.01 * turn * abs(turns)
            fits = abs(step + turns * turn - self._step) < turn / 12 + abs(self._step)
            turns *= stays_within and fits and not is_count
        return step + turns * turn

    def _take(self, step: float, reading: float, took: float) -> None:
        before, self._reading, self.changed = self._reading, reading, self.time
        excused = not self.continuous or self._samples < 10
        if excused or abs(step) <= self._reach(max(self._paces), took):
            self._accept(step, took)
        else:
            self._suspect, self._step, self._took = (step, before), 0.0, took

    def _reach(self, pace: float, took: float) -> float:
        """How far it can go at this pace. Stamps are often late, so time counts generously."""
        first_tick = max(_FIRST_TICK, 1.5 * self._reading.is_integer()) * (not self.resolution)
        play = max(PLAY, 0.01 * (self._greatest - self._least), first_tick, self._stride)
        return pace * (2 * took + self._took + _JITTER_SECONDS) + self.blur + play

    def _try_suspect(self, suspect: tuple[float, float], following: float) -> Doubt | None:
        """A sudden start goes on as it began. A jump does not."""
        (step, before), self._suspect = suspect, None
        pace = abs(following) / max(self.time - self.changed, self._interval, 1e-4)
        if step * following > 0 and abs(step) <= self._reach(pace, self._took):
            self._accept(step, self._took)
            return None
        self.value += step
        self._marked += step
        if self.is_pardoned():
            return None
        self.pardon(self.time)  # one jump is one doubt
        cause = f"jumped from {before:.4g} to {self._reading:.4g}, which no speed explains"
        if abs(step + following) < abs(step) / 2:
            return Doubt(f"{cause}, and came back", "stop any second node that publishes it")
        return Doubt(cause, "check the encoder and its power; if it wraps there, set its `turn`")

    def _accept(self, step: float, took: float) -> None:
        self.value += step
        self.resolution = min(self.resolution or math.inf, abs(step))
        pace = abs(step) / max(took, self._interval, 1e-4)
        self._paces, self._step, self._took = (self._paces[1], pace), step, took
        if (span := self.time - self._mark_time) >= _SPEED_SECONDS:
            speed = (self.value - self._marked) / span
            self._agility = max(self._agility, abs(speed - self._speeds[1]))
            self._speeds = (self._speeds[1], speed)
            self._marked, self._mark_time = self.value, self.time
