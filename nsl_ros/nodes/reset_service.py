"""The service that resets a simulator's world: its request, and whether it worked."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import yaml

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.nodes.host import Host
from nsl_ros.nodes.robot_port import checked_topic, interface
from nsl_ros.robot.fault import Fault

# These answer a default request by doing something else than a reset. Each has one that works.
_NEEDS_REQUEST = {
    "ControlWorld": ("resets nothing", "{world_control: {reset: {all: true}}}"),
    "ResetSimulation": ("removes whatever was spawned, such as the robot", "{scope: 2}"),
}


class ResetClient:
    def __init__(self, host: Host) -> None:
        reset = host.robot.reset
        self.name = checked_topic(reset.service)
        kind = interface(reset.service_type, "srv")
        self._request = make_request(kind, reset.request)
        self._client = host.node.create_client(kind, self.name)
        self._loop = host.loop

    @property
    def is_offered(self) -> bool:
        return bool(self._client.service_is_ready())

    def call(self) -> Callable[[], bool]:
        """Start a reset. The result says whether it is done, or raises a `Fault` if it failed."""
        poll = self._loop.call(self._client, self._request)

        def answered() -> bool:
            response = poll()
            if response is not None and not succeeded(response):
                raise Fault(f"the reset service {self.name} failed: {response}")
            return response is not None

        return answered


def succeeded(response: Any) -> bool:
    """Read a `success` flag, or a result code as simulation_interfaces gives it."""
    result: Any = getattr(response, "result", None)
    if hasattr(result, "RESULT_OK"):
        return bool(result.result == result.RESULT_OK)
    return bool(getattr(response, "success", True))


def make_request(kind: Any, text: str) -> Any:
    if not text.strip() and kind.__name__ in _NEEDS_REQUEST:
        effect, example = _NEEDS_REQUEST[kind.__name__]
        raise NslError(
            f'a default {kind.__name__} request {effect}: set reset.request, as in "{example}"'
        )
    try:
        return _filled(kind.Request, yaml.safe_load(text) or {}, "reset.request")
    except (yaml.YAMLError, RecursionError):
        raise NslError(
            f"reset.request is not YAML, such as {{data: true}}: {shown(text)}"
        ) from None


def _filled(kind: Any, given: Any, name: str) -> Any:
    fields = kind.get_fields_and_field_types()
    if not isinstance(given, dict):
        raise NslError(f"{name} must be {{field: value}}, not {shown(given)}")
    if unknown := [str(field) for field in given if field not in fields]:
        raise NslError(f"{name} has no field {shown(unknown[0])}; {suggest(unknown[0], fields)}")
    return kind(**{key: _converted(fields[key], x, f"{name}.{key}") for key, x in given.items()})


def _converted(ros_type: str, given: Any, name: str) -> Any:
    """ROS would take a value of the wrong type or size, and corrupt it."""
    if array := re.fullmatch(r"sequence<(.+?)(?:, \d+)?>|(.+)\[(\d+)\]", ros_type):
        if isinstance(given, list) and len(given) == int(array[3] or len(given)):
            return [_converted(array[1] or array[2], item, name) for item in given]
    elif "/" in ros_type:
        return _filled(interface(ros_type), given, name)
    elif ros_type in ("float", "double"):
        with contextlib.suppress(ValueError):
            return float(str(given))  # YAML reads 1e-3 as text
    elif "int" in ros_type:
        if type(given) is int and np.iinfo(ros_type).min <= given <= np.iinfo(ros_type).max:
            return given
    elif type(given) is (bool if ros_type == "boolean" else str) and ros_type != "octet":
        return given
    raise NslError(f"{name} must be of type {ros_type}, not {shown(given)}")
