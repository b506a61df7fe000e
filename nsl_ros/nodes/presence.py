"""A node's heartbeat, and what it hears of the others'."""

import functools
import math
import time
import uuid
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message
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
# After this, a beat gives its age in whole seconds. Most beats then repeat, and cost no parsing.
_YOUNG_SECONDS = 5.0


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
        self._subscription = node.create_subscription(
            String, "heartbeat", self._hear, BEST_EFFORT, raw=True
        )
        loop.leave_to_caller(self._subscription)
        self.timer = loop.every(seconds, self._tick, slack=0.4)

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
        age = self.age
        told = age if age < _YOUNG_SECONDS else age // 1
        self._publisher.publish(_pack(Beat(self._role, self.instance, told, **self.status())))

    def _hear(self, data: bytes) -> None:
        beat = _unpack(data)
        if beat is None or beat.instance == self.instance:
            return
        if len(self._last_heard) > 100:
            self._last_heard = {k: v for k, v in self._last_heard.items() if self.hears(k)}
        self._last_heard[beat.instance] = time.monotonic()
        # Bounded, because the arrival is stamped by a clock that may jump.
        waited = min(self._loop.waited(), self.timer.period)
        role = locks.role_of(self._role)
        if locks.role_of(beat.node) != role:
            self.on_beat(beat, waited)
        elif beat.age + waited > self.age:
            raise locks.rival(role, self._namespace)


@functools.lru_cache(maxsize=1)
def _pack(beat: Beat) -> bytes:
    return bytes(serialize_message(String(data=beat.encode())))


@functools.lru_cache(maxsize=8)
def _unpack(data: bytes) -> Beat | None:
    return Beat.decode(deserialize_message(data, String).data)
