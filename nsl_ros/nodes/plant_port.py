"""The plant's end of the topics, for a simulation and for the bridge."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from std_msgs.msg import String

from nsl_ros.bringup import locks
from nsl_ros.loop.steps import Reward
from nsl_ros.loop.task_message import encode_task
from nsl_ros.loop.timing import Timing
from nsl_ros.nodes import priority
from nsl_ros.nodes.cdr import pack
from nsl_ros.nodes.host import Host
from nsl_ros.nodes.messages import LATCHED, array_publisher, array_subscription
from nsl_ros.nodes.presence import Presence
from nsl_ros.nodes.reporting import OK, Diagnostics
from nsl_ros.task import Task, Vector

# A plant that is already here may be discovered this late.
_DISCOVERY_SECONDS = 5.0


class PlantPort:
    """Publishes `task`, each step's messages, and /diagnostics; hears `action`."""

    def __init__(
        self, host: Host, presence: Presence, task: Task, hear_action: Callable[[Vector], bool]
    ) -> None:
        node = host.node
        if not task.lock_step:
            host.keep_deadlines(priority.PLANT)
        self.timing = Timing()
        # The level and the message for /diagnostics.
        self.health: Callable[[], tuple[bytes, str]] = lambda: (OK, "running")
        self._host = host
        self._presence = presence
        self._description = String(
            data=encode_task(dataclasses.replace(task, instance=presence.instance))
        )
        self._hear_action = hear_action
        self._task = node.create_publisher(String, "task", LATCHED)
        self._signals = array_publisher(node, "signals") if task.signals else None
        self._reward = array_publisher(node, "reward")
        self._state = array_publisher(node, "state")
        self._diagnostics = Diagnostics(node)
        self.actions = array_subscription(node, "action", self._hear)
        self._answered = False
        self._states: Any = None
        self._own_states: set[bytes] = set()
        self._key: Vector = ()
        self._counted = (time.monotonic(), 0)

    def open(self) -> None:
        """Listen for a plant that is already here, even one with no heartbeat; then speak up."""
        host = self._host
        self._states = array_subscription(host.node, "state", self._refuse_rival)
        host.loop.leave_to_caller(self._states)
        host.loop.every(0.1, self._listen_for_rivals)
        while not self._presence.settled and not host.interrupted():
            host.loop.run_once(0.01)
        self._presence.listen()
        self._listen_for_rivals()
        host.loop.every(1.0, lambda: self._task.publish(self._description))
        host.loop.every(1.0, self.diagnose)

    def send(
        self, signals: Vector, reward: Vector | None, state: Vector, timed: bool = True
    ) -> None:
        """The state goes last, so that all that belongs to it has usually arrived first."""
        if state[:2] != self._key:
            self._key = state[:2]
            is_last = reward and Reward.read(reward).outcome
            self.timing.asked(time.monotonic(), needs_answer=timed and not is_last)
        if self._signals:
            self._signals(signals)
        if reward:
            self._reward(reward)
        if self._states:
            self._own_states.add(pack(state))
        self._state(state)

    def diagnose(self) -> None:
        timing, now = self.timing, time.monotonic()
        then, steps = self._counted
        self._counted = (now, timing.steps)
        figures = {
            "rate_hz": f"{(timing.steps - steps) / max(now - then, 1e-3):.1f}",
            "steps": str(timing.steps),
            "missed_deadlines": str(timing.missed),
            "latency_median_ms": f"{1e3 * timing.quantile(0.5):.3f}",
            "latency_99_ms": f"{1e3 * timing.quantile(0.99):.3f}",
            "latency_worst_ms": f"{1e3 * timing.worst:.3f}",
        }
        self._diagnostics.publish(*self.health(), figures)

    def _listen_for_rivals(self) -> None:
        """A plant that has been answered has a run to protect, so it is the other that must go."""
        if self._states and (self._answered or self._presence.age > _DISCOVERY_SECONDS):
            self._host.loop.forget(self._states)
            self._states, self._own_states = None, set()
        if self._states:
            self._host.loop.drain(self._states)

    def _refuse_rival(self, state: Vector) -> None:
        if pack(state) not in self._own_states:
            raise locks.rival("plant", self._host.request.namespace)

    def _hear(self, message: Vector) -> None:
        if self._hear_action(message):
            self._answered = True
            self.timing.answered(time.monotonic())
