"""Run the nodes as child processes, where there is no `ros2 launch`."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence

from nsl_ros.bringup.plan import NodePlan, node_environment
from nsl_ros.errors import NslError
from nsl_ros.process import ROBOT_SIGNALS, Interruption

_POLL_SECONDS = 0.02
# Long enough for a last refit and a save on a slow machine.
_GRACE_SECONDS = 60.0

_Child = tuple[NodePlan, "subprocess.Popen[bytes]"]


def run_nodes(nodes: Sequence[NodePlan], namespace: str, interrupted: Interruption) -> int:
    """Return when the run has ended and no node is left. A node that fails says why itself."""
    children: list[_Child] = []
    try:
        for node in nodes:
            children.append((node, _start(node, namespace)))
        essential = [child for child in children if child[0].ends_run] or children
        while not interrupted() and all(process.poll() is None for _, process in essential):
            time.sleep(_POLL_SECONDS)
    finally:
        for order in sorted({node.leaving_order for node, _ in children}):
            _stop([process for node, process in children if node.leaving_order == order])
    for node, process in essential:
        if process.returncode < 0:
            raise NslError(
                f"the {node.name} was killed by {signal.Signals(-process.returncode).name}"
            )
    return int(any(process.returncode for _, process in essential))


def _start(node: NodePlan, namespace: str) -> "subprocess.Popen[bytes]":
    command = [*node.command, *node.arguments(namespace)]
    # The child inherits this mask, so a Ctrl-C waits until it is ready to save and leave.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ROBOT_SIGNALS)
    try:
        environment = {**os.environ, **node_environment()}
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _stop(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
