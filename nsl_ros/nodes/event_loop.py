"""One thread that serves a node's subscriptions, services and steady timers.

rclpy's executor rebuilds its wait set and makes a coroutine for every message, which costs
several control steps. This keeps one wait set, through the calls behind `rclpy.wait_for_message`,
which every release from Humble on has.
"""

import contextlib
import dataclasses
import math
import os
import time
from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation

# Returned by a service's callback that will send its response itself, later.
DEFERRED = object()
_SERVICE_SECONDS = 0.1
_MOST_AT_ONCE = 32  # messages from one topic, so that a flood cannot starve the others
_SPIN_SECONDS = 300e-6


@dataclasses.dataclass
class Timer:
    period: float
    callback: Callable[[], object]
    slack: float  # the share of its period that it may be late
    due: float = 0.0


class EventLoop:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._timers: list[Timer] = []
        self._next_timer = self._next_wake = 0.0
        self._subscriptions: list[Any] = []
        self._unwatched: list[Any] = []
        self._wait_set: Any = None
        # Of the message or request that is being handled.
        self.message_info: Any = None
        self.request_header: Any = None
        self.every(_SERVICE_SECONDS, self._tend)

    def every(self, seconds: float, callback: Callable[[], object], slack: float = 0.7) -> Timer:
        """Call back on steady time, starting now. Missed calls are dropped, never bunched.

        Waking up costs more than most callbacks, so within its slack a timer waits for a message
        or another timer to do that.
        """
        self._timers.append(timer := Timer(seconds, callback, slack))
        self._next_timer = self._next_wake = 0.0
        return timer

    def run_once(self, timeout: float = math.inf) -> None:
        """Wait for messages until the time-out or the next timer, then serve what is ready."""
        seconds = min(timeout, self._next_wake - time.monotonic())
        if self._subscriptions:
            wait_set = self._wait_set
            wait_set.clear_entities()
            for subscription in self._subscriptions:
                wait_set.add_subscription(subscription.handle)
            wait_set.wait(int(1e9 * seconds) if seconds > 0 else 0)
            if ready := wait_set.get_ready_entities("subscription"):
                for subscription in self._subscriptions:
                    if subscription.handle.pointer in ready:
                        self.drain(subscription)
        elif seconds > 0:
            time.sleep(seconds)
        if time.monotonic() >= self._next_timer:
            self._run_timers()

    def spin(self, *subscriptions: Any) -> bool:
        """Poll briefly for a message on each in turn: quicker than a wake-up, when flat out.

        False means that one did not come, or that a timer is due; `run_once` is next.
        """
        deadline = min(time.monotonic() + _SPIN_SECONDS, self._next_timer)
        for subscription in subscriptions:
            while not self.take(subscription):
                if time.monotonic() > deadline:
                    return False
                os.sched_yield()  # the peer may be waiting for this very core
        return time.monotonic() < self._next_timer

    def take(self, subscription: Any) -> bool:
        """Serve one waiting message, if there is one."""
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return False
        message, self.message_info = taken
        subscription.callback(message)
        return True

    def waited(self) -> float:
        """Return how long ago the message in hand arrived; 0 where the middleware does not say."""
        received = self.message_info["received_timestamp"]
        return max(time.time() - 1e-9 * received, 0.0) if received else 0.0

    def drain(self, subscription: Any) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not self.take(subscription):
                return

    def leave_to_caller(self, subscription: Any) -> None:
        """Never wake for this one: a wake-up costs more than a message. The caller drains it."""
        self._unwatched.append(subscription)

    def forget(self, subscription: Any) -> None:
        self._node.destroy_subscription(subscription)
        self._tend()

    def serve(self, service: Any) -> None:
        """Serve one waiting request, if there is one."""
        request, self.request_header = service.handle.service_take_request(service.srv_type.Request)
        if self.request_header is not None:
            response = service.callback(request, service.srv_type.Response())
            if response is not DEFERRED:
                self.respond(service, response, self.request_header)

    def respond(self, service: Any, response: Any, header: Any) -> None:
        with contextlib.suppress(RuntimeError):  # a client that has gone must not end the node
            service.send_response(response, header)

    def call(self, client: Any, request: Any) -> Callable[[], Any]:
        """Return a function to poll: it sends the request once it can, and gives any response."""
        sequence = response = None

        def poll() -> Any:
            nonlocal sequence, response
            if sequence is None and client.service_is_ready():
                sequence = client.handle.send_request(request)
            if sequence is not None and response is None:
                header, taken = client.handle.take_response(client.srv_type.Response)
                if header is not None and header.request_id.sequence_number == sequence:
                    response = taken
            return response

        return poll

    def _run_timers(self) -> None:
        for timer in self._timers:
            now = time.monotonic()
            if now >= timer.due:
                timer.due = max(timer.due + timer.period, now + timer.period / 4)
                timer.callback()
        self._next_timer = min(timer.due for timer in self._timers)
        self._next_wake = min(timer.due + timer.slack * timer.period for timer in self._timers)

    def _tend(self) -> None:
        subscriptions = [s for s in self._node.subscriptions if s not in self._unwatched]
        if subscriptions != self._subscriptions:
            self._subscriptions = subscriptions
            self._wait_set = rclpy_implementation.WaitSet(
                len(subscriptions), 0, 0, 0, 0, 0, self._node.context.handle
            )
        for service in self._node.services:
            self.serve(service)
