"""What surrounds every exported policy: its memory, its limits, and what a bad reading does.

The memory holds the action in force, then earlier actions and observations, the latest first, and
last a flag that is 1 once the episode has begun.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nsl_ros.exporting.graph import Graph, Node, Singles, apply, if_below, join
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
    states, actions = policy.learner.recall
    return 1 + states, 1 + actions if policy.needs_previous_action or states or actions else 0


def framed(policy: Policy, rule: Rule) -> Graph:
    """Return the whole policy. A reading that is not finite gets the action that does nothing."""
    task, (states, actions) = policy.task, window_size(policy)
    count, width = len(task.state), len(task.action)
    reading = Node("observation", count)
    is_bad = if_below(apply("abs", reading), _WILDEST, 0, 1).largest()
    observation = if_below(is_bad, 0.5, reading, 0)
    if not actions:
        wanted = _limited(task, rule(Window([observation], [])), None)
        return Graph((reading,), {"action": if_below(is_bad, 0.5, wanted, task.rest)})

    memory = Node("memory", actions * width + (states - 1) * count + 1)
    at_rest = _at_rest(policy, reading)
    opening = join([*[at_rest] * actions, *[observation] * (states - 1)])
    past = if_below(memory[-1], 0.5, opening, memory[:-1])
    ends = np.cumsum([width] * actions + [count] * (states - 1))
    parts = [past[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    window = Window([observation, *parts[actions:]], parts[:actions])
    previous = window.actions[0]
    idle = if_below([bool(a.position) for a in task.action], 0.5, task.rest, previous)
    action = _limited(task, if_below(is_bad, 0.5, rule(window), idle), previous)
    # A target that is held need not be a listed one.
    is_held = is_bad * [bool(a.position) for a in task.action]
    action = if_below(is_held, 0.5, action, previous)
    latest = [if_below(is_bad, 0.5, observation, state) for state in window.states[1:2]]
    has_begun = if_below(is_bad, 0.5, 1, memory[-1])
    kept = [action, *window.actions[:-1], *latest, *window.states[1:-1], has_begun]
    return Graph((reading, memory), {"action": action, "next_memory": join(kept)})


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


def _at_rest(policy: Policy, reading: Node) -> Node:
    task, columns = policy.task, policy.pose_columns()
    poses = reading[[columns[a.position] if a.position else 0 for a in task.action]]
    safe = [a.in_force(a.safe) for a in task.action]
    return if_below([bool(a.position) for a in task.action], 0.5, safe, poses)


def _limited(task: Task, wanted: Node, previous: Node | None) -> Node:
    low, high = np.array([(action.low, action.high) for action in task.action]).T
    parts = [wanted[i] for i in range(wanted.width)]
    allowed = wanted.clip(_toward(low, high), _toward(high, low))
    if any(action.values for action in task.action):
        allowed = join(
            (apply("abs", part - action.values) * -1).choose(action.values)
            if action.values
            else allowed[i]
            for i, (action, part) in enumerate(zip(task.action, parts, strict=True))
        )
    if previous is None or all(action.max_rate == math.inf for action in task.action):
        return allowed
    change = largest_changes(task)
    return allowed.clip(previous - change, previous + change)


def _toward(limits: Array, others: Array) -> ArrayLike:
    """Round limits to float32 inward, since the nearest to 0.1 lies above it."""
    rounded = limits.astype(np.float32)
    is_outside = (rounded - limits) * (others - limits) < 0
    return np.where(is_outside, np.nextafter(rounded, others.astype(np.float32)), rounded)
