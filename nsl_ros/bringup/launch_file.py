"""What the launch files have in common."""

import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from nsl_ros.bringup import plan
from nsl_ros.bringup.rviz import rviz_config, why_no_rviz
from nsl_ros.declare import Rule
from nsl_ros.errors import NslError
from nsl_ros.options import ARM, MOCK, ONLY, RUN_OPTIONS, SETTINGS, SPEED, Option
from nsl_ros.runs.display import report_finished
from nsl_ros.runs.request import DEFAULT_NAMESPACE, Request, parse_assignments, resolve
from nsl_ros.settings.schema import Entry

_SIM_TIME = Option("use_sim_time", "", "keep time by /clock")
_SET = Option("set", "NAME=VALUE", 'any settings, as in set:="discount=0.9 sarsa.centres=5"')
_RVIZ = Entry("rviz", bool, False, True, Rule("open RViz, where there is a display"))
_GRACE_SECONDS = "30"


def simulation(launch_file: str, task: str) -> Any:
    """Describe a simulated plant and its controller."""
    files = Option("params_file", "FILE", "a parameter file to lay over the shipped one")
    return _describe(launch_file, [task], plan.SIMULATION, [files, SPEED])


def robot(launch_file: str) -> Any:
    """Describe a robot's bridge, watchdog and controller."""
    files = Option("params_file", "FILE", "the robot's parameter file; or several, with commas")
    return _describe(launch_file, [], plan.ROBOT, [files, MOCK, ARM, ONLY])


def _describe(launch_file: str, tasks: list[str], nodes: Sequence[str], own: list[Option]) -> Any:
    options = [*own, *RUN_OPTIONS, _SET, _SIM_TIME]
    declared = [
        DeclareLaunchArgument(
            name, default_value="", description=text if placeholder else f"true: {text}"
        )
        for name, placeholder, text, _ in options
    ]
    declared.append(
        DeclareLaunchArgument(
            "namespace", default_value=DEFAULT_NAMESPACE, description="of the nodes and topics"
        )
    )
    declared.append(
        DeclareLaunchArgument("rviz", default_value="true", description=_RVIZ.rule.description)
    )
    names = {argument.name for argument in declared}

    def start(context: Any) -> list[Any]:
        # Launch accepts any argument silently. Where no other file could have declared one, it
        # is taken for a setting, so that a misspelt one is refused.
        alone = any(Path(word).name == Path(launch_file).name for word in sys.argv)
        typed = {word.partition(":=")[0] for word in context.argv if alone}
        given = {
            name: value
            for name, value in context.launch_configurations.items()
            if value and name in names | typed
        }
        return _actions(tasks, nodes, given)

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _actions(tasks: list[str], available: Sequence[str], given: dict[str, str]) -> list[Any]:
    text = given.pop("params_file", "")
    files = [text] if Path(text).is_file() else [name for name in text.split(",") if name]
    namespace = given.pop("namespace", "/")
    nodes = plan.chosen_nodes(available, given.pop("only", ""))
    wants_rviz = _RVIZ.convert("rviz", given.pop("rviz", "true"))
    try:
        assignments = shlex.split(given.pop("set", ""))
    except ValueError as error:
        raise NslError(f"cannot split set:= into settings: {error}") from None
    assignments += [f"{SETTINGS.get(name, name)}={value}" for name, value in given.items()]
    options = parse_assignments(assignments)
    if not (tasks or files or options.get("resume")):
        raise NslError("give the robot's parameter file, as params_file:=FILE")
    request = resolve([*tasks, *files], options, namespace, owns_folder="controller" in nodes)
    if report_finished(request):
        return []
    actions = [
        Node(
            executable=node.command[0],
            arguments=[*node.command[1:], "--ros-args", *node.parameters],
            exec_name=node.name,
            name=node.name,
            namespace=request.namespace,
            output="screen",
            additional_env=plan.node_environment(),
            sigterm_timeout=_GRACE_SECONDS,
            on_exit=_on_exit(node),
        )
        for node in plan.plan(request, nodes)
    ]
    return [*actions, _rviz(request)] if wants_rviz and "viewer" in nodes else actions


def _rviz(request: Request) -> Any:
    """Closing RViz does not end the run."""
    if reason := why_no_rviz():
        return LogInfo(msg=f"going on without RViz: {reason}")
    arguments = ["-d", str(rviz_config(request.settings))]
    return Node(executable="rviz2", namespace=request.namespace, arguments=arguments)


def _on_exit(node: plan.NodePlan) -> Callable[[Any, Any], Any]:
    def react(event: Any, context: Any) -> Any:
        if not node.ends_run:
            return None
        # Only an exception makes `ros2 launch` exit non-zero.
        if event.returncode > 0 or (event.returncode and not context.is_shutdown):
            raise NslError(f"the {node.name} failed; its own message is above")
        return None if context.is_shutdown else Shutdown(reason=f"the {node.name} has ended")

    return react
