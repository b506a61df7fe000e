"""A sensor's resolution and noise, measured from the steps between its samples."""

_SAMPLES = 40  # that the running means span
# Each of these multiples is about 13 standard deviations of Gaussian noise.
_ZIGZAGS, _BENDS = 25, 7


class Grain:
    def __init__(self) -> None:
        self.resolution = 0.0  # the least step seen
        self.noise = 0.0  # the band that noise alone stays in, at its quietest
        self.jitters = False  # it is so noisy that it never repeats
        self.streak = 0  # changes in a row, up to the latest change
        self.interval = 0.0  # s, between samples
        self.samples = self._reversals = 0
        self._zigzag = self._bend = self._last_step = 0.0

    @property
    def blur(self) -> float:
        """How far a reading may be from the truth."""
        return 3 * self.resolution + _ZIGZAGS * self._zigzag

    def add(self, step: float, last_change: float, seconds: float) -> None:
        """Zigzags ignore the steps of a coarse encoder, and bends ignore steady motion."""
        self.samples += 1
        weight = 1 / (self.samples if self.samples < _SAMPLES else _SAMPLES)
        reverses = step * last_change < 0
        zigzag = min(abs(step), abs(last_change)) if reverses else 0.0
        self.interval += weight * (seconds - self.interval)
        self._zigzag += weight * (zigzag - self._zigzag)
        self._bend += weight * (abs(step - self._last_step) - self._bend)
        if step:
            self.streak = self.streak + 1 if self._last_step else 1
        self._last_step = step
        if self.samples < _SAMPLES:
            self._reversals += reverses
        elif self.samples == _SAMPLES:
            self.noise = _BENDS * self._bend
            self.jitters = self._reversals > _SAMPLES / 2 and self.streak >= _SAMPLES - 1
        elif _BENDS * self._bend < self.noise:
            self.noise = _BENDS * self._bend
