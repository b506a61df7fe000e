"""What surrounds every exported policy: its memory, its limits, and what a bad reading does.

The memory holds the action in force, then earlier actions and observations, the latest first, then
whatever a baseline remembers, and last a flag that is 1 once the episode has begun.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nsl_ros.exporting.formulas import blend, carried_width
from nsl_ros.exporting.graph import Graph, Node, Singles, apply, if_below, join
from nsl_ros.exporting.parts import parts_of
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Array, Task

# A larger reading is as bad as NaN. Up to this, squares and sums cannot overflow.
_WILDEST = 1e15


class Window(NamedTuple):
    """The recent past, the latest first. `actions` is empty if not even the one in force counts."""

    states: Sequence[Node]
    actions: Sequence[Node]


# From a window to the action that is wanted, before its limits.
Rule = Callable[[Window], Node]


def window_size(policy: Policy) -> tuple[int, int]:
    """Return how many states and how many actions a policy's window holds."""
    learner, baseline, _ = parts_of(policy)
    states, actions = learner.recall
    remembers = policy.needs_previous_action or states or actions or baseline
    return 1 + states, 1 + actions if remembers else 0


def framed(policy: Policy, rule: Rule) -> Graph:
    """Return the whole policy. Where a number is not finite, the action is to do nothing."""
    task, (states, actions) = policy.task, window_size(policy)
    count, width = len(task.state), len(task.action)
    _, baseline, plan = parts_of(policy)
    reading = Node("observation", count)
    is_bad = _has_wild(reading)
    observation = if_below(is_bad, 0.5, reading, 0)

    def wish(window: Window) -> Node:
        """A planner that has not yet earned its full power does not get it here either."""
        if not (plan and plan.allowed):
            return rule(window)
        nearest = _nearest(plan.allowed, rule(window))
        reached = _reachable(plan.allowed, nearest, window.actions)
        return if_below([bool(a.values) for a in task.action], 0.5, reached, nearest)

    if not actions:
        wanted = wish(Window([observation], []))
        action = if_below(is_bad + _has_wild(wanted), 0.5, _nearest(task, wanted), task.rest)
        return Graph((reading,), {"action": action})

    ends = np.cumsum([width] * actions + [count] * (states - 1))
    memory = Node("memory", int(ends[-1]) + (carried_width(baseline) if baseline else 0) + 1)
    opening = join([*[_at_rest(policy, reading)] * actions, *[observation] * (states - 1)])
    past = if_below(memory[-1], 0.5, opening, memory[: ends[-1]])
    parts = [past[start:end] for start, end in itertools.pairwise([0, *ends])]
    window = Window([observation, *parts[actions:]], parts[:actions])
    previous, wanted, carried = window.actions[0], wish(window), list[Node]()
    if baseline:
        wanted, carried = blend(task, baseline, observation, previous, wanted, memory[ends[-1] :])
    is_bad += _has_wild(wanted)
    moved = _reachable(task, _nearest(task, if_below(is_bad, 0.5, wanted, task.rest)), [previous])
    action = if_below(is_bad * [bool(a.position) for a in task.action], 0.5, moved, previous)
    # Of a bad step only the action is remembered.
    rest = join([*window.states[:-1], *carried, memory[-1] * 0 + 1])
    rest = if_below(is_bad, 0.5, rest, memory[actions * width :])
    remembered = join([action, *window.actions[:-1], rest])
    return Graph((reading, memory), {"action": action, "next_memory": remembered})


def on_episode(policy: Policy, rule: Rule) -> Callable[[Array, Array], Singles]:
    """Return the rule as a function of an episode's states and the actions in force at them."""
    task, (states, actions) = policy.task, window_size(policy)
    window = Window(
        [Node(f"state_{age}", len(task.state)) for age in range(states)],
        [Node(f"action_{age}", len(task.action)) for age in range(actions)],
    )
    graph = Graph((*window.states, *window.actions), {"result": rule(window)})

    def run(seen: Array, in_force: Array) -> Singles:
        inputs = {
            node.operation: rows[np.maximum(np.arange(len(rows)) - age, 0)]
            for nodes, rows in ((window.states, seen), (window.actions, in_force))
            for age, node in enumerate(nodes)
        }
        return graph(**inputs)["result"]

    return run


def largest_changes(task: Task) -> Array:
    """Return how far each action may move in a step. With no rate limit, that is very far."""
    return np.array([min(action.max_rate * task.period, _WILDEST) for action in task.action])


def _has_wild(numbers: Node) -> Node:
    return if_below(apply("abs", numbers), _WILDEST, 0, 1).largest()


def _at_rest(policy: Policy, reading: Node) -> Node:
    task, columns = policy.task, policy.pose_columns()
    poses = reading[[columns[a.position] if a.position else 0 for a in task.action]]
    safe = [a.in_force(a.safe) for a in task.action]
    return if_below([bool(a.position) for a in task.action], 0.5, safe, poses)


def _nearest(task: Task, wanted: Node) -> Node:
    low, high = np.array([(action.low, action.high) for action in task.action]).T
    within = wanted.clip(_toward(low, high), _toward(high, low))
    if not any(action.values for action in task.action):
        return within
    return join(
        (apply("abs", within[i] - a.values) * -1).choose(a.values) if a.values else within[i]
        for i, a in enumerate(task.action)
    )


def _reachable(task: Task, wanted: Node, actions: Sequence[Node]) -> Node:
    if all(action.max_rate == math.inf for action in task.action):
        return wanted
    change = largest_changes(task)
    return wanted.clip(actions[0] - change, actions[0] + change)


def _toward(limits: Array, others: Array) -> ArrayLike:
    """Round limits to float32 inward, since the nearest to 0.1 lies above it."""
    rounded = limits.astype(np.float32)
    is_outside = (rounded - limits) * (others - limits) < 0
    return np.where(is_outside, np.nextafter(rounded, others.astype(np.float32)), rounded)
