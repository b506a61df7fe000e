"""Fill in what an older run folder left unsaid, so that it keeps the meaning that it had."""

import dataclasses

from nsl_ros.robot.description import depends_on_key_order, with_limits
from nsl_ros.settings import schema
from nsl_ros.settings.schema import Values
from nsl_ros.task import Task


def with_command_limits(task: Task, values: Values) -> Task:
    """A robot's rate limits were once kept only in its settings, and not with its policy."""
    robot = schema.build(values).robot
    if not task.formulas or task.action_names != tuple(robot.actions):
        return task
    if any(action.position or action.max_rate < float("inf") for action in task.action):
        return task
    return dataclasses.replace(task, action=tuple(with_limits(a, robot) for a in task.action))


def with_joint_order(task: Task, values: Values) -> Values:
    """A run that never named its joints goes on sending each action at the place that it had."""
    places = {f"actions.{name}.joint": str(i) for i, name in enumerate(task.action_names)}
    if joints := values.get("command.joints"):
        return {k: v for k, v in values.items() if v != places.get(k) or v in joints}
    if not depends_on_key_order(schema.build(values).robot):
        return values
    return {**values, **places, "command.joints": tuple(places.values())}


def with_sarsa_method(task: Task, values: Values) -> Values:
    """Say outright whether a run's Sarsa had replay, which its other settings only imply.

    A planner's run has no say in that, though it once saved the paper's settings as defaults.
    """
    settings = schema.build(values)
    if settings.learner == "planner":
        return {name: value for name, value in values.items() if not name.startswith("sarsa.")}
    return {**values, "sarsa.replay": settings.sarsa.replay_on(task)}
