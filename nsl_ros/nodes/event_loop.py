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
# Messages that wait together are dated this far apart, so that their order is kept.
_SPACING_NANOSECONDS = 10_000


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
        # Times are in Unix nanoseconds, as the middleware's are.
        self._born = self._taken_at = time.time_ns()
        self._taken_from: Any = None
        self._empty_at: dict[Any, int] = {}
        self._fast_clocks: set[Any] = set()  # subscriptions with a sender whose clock is ahead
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
            woke = time.time_ns()
            ready = wait_set.get_ready_entities("subscription")
            for subscription in self._subscriptions:
                if subscription.handle.pointer in ready:
                    self.drain(subscription)
                else:
                    self._empty_at[subscription] = woke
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
        now = time.time_ns()
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            self._empty_at[subscription] = now
            return False
        self._taken_at, self._taken_from = now, subscription
        message, self.message_info = taken
        subscription.callback(message)
        return True

    def waited(self) -> float:
        """Return how long ago the message in hand arrived, or if that is unknown, at most."""
        arrived = self.message_info.get("received_timestamp")
        # Cyclone DDS gives 0 or the time of the take, depending on its release.
        if not (arrived and arrived < self._taken_at):
            arrived = self._earliest_arrival()
        return max(1e-9 * float(time.time_ns() - arrived), 0.0)

    def sent_at(self) -> int:
        """Return when the message in hand was sent, by its sender's clock; 0 if that is unknown."""
        return int(self.message_info.get("source_timestamp") or 0)

    def _earliest_arrival(self) -> int:
        """A message came after its queue was last found empty, and after it was sent.

        The second keeps a fresh message fresh after a pause of this process, but would flatter
        one whose sender's clock is ahead.
        """
        subscription, sent = self._taken_from, self.sent_at()
        empty_at = self._empty_at.get(subscription, self._born)
        self._empty_at[subscription] = empty_at + _SPACING_NANOSECONDS
        if sent > time.time_ns():
            self._fast_clocks.add(subscription)
        return empty_at if subscription in self._fast_clocks else max(empty_at, sent)

    def drain(self, subscription: Any) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not self.take(subscription):
                return

    def leave_to_caller(self, subscription: Any) -> None:
        """Never wake for this one: a wake-up costs more than a message. The caller drains it."""
        self._unwatched.append(subscription)

    def forget(self, subscription: Any) -> None:
        self._node.destroy_subscription(subscription)
        self._empty_at.pop(subscription, None)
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
