"""A task's terms, as far as its formulas can be worked out from the state and the actions.

Every program takes rows of the state variables, then the actions that led there, then the actions
before those.
"""

import ast
import contextlib
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from nsl_ros.learning.known.program import Program
from nsl_ros.learning.known.translation import Translation, Unknown
from nsl_ros.task import Task

_LIMITS = ("failure", "guard.when", "stop_when.")


class Terms(NamedTuple):
    """A program that is not known has no outputs."""

    reward: Program
    goal: Program  # the margin to it, which is below 0 there
    limits: Program  # the margin to each, likewise
    limit_names: tuple[str, ...]  # the setting behind each
    goal_reward: Program
    failure_reward: Program


def known_terms(
    task: Task, formulas: Mapping[str, str] | None = None, hidden: Collection[int] = ()
) -> Terms:
    """Read the task's formulas, or those given. None that needs a `hidden` column is known."""
    formulas = task.formulas if formulas is None else formulas
    translation = Translation(task, formulas)

    def attempt(translate: Callable[[ast.expr], int], node: ast.expr) -> list[int]:
        with contextlib.suppress(Unknown, RecursionError):
            number = translate(node)
            if not hidden or Program(translation.steps, [number]).columns.isdisjoint(hidden):
                return [number]
        return []

    def tree(setting: str) -> ast.expr:
        with contextlib.suppress(Unknown):
            return translation.tree(setting)
        return ast.Tuple([])  # which nothing translates

    limits = [
        (setting, number)
        for setting in formulas
        if setting in _LIMITS or setting.startswith(_LIMITS[-1])
        for part in _alternatives(tree(setting))
        for number in attempt(translation.margin, part)
    ]
    reward, goal_reward, failure_reward = (
        attempt(translation.value, tree(setting))
        for setting in ("reward", "goal_reward", "failure_reward")
    )
    # A goal is of no use to a plan without what it pays.
    is_paid = goal_reward or "goal_reward" not in formulas
    goal = attempt(translation.margin, tree("goal")) if is_paid else []
    steps = translation.steps
    return Terms(
        Program(steps, reward),
        Program(steps, goal),
        Program(steps, [number for _, number in limits]),
        tuple(setting for setting, _ in limits),
        Program(steps, goal_reward),
        Program(steps, failure_reward),
    )


def _alternatives(node: ast.expr) -> list[ast.expr]:
    """Each side of an `or` is a limit of its own, in units of its own."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        return [part for inner in node.values for part in _alternatives(inner)]
    return [node]
