"""Settings as ROS parameters: read from a node's arguments, and declared for `ros2 param`."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from nsl_ros.errors import NslError
from nsl_ros.runs.request import parse_assignments
from nsl_ros.settings import schema
from nsl_ros.settings.declared import Settings
from nsl_ros.settings.parameter_file import is_ros_key


def split_arguments(argv: Sequence[str]) -> tuple[list[str], dict[str, object], list[str]]:
    """Return the parameter files, the single parameters, and the arguments that are left for ROS.

    Our loader reads the first two, so that they mean what they do to `nsl train`. ROS would drop
    a misspelt key in silence.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--params-file", action="append", default=[])
    parser.add_argument("-p", "--param", action="append", default=[])
    known, others = parser.parse_known_args(argv)
    ours = []
    for assignment in known.param:
        name, _, value = assignment.partition(":=")
        name = name.rpartition(":")[2]  # without any "node:" prefix
        if is_ros_key(name):
            others += ["--ros-args", "-p", assignment]
        else:
            ours.append(f"{name}={value}")
    return known.params_file, parse_assignments(ours), others


def declare(node: Any, role: str, settings: Settings, change: Callable[[str, Any], None]) -> None:
    """Declare the role's settings. `change` gets each new, checked value of a live one."""
    for name, value in schema.flatten(settings).items():
        entry = schema.find(name)
        if role in entry.rule.nodes and value != () and not node.has_parameter(name):
            descriptor = ParameterDescriptor(
                description=entry.rule.description,
                additional_constraints=entry.allowed,
                read_only=not entry.rule.live,
                dynamic_typing=entry.rule.live,
            )
            node.declare_parameter(name, entry.plain(value), descriptor, ignore_override=True)

    def on_set(parameters: list[Any]) -> Any:
        try:
            values = schema.check({parameter.name: parameter.value for parameter in parameters})
            if fixed := [name for name in values if not schema.find(name).rule.live]:
                raise NslError(f"{fixed[0]} is read-only")
            for name, value in values.items():
                change(name, value)
        except NslError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
