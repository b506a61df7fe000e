"""What travels with an exported policy, so that it can be wired up without its run folder."""

import math
from typing import Any

import nsl_ros
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.settings.declared import Settings
from nsl_ros.task import Action, Task, Variable

# ROS gives a joint in SI units, but its messages do not say whether it turns or slides.
_JOINT_UNITS = {"position": "rad or m", "velocity": "rad/s or m/s", "effort": "N m or N"}
_TWIST_UNITS = {"linear": "m/s", "angular": "rad/s"}


def describe(task: Task, settings: Settings, accuracy: str) -> dict[str, Any]:
    """Return plain data. A unit that is not known is None: the plant's or the formula's own."""
    robot = settings.robot
    about = {
        "nsl_ros": nsl_ros.__version__,
        "task": task.name,
        "learner": settings.learner,
        "accuracy": accuracy,
        "period": task.period,
        "observations": [_observation(variable, robot) for variable in task.state],
        "actions": [_action(action, robot) for action in task.action],
    }
    if not robot.signals:
        return about
    return about | {
        "signals": {
            name: {
                "topic": own.topic,
                **({"joint": own.joint} if own.joint else {"type": own.type}),
                "field": own.field,
                "take": own.take,
                "differentiate": own.differentiate,
            }
            for name, own in robot.signals.items()
        },
        "draw": robot.draw,
        "define": robot.define,
        "command": {"topic": robot.command.topic, "kind": robot.command.kind},
        "not_enforced": {
            "guard": robot.guard.when,
            "failure": robot.failure,
            "stop_when": robot.stop_when,
        },
    }


def _observation(variable: Variable, robot: RobotSettings) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": variable.name, "unit": None}
    if variable.span:
        entry["range"] = variable.span
    if own := robot.state.get(variable.name):
        formula = own.formula or variable.name
        entry["formula"] = f"wrap({formula})" if own.angle else formula
        signal = robot.signals.get(formula)
        if signal and signal.joint and not signal.turn:
            is_speed = signal.differentiate and signal.field == "position"
            field = "velocity" if is_speed else "" if signal.differentiate else signal.field
            entry["unit"] = _JOINT_UNITS.get(field)
    return entry | ({"unit": "rad"} if variable.angle else {})


def _action(action: Action, robot: RobotSettings) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": action.name, "unit": None, "range": [action.low, action.high]}
    if action.values:
        entry["values"] = action.values
    if action.max_rate < math.inf:
        entry["max_rate"] = action.max_rate
    if own := robot.actions.get(action.name):
        if own.field:
            entry |= {"unit": _TWIST_UNITS[own.field.partition(".")[0]], "field": own.field}
        else:
            entry["unit"] = _JOINT_UNITS.get("position" if own.position else robot.command.kind)
        if robot.command.joints:
            entry["joint"] = robot.joint_of(action.name)
    return entry | ({"holds": action.position} if action.position else {"safe": action.safe})
