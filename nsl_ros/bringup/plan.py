"""A run's nodes, their parameters, and what each one's exit means."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.bringup import locks
from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.process import LAUNCHER_VARIABLE
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.signals import Signals
from nsl_ros.runs.request import Request
from nsl_ros.settings import schema
from nsl_ros.settings.parameter_file import literal

SIMULATION = ("plant", "controller", "viewer")
ROBOT = ("bridge", "watchdog", "controller", "viewer")
_AS_BRIDGE = ("bridge", "jog", "check")  # these take its settings
# These stay until the others have gone, each until the one before it has.
_LEAVE_LAST = ("watchdog", "mock")


class NodePlan(NamedTuple):
    name: str
    parameters: list[str]  # as ROS arguments

    @property
    def command(self) -> list[str]:
        return [sys.executable, "-m", f"nsl_ros.nodes.{self.name}"]

    def arguments(self, namespace: str) -> list[str]:
        return ["--ros-args", "-r", f"__ns:={namespace}", *self.parameters]

    @property
    def ends_run(self) -> bool:
        """Whether the others stop when it exits, and its failure is the run's."""
        return self.name != "viewer"

    @property
    def leaving_order(self) -> int:
        return _LEAVE_LAST.index(self.name) + 1 if self.name in _LEAVE_LAST else 0


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise NslError(
            "this command needs ROS 2: source an installation, or install nsl_ros with its extra, "
            "as in pip install '.[ros]' (`nsl train` needs neither)"
        )


def node_environment() -> dict[str, str]:
    return {LAUNCHER_VARIABLE: str(os.getpid())}


def chosen_nodes(available: Sequence[str], only: str) -> list[str]:
    """Return the nodes in a comma-separated list, or all of them if it is empty."""
    names = only.replace(",", " ").split()
    for name in names:
        if name not in available:
            raise NslError(f"there is no node {shown(name)} here; {suggest(name, available)}")
    return [name for name in available if name in names or not names]


def plan(request: Request, nodes: Sequence[str]) -> list[NodePlan]:
    """List the nodes, after refusing what would fail once they had started."""
    require_ros()
    settings, names = request.settings, list(nodes)
    if {*_AS_BRIDGE, "watchdog"} & {*names}:
        Signals(settings.robot, Meaning(settings.robot).task.period)
        if settings.speed != 1:
            raise NslError("a robot runs in real time; --speed is for simulations")
        if settings.repeat != 1:
            raise NslError("repeat is for simulations; give a robot a longer period instead")
        if settings.robot.mock.enabled and {*_AS_BRIDGE} & {*names}:
            make_mock(settings.robot, np.random.default_rng(0))
            names.append("mock")
    for name in names:
        if name != "viewer":
            locks.claim(name, request.namespace).close()
    return [NodePlan(name, _parameters(request, name)) for name in names]


def _parameters(request: Request, node: str) -> list[str]:
    if node == "controller":
        # It resolves the request again, because it records which values came from files.
        values = {"include": tuple(map(str, request.files)), **request.options}
    else:
        values = {
            name: value
            for name, value in schema.flatten(request.settings).items()
            for entry in [schema.find(name)]
            if ("bridge" if node in _AS_BRIDGE else node) in entry.rule.nodes
            and (value != entry.default or schema.MEMBER in entry.name)
        }
    return [
        word
        for name, value in schema.plain(values).items()
        for word in ("-p", f"{name}:={literal(value)}")
    ]
