"""Whether fresh, finite readings can be true.

Every check makes a prediction, and doubts a reading that misses it by more than the sensor's own
resolution and noise, which are measured as it goes:

| Module | Predicts |
| --- | --- |
| `track` | A position, from its `pace`, to within its `grain` |
| `agreement` | A joint's travel, from its speed |
| `sources` | A message's number, from the one before |
| `stillness` | That a push moves something |
| `influence` | How the speeds follow the commands, from how they did before |
"""

from typing import NamedTuple


class Doubt(NamedTuple):
    """What is wrong with a signal, as the rest of a sentence that begins with its name."""

    cause: str
    remedy: str
    jump: float = 0.0  # by which its zero has moved, if that is all
