"""A robot's settings as the parts of a task, once they are known to fit together."""

import dataclasses
import keyword
import math
from collections.abc import Iterable

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.formula import CONSTANTS, TIME
from nsl_ros.robot.settings import (
    TWIST_FIELDS,
    ActionSettings,
    RobotSettings,
    SignalSettings,
    StateSettings,
)
from nsl_ros.robot.target import check_target
from nsl_ros.task import Action, Variable


def source_of(own: SignalSettings) -> str:
    """Where a signal is read, in words that are the same for a robot and its mock."""
    place = own.joint or own.topic.removeprefix("mock/").lstrip("/")
    return f"{place} {own.field} {own.take}{' rate' * own.differentiate}"


def checked_period(settings: RobotSettings) -> float:
    """Refuse a file that is incomplete or contradicts itself, and return its period."""
    required = {
        "period": settings.period,
        "signals": settings.signals,
        "state": settings.state,
        "actions": settings.actions,
        "command.topic": settings.command.topic,
        "command.kind": settings.command.kind,
        "reward": settings.reward,
    }
    if missing := [name for name, value in required.items() if not value]:
        raise NslError(f"a robot's file needs {', '.join(missing)}")
    if (
        settings.failure or settings.guard.when or settings.stop_when
    ) and not settings.failure_reward:
        raise NslError("failure, guard and stop_when need failure_reward, the reward for failing")
    if settings.guard.when and not settings.guard.command:
        raise NslError("guard.when needs guard.command, a braking formula for each action")
    if settings.guard.command and not (settings.guard.when or settings.guard.until):
        raise NslError("guard.command needs guard.when or guard.until")
    if settings.command.kind.startswith("twist"):
        _check_fields(settings)
    if settings.command.joints or not settings.command.kind.startswith("twist"):
        _check_joints(settings)
    if settings.command.kind == "trajectory" and not settings.command.joints:
        raise NslError("a trajectory names its joints, so it needs command.joints")
    check_target(settings)
    _check_names([*settings.signals, *settings.draw, *settings.actions, *settings.define])
    _check_names([*settings.actions, *settings.state])
    assert settings.period is not None
    return settings.period


def _check_fields(settings: RobotSettings) -> None:
    fields = [own.field for own in settings.actions.values() if own.field]
    if len(set(fields)) < len(fields):
        raise NslError("two actions set the same field of the twist")
    if depends_on_key_order(settings):
        raise NslError(
            "guard.command or reset.command would depend on the order of the keys in actions, "
            f"which tools sort: fix it with command.joints: [{', '.join(settings.actions)}]"
        )


def depends_on_key_order(settings: RobotSettings) -> bool:
    """Whether sorting a file's keys could send a command or a formula to the wrong place."""
    if settings.command.joints or len(settings.actions) < 2:
        return False
    if not settings.command.kind.startswith("twist"):
        return True
    fields = [own.field for own in settings.actions.values() if own.field]
    differ = any(len({*each}) > 1 for each in (settings.guard.command, settings.reset.command))
    return differ and fields != sorted(fields, key=TWIST_FIELDS.index)


def _check_joints(settings: RobotSettings) -> None:
    joints, actions = settings.command.joints, settings.actions
    if depends_on_key_order(settings):
        raise NslError(
            f"the actions {', '.join(actions)} go out as one array, so command.joints must list "
            "the controller's joints, in its order"
        )
    driven = {settings.joint_of(name): name for name in actions}
    for name, own in actions.items():
        joint = settings.joint_of(name)
        if joints and joint not in joints:
            raise NslError(
                f"actions.{name} drives {shown(joint)}, which is not in command.joints; "
                f"set actions.{name}.joint: {suggest(joint, joints)}"
            )
        if driven[joint] != name:
            raise NslError(f"actions {name} and {driven[joint]} both drive the joint {joint}")
        measured = settings.signals[own.position].joint if own.position in settings.signals else ""
        if measured != joint and measured in joints:
            raise NslError(
                f"actions.{name} drives {joint}, but its position, {own.position}, "
                f"is that of {measured}"
            )
    if len(joints) > len(actions):
        raise NslError(
            f"command.joints lists {', '.join(joints)}, and each needs an action of its own; "
            f"there {'are' if len(actions) > 1 else 'is'} only {', '.join(actions)}"
        )


def _check_names(names: Iterable[str]) -> None:
    taken = {TIME, *CONSTANTS}
    for name in names:
        if name in taken or keyword.iskeyword(name):
            raise NslError(f"the name {shown(name)} is taken; choose another")
        taken.add(name)


def state_variable(name: str, own: StateSettings) -> Variable:
    low = -math.inf if own.low is None else own.low
    return Variable(name, low, math.inf if own.high is None else own.high, own.angle)


def action_variable(name: str, own: ActionSettings, settings: RobotSettings) -> Action:
    kind = settings.command.interface
    if own.low is None or own.high is None or not own.low < own.high:
        raise NslError(f"actions.{name} needs its limits, with low below high; there is no default")
    if kind != "position" and not own.low <= own.safe <= own.high:
        raise NslError(
            f"actions.{name} must allow {own.safe:g}, the safe command; "
            f"or name another in actions.{name}.safe"
        )
    if kind == "position" and own.position not in settings.signals:
        raise NslError(
            f"actions.{name}.position must name the signal to hold when the robot stops; "
            + suggest(own.position, settings.signals)
        )
    if kind == "position" and own.max_rate is None:
        raise NslError(
            f"actions.{name}.max_rate is required for a position, or the servo would jump across "
            "its range: give the fastest that its target may move, per second"
        )
    if kind == "position" and own.safe:
        raise NslError(f"actions.{name}.safe does not go with a position, which holds its pose")
    if kind.startswith("twist") != bool(own.field):
        raise NslError(f"actions.{name}.field, such as linear.x, goes with twists and only them")
    if any(not own.low <= value <= own.high for value in own.values):
        raise NslError(f"actions.{name}.values must lie from {own.low:g} to {own.high:g}")
    action = Action.among(name, own.values) if own.values else Action(name, own.low, own.high)
    return with_limits(action, settings)


def with_limits(action: Action, settings: RobotSettings) -> Action:
    """Add how the robot takes an action, which has to travel with its policy."""
    own = settings.actions[action.name]
    position = own.position if settings.command.interface == "position" else ""
    rate = own.max_rate or math.inf
    return dataclasses.replace(action, max_rate=rate, safe=own.safe, position=position)


def trajectory_mismatch(
    settings: RobotSettings, node: str, joints: tuple[str, ...], takes_some: bool
) -> str:
    """A trajectory controller matches joints by name, and drops a message that does not fit."""
    ours = settings.command.joints
    if not joints or {*ours} == {*joints} or (takes_some and {*ours} < {*joints}):
        return ""
    partial = ", or set its allow_partial_joints_goal" * ({*ours} < {*joints})
    return (
        f"the controller {node} has the joints [{', '.join(joints)}], but the file commands "
        f"[{', '.join(ours)}]; give the file the controller's joints{partial}"
    )


def controller_mismatch(
    settings: RobotSettings, node: str, joints: tuple[str, ...], interface: str
) -> str:
    """Say how a controller's own `joints` and `interface_name`, where it has them, differ."""
    command = settings.command
    if interface in ("effort", "velocity", "position") and interface != command.kind:
        return (
            f"the controller {node} takes {interface} commands, but command.kind is "
            f"{command.kind}; correct command.kind or command.topic"
        )
    ours = [own.joint for own in settings.actions.values() if own.joint]
    ours = list(command.joints) or ours
    is_named = ours and not all(map(str.isdecimal, ours))
    if joints and (len(joints) != len(settings.actions) or (is_named and list(joints) != ours)):
        return (
            f"the controller {node} has the joints [{', '.join(joints)}], but the file commands "
            f"[{', '.join(ours or settings.actions)}]; set command.joints to the controller's, "
            "with an action for each"
        )
    return ""
