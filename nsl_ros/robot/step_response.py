"""What a robot's response to a step of its command reveals."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from nsl_ros.task import Array

CLEAR = 6.0  # standard deviations of noise, beyond which a signal has moved
_ONSET_STEP = 0.004  # s


@dataclasses.dataclass(frozen=True)
class StepResponse:
    times: Array  # since the step, starting a little before it
    changes: Array  # a column for each signal, from its level before
    noise: Array

    @property
    def clarity(self) -> Array:
        """How far each signal has moved by the end, in units of its noise."""
        clarity: Array = np.abs(self.changes[-3:].mean(axis=0)) / self.noise
        return clarity

    @property
    def moved(self) -> bool:
        return bool(self.clarity.max() > CLEAR)

    def directions(self, names: Sequence[str]) -> str:
        return ", ".join(
            f"{name} {'rises' if change > 0 else 'falls'} by {abs(change):.2g}"
            for name, change, clarity in zip(names, self.changes[-1], self.clarity, strict=True)
            if clarity > CLEAR
        )

    def delay(self, orders: Sequence[int]) -> float:
        """Return when the response to a step began.

        A signal of order n goes on smoothly until then, and after it also grows as time to the n:
        a force moves a speed with order 1 and a position with order 2. One more power allows for
        gravity and drag. Every signal that moved has its say.
        """
        smooth = self.times[:, None] ** np.arange(3)

        def misfit(onset: float, signal: int) -> float:
            since = np.maximum(self.times - onset, 0.0)[:, None]
            terms = np.hstack([smooth, since ** (orders[signal] + np.arange(2))])
            changes = self.changes[:, signal]
            errors = terms @ np.linalg.lstsq(terms, changes, rcond=None)[0] - changes
            return float(np.log(np.mean(errors**2) + 1e-4 * self.noise[signal] ** 2))

        moved = np.flatnonzero(self.clarity > CLEAR).tolist()
        onsets = np.arange(0.0, self.times[-1] - 5 * _ONSET_STEP, _ONSET_STEP)
        return float(min(onsets, key=lambda onset: sum(misfit(onset, each) for each in moved)))
