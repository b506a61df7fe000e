"""A node's heartbeat, and what it hears of the others'."""

import math
import time
import uuid
from collections.abc import Callable
from typing import Any

from std_msgs.msg import String

from nsl_ros.bringup import locks
from nsl_ros.loop.heartbeat import Beat
from nsl_ros.nodes.event_loop import EventLoop
from nsl_ros.nodes.messages import BEST_EFFORT, RELIABLE

ROBOT_SECONDS = 0.03
SIMULATION_SECONDS = 0.1
# A newcomer listens for this long before it says anything that could disturb a run.
_QUIET_SECONDS = 0.35
_ALIVE_SECONDS = 0.5


class Presence:
    """Beats from the node's only thread, so that a frozen loop falls silent."""

    def __init__(self, node: Any, loop: EventLoop, role: str, seconds: float) -> None:
        self.instance = uuid.uuid4().hex[:12]
        # Supplies the fields of a `Beat` that say more than that the node is alive.
        self.status: Callable[[], dict[str, Any]] = dict
        # Gets each peer's beat, and how long ago it arrived.
        self.on_beat: Callable[[Beat, float], object] = lambda beat, waited: None
        self._role = role
        self._namespace = node.get_namespace()
        self._born = time.monotonic()
        self._last_heard: dict[str, float] = {}
        self._publisher = node.create_publisher(String, "heartbeat", RELIABLE)
        self._loop = loop
        self._subscription = node.create_subscription(String, "heartbeat", self._hear, BEST_EFFORT)
        loop.leave_to_caller(self._subscription)
        self.timer = loop.every(seconds, self._tick, slack=0.25)

    @property
    def age(self) -> float:
        return time.monotonic() - self._born

    @property
    def settled(self) -> bool:
        return self.age > _QUIET_SECONDS

    def hears(self, instance: str) -> bool:
        return time.monotonic() - self._last_heard.get(instance, -math.inf) < _ALIVE_SECONDS

    def listen(self) -> None:
        """Hear the beats that have come since the last one went out."""
        self._loop.drain(self._subscription)

    def _tick(self) -> None:
        self.listen()
        self.beat()

    def beat(self) -> None:
        beat = Beat(self._role, self.instance, self.age, **self.status())
        self._publisher.publish(String(data=beat.encode()))

    def _hear(self, message: Any) -> None:
        beat = None if self.instance in message.data[:64] else Beat.decode(message.data)
        if beat is None:
            return
        if len(self._last_heard) > 100:
            self._last_heard = {k: v for k, v in self._last_heard.items() if self.hears(k)}
        self._last_heard[beat.instance] = time.monotonic()
        role = locks.role_of(self._role)
        if locks.role_of(beat.node) != role:
            # Bounded, because the arrival is stamped by a clock that may jump.
            self.on_beat(beat, min(self._loop.waited(), ROBOT_SECONDS))
        elif beat.age > self.age:
            raise locks.rival(role, self._namespace)
