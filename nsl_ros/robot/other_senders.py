"""Tell our own commands from anyone else's, by traffic: a dead node lingers in the graph."""

import collections
import math

from nsl_ros.task import Vector

_ECHO_SECONDS = 2.0
# A sender counts as live for this long after its last message.
_LIVE_SECONDS = 1.5


class OtherSenders:
    """Each command of ours comes back once. Whatever else is heard is someone else's."""

    def __init__(self) -> None:
        self._unechoed: collections.deque[tuple[float, Vector]] = collections.deque(maxlen=4096)
        self._last_foreign = self.last_sent = -math.inf

    def sent(self, command: Vector, steady: float) -> None:
        self._unechoed.append((steady, command))
        self.last_sent = steady

    def heard(self, command: Vector, steady: float) -> None:
        for index, (_, ours) in enumerate(self._unechoed):
            if ours == command:
                del self._unechoed[index]
                break
        else:
            self._last_foreign = steady
        while self._unechoed and steady - self._unechoed[0][0] > _ECHO_SECONDS:
            self._unechoed.popleft()

    def any_live(self, steady: float) -> bool:
        return steady - self._last_foreign < _LIVE_SECONDS
