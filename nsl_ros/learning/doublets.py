"""Pushes that show what a command does, and leave the plant about where it was."""

from collections.abc import Iterator

import numpy as np

_HOLD_SECONDS, _HOLD_STEPS = 0.1, 3
# Each push is followed by its opposite, twice, and then by itself. A free mass then ends where it
# began, at rest.
_DOUBLET = (1, -1, -1, 1)


def doublets(period: float, random: np.random.Generator) -> Iterator[float]:
    """Yield a push between -1 and 1 for every step."""
    while True:
        length = int(random.integers(int(max(_HOLD_SECONDS / period, _HOLD_STEPS)))) + 1
        size = random.choice([-1, 1]) * random.uniform(0.6, 1)
        yield from (size * np.repeat(_DOUBLET, length)).tolist()
