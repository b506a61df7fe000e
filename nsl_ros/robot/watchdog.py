"""The watchdog's decisions: it sends the safe command for a bridge that no longer can."""

import math
from collections.abc import Callable

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.robot.mode import MOVING, Mode
from nsl_ros.task import Vector

REPEAT_SECONDS = 0.5
_SEND_SECONDS = 0.02


class Watchdog:
    """Silent until a bridge has been armed. All its times are steady."""

    def __init__(
        self,
        timeout: float,
        limits: list[tuple[float, float]],
        send: Callable[[Vector], object],
        clock: Callable[[], float],
    ) -> None:
        self.arming = ""  # the latest that it has heard of
        self.tripped = self.leaving = False
        self._timeout = timeout
        self._limits = limits
        self._send = send
        self._clock = clock
        self._safe: Vector = ()
        self._bridge_is_live = self._bridge_moves = False
        self._heard = self._sent = -math.inf
        self._repeat_until = -math.inf

    @property
    def phase(self) -> str:
        if self.leaving:
            return "leaving"
        return "tripped" if self.tripped or self._clock() < self._repeat_until else "watching"

    @property
    def done(self) -> bool:
        """True once it may exit."""
        return self.leaving and not self._bridge_moves and self._clock() >= self._repeat_until

    @property
    def patience(self) -> float:
        """How long it may sleep before the next `tick`."""
        if self.phase != "watching":
            return _SEND_SECONDS / 2
        return self._heard + self._timeout - self._clock() if self._bridge_is_live else math.inf

    def hear(self, beat: Beat, waited: float = 0.0) -> None:
        if beat.node != "bridge":
            return
        moves = beat.phase in (mode.value for mode in MOVING)
        if self.tripped and moves:
            return  # a bridge that thaws has yet to find out that it was stopped
        if self._bridge_is_live and beat.partner.split("/")[0] != self.arming.split("/")[0]:
            return  # a rival's heartbeat says nothing of the bridge that is being guarded
        self.tripped = False
        self._heard = self._clock() - waited
        if beat.phase == Mode.DISARMED.value or len(beat.safe) != len(self._limits):
            return
        self.arming = beat.partner
        self._bridge_is_live = True
        self._safe = tuple(
            min(max(x, low), high) for x, (low, high) in zip(beat.safe, self._limits, strict=True)
        )
        if self.leaving and self._bridge_moves and not moves:
            self._repeat_until = self._clock() + REPEAT_SECONDS
        self._bridge_moves = moves

    def leave(self) -> None:
        """Stay until the bridge has stopped the robot, then repeat the safe command."""
        if not self.leaving and self._safe and not self._bridge_moves:
            self._repeat_until = self._clock() + REPEAT_SECONDS
        self.leaving = True

    def tick(self) -> bool:
        """Send what is due, and say whether the bridge has just been lost while it had control."""
        now = self._clock()
        lost = False
        if self._bridge_is_live and now - self._heard > self._timeout:
            lost = self._bridge_moves
            self.tripped = True
            self._bridge_is_live = self._bridge_moves = False
            if lost or not self.leaving:
                self._repeat_until = now + REPEAT_SECONDS
        if (self.tripped or now < self._repeat_until) and now - self._sent >= _SEND_SECONDS:
            self._sent = now
            self._send(self._safe)
        return lost
