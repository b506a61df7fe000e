"""Play a policy and its export on a plant, and say how much of the return the export keeps."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.exporting.graph import Graph
from nsl_ros.form import flatten
from nsl_ros.learning.learner import Actor
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import Policy
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.task import Array, Vector

# A comparison stops once its interval is clear of the bar, or it has this many episodes or steps.
_MOST_EPISODES, _MOST_STEPS = 200, 12_000
# A loss that comes seldom does not show in a few episodes, so short ones are played more often.
_FEWEST_EPISODES, _FEWEST_STEPS = 20, 2000
_RECORDED_STEPS = 3000
_ROUNDING = 1e-3  # of an action's range


class Trace(NamedTuple):
    """An episode, with a row for each decision."""

    states: Array
    previous: Array  # the action in force
    rewards: Array
    fault: NslError | None = None  # that cut it short, as a robot's checks may


class Comparison(NamedTuple):
    """Mean returns on the same episodes, and the share that is kept with its 95% margin."""

    episodes: int
    policy_return: float
    export_return: float
    kept: float
    margin: float

    def __str__(self) -> str:
        return (
            f"{self.kept:.1%} ± {self.margin:.1%} of the return ({self.export_return:.5g} "
            f"against {self.policy_return:.5g}, over {self.episodes} episodes)"
        )


def recorded_traces(saved: SavedRun) -> list[Trace]:
    """Return the latest steps that a run recorded or inherited, cut wherever one is missing."""
    parts = saved.inherited()[-_RECORDED_STEPS:], saved.transitions()[-_RECORDED_STEPS:]
    rows = np.concatenate(parts)[-_RECORDED_STEPS:]
    rows = rows[np.isfinite(np.hstack([rows["state"], rows["previous"]])).all(axis=1)]
    stretches = np.split(rows, 1 + np.flatnonzero(np.diff(rows["step"]) != 1))
    return [Trace(own["state"], own["previous"], own["reward"]) for own in stretches if len(own)]


def share_alike(policy: Policy, graph: Graph, traces: Sequence[Trace]) -> float:
    """Return the share of these steps at which an export acts as the policy does."""
    tolerance = _ROUNDING * np.array([action.high - action.low for action in policy.task.action])
    alike = []
    for trace in traces:
        theirs, ours = policy.start(), graph_actor(graph)
        previous = at_rest(policy, trace.states[0])
        for state in map(tuple, trace.states.tolist()):
            action = flatten(theirs(state), policy.task.action_form)
            alike.append(np.all(np.abs(np.subtract(ours(state, previous), action)) <= tolerance))
            previous = action
    return float(np.mean(alike))


def play(
    policy: Policy, plant: Plant, actor: Actor, random: np.random.Generator, most: float = math.inf
) -> Trace:
    rows: list[tuple[Vector, Vector, float]] = []
    state, fault = plant.reset(random), None
    previous = at_rest(policy, state)
    for _ in range(int(min(plant.episode_steps, most))):
        action = actor(state, previous)
        try:
            arrival, reward, outcome = plant.step(action)
        except NslError as error:
            if not rows:
                raise
            fault = error
            break
        rows.append((state, previous, reward))
        if outcome:
            break
        state, previous = arrival, action
    states, in_force, rewards = map(np.array, zip(*rows, strict=True))
    return Trace(states, in_force, rewards, fault)


def graph_actor(graph: Graph) -> Actor:
    """Run an export for one episode."""
    memory = np.zeros((1, graph.width("memory")), np.float32)

    def act(state: Vector, previous: Vector) -> Vector:
        nonlocal memory
        if memory.size:
            memory[0, : len(previous)] = previous
        outputs = graph(observation=[state], memory=memory)
        memory = outputs.get("next_memory", memory)
        return tuple(outputs["action"][0].tolist())

    return act


def compare(
    policy: Policy, graph: Graph, plant: Plant, seeds: Iterator[int], bar: float
) -> Comparison:
    """The share kept is 1 − the return lost ÷ the policy's rewards, summed without their signs.

    So 98% of 100 is 98, and of −100 it is −102. Rewards that cancel do not shrink the scale.
    """

    def original() -> Actor:
        act: Callable[[Vector], object] = policy.start()
        return lambda state, _: flatten(act(state), policy.task.action_form)

    rows: list[tuple[float, float, float]] = []
    steps = faults = 0
    while True:
        seed = next(seeds)
        theirs, ours = (
            play(policy, plant, actor, np.random.default_rng(seed))
            for actor in (original(), graph_actor(graph))
        )
        if theirs.fault:
            faults += 1
            if faults == _FEWEST_EPISODES:
                raise NslError(f"the policy itself keeps being stopped: {theirs.fault}")
            continue
        earned, size = theirs.rewards.sum(), np.abs(theirs.rewards).sum()
        # An export that is stopped keeps nothing, however little its short episode cost.
        rows.append((earned, earned - size if ours.fault else ours.rewards.sum(), size))
        steps += len(theirs.rewards)
        if len(rows) < _FEWEST_EPISODES or (steps < _FEWEST_STEPS and len(rows) < _MOST_EPISODES):
            continue
        before, after, sizes = np.array(rows).T
        change, margin = mean_interval(((after - before) / (sizes.mean() or 1e-9)).tolist())
        if abs(1 + change - bar) > margin or len(rows) == _MOST_EPISODES or steps >= _MOST_STEPS:
            means = float(before.mean()), float(after.mean())
            return Comparison(len(rows), *means, 1 + change, margin)


def at_rest(policy: Policy, state: Vector | Array) -> Vector:
    return policy.task.at_rest({name: state[i] for name, i in policy.pose_columns().items()})
