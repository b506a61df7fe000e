"""A robot's settings as the parts of a task, once they are known to fit together."""

import keyword
import math
from collections.abc import Iterable

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.robot.formula import CONSTANTS, TIME
from nsl_ros.robot.settings import ActionSettings, RobotSettings, SignalSettings, StateSettings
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
    fields = [own.field for own in settings.actions.values() if own.field]
    if len(set(fields)) < len(fields):
        raise NslError("two actions set the same field of the twist")
    _check_names([*settings.signals, *settings.draw, *settings.actions, *settings.define])
    _check_names([*settings.actions, *settings.state])
    assert settings.period is not None
    return settings.period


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
    kind = settings.command.kind
    if own.low is None or own.high is None or not own.low < own.high:
        raise NslError(f"actions.{name} needs its limits, with low below high; there is no default")
    if kind != "position" and not own.low <= 0 <= own.high:
        raise NslError(f"actions.{name} must allow 0, the safe command")
    if kind == "position" and own.position not in settings.signals:
        raise NslError(
            f"actions.{name}.position must name the signal to hold when the robot stops; "
            + suggest(own.position, settings.signals)
        )
    if kind.startswith("twist") != bool(own.field):
        raise NslError(f"actions.{name}.field, such as linear.x, goes with twists and only them")
    if any(not own.low <= value <= own.high for value in own.values):
        raise NslError(f"actions.{name}.values must lie from {own.low:g} to {own.high:g}")
    return Action.among(name, own.values) if own.values else Action(name, own.low, own.high)
