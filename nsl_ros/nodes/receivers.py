"""Compare the file with the robot's own controller, which says in its parameters what it takes."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import GetParameters

from nsl_ros.nodes.host import Host
from nsl_ros.nodes.robot_port import CommandTopic
from nsl_ros.robot.description import controller_mismatch, trajectory_mismatch

# A node that has shown no parameter service, or no answer, after this long has none to give.
_DISCOVERY_SECONDS, _ANSWER_SECONDS = 1.2, 4.0
_RETRY_SECONDS = 0.7
_UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"


class _Question:
    """One parameter of one node. Asked with another, a missing one would void both answers."""

    def __init__(self, host: Host, node: str, parameter: str) -> None:
        self.value: Any = None
        self._host = host
        self._client = host.node.create_client(GetParameters, f"{node}/get_parameters")
        self._request = GetParameters.Request(names=[parameter])
        self._born = self._asked = time.monotonic()
        self._poll: Callable[[], Any] | None = host.loop.call(self._client, self._request)

    @property
    def pending(self) -> bool:
        patience = _ANSWER_SECONDS if self._client.service_is_ready() else _DISCOVERY_SECONDS
        return self._poll is not None and time.monotonic() - self._born < patience

    def tend(self) -> None:
        if self._poll is None:
            return
        if (response := self._poll()) is not None:
            self._poll = None
            self.value = response.values[0] if response.values else None
        elif time.monotonic() - self._asked > _RETRY_SECONDS:  # a first request is easily lost
            self._asked = time.monotonic()
            self._poll = self._host.loop.call(self._client, self._request)

    def close(self) -> None:
        self._host.node.destroy_client(self._client)


class Receivers:
    """Every node that subscribes to the command topic. Call `mismatch` until none is `pending`."""

    def __init__(self, host: Host, command: CommandTopic) -> None:
        self._host = host
        self._command = command
        # By subscription too: a controller that is configured anew may have other joints.
        self._questions: dict[tuple[str, bytes], tuple[_Question, _Question]] = {}

    @property
    def pending(self) -> bool:
        return any(each.pending for pair in self._questions.values() for each in pair)

    def mismatch(self) -> str:
        """Say how a receiver differs from the file, with the remedy after a semicolon."""
        settings = self._host.robot
        if settings.command.interface == "twist":
            return ""
        self._follow_graph()
        for (node, _), (joints, other) in self._questions.items():
            joints.tend()
            other.tend()
            names = tuple(joints.value.string_array_value) if joints.value else ()
            if settings.command.kind == "trajectory":
                takes_some = other.value.bool_value if other.value else other.pending
                text = trajectory_mismatch(settings, node, names, takes_some)
            else:
                interface = other.value.string_value if other.value else ""
                text = controller_mismatch(settings, node, names, interface)
            if text:
                return text
        return ""

    def _follow_graph(self) -> None:
        own = self._host.node.get_fully_qualified_name()
        present = {
            (node, bytes(end.endpoint_gid))
            for end in self._command.receivers()
            for node in [f"{end.node_namespace.rstrip('/')}/{end.node_name}"]
            if node != own and end.node_name != _UNKNOWN_NODE
        }
        for key in self._questions.keys() - present:
            for question in self._questions.pop(key):
                question.close()
        is_trajectory = self._host.robot.command.kind == "trajectory"
        other = "allow_partial_joints_goal" if is_trajectory else "interface_name"
        for key in present - self._questions.keys():
            self._questions[key] = (
                _Question(self._host, key[0], "joints"),
                _Question(self._host, key[0], other),
            )
