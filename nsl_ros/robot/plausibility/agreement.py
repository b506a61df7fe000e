"""A joint must travel as far as its speed says."""

import math

from nsl_ros.robot.plausibility import Doubt
from nsl_ros.robot.plausibility.track import PLAY, REPEAT_SECONDS, Track

_WINDOW_SECONDS = 0.5
_FILTER_SECONDS = 0.08  # a driver's estimate of a speed may lag this much
_LONGEST_CLAIM_SECONDS = 1.0  # so that a sensor's small offset never adds up to a doubt
_LIVELY_SAMPLES, _LEAST_SPEED = 30, 1e-3

FROZEN = "restart the driver, and check its link to the sensors"
_DIFFERENTIATE = "use field: position with differentiate: true"


class _Range:
    def __init__(self) -> None:
        self._least, self._greatest = math.inf, -math.inf

    def widen(self, value: float) -> float:
        """Take in a value, and return the width."""
        if value < self._least:
            self._least = value
        if value > self._greatest:
            self._greatest = value
        return self._greatest - self._least


class Agreement:
    """Call `check` after each message that carries either."""

    def __init__(self, position: Track, speed: Track, longest_repeat: float) -> None:
        self._position = position
        self._speed = speed
        self._longest_repeat = longest_repeat
        self._time = -math.inf
        self._open_window()

    def check(self) -> Doubt | None:
        """Return a doubt about the speed."""
        position, speed = self._position, self._speed
        elapsed, self._time = position.time - self._time, position.time
        if not 0 <= elapsed < _WINDOW_SECONDS or position.is_pardoned or math.isnan(speed.value):
            self._open_window()
            return None
        return self._frozen() or self._contradicted(elapsed)

    def _open_window(self) -> None:
        self._opened, self._disagreed = self._time, math.inf
        self._claimed = 0.0
        self._travel, self._claims, self._errors, self._speeds = (_Range() for _ in range(4))

    def _frozen(self) -> Doubt | None:
        position, speed = self._position, self._speed
        repeated = self._time - max(position.changed, speed.changed)
        if repeated <= self._longest_repeat:
            return None
        claim = abs(speed.value) * min(repeated, _LONGEST_CLAIM_SECONDS)
        # A speed that changed with every sample has no offset that it could rest at.
        was_lively = speed.grain.streak >= _LIVELY_SAMPLES and abs(speed.value) > _LEAST_SPEED
        if claim <= position.grain.blur + PLAY and not was_lively:
            return None
        return Doubt(f"is frozen at {speed.value:.4g}, and the position does not change", FROZEN)

    def _contradicted(self, elapsed: float) -> Doubt | None:
        position, speed = self._position, self._speed
        self._claimed += speed.value * elapsed
        travel, claim = self._travel.widen(position.value), self._claims.widen(self._claimed)
        error = self._errors.widen(position.value - self._claimed)
        is_dead = not (speed.value or speed.grain.resolution)
        allowed = (
            max(travel, claim) / 2
            + _FILTER_SECONDS * self._speeds.widen(speed.value)
            + abs(speed.value) * position.pace.took  # the position is as old as that
            + position.grain.blur
            + PLAY / (5 if is_dead else 1)
        )
        if error <= allowed:
            self._disagreed = math.inf
            if self._time - self._opened > _WINDOW_SECONDS:
                self._open_window()
            return None
        self._disagreed = min(self._disagreed, self._time)
        if self._time - self._disagreed <= max(self._longest_repeat, REPEAT_SECONDS):
            return None  # a late speed may yet catch up
        self._open_window()
        if not claim:
            return Doubt(f"stays 0 while the position moves by {travel:.2g}", _DIFFERENTIATE)
        return Doubt(
            f"contradicts the position, which moved by {travel:.2g} and is {error:.2g} off",
            f"check the sign and unit of both; or {_DIFFERENTIATE}",
        )
