"""What every node needs around it: rclpy, its settings, its lock and a clean exit."""

import contextlib
import dataclasses
import gc
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rclpy
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from nsl_ros.bringup import locks
from nsl_ros.errors import NslError
from nsl_ros.nodes import parameters, priority
from nsl_ros.nodes.event_loop import EventLoop
from nsl_ros.nodes.reporting import Log
from nsl_ros.nodes.transport import without_shared_memory
from nsl_ros.process import (
    ENDING_SIGNALS,
    LAUNCHER_VARIABLE,
    ROBOT_SIGNALS,
    Interruption,
    run_program,
)
from nsl_ros.robot.mock import confined
from nsl_ros.runs.request import Request, resolve

_SILENCE_SECONDS = 2.0
_OWN_CONSOLE = ("--ros-args", "--disable-stdout-logs")  # `Log` writes to it instead


@contextlib.contextmanager
def ros_node(name: str, arguments: Sequence[str], namespace: str | None = None) -> Iterator[Any]:
    """A node that can still publish after Ctrl-C."""
    try:
        rclpy.init(
            args=[name, *arguments, *_OWN_CONSOLE], signal_handler_options=SignalHandlerOptions.NO
        )
        node = rclpy.create_node(name, namespace=namespace)
    except (RuntimeError, ValueError) as error:
        raise NslError(f"ROS could not start: {error}") from None
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


class Host:
    def __init__(self, node: Any, role: str, request: Request, interrupted: Interruption) -> None:
        self.node = node
        self.request = request
        self.robot = confined(request.settings.robot)
        self.settings = dataclasses.replace(request.settings, robot=self.robot)
        self.interrupted = interrupted
        self.log = Log(node)
        self.loop = EventLoop(node)
        # What to do when `ros2 param set` changes each live setting.
        self.on_change: dict[str, Callable[[Any], object]] = {}
        if self.settings.use_sim_time:
            node.set_parameters([Parameter("use_sim_time", value=True)])
        parameters.declare(node, role, self.settings, self._change)
        self._clock = node.get_clock()
        self._priority: priority.Priority | None = None
        self.launcher = int(os.environ.pop(LAUNCHER_VARIABLE, 0))
        if self.launcher:
            self.loop.every(0.05, self._watch_launcher)

    def topic(self, name: str) -> str:
        return str(self.node.resolve_topic_name(name))

    def warn_of_silence(self, progress: Callable[[], object], complaint: Callable[[], str]) -> None:
        """Log the complaint, if there is one, once whenever `progress` has stopped changing."""
        last, since, said = progress(), time.monotonic(), ""

        def check() -> None:
            nonlocal last, since, said
            if (current := progress()) != last:
                last, since, said = current, time.monotonic(), ""
            elif time.monotonic() - since > _SILENCE_SECONDS and (text := complaint()) != said:
                said = text
                if text:
                    self.log.warning(text)

        self.loop.every(0.25, check)

    def keep_deadlines(self, rank: int) -> None:
        """Ask for priority over ordinary programs, and over nodes of a lower rank."""
        self._priority = priority.Priority(rank)
        self.loop.every(priority.REVIEW_SECONDS, self._priority.review, slack=math.inf)

    def give_way(self) -> None:
        if self._priority:
            self._priority.give_way()

    def now(self) -> float:
        """Return ROS time in seconds: the wall clock, or /clock under `use_sim_time`."""
        if not self.settings.use_sim_time:
            return time.time()
        return float(1e-9 * self._clock.now().nanoseconds)

    def arrival(self) -> float:
        """Return the ROS time at which the message in hand arrived, where the middleware knows."""
        return self.now() if self.settings.use_sim_time else time.time() - self.loop.waited()

    def _change(self, name: str, value: Any) -> None:
        self.on_change[name](value)

    def _watch_launcher(self) -> None:
        if os.getppid() != self.launcher and not self.interrupted():
            signal.raise_signal(signal.SIGTERM)


def run_node(
    role: str, body: Callable[[Host], int | None], argv: Sequence[str] | None = None
) -> int:
    """Run a node as a program, and return its exit code."""

    def program() -> int | None:
        interrupted = Interruption(
            ROBOT_SIGNALS if role in ("bridge", "watchdog") else ENDING_SIGNALS
        )
        files, options, others = parameters.split_arguments(sys.argv[1:] if argv is None else argv)
        if role != "viewer":  # which has no deadline, and large messages
            middleware = rclpy.get_rmw_implementation_identifier()
            os.environ.update(without_shared_memory(middleware, os.environ))
        with ros_node(role, others) as node:
            namespace = node.get_namespace()
            request = resolve(files, options, namespace, owns_folder=role == "controller")
            with locks.claim(role, namespace):
                # Neither a full collection nor a thread that writes files may hold up the loop.
                gc.freeze()
                sys.setswitchinterval(1e-4)
                host = Host(node, role, request, interrupted)
                try:
                    return body(host)
                finally:
                    host.give_way()
                    host.log.close()

    return run_program(role, program)
